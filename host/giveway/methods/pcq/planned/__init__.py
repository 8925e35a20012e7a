"""Filling the robots' tables from a plan, and planning again when it no longer fits."""
