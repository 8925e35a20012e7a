"""Finding the transitions that a robot's entries do not yet account for, and sending them.

The present one comes first. Each backup that changes a value is followed by a look at the tick
before, so that giving way spreads back along the robot's path within one tick.
"""

from giveway.engine.journal import ZERO_ROW, Evidence, Key, add_entry, is_listed
from giveway.engine.observations import open_request, tell
from giveway.engine.state import NOBODY, WAIT, State
from giveway.jit import kernel
from giveway.methods.pcq.learned.candidates import mark_candidates
from giveway.methods.pcq.learned.conflict_patterns import is_known_conflict
from giveway.methods.pcq.learned.intentions import CAUSE, CELL, MOVE, SOLO_MOVE, record_intentions
from giveway.methods.pcq.learned.joint_values import choose_joint_action
from giveway.methods.pcq.learned.memory import HISTORY_TICKS, LearningMemory, note_failure
from giveway.methods.pcq.learned.observations import show_robots
from giveway.methods.pcq.learned.roles import gives_way, swap_roles_if_too_costly
from giveway.methods.pcq.monitor import Monitor, restart_loop_detection
from giveway.methods.pcq.reasons import GROUP, KNOWN_CONFLICT, LEADS_TO_LOSS
from giveway_core.edits import find_entry
from giveway_core.layout import ACTIONS, NOWHERE, ROW, WORD_MAX, ZERO
from giveway_core.learners.prioritised import (
    ADVICE,
    BETTER_ACTION,
    CONFLICT,
    OTHER,
    OTHER_CELL,
    OTHER_SUCCESSOR,
    OWN_CELL,
    SUCCESSORS,
    WORSE_ACTION,
    target,
)
from giveway_core.viper import ptr16

MAX_PHASES = 100
MAX_ADVICE_PHASES = 24


@kernel
def send_backups(state: State, monitor: Monitor, memory: LearningMemory) -> bool:
    """Send a transition to every robot that has one to back up. Return whether any has."""
    if state.clock[0].phase == MAX_PHASES:
        return False
    if memory.group[0].count and state.clock[0].phase == 1:
        choose_joint_action(state, monitor, memory)
    record_intentions(state, monitor, memory)
    has_sent = False
    for index in range(len(state.robots)):
        if not state.robots[index].awaits_reward:
            continue
        if memory.robots[index].is_member:
            has_news = _prepare_advice(state, monitor, memory, index)
        else:
            has_news = _find_transition(state, monitor, memory, index)
            if has_news:
                _prepare_backup(state, memory, index)
        if has_news:
            _open_phase(state, monitor, memory, index)
            has_sent = True
    return has_sent


@kernel
def _find_transition(state: State, monitor: Monitor, memory: LearningMemory, index: int) -> bool:
    """Leave a robot's next transition in `memory.transition`, if there is one."""
    own, now = memory.robots[index], state.clock[0].tick
    own.replay_tick -= 1
    earliest = max(memory.progress[0].history_start, now - HISTORY_TICKS + 1)
    is_replaying = (
        own.replay_other != NOBODY and own.replay_tick >= earliest and state.clock[0].phase > 1
    )
    mark_candidates(state, monitor, memory, index)
    # Candidate -1 is the replay; the others are the robots as they stand.
    for candidate in range(-1 if is_replaying else 0, len(state.robots)):
        if candidate >= 0:
            if not memory.candidates[candidate]:
                continue
            own.replay_other, own.replay_tick = candidate, now
        if gives_way(state, monitor, memory, index, own.replay_other):
            if candidate >= 0 and swap_roles_if_too_costly(state, memory, index, own.replay_other):
                memory.transition[OWN_CELL] = NOWHERE  # It only has to choose again.
                return True
            _write_transition(state, monitor, memory, index)
            if _changes_a_value(state, memory, index):
                return True
    own.replay_other = NOBODY
    return False


