"""Checks that every robot can do its task, at first and after each change."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from giveway.files.reading import KeyPath
from giveway.files.text import quoted
from giveway.worlds.floor import Floor, Position, WorldError
from giveway.worlds.limits import MAX_CHANGES, MAX_STATIONS, MAX_TASKS
from giveway.worlds.names import cell_name, robot_name
from giveway.worlds.tasks import Change, Task, initially_present


def check_robot_count(count: int) -> None:
    if not 1 <= count <= MAX_TASKS:
        cause = f"a world takes 1 to {MAX_TASKS:,} robots, not {count:,}."
        raise WorldError(cause, subject=("robots",))


def check_tasks(floor: Floor, tasks: Sequence[Task]) -> None:
    """Refuse tasks that share a start, or name a cell that is blocked or out of reach."""
    check_robot_count(len(tasks))
    owners: dict[Position, int] = {}
    for robot, task in enumerate(tasks):
        _check_route(robot, task)
        check_probability(task.slip, ("robots", robot, "slip"))
        for key, role, position in _cells_of(task):
            check_free(floor, position, f"{_who(robot)}'s {role}", ("robots", robot, key))
        if task.start is not None and owners.setdefault(task.start, robot) != robot:
            raise WorldError(
                f"robots {robot_name(owners[task.start])} and {robot_name(robot)} both start on "
                f"{cell_name(task.start)}.",
                "Give each a cell of its own.",
                ("robots", robot, "start"),
            )
    _check_reachable(floor, list(enumerate(tasks)), closed=set())


def check_changes(floor: Floor, first_tasks: Sequence[Task], changes: Sequence[Change]) -> None:
    """Apply the changes in order, and check the tasks again after those of each episode."""
    if len(changes) > MAX_CHANGES:
        cause = f"there are {len(changes):,} changes, over the limit of {MAX_CHANGES:,}."
        raise WorldError(cause, "Use fewer.", ("changes",))
    tasks, present = list(first_tasks), list(initially_present(len(first_tasks), changes))
    closed: set[Position] = set()
    if not any(present) and changes[0].episode > 0:
        cause = "every robot joins later, so the floor starts empty."
        raise WorldError(cause, "Let one be there at first.", ("changes", 0))
    for episode, group in groupby(enumerate(changes), lambda item: item[1].episode):
        for index, change in group:
            _check_form(change, changes[index - 1].episode if index else 0, ("changes", index))
            _change_floor(floor, change, ("changes", index), closed)
            _change_robot(floor, change, ("changes", index), tasks, present)
        try:
            _check_reachable(floor, [item for item in enumerate(tasks) if present[item[0]]], closed)
        except WorldError as error:
            cause = f"from episode {episode}, {error.cause}"
            raise WorldError(cause, error.remedy, ("changes", index)) from None


def check_settings(by_method: Mapping[str, Mapping[str, float]]) -> None:
    """Refuse names and values that a world file could not hold."""
    for method, settings in by_method.items():
        for name in (method, *settings):
            if not re.fullmatch(r"[a-z0-9_-]+", name):
                cause = f"{quoted(name)} cannot be the name of a method or setting."
                raise WorldError(cause, "Use a-z, 0-9, - or _.", ("settings", method, name))
        for name, value in settings.items():
            if isinstance(value, bool) or not math.isfinite(value):
                cause = f"the setting {name} must be a finite number."
                raise WorldError(cause, subject=("settings", method, name))


def check_probability(value: float, subject: KeyPath) -> None:
    if not 0 <= value < 1:
        cause = f"{subject[-1]} must be a probability: at least 0, and below 1."
        raise WorldError(cause, "For 80%, write 0.8.", subject)


def _who(robot: int) -> str:
    return f"robot {robot_name(robot)}"


def _cells_of(task: Task) -> list[tuple[str, str, Position]]:
    """The cells that a task names: the key in a world file, the word for it, and the cell."""
    cells = [("route", "station", station) for station in task.route]
    if task.goal is not None and not task.route:
        cells = [("goal", "goal", task.goal)]
    return cells if task.start is None else [("start", "start", task.start), *cells]


def check_free(floor: Floor, position: Position, what: str, subject: KeyPath) -> None:
    if floor.is_free(position):
        return
    outside = f"outside the {floor.width} x {floor.height} map"
    swapped = position[::-1]
    hint = f" Are they swapped? {cell_name(swapped)} is free." if floor.is_free(swapped) else ""
    raise WorldError(
        f"{what} {cell_name(position)} is {'in a wall' if floor.contains(position) else outside}.",
        f"Choose a free cell: x is the column and y the row, from 0 at the top left.{hint}",
        subject,
    )


def _check_route(robot: int, task: Task) -> None:
    if not task.route:
        return
    subject = ("robots", robot, "route")
    if not 2 <= len(task.route) <= MAX_STATIONS:
        cause = f"{_who(robot)}'s route needs 2 to {MAX_STATIONS} stations."
        raise WorldError(cause, subject=subject)
    if task.goal != task.route[0]:
        cause = f"{_who(robot)} has both a route and another goal."
        raise WorldError(cause, "Remove one of them.", subject)
    for station, following in pairwise(task.route + task.route[:1]):
        if station == following:
            raise WorldError(
                f"{_who(robot)}'s route visits {cell_name(station)} twice in a row.",
                "Remove one: a route returns to its first station by itself.",
                subject,
            )


def _check_reachable(
    floor: Floor, tasks: Sequence[tuple[int, Task]], closed: set[Position]
) -> None:
    """Check that these robots fit on the floor, and can each reach every cell of their task."""
    if not tasks:
        raise WorldError("no robot is left.", "Keep one on the floor.")
    regions = floor.regions(closed)
    # A random start may lie in any region. Two suffice, since a goal is in at most one of them.
    anywhere = np.flatnonzero(regions == np.arange(len(regions)))[:2].tolist()
    for robot, task in tasks:
        origins = anywhere if task.start is None else [floor.cell(task.start)]
        for key, role, position in _cells_of(task):
            what, subject = f"{_who(robot)}'s {role} {cell_name(position)}", ("robots", robot, key)
            if position in closed:
                raise WorldError(f"{what} is closed.", "Keep it open.", subject)
            region = regions[floor.cell(position)]
            if cut_off := [cell for cell in origins if regions[cell] != region]:
                origin = cell_name(floor.positions[cut_off[0]])
                if task.start is None:
                    cause = f"{what} cannot be reached from {origin}, where it may start at random."
                    raise WorldError(cause, "Open a way, or block that part.", subject)
                cause = f"{what} cannot be reached from its start {origin}."
                if floor.distances(floor.cell(position), closed)[cut_off[0]] >= 0:
                    cause = f"no way leads back from {what} to its start {origin}."
                raise WorldError(cause, "Open a way between them, or move one.", subject)
    if len(tasks) > (room := len(regions) - len(closed)):
        cause = f"{len(tasks)} robots do not fit on {room} free cells."
        raise WorldError(cause, "Use fewer.", ("robots",))


def _check_form(change: Change, previous_episode: int, subject: KeyPath) -> None:
    if change.episode < previous_episode:
        cause = "episodes count from 0, and changes come in order of episode."
        raise WorldError(cause, subject=(*subject, "episode"))
    about_robot = change.goal is not None or change.present is not None
    if about_robot and change.robot is None:
        raise WorldError("this change does not say which robot.", 'Add robot = "A".', subject)
    if change.robot is not None and not about_robot:
        raise WorldError("this change does nothing to its robot.", "Add goal or present.", subject)
    if not (about_robot or change.close or change.open):
        raise WorldError("this change does nothing.", "Add close, open, goal or present.", subject)


def _change_floor(floor: Floor, change: Change, subject: KeyPath, closed: set[Position]) -> None:
    for position in change.open:
        if position not in closed:
            raise WorldError(
                f"{cell_name(position)} cannot open, as no earlier change closed it.",
                "For a door that is shut at first, draw it as '.' and close it at episode 0.",
                (*subject, "open"),
            )
    for position in change.close:
        check_free(floor, position, "the cell to close", (*subject, "close"))
        if position in closed:
            cause = f"{cell_name(position)} is closed already."
            raise WorldError(cause, "Remove it from this change.", (*subject, "close"))
    closed.difference_update(change.open)
    closed.update(change.close)


def _change_robot(
    floor: Floor, change: Change, subject: KeyPath, tasks: list[Task], present: list[bool]
) -> None:
    robot = change.robot
    if robot is None:
        return
    if not 0 <= robot < len(tasks):
        remedy = f"They are numbered 0 to {len(tasks) - 1}."
        raise WorldError(f"there is no robot {robot}.", remedy, (*subject, "robot"))
    if change.goal is not None:
        if tasks[robot].route or tasks[robot].goal is None:
            cause = f"{_who(robot)} has no single goal to move."
            raise WorldError(cause, "Give it one, and no route.", (*subject, "goal"))
        check_free(floor, change.goal, f"{_who(robot)}'s new goal", (*subject, "goal"))
        tasks[robot] = replace(tasks[robot], goal=change.goal)
    if change.present is not None:
        if change.present == present[robot]:
            cause = f"{_who(robot)} has {'joined' if change.present else 'left'} already."
            raise WorldError(cause, "Remove one of the two changes.", (*subject, "present"))
        present[robot] = change.present
