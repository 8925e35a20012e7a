"""The tick loop that twin and fleet share: the floor, the guard and the robots' shadows."""

# These are here so that the command line can name them without loading NumPy.
DEFAULT_METHOD = "pcq"
PLANNING_METHODS = (DEFAULT_METHOD, "pcq-ni")  # All others are from the papers.
