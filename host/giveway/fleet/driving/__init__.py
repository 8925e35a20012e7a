"""Robots with wheels: what they are, the floor that they need, and driving them over it."""
