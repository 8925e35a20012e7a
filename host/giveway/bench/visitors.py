"""Robots among visitors, on generated floors: `pcq`, a baseline and the exact optimum."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate
from statistics import fmean
from typing import Any, NamedTuple, cast

import numpy as np

from giveway.bench import DEFAULTS, Options
from giveway.engine import orders
from giveway.engine.grid import COLLISION_REWARD
from giveway.engine.setup import move_table
from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.engine.state import BLOCKED, NOBODY
from giveway.engine.visitors import loop_cells
from giveway.methods.registry import create_method
from giveway.sweeps import run_jobs
from giveway.worlds import Position, Task, Visitor, World
from giveway.worlds.floor import rows_of

FIRST_SEED = 1000  # The method was developed on floors with lower seeds.
EPISODES = 50
MAX_TICKS = 200
BASELINE_EPISODES = 40  # At most, since it plans again in nearly every tick.
FLEETS = ((1, 1), (4, 2))  # Robots and visitors.


class Result(NamedTuple):
    """Means over the episodes of evaluation."""

    cost: float  # Steps, plus 10 for each conflict.
    conflicts: float
    unfinished: float
    finished_cost: float  # Of the episodes that finished.
    looks: float  # The share of decisions.


def measure(options: Options = DEFAULTS) -> dict[str, Any]:
    floors, evaluate = (1, 10) if options.is_quick else (10, 150)
    episodes = options.episodes or EPISODES
    fleets = [compare(*fleet, floors, episodes, evaluate) for fleet in FLEETS]
    return {"floors": floors, "episodes": episodes, "evaluate": evaluate, "fleets": fleets}


def describe(figures: dict[str, Any]) -> str:
    lines = [
        "Visitors in the twin: {floors} generated floors, {evaluate} episodes of evaluation "
        "after {episodes} of learning".format(**figures),
        f"{'':32}{'Cost':>8}{'Conflicts':>11}{'Unfinished':>12}{'Others':>8}{'Looks':>7}",
    ]
    for fleet in figures["fleets"]:
        for name in "baseline", "pcq":
            cost, conflicts, unfinished, others, looks = fleet[name].values()
            label = f"{fleet['name']:22}{name:10}"
            shares = f"{unfinished:12.1%}{others:8.1f}{looks:7.0%}"
            lines.append(f"{label}{cost:8.1f}{conflicts:11.2f}{shares}")
        if fleet["optimum"]:
            worst = f"pcq is at worst {fleet['worst_excess']:.1%} above it"
            lines.append(f"{fleet['name']:22}{'optimum':10}{fleet['optimum']:8.1f}   {worst}")
    lines += [
        "Cost: a robot's mean steps, plus 10 for each conflict in the episode.",
        f"Unfinished: episodes cut off at {MAX_TICKS} ticks. Others: the cost of the rest.",
        "The baseline plans round where the visitors stand, in every tick. It learns nothing,",
        f"and runs at most {BASELINE_EPISODES} episodes.",
    ]
    return "\n".join(lines)


def compare(
    robots: int, visitors: int, floors: int, episodes: int, evaluate: int
) -> dict[str, Any]:
    """Measure one size of fleet. The optimum is known only for one robot and one visitor."""
    worlds = [streets(robots, visitors, FIRST_SEED + floor) for floor in range(floors)]
    specs = [Spec(w, episodes=episodes, evaluate=evaluate, max_ticks=MAX_TICKS) for w in worlds]
    jobs = [partial(job, spec) for job in (learn, plan_round_visitors) for spec in specs]
    results = list(run_jobs(jobs, like=2 * specs))
    learned, planned = results[:floors], results[floors:]
    optima = [exact_optimum(world) for world in worlds] if robots == visitors == 1 else []
    excess = [result.cost / least - 1 for result, least in zip(learned, optima, strict=False)]
    return {
        "name": f"{robots} robot{'s' * (robots > 1)}, {visitors} visitor{'s' * (visitors > 1)}",
        "baseline": Result(*np.mean(planned, axis=0).tolist())._asdict(),
        "pcq": Result(*np.mean(learned, axis=0).tolist())._asdict(),
        "optimum": fmean(optima) if optima else None,
        "worst_excess": max(excess, default=None),
    }


def learn(spec: Spec) -> Result:
    return _evaluate(spec, 2**20, lambda _: None)


def plan_round_visitors(spec: Spec) -> Result:
    """Run `pcq` with no learning about visitors, on a floor whose cells are closed under them."""
    evaluate = min(spec.evaluate, BASELINE_EPISODES)
    spec = replace(spec, episodes=0, evaluate=evaluate, settings={"visitors": False})
    return _evaluate(spec, 1, _close_visitors_cells)


def exact_optimum(world: World) -> float:
    """Return the least expected cost of one robot with one visitor, whose loop it is told."""
    (start, goal), (visitor,) = _ends(world, 0), world.visitors
    loop, moves = np.array(loop_cells(world, visitor.loop)), move_table(world)
    # By the robot's cell, the visitor's place and the action.
    cell, place = np.arange(len(moves))[:, None, None], np.arange(len(loop))[:, None]
    target = np.where(moves == BLOCKED, cell[:, 0], moves)[:, None]
    outcomes = []
    for chance, wanted in (visitor.dawdle, place), (1 - visitor.dawdle, (place + 1) % len(loop)):
        is_held = (loop[wanted] == cell) & ((target == cell) | (target == loop[place]))
        is_vetoed = is_held | (target == loop[wanted])
        after = np.where(is_vetoed, cell, target), np.where(is_held, place, wanted)
        outcomes.append((chance, 1 - COLLISION_REWARD * is_vetoed, after))
    costs = np.zeros((len(moves), len(loop)))
    for _ in range(MAX_TICKS):
        by_action = np.add(*(chance * (cost + costs[after]) for chance, cost, after in outcomes))
        costs = by_action.min(axis=2)
        costs[goal] = 0
    return float(costs[start, loop != start].mean())


def streets(robots: int, visitors: int, seed: int) -> World:
    """Generate corridors one cell wide round blocks, with a dead end at each end of each.

    Robots cross the floor between dead ends, the first of them along one corridor. Each visitor
    walks round some blocks, or up and down a corridor, and shares at least four cells with a
    robot's shortest paths.
    """
    rng = random.Random(seed)
    count = 2 + (robots > 1) + rng.randrange(2)
    xs = list(accumulate((rng.randint(5, 9) for _ in range(count - 1)), initial=1))
    ys = list(accumulate((rng.randint(3, 5) for _ in range(count - 1)), initial=1))
    free = np.zeros((ys[-1] + 2, xs[-1] + 2), np.bool_)
    free[ys], free[:, xs] = True, True
    west, east = ([(x, y) for y in ys] for x in (0, xs[-1] + 1))
    north, south = ([(x, y) for x in xs] for y in (0, ys[-1] + 1))
    ways = [(west, east), (east, west), (north, south), (south, north)]
    tasks = []
    for robot in range(robots):
        starts, goals = ways[robot % len(ways)]
        start = starts.pop(street := rng.randrange(len(starts)))
        goal = goals.pop(street if robot == 0 else rng.randrange(len(goals)))
        tasks.append(Task(start, goal))
    world = World(f"streets-{seed}", rows_of(free), frozenset(), tuple(tasks))

    walkers: list[Visitor] = []
    while len(walkers) < visitors:
        (left, right), (top, bottom) = rng.sample(xs, 2), rng.sample(ys, 2)
        corners = (left, top), (right, top), (right, bottom), (left, bottom)
        loop = corners[:2] if rng.random() < 0.2 else corners
        through = np.add(*map(world.distances, _ends(world, len(walkers) % robots)))
        if sum(through[cell] == through.min() for cell in {*loop_cells(world, loop)}) >= 4:
            walkers.append(Visitor(loop, rng.choice((0.1, 0.2, 0.3, 0.4))))
    return replace(world, visitors=tuple(walkers))


def _ends(world: World, robot: int) -> tuple[int, int]:
    """Return a robot's start and goal, which must be fixed."""
    task = world.tasks[robot]
    return world.cell(cast("Position", task.start)), world.cell(cast("Position", task.goal))


def _close_visitors_cells(simulation: Simulation) -> None:
    world, state = simulation.spec.world, simulation.state
    closed = set(np.flatnonzero(state.closures).tolist())
    taken = {int(visitor.cell) for visitor in state.visitors} - {NOBODY}
    if taken != closed:
        orders.open_cells(world, state, closed, orders.BY_OBSTACLE)
        orders.close_cells(world, state, taken, orders.BY_OBSTACLE)


def _evaluate(spec: Spec, ticks: int, prepare: Callable[[Simulation], None]) -> Result:
    """Run in slices of so many ticks, and call `prepare` before each."""
    simulation, parts = Simulation(create_method(spec)), []
    while not simulation.is_finished:
        prepare(simulation)
        simulation.advance(ticks)
        parts.append(simulation.collect().episodes)
    played = np.concatenate(parts)[spec.episodes :]
    costs = played["steps"] - COLLISION_REWARD * played["conflicts"]
    is_finished = played["is_finished"]
    return Result(
        float(costs.mean()),
        float(played["conflicts"].mean()),
        1 - float(is_finished.mean()),
        float(costs[is_finished if is_finished.any() else ...].mean()),
        float(played["looks"].sum() / played["travelling_decisions"].sum()),
    )
