"""Filling the robots' tables from what happens on the floor, with no plan."""
