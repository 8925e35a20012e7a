"""How long the robots' moves take."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

TICK_MS = 1000


@dataclass(frozen=True, kw_only=True)
class Timing:
    """What the robots' moves take. The defaults describe ticks, of a second each.

    Each field but the last two is one number for all robots, or one for each.
    """

    cell_ms: ArrayLike = TICK_MS
    """For a straight cell, at cruising speed."""
    stop_ms: ArrayLike = 0
    """What braking and starting again add, for a wait or a turn."""
    turn_ms: ArrayLike = 0
    """What a quarter turn adds to the stop."""
    about_turn_ms: ArrayLike = 0
    headings: ArrayLike = -1
    """At the start: 0 to 3 for north, east, south and west, or -1 if it is not known."""
    ready_ms: ArrayLike = 0
    """When the robot reaches its start."""
    cell_factors: ArrayLike = 1.0
    """For each cell: a move out of it takes so many times as long."""
    has_bodies: bool = False
    """A body sets out for a cell only when the one before it has reached its next cell. Without
    bodies, a robot may follow another within one tick."""
