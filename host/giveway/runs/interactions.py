"""What is worth a look in a film: vetoed moves, and robots that gave way."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, WAIT
from giveway.runs.trajectories import Trajectory
from giveway.worlds.names import robot_name


class Interaction(NamedTuple):
    episode: int
    tick: int
    ticks: int  # For how many it went on.
    robot: int
    is_conflict: bool
    text: str


def incidents(film: Trajectory, spec: Spec) -> list[Interaction]:
    moves, first = film.moves, int(film.moves["tick"][0, 0])
    values = moves["values"][..., : spec.actions]
    chosen = np.take_along_axis(values, np.maximum(moves["action"], 0)[..., None], 2)[..., 0]
    seen = np.full(moves.shape, NOBODY)
    # Of several entries, the one that holds the lowest value has most to say.
    entries = film.entries[np.argsort(-film.entries["values"].min(axis=1))]
    if not spec.method.startswith("pcq"):  # The others explore, and that is no courtesy.
        rows = entries["values"][:, : spec.actions]
        actions = moves["action"][entries["tick"] - first, entries["robot"]]
        is_meant = rows[np.arange(len(rows)), actions] == rows.max(axis=1)
        is_joint = entries["values"].shape[1] > moves["values"].shape[2]
        entries = entries[is_meant & (not is_joint)]
    seen[entries["tick"] - first, entries["robot"]] = entries["other"]
    was_asked = (moves["phase"] > 0) & (spec.method == "2observe")
    gave_way = was_asked | ((seen != NOBODY) & (chosen < values.max(axis=2)))

    found: list[Interaction] = []
    latest: dict[str, int] = {}
    for at, robot in np.argwhere(moves["is_vetoed"] | gave_way).tolist():
        move, name = moves[at, robot], robot_name(robot)
        if move["is_vetoed"]:
            pair = sorted({robot, int(move["rival"])} - {NOBODY})
            text = f"{' and '.join(map(robot_name, pair))} in conflict"
        elif was_asked[at, robot]:
            text = f"{name} gave way by lot"
        else:
            deed = "waited for" if move["action"] == WAIT else "made way for"
            text = f"{name} {deed} {robot_name(seen[at, robot])}"
        same = found[latest[text]] if text in latest else None
        if same and same.tick + same.ticks >= first + at:
            found[latest[text]] = same._replace(ticks=first + at - same.tick + 1)
        else:
            latest[text] = len(found)
            found.append(Interaction(film.episode, first + at, 1, robot, move["is_vetoed"], text))
    return found


def contested_cells(films: Iterable[Trajectory], spec: Spec) -> NDArray[np.int64]:
    """For each cell, how many vetoed moves led to it."""
    neighbours = spec.world.neighbours
    counts = np.zeros(len(neighbours), np.int64)
    for film in films:
        vetoed = film.moves[film.moves["is_vetoed"] & (film.moves["action"] < WAIT)]
        targets = neighbours[vetoed["origin"], vetoed["action"]]
        counts += np.bincount(
            targets[(targets >= 0) & (vetoed["action"] >= 0)], minlength=len(counts)
        )
    return counts
