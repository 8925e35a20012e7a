"""Learning on the floor: finding the moments that a robot's entries do not yet account for.

The present comes first. Each lesson that changes a value then prompts a look at the tick before,
so that giving way spreads back along the robot's path within one tick.
"""

from giveway.engine.journal import ZERO_ROW, Evidence, Key, add_entry
from giveway.engine.observations import open_request, tell
from giveway.engine.state import NOBODY, WAIT, State
from giveway.jit import kernel
from giveway.methods.pcq.memory import LEADS_TO_LOSS, SAME_SHAPE, TRACE_TICKS, Memory
from giveway.methods.pcq.moments import CAUSE, CELL, HABIT, MOVE, record_intentions
from giveway.methods.pcq.right_of_way import gives_way, refuse_if_too_costly
from giveway.methods.pcq.shapes import has_clashed
from giveway.methods.pcq.sightings import show_robots
from giveway.methods.pcq.suspects import mark_suspects
from giveway_core.edits import find_entry
from giveway_core.layout import ACTIONS, CELLS, NOWHERE, ROW, WORD_MAX, ZERO
from giveway_core.learners.prioritised import (
    CLASH,
    LANDINGS,
    OTHER,
    OTHER_CELL,
    OTHER_LANDING,
    OWN_CELL,
    correction,
)
from giveway_core.viper import ptr16

MAX_PHASES = 100


@kernel
def relay(state: State, memory: Memory) -> bool:
    """Give a lesson to every robot that needs one. It then chooses again."""
    clock = state.clock[0]
    if memory.mind[0].is_planning or clock.is_frozen or clock.phase == MAX_PHASES:
        return False
    record_intentions(state, memory)
    has_taught = False
    for index in range(len(state.robots)):
        if state.robots[index].awaits_reward and _find_lesson(state, memory, index):
            _teach(state, memory, index)
            has_taught = True
    return has_taught


@kernel
def _find_lesson(state: State, memory: Memory, index: int) -> bool:
    """Leave the next lesson for a robot in `memory.lesson`, if there is one."""
    pupil, now = memory.pupils[index], state.clock[0].tick
    pupil.replay_tick -= 1
    earliest = max(memory.mind[0].trace_start, now - TRACE_TICKS + 1)
    is_replaying = pupil.replay_other != NOBODY and pupil.replay_tick >= earliest
    is_replaying = is_replaying and state.clock[0].phase > 1
    mark_suspects(state, memory, index)
    # Candidate -1 is the replay; the others are the robots as they stand.
    for candidate in range(-1 if is_replaying else 0, len(state.robots)):
        if candidate >= 0:
            if not memory.suspects[candidate]:
                continue
            pupil.replay_other, pupil.replay_tick = candidate, now
        other = pupil.replay_other
        if gives_way(state, memory, index, other):
            if candidate >= 0 and refuse_if_too_costly(state, memory, index, other):
                memory.lesson[OWN_CELL] = NOWHERE  # It only has to choose again.
                return True
            _write_lesson(state, memory, index, other, pupil.replay_tick)
            if _is_surprising(state, memory, index):
                return True
    pupil.replay_other = NOBODY
    return False


@kernel
def _write_lesson(state: State, memory: Memory, index: int, other: int, tick: int) -> None:
    """An entry names one robot, yet that robot's move may hang on a third. So a robot that gives
    way is taken to follow its habit, and the move that it really makes is laid at the cause's door.
    """
    moment, lesson = memory.trace[tick % TRACE_TICKS], memory.lesson
    cell, other_cell = moment[index, CELL], moment[other, CELL]
    is_own_doing = moment[other, CAUSE] == other
    is_own_doing = is_own_doing or not gives_way(state, memory, index, moment[other, CAUSE])
    other_move = moment[other, MOVE if is_own_doing else HABIT]
    lesson[OWN_CELL], lesson[OTHER], lesson[OTHER_CELL] = cell, other, other_cell
    lesson[OTHER_LANDING] = memory.landings[other_cell, other_move]
    is_too_early = memory.arrives_after[index, other] and other_cell != state.robots[other].goal
    is_too_early = is_too_early and memory.pupils[other].first_arrival == NOBODY
    for action in range(WAIT + 1):
        landing = memory.landings[cell, action]
        is_barred = is_too_early and landing == state.robots[index].goal
        lesson[LANDINGS + action] = CLASH if is_barred else landing
    for rival in range(len(state.robots)):
        is_involved = rival == other or moment[rival, CAUSE] == other
        if is_involved and gives_way(state, memory, index, rival):
            rival_move = other_move if rival == other else moment[rival, MOVE]
            for action in range(WAIT + 1):
                move = WAIT if memory.landings[cell, action] == cell else action
                if has_clashed(memory, cell, move, moment[rival, CELL], rival_move):
                    lesson[LANDINGS + action] = CLASH


@kernel
def _is_surprising(state: State, memory: Memory, index: int) -> bool:
    learner, lesson = ptr16(state.learners[index]), ptr16(memory.lesson)
    entry = find_entry(learner, lesson[OWN_CELL], lesson[OTHER], lesson[OTHER_CELL])
    for action in range(learner[ACTIONS]):
        held = learner[entry + ROW + action] if entry > 0 else ZERO
        if correction(learner, lesson, 0, action) != held:
            return True
    return False


@kernel
def _teach(state: State, memory: Memory, index: int) -> None:
    learner, lesson = ptr16(state.learners[index]), ptr16(memory.lesson)
    mind, clock = memory.mind[0], state.clock[0]
    key = Key(index, lesson[OWN_CELL], lesson[OTHER], lesson[OTHER_CELL])
    if key.cell < learner[CELLS]:
        is_now = memory.pupils[index].replay_tick == clock.tick
        mind.averted += is_now and lesson[LANDINGS + state.robots[index].action] == CLASH
        if find_entry(learner, key.cell, key.other, key.other_cell) < 0:
            reason = LEADS_TO_LOSS
            for action in range(learner[ACTIONS]):
                reason = SAME_SHAPE if lesson[LANDINGS + action] == CLASH else reason
            # Entries gain 1 with each use, so one that is used in every episode keeps up.
            confidence = min(clock.episode, WORD_MAX)
            add_entry(state, key, confidence, ZERO_ROW, Evidence(reason, 0.0, 0, 0.0, 0.0))
    mind.lessons += 1
    mind.is_settled = False
    mind.mark_age = mind.mark_span
    open_request(state, index)
    show_robots(state, memory, index)
    for at in range(LANDINGS + learner[ACTIONS]):
        tell(state, index, lesson[at])
    state.robots[index].has_looked = True
