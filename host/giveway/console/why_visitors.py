"""What a robot has learned about a visitor, in words."""

from collections.abc import Sequence

import numpy as np

from giveway.engine.spec import Spec
from giveway.engine.state import ACTION_NAMES, WAIT
from giveway.engine.tables import Entry
from giveway.methods.pcq.visitors.keys import describe_tag
from giveway.worlds.names import cell_name
from giveway_core.learners.visitors import UNITS

UNKNOWN_TICKS = 1000  # A loss of so many stands for a move that is not learned, or not possible.


def sighting(spec: Spec, entry: Entry) -> str:
    """Name an entry's visitor, as in "visitor 1, heading west, at [4, 0]"."""
    who = describe_tag(spec.robots, entry.other)
    return f"{who}{',' * (',' in who)} at {cell_name(spec.world.positions[entry.other_cell])}"


def losses(values: Sequence[float], scale: int) -> str:
    """Say how many ticks each move is expected to lose, the best first."""
    ticks = 0 - np.array(values) * scale / UNITS
    moves = [
        f"{'waiting' if action == WAIT else f'going {ACTION_NAMES[action]}'} {ticks[action]:.1f}"
        for action in np.argsort(ticks, kind="stable").tolist()
        if ticks[action] < UNKNOWN_TICKS
    ]
    if not moves:
        return "It has not learned yet what to do then."
    return f"The ticks that it expects to lose, with 10 for a conflict: {', '.join(moves)}."
