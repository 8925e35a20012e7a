"""What the kernels of `pcq` remember between ticks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine import streams
from giveway.engine.records import Ints, Record, Records, Words
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, WAIT
from giveway.methods.base import Test
from giveway_core.learners.prioritised import LANDINGS

TRACE_TICKS = 256
SHAPE_REACH = 2  # How far apart two robots can be, along either axis, in a remembered conflict.

TESTS = (
    Test("planned"),
    Test("shortest paths on the map as known"),
    Test("an earlier conflict had this shape"),
    Test("leads to a state that costs ticks"),
    Test("no longer matters"),
)
PLANNING, SWEEP, SAME_SHAPE, LEADS_TO_LOSS, RETIRED = range(len(TESTS))


class Mind(Record):
    is_planning: bool  # The tables hold a plan. Otherwise the robots learn on the floor.
    is_start_ready: bool  # They suit the start of the next episode.
    review_episode: int  # When to try closed passages again.
    finds_range: bool

    is_looping: bool
    starts_afresh: bool  # The learned entries are to be dropped, and the roles dealt again.
    was_underpaid: bool
    # Brent's cycle detection, on a hash of all robots' cells.
    mark: int
    mark_age: int
    mark_span: int

    lessons: int  # In this episode.
    is_settled: bool  # The last episode needed none.
    trace_start: int  # Earlier ticks are from before a change, and teach nothing.
    averted: int
    moves: int
    failed_moves: int
    stuck_findings: int


class Pupil(Record):
    goal: int  # As its tables know it, or NOBODY if it is absent.
    stage_end: int  # Where a partial plan leaves it, or NOBODY.
    blocked_action: int  # A move that has just met an unknown wall, or NOBODY.
    first_arrival: int  # A tick, or NOBODY.
    stuck_evidence: float
    is_stuck: bool
    replay_other: int  # Whom its lessons are going back over, or NOBODY.
    replay_tick: int


class Memory(NamedTuple):
    mind: Records[Mind]
    pupils: Records[Pupil]
    positions: Ints
    landings: Ints  # By cell and action, on the map as known. A wall leads back to the same cell.
    yields: NDArray[np.bool_]  # [i, j]: i gives way to j.
    arrives_after: NDArray[np.bool_]  # [i, j]: the rewards say that i has to.
    losses: Ints  # [i, j]: what giving way to j costs i from the starts, at the least.
    patience: Ints  # [i, j]: the loss at which i refuses, and j has to give way instead.
    shapes: NDArray[np.bool_]  # Conflicts so far: by dy, dx, own move and the other's.
    trace: Ints  # By tick and robot: see `moments`.
    suspects: NDArray[np.bool_]  # Whom one robot may need a lesson about.
    lesson: Words


def blank_memory(spec: Spec) -> Memory:
    robots, side = spec.robots, 2 * SHAPE_REACH + 1
    ranks = streams.generator(spec.seed, streams.HOST).permutation(robots)
    memory = Memory(
        mind=Mind.zeros(1),
        pupils=Pupil.zeros(robots),
        positions=np.array(spec.world.positions, np.int32),
        landings=np.zeros((len(spec.world.positions), WAIT + 1), np.int32),
        yields=ranks[:, None] > ranks,
        arrives_after=np.zeros((robots, robots), np.bool_),
        losses=np.zeros((robots, robots), np.int32),
        patience=np.zeros((robots, robots), np.int32),
        shapes=np.zeros((side, side, WAIT + 1, WAIT + 1), np.bool_),
        trace=np.zeros((TRACE_TICKS, robots, 4), np.int32),
        suspects=np.zeros(robots, np.bool_),
        lesson=np.zeros(LANDINGS + WAIT + 1, np.uint16),
    )
    memory.mind[0].review_episode = NOBODY
    for pupil in memory.pupils:
        pupil.goal = pupil.blocked_action = pupil.stage_end = NOBODY
    return memory