@kernel
def _write_transition(state: State, monitor: Monitor, memory: LearningMemory, index: int) -> None:
    """Describe the tick and the other robot that the robot's replay has reached.

    An entry names one robot, yet that robot's move may depend on a third. So a robot that is
    itself giving way is taken to make its solo move, and its real move is put down to the cause.
    """
    other, transition = memory.robots[index].replay_other, memory.transition
    then = memory.history[memory.robots[index].replay_tick % HISTORY_TICKS]
    cell, other_cell, cause = then[index, CELL], then[other, CELL], then[other, CAUSE]
    is_own_choice = cause == other or not gives_way(state, monitor, memory, index, cause)
    other_move = then[other, MOVE if is_own_choice else SOLO_MOVE]
    transition[OWN_CELL], transition[OTHER], transition[OTHER_CELL] = cell, other, other_cell
    transition[OTHER_SUCCESSOR] = monitor.successors[other_cell, other_move]
    is_too_early = memory.arrives_after[index, other] and other_cell != state.robots[other].goal
    is_too_early = is_too_early and monitor.robots[other].first_arrival == NOBODY
    for action in range(WAIT + 1):
        successor = monitor.successors[cell, action]
        is_barred = is_too_early and successor == state.robots[index].goal
        transition[SUCCESSORS + action] = CONFLICT if is_barred else successor
    for rival in range(len(state.robots)):
        is_involved = rival == other or then[rival, CAUSE] == other
        if is_involved and gives_way(state, monitor, memory, index, rival):
            rival_move = other_move if rival == other else then[rival, MOVE]
            for action in range(WAIT + 1):
                move = WAIT if monitor.successors[cell, action] == cell else action
                if is_known_conflict(memory, cell, move, then[rival, CELL], rival_move):
                    transition[SUCCESSORS + action] = CONFLICT


@kernel
def _changes_a_value(state: State, memory: LearningMemory, index: int) -> bool:
    learner, transition = ptr16(state.learners[index]), ptr16(memory.transition)
    entry = find_entry(learner, transition[OWN_CELL], transition[OTHER], transition[OTHER_CELL])
    for action in range(learner[ACTIONS]):
        held = learner[entry + ROW + action] if entry > 0 else ZERO
        if target(learner, transition, 0, action) != held:
            return True
    return False


@kernel
def _prepare_backup(state: State, memory: LearningMemory, index: int) -> None:
    """Add the transition's entry, if it is missing."""
    learner, transition = ptr16(state.learners[index]), ptr16(memory.transition)
    key = Key(index, transition[OWN_CELL], transition[OTHER], transition[OTHER_CELL])
    if key.cell == NOWHERE:
        return
    is_now = memory.robots[index].replay_tick == state.clock[0].tick
    would_conflict = transition[SUCCESSORS + state.robots[index].action] == CONFLICT
    memory.progress[0].averted_conflicts += is_now and would_conflict
    entry = find_entry(learner, key.cell, key.other, key.other_cell)
    reason, has_risen = LEADS_TO_LOSS, False
    for action in range(learner[ACTIONS]):
        reason = KNOWN_CONFLICT if transition[SUCCESSORS + action] == CONFLICT else reason
        if entry > 0:
            has_risen |= target(learner, transition, 0, action) > learner[entry + ROW + action]
    if has_risen:  # While the other robot's moves depend on its cell alone, values only fall.
        note_failure(memory, index, key.other, 1)
    _require_entry(state, key, reason)


@kernel
def _prepare_advice(state: State, monitor: Monitor, memory: LearningMemory, index: int) -> bool:
    """If a member intends another move than the group needs, add its entries and write advice."""
    robot, advice = state.robots[index], memory.robots[index].advice
    if robot.action == advice or state.clock[0].phase > MAX_ADVICE_PHASES:
        return False
    has_entries = False
    for other in range(len(state.robots)):
        if gives_way(state, monitor, memory, index, other):
            _require_entry(state, Key(index, robot.cell, other, state.robots[other].cell), GROUP)
            has_entries = True
    memory.transition[OTHER] = ADVICE
    memory.transition[BETTER_ACTION], memory.transition[WORSE_ACTION] = advice, robot.action
    return has_entries


@kernel
def _require_entry(state: State, key: Key, reason: int) -> None:
    if not is_listed(state, key):
        # Entries gain 1 with each use, so one that is used in every episode keeps up.
        confidence = min(state.clock[0].episode, WORD_MAX)
        add_entry(state, key, confidence, ZERO_ROW, Evidence(reason, 0.0, 0, 0.0, 0.0))


@kernel
def _open_phase(state: State, monitor: Monitor, memory: LearningMemory, index: int) -> None:
    """Send `memory.transition` to a robot, which updates its entries and chooses again."""
    memory.progress[0].changes += 1
    memory.progress[0].is_settled = False
    restart_loop_detection(monitor)
    open_request(state, index)
    show_robots(state, monitor, memory, index)
    for at in range(SUCCESSORS + state.learners[index, ACTIONS]):
        tell(state, index, memory.transition[at])
    state.robots[index].has_looked = True
