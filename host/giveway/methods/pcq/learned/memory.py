"""What the host remembers between ticks while the robots learn on the floor."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine import streams
from giveway.engine.records import Ints, Record, Records, Words
from giveway.engine.spec import Spec
from giveway.engine.state import WAIT
from giveway.jit import kernel
from giveway_core.learners.prioritised import SUCCESSORS

HISTORY_TICKS = 256
PATTERN_REACH = 2  # How far apart two robots in a conflict can be, along either axis.


class Progress(Record):
    uses_automata: bool
    changes: int  # Backups, conflicts and changes of role in this episode.
    is_settled: bool  # The last episode had none.
    needs_restart: bool  # The learned entries are to be dropped, and the roles put in order.
    history_start: int  # Earlier ticks are from before a change, and are not replayed.
    averted_conflicts: int


class Replay(Record):
    """The transition that a robot last backed up. The one before it is tried next."""

    other: int  # Or NOBODY.
    tick: int


class LearningMemory(NamedTuple):
    progress: Records[Progress]
    replays: Records[Replay]
    positions: Ints
    yields: NDArray[np.bool_]  # [i, j]: i gives way to j.
    arrives_after: NDArray[np.bool_]  # [i, j]: the rewards say that i has to.
    losses: Ints  # [i, j]: a lower bound on what giving way to j costs i, from the starts.
    loss_limits: Ints  # [i, j]: the loss at which i stops giving way, and j has to.
    patterns: NDArray[np.bool_]  # Of conflicts so far: by dy, dx, own move and the other's.
    history: Ints  # By tick and robot: see `intentions`.
    candidates: NDArray[np.bool_]  # The robots that the one in hand may need a backup about.
    transition: Words  # The one that is about to be sent.


def new_learning_memory(spec: Spec, uses_automata: bool) -> LearningMemory:
    robots, side = spec.robots, 2 * PATTERN_REACH + 1
    ranks = streams.generator(spec.seed, streams.HOST).permutation(robots)
    memory = LearningMemory(
        progress=Progress.zeros(1),
        replays=Replay.zeros(robots),
        positions=np.array(spec.world.positions, np.int32),
        yields=ranks[:, None] > ranks,
        arrives_after=np.zeros((robots, robots), np.bool_),
        losses=np.zeros((robots, robots), np.int32),
        loss_limits=np.zeros((robots, robots), np.int32),
        patterns=np.zeros((side, side, WAIT + 1, WAIT + 1), np.bool_),
        history=np.zeros((HISTORY_TICKS, robots, 4), np.int32),
        candidates=np.zeros(robots, np.bool_),
        transition=np.zeros(SUCCESSORS + WAIT + 1, np.uint16),
    )
    memory.progress[0].uses_automata = uses_automata
    return memory


@kernel
def manhattan(memory: LearningMemory, cell: int, other_cell: int) -> int:
    at, other_at = memory.positions[cell], memory.positions[other_cell]
    return int(abs(at[0] - other_at[0]) + abs(at[1] - other_at[1]))
