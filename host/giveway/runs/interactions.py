"""Finding where robots met in a trajectory: vetoed moves, and robots that gave way."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine import PLANNING_METHODS
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, VISITOR, WAIT
from giveway.runs.trajectories import Trajectory
from giveway.worlds.names import robot_name


class Interaction(NamedTuple):
    """A conflict, or a robot's giving way."""

    episode: int
    tick: int
    ticks: int  # For how many it went on.
    robot: int
    is_conflict: bool
    text: str


def gave_way(trajectory: Trajectory, spec: Spec) -> NDArray[np.bool_]:
    """Return, by tick and robot, whether augmented entries changed the robot's choice.

    They did if they ruled out all its best moves alone, and it made the move that they put first.
    A random pick between ties does not count, nor does a move into a wall.
    """
    moves, entries = trajectory.moves, trajectory.entries
    entries = entries[entries["other"] < spec.robots]
    if entries["values"].shape[1] > moves["values"].shape[2]:  # Values of joint actions.
        return np.zeros(moves.shape, bool)
    alone = moves["values"][..., : spec.actions]
    used, rows = alone.copy(), entries["values"][:, : spec.actions]
    at = entries["tick"] - moves["tick"][0, 0], entries["robot"]
    # It adds entries to its row, and picks none at random.
    is_pcq = spec.method in PLANNING_METHODS
    if is_pcq:
        np.add.at(used, at, rows)
    else:
        used[at] = rows
    is_best, was_best = (values == values.max(axis=2, keepdims=True) for values in (used, alone))
    took_best = (is_best & (moves["action"][..., None] == np.arange(spec.actions))).any(axis=2)
    is_changed = ~(is_best & was_best).any(axis=2)
    is_deliberate = is_pcq | (is_best.sum(axis=2) == 1)
    return np.asarray(took_best & is_changed & is_deliberate & ~moves["hit_wall"])


def avoided_visitor(trajectory: Trajectory, spec: Spec) -> NDArray[np.bool_]:
    """Return, by tick and robot, whether it saw a visitor and then left its best moves."""
    moves, entries = trajectory.moves, trajectory.entries
    has_seen, is_visitor = np.zeros(moves.shape, bool), entries["other"] >= spec.robots
    if not is_visitor.any():
        return has_seen
    ticks, robots = entries["tick"] - moves["tick"][0, 0], entries["robot"]
    has_seen[ticks[is_visitor], robots[is_visitor]] = True
    used, rows = moves["values"][..., : spec.actions].copy(), entries["values"][:, : spec.actions]
    np.add.at(used, (ticks[~is_visitor], robots[~is_visitor]), rows[~is_visitor])
    chosen = np.take_along_axis(used, moves["action"][..., None], axis=2)[..., 0]
    return np.asarray(has_seen & (chosen < used.max(axis=2)))


def find_interactions(trajectory: Trajectory, spec: Spec) -> list[Interaction]:
    """List the conflicts and the giving way. What goes on for several ticks is listed once."""
    moves, first = trajectory.moves, int(trajectory.moves["tick"][0, 0])
    seen = np.full(moves.shape, NOBODY)
    # Of several entries, the one that holds the lowest value has most to say.
    entries = trajectory.entries[np.argsort(-trajectory.entries["values"].min(axis=1))]
    entries = entries[entries["other"] < spec.robots]
    seen[entries["tick"] - first, entries["robot"]] = entries["other"]
    was_asked = (moves["phase"] > 0) & (spec.method == "2observe")
    avoided = avoided_visitor(trajectory, spec)

    found: list[Interaction] = []
    latest: dict[str, int] = {}
    for at, robot in np.argwhere(
        moves["is_vetoed"] | was_asked | avoided | gave_way(trajectory, spec)
    ).tolist():
        move, name = moves[at, robot], robot_name(robot)
        if move["rival"] == VISITOR:
            text = f"{name} and a visitor in conflict"
        elif move["is_vetoed"]:
            pair = sorted({robot, int(move["rival"])} - {NOBODY})
            text = f"{' and '.join(map(robot_name, pair))} in conflict"
        elif was_asked[at, robot]:
            text = f"{name} gave way at random"
        else:
            verb = "waited for" if move["action"] == WAIT else "made way for"
            whom = "a visitor" if avoided[at, robot] else robot_name(seen[at, robot])
            text = f"{name} {verb} {whom}"
        same = found[latest[text]] if text in latest else None
        if same and same.tick + same.ticks >= first + at:
            found[latest[text]] = same._replace(ticks=first + at - same.tick + 1)
        else:
            latest[text] = len(found)
            found.append(
                Interaction(trajectory.episode, first + at, 1, robot, move["is_vetoed"], text)
            )
    return found


def contested_cells(trajectories: Iterable[Trajectory], spec: Spec) -> NDArray[np.int64]:
    """Count, for each cell, how many vetoed moves led to it."""
    neighbours = spec.world.neighbours
    counts = np.zeros(len(neighbours), np.int64)
    for trajectory in trajectories:
        vetoed = trajectory.moves[
            trajectory.moves["is_vetoed"] & (trajectory.moves["action"] < WAIT)
        ]
        targets = neighbours[vetoed["origin"], vetoed["action"]]
        counts += np.bincount(
            targets[(targets >= 0) & (vetoed["action"] >= 0)], minlength=len(counts)
        )
    return counts
