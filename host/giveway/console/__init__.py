"""The monitoring console, in a browser or a terminal."""
