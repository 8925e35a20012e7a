"""Remembering conflicts by their pattern, so that one teaches for every place and heading.

A pattern is where the other robot stood, seen from this one, and the move that each made. Nothing
here knows the guard's rules: a pattern counts only after the guard has vetoed it.
"""

from giveway.engine.state import VISITOR, WAIT, Robot, State
from giveway.jit import kernel
from giveway.methods.pcq.learned.memory import (
    ENOUGH_FAILURES,
    PATTERN_REACH,
    LearningMemory,
    note_failure,
)

CONFLICT_WEIGHT = 4


@kernel
def remember_conflicts(state: State, memory: LearningMemory) -> None:
    """Learn from this tick's vetoes. One that the patterns foretold counts as a failure."""
    for index in range(len(state.robots)):
        robot = state.robots[index]
        if _has_met_robot(robot):
            rival = state.robots[robot.rival]
            moves = _move_made(robot), _move_made(rival)
            if is_known_conflict(memory, robot.origin, moves[0], rival.origin, moves[1]):
                # On routes no entry outlasts the next station, so there is nothing to wait for.
                weight = ENOUGH_FAILURES if state.rules[0].is_continuous else CONFLICT_WEIGHT
                note_failure(memory, index, robot.rival, weight)
            memory.group[0].has_seen_rotation |= _is_in_rotation(state, index)
    for index in range(len(state.robots)):
        robot = state.robots[index]
        # A robot that is held only because the one ahead is says nothing about the two of them.
        if _has_met_robot(robot) and state.robots[robot.rival].rival == index:
            rival = state.robots[robot.rival]
            dx = memory.positions[rival.origin, 0] - memory.positions[robot.origin, 0]
            dy = memory.positions[rival.origin, 1] - memory.positions[robot.origin, 1]
            move, other_move = _move_made(robot), _move_made(rival)
            for _ in range(4):
                _mark(memory, dx, dy, move, other_move)
                _mark(memory, -dx, dy, _mirrored(move), _mirrored(other_move))
                dx, dy, move, other_move = -dy, dx, _turned(move), _turned(other_move)


@kernel
def is_known_conflict(
    memory: LearningMemory, cell: int, move: int, other_cell: int, other_move: int
) -> bool:
    dx = memory.positions[other_cell, 0] - memory.positions[cell, 0]
    dy = memory.positions[other_cell, 1] - memory.positions[cell, 1]
    if abs(dx) > PATTERN_REACH or abs(dy) > PATTERN_REACH:
        return False
    return bool(memory.patterns[PATTERN_REACH + dy, PATTERN_REACH + dx, move, other_move])


@kernel
def _has_met_robot(robot: Robot) -> bool:
    return robot.is_vetoed and robot.rival != VISITOR


@kernel
def _is_in_rotation(state: State, index: int) -> bool:
    """Return whether four vetoed robots each wanted the next one's cell."""
    ahead = index
    for step in range(4):
        robot = state.robots[ahead]
        if not _has_met_robot(robot) or state.robots[robot.rival].origin != robot.target:
            return False
        ahead = robot.rival
        if ahead == index:
            return step == 3
    return False


@kernel
def _mark(memory: LearningMemory, dx: int, dy: int, move: int, other_move: int) -> None:
    memory.patterns[PATTERN_REACH + dy, PATTERN_REACH + dx, move, other_move] = True


@kernel
def _move_made(robot: Robot) -> int:
    return WAIT if robot.target == robot.origin else robot.action


@kernel
def _turned(move: int) -> int:
    return move if move == WAIT else (move + 1) % 4


@kernel
def _mirrored(move: int) -> int:
    return move if move == WAIT else (4 - move) % 4
