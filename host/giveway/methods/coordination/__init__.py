"""Coordination graphs, and finding the joint action with the highest total payoff."""
