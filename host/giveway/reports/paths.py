"""An episode's paths, in the formats of mapf-visualizer and of libMultiRobotPlanning's CBS."""

import logging
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import yaml

from giveway.engine.setup import closed_cells
from giveway.errors import InputError, option
from giveway.runs.stored import StoredRun
from giveway.worlds import Position, World
from giveway.worlds.formats.writers import cbs_map
from giveway.worlds.pursuit import Pursuit

_log = logging.getLogger(__name__)


class _Path(NamedTuple):
    positions: list[Position]  # At the start, and then after each tick.
    goal: Position | None

    @property
    def cost(self) -> int:
        """The tick of the last move."""
        steps = enumerate(pairwise(self.positions), 1)
        return max((tick for tick, (here, there) in steps if here != there), default=0)


def episode_paths(run: StoredRun, form: str, episode: int | None = None) -> str:
    """Return a traced episode, by default the last, in the format "visualizer" or "cbs"."""
    if form not in ("visualizer", "cbs"):
        raise InputError(f"there is no format {form!r} for paths.", "Choose visualizer or cbs.")
    if isinstance(run.spec.world, Pursuit):
        raise InputError("pursuit is seen from its prey, so has no paths.", "Export its moves.")
    episode = _choose_episode(run, episode)
    paths = _paths(run, episode)
    ticks = len(paths[0].positions) - 1
    is_whole = episode < len(run.episodes) and ticks == run.episodes["makespan"][episode]
    part = f"{run.name} holds only the first {ticks:,} ticks of episode {episode}."
    if form == "visualizer":
        if not is_whole:
            _log.warning("%s", part)
        return _visualizer_text(paths)
    if reason := _why_no_solution(run, episode, paths) if is_whole else part:
        raise InputError(
            f"a CBS schedule is a whole solution without conflicts, but {reason}",
            "Choose another episode, or the format visualizer.",
        )
    return _cbs_text(run.spec.world, episode, paths)


def _choose_episode(run: StoredRun, episode: int | None) -> int:
    traced = run.traced_episodes
    if not traced:
        raise InputError(f"{run.name} holds no moves.", "If it is unfinished, resume it first.")
    if episode is not None and episode not in traced:
        nearest = min(traced, key=lambda each: abs(each - episode))
        cause = f"{run.name} does not keep the moves of episode {episode}."
        raise InputError(cause, f"The nearest that it keeps is {option('episode', nearest)}.")
    return traced[-1] if episode is None else episode


def _paths(run: StoredRun, episode: int) -> list[_Path]:
    """Return the paths of the robots that take part. One that has left stays at its goal."""
    world, moves = run.spec.world, run.trajectory(episode).moves
    present = list(world.present_at_first)
    for change in world.changes:
        if change.episode <= episode and change.robot is not None and change.present is not None:
            present[change.robot] = change.present
    cells = np.vstack([moves["origin"][:1], moves["cell"]]).T.tolist()
    return [
        _Path(
            [world.positions[cell] for cell in path], world.positions[goal] if goal >= 0 else None
        )
        for path, goal, is_present in zip(cells, moves["goal"][0].tolist(), present, strict=True)
        if is_present
    ]


def _why_no_solution(run: StoredRun, episode: int, paths: list[_Path]) -> str:
    """Say why the paths do not solve a MAPF instance, or return "" if they do."""
    if run.spec.is_continuous:
        return "robots on routes never finish."
    if any(path.positions[-1] != path.goal for path in paths):
        return f"a robot does not reach its goal in episode {episode}."
    for tick, moves in enumerate(zip(*(pairwise(p.positions) for p in paths), strict=True), 1):
        made = {(here, there) for here, there in moves if here != there}
        if any((there, here) in made for here, there in made):
            return f"two robots exchange cells at tick {tick} of episode {episode}."
    return ""


def _visualizer_text(paths: list[_Path]) -> str:
    ticks = zip(*(path.positions for path in paths), strict=True)
    # The visualizer finds a position by the comma after it, so the last has one too.
    return "".join(
        f"{tick}:{''.join(f'({x},{y}),' for x, y in positions)}\n"
        for tick, positions in enumerate(ticks)
    )


def _cbs_text(world: World, episode: int, paths: list[_Path]) -> str:
    """Return the schedule, followed by its instance unless that would need thin walls."""
    agents = {f"agent{number}": path for number, path in enumerate(paths)}
    costs = [path.cost for path in paths]
    document: dict[str, Any] = {"statistics": {"cost": sum(costs), "makespan": max(costs)}}
    document["schedule"] = {
        name: [{"x": x, "y": y, "t": t} for t, (x, y) in enumerate(path.positions[: path.cost + 1])]
        for name, path in agents.items()
    }
    if not world.walls:
        document["map"] = cbs_map(world, closed_cells(world, episode))
        document["agents"] = [
            {"name": name, "start": list(path.positions[0]), "goal": list(path.positions[-1])}
            for name, path in agents.items()
        ]
    return yaml.dump(document, Dumper=yaml.CSafeDumper, default_flow_style=None, sort_keys=False)
