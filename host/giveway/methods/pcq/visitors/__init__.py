"""Learning when to wait for a visitor, when to go, and when to take another way."""
