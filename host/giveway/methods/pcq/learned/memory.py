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
MAX_GROUP = 4
MAX_BUDGET = 40_000_000
ENOUGH_FAILURES = 16  # For a robot to join the group.
_JOINT_STATES = 2**17
_TRIAL_TICKS = 256


class Progress(Record):
    uses_automata: bool
    changes: int  # Backups, conflicts and changes of role in this episode.
    is_settled: bool  # The last episode had none.
    needs_restart: bool  # The learned entries are to be dropped, and the roles put in order.
    history_start: int  # Earlier ticks are from before a change, and are not replayed.
    averted_conflicts: int


class RobotProgress(Record):
    # The transition that it last backed up. The one before it is tried next.
    replay_other: int  # Or NOBODY.
    replay_tick: int
    # The evidence that it needs the group.
    failures: int
    partner: int  # The other robot in the latest failure.
    goal: int
    way: int  # The distance to that goal when it set out, or NOBODY.
    nearest: int  # The least distance since then, or NOBODY.
    stalled_ticks: int
    # In the group.
    is_member: bool
    is_served: bool  # It has reached a station since it joined.
    advice: int  # Its part of this tick's joint action.


class Group(Record):
    count: int  # Of members.
    age: int  # Ticks.
    pause: int  # Ticks until one may form again.
    last_pause: int
    has_failed: bool  # It has found no way out.
    has_obstacles: bool  # Some robot outside it cannot move.
    has_seen_rotation: bool  # The guard has vetoed robots that moved round a square.
    problem: int  # A hash of its members and their goals.
    is_converged: bool  # The last trial changed no delay.
    budget: int
    stored: int  # Joint states in `delays`.


class LearningMemory(NamedTuple):
    progress: Records[Progress]
    robots: Records[RobotProgress]
    positions: Ints
    yields: NDArray[np.bool_]  # [i, j]: i gives way to j.
    arrives_after: NDArray[np.bool_]  # [i, j]: the rewards say that i has to.
    losses: Ints  # [i, j]: a lower bound on what giving way to j costs i, from the starts.
    loss_limits: Ints  # [i, j]: the loss at which i stops giving way, and j has to.
    patterns: NDArray[np.bool_]  # Of conflicts so far: by dy, dx, own move and the other's.
    history: Ints  # By tick and robot: see `intentions`.
    candidates: NDArray[np.bool_]  # The robots that the one in hand may need a backup about.
    transition: Words  # The one that is about to be sent.
    group: Records[Group]
    members: Ints
    delays: NDArray[np.int64]  # These three belong to `joint_values`.
    trial: Ints
    search: Ints


def new_learning_memory(spec: Spec, uses_automata: bool) -> LearningMemory:
    robots, side = spec.robots, 2 * PATTERN_REACH + 1
    ranks = streams.generator(spec.seed, streams.HOST).permutation(robots)
    memory = LearningMemory(
        progress=Progress.zeros(1),
        robots=RobotProgress.zeros(robots),
        positions=np.array(spec.world.positions, np.int32),
        yields=ranks[:, None] > ranks,
        arrives_after=np.zeros((robots, robots), np.bool_),
        losses=np.zeros((robots, robots), np.int32),
        loss_limits=np.zeros((robots, robots), np.int32),
        patterns=np.zeros((side, side, WAIT + 1, WAIT + 1), np.bool_),
        history=np.zeros((HISTORY_TICKS, robots, 4), np.int32),
        candidates=np.zeros(robots, np.bool_),
        transition=np.zeros(SUCCESSORS + WAIT + 1, np.uint16),
        group=Group.zeros(1),
        members=np.zeros(MAX_GROUP, np.int32),
        delays=np.zeros(_JOINT_STATES, np.int64),
        trial=np.zeros((_TRIAL_TICKS, MAX_GROUP), np.int32),
        search=np.zeros((MAX_GROUP, 5), np.int32),
    )
    memory.progress[0].uses_automata = uses_automata
    memory.group[0].budget = MAX_BUDGET
    return memory


@kernel
def manhattan(memory: LearningMemory, cell: int, other_cell: int) -> int:
    at, other_at = memory.positions[cell], memory.positions[other_cell]
    return int(abs(at[0] - other_at[0]) + abs(at[1] - other_at[1]))


@kernel
def note_failure(memory: LearningMemory, index: int, other: int, weight: int) -> None:
    """Add to the evidence that giving way in pairs does not work for these two robots."""
    memory.robots[index].failures += weight
    memory.robots[index].partner = other
