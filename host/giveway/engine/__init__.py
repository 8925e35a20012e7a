"""The tick loop that twin and fleet share: the floor, the guard and the robots' shadows."""

DEFAULT_METHOD = "pcq"  # Here, so that the command line can name it without loading NumPy.
