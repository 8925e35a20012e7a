"""Saying in words why a robot goes round, from the `learned_times` of a run."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

import numpy as np

from giveway.engine.state import BLOCKED, WAIT
from giveway.methods.pcq.least_times import least_times
from giveway.worlds import World
from giveway.worlds.names import cell_name

_MOST_NAMED = 6  # Cells in one sentence.


def explain_detour(
    world: World, learned_times: Mapping[str, Any], cell: int, goal: int, action: int
) -> str | None:
    """Say which slow cells a move avoids, or return None if it is no detour round any.

    It is one if it is quicker than each other move that the map alone would allow.
    """
    slow = {
        world.cell(tuple(each["cell"])): each
        for each in learned_times["cells"]
        if each["is_slow"] and not each["is_on_trial"]
    }
    if not slow or goal < 0 or action >= WAIT or world.neighbours[cell, action] == BLOCKED:
        return None
    times = np.ones(len(world.positions))
    times[list(slow)] = [each["time"] for each in slow.values()]
    to_go, chosen = least_times(world.neighbours, times, goal), int(world.neighbours[cell, action])
    ways = [
        _shortest_way(world, ahead, goal, times)
        for ahead in _nearer(world, cell, goal)
        if ahead != chosen
    ]
    way = min(ways, key=lambda way: times[way].sum(), default=[])
    avoided, saving = [slow[each] for each in way if each in slow], times[way].sum() - to_go[chosen]
    if not avoided or saving <= 0:
        return None
    names = [cell_name(tuple(each["cell"])) for each in avoided[:_MOST_NAMED]]
    names += [f"{len(avoided) - _MOST_NAMED} more"] * (len(avoided) > _MOST_NAMED)
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    samples = sum(each["samples"] for each in avoided)
    return (
        f"It goes round {listed}, where a move takes "
        f"{fmean(each['time'] for each in avoided):.1f} times as long as usual, from {samples:,} "
        f"sample{'s' * (samples != 1)}. That saves about {saving:.1f} moves' time."
    )


def as_of(learned_times: Mapping[str, Any], episode: int, tick: int) -> dict[str, Any]:
    """Return the learned times with only what was significant at an earlier moment.

    Something that has recovered since has the figures from when it was found.
    """
    cells = {tuple(each["cell"]): each for each in learned_times["cells"]}
    robots, shared = list(learned_times["robots"]), list(learned_times["shared"])
    history = learned_times["history"]
    past = [event for event in history if (event["episode"], event["tick"]) <= (episode, tick)]
    for index in reversed(range(len(past), len(history))):  # Undo each later change.
        event, earlier = history[index], history[:index]
        if event["finding"] in ("slow", "recovered"):
            for cell in event["cells"]:
                found = _latest(earlier, "slow", cell) if event["finding"] == "recovered" else None
                cells[tuple(cell)] = _with_verdict(cells.get(tuple(cell), {"cell": cell}), found)
        elif (robot := event["robot"]) is not None:
            is_recovery = event["finding"] == "robot recovered"
            own = [each for each in earlier if each["robot"] == robot and is_recovery]
            robots[robot] = _with_verdict(robots[robot], own[-1] if own else None)
        else:
            zones = [zone for zone in shared if zone["cells"][0] in event["cells"]]
            shared = [zone for zone in shared if zone not in zones]
            before = (
                _latest(earlier, event["finding"].removeprefix("no longer "), at)
                for at in event["cells"]
            )
            if found := next(filter(None, before), None):
                blank = {"alone_samples": 0, "alone_time": 1.0} | _figures(found)
                shared.append((zones[0] if zones else blank) | {"cells": found["cells"]})
    changed = {"cells": list(cells.values()), "robots": robots, "shared": shared, "history": past}
    return dict(learned_times) | changed


def _latest(events: list[dict[str, Any]], finding: str, cell: list[int]) -> dict[str, Any] | None:
    """Return the last event about a cell of this kind, unless a recovery has followed it."""
    kinds = (finding, "recovered" if finding == "slow" else f"no longer {finding}")
    about = [each for each in events if each["finding"] in kinds and cell in each["cells"]]
    return about[-1] if about and about[-1]["finding"] == finding else None


def _figures(event: Mapping[str, Any]) -> dict[str, Any]:
    return {key: event[key] for key in ("time", "samples", "p_value", "episode")}


def _with_verdict(entry: dict[str, Any], found: Mapping[str, Any] | None) -> dict[str, Any]:
    usual = {"samples": 0, "time": 1.0} | entry | {"p_value": None, "episode": None}
    trial = {"is_on_trial": False} if "cell" in entry else {}
    return usual | trial | {"is_slow": bool(found)} | (_figures(found) if found else {})


def _nearer(world: World, cell: int, goal: int) -> list[int]:
    """List the next cells on the shortest paths of the map."""
    distances = world.distances(goal)
    ahead = [each for each in world.neighbours[cell].tolist() if each != BLOCKED]
    return [each for each in ahead if 0 <= distances[each] < distances[cell]]


def _shortest_way(world: World, first: int, goal: int, times: Any) -> list[int]:
    """Return the cells that are left on the quickest of the map's shortest paths."""
    ways = {first: [first]}
    while goal not in ways:
        longer: dict[int, list[int]] = {}
        for cell, way in sorted(ways.items(), key=lambda item: times[item[1]].sum()):
            for ahead in _nearer(world, cell, goal):
                longer.setdefault(ahead, [*way, ahead])
        ways = longer
    return ways[goal][:-1]
