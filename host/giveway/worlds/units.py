"""The unit that relates ticks to floor time."""

TICK_MS = 1000  # The floor time of a tick, for robots without bodies.
