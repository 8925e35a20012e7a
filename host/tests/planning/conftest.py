"""A plain simulator of the physical rules, and random floors. Neither uses the planner's code."""

import os
import random
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest

from giveway.planning import Problem, plan

WAIT = 4


def problem_in(world, stay=True, order=None):
    starts = [world.cell(task.start) for task in world.tasks]
    goals = [world.cell(task.goal) for task in world.tasks]
    stays = [stay and goals.count(goal) == 1 for goal in goals]
    return Problem(world.neighbours, starts, goals, stays, order)


@dataclass
class Outcome:
    steps: list
    first_arrivals: dict
    conflicts: int = 0
    looks: int = 0
    decisions: int = 0
    stages: int = 1
    finished: bool = False


class Simulator:
    """Robots that act on their tables alone. A tie between best actions is an error."""

    def __init__(self, problem, policy, slip=0.0, seed=0):
        self.problem, self.slip, self.random = problem, slip, random.Random(seed)
        self.neighbours = np.asarray(problem.neighbours).tolist()
        self.cells = list(problem.starts)
        self.outcome = Outcome([0] * len(self.cells), {})
        for robot, goal in enumerate(problem.goals):
            if self.cells[robot] == goal:
                self.outcome.first_arrivals[robot] = 0
        self.ticks = 0
        self.load(policy)

    def load(self, policy):
        self.policy = policy
        self.rows = [dict(zip(keys.tolist(), rows, strict=True)) for keys, rows in policy.rows]
        self.entries = [{} for _ in self.cells]
        for table, (keys, corrections) in zip(self.entries, policy.entries, strict=True):
            for (cell, other, there), correction in zip(keys.tolist(), corrections, strict=True):
                table.setdefault(cell, []).append((other, there, correction))

    def replan(self, **options):
        due = [r for r in self.problem.order or () if r not in self.outcome.first_arrivals]
        self.problem = replace(self.problem, starts=list(self.cells), order=tuple(due))
        self.load(plan(self.problem, 0, previous=self.policy, **options))

    def target(self, robot):
        cell = self.cells[robot]
        entries = self.entries[robot].get(cell, [])
        if cell != self.problem.goals[robot]:
            self.outcome.decisions += 1
            self.outcome.looks += bool(entries)
        row = self.rows[robot][cell]
        row = sum(
            (add for other, there, add in entries if self.cells[other] == there), row
        ).tolist()
        assert row.count(max(row)) == 1
        action = row.index(max(row))
        assert action == WAIT or self.neighbours[cell][action] >= 0
        return cell if action == WAIT else self.neighbours[cell][action]

    def tick(self, frozen=()):
        cells, goals, stays = self.cells, self.problem.goals, self.problem.stays
        present = [r for r in range(len(cells)) if stays[r] or cells[r] != goals[r]]
        targets = {cells[robot]: self.target(robot) for robot in present}
        vetoed = conflicting(targets)
        self.outcome.conflicts += bool(vetoed)
        held = vetoed | {cells[r] for r in present if r in frozen or self.slips()}
        while followers := {cell for cell, to in targets.items() if to in held} - held:
            held |= followers
        self.ticks += 1
        for robot in present:
            if cells[robot] not in held and targets[cells[robot]] != cells[robot]:
                cells[robot] = targets[cells[robot]]
                self.outcome.steps[robot] = self.ticks
                if cells[robot] == goals[robot]:
                    self.outcome.first_arrivals.setdefault(robot, self.ticks)

    def slips(self):
        return self.random.random() < self.slip

    def run(self, frozen=lambda tick: (), limit=5_000, **options):
        while self.cells != list(self.problem.goals) and self.ticks < limit:
            if tuple(self.cells) == self.policy.stage_end:
                self.outcome.stages += 1
                self.replan(**options)
            self.tick(frozen(self.ticks))
        self.outcome.finished = self.cells == list(self.problem.goals)
        return self.outcome


def conflicting(targets):
    """The cells of the robots whose moves end in a shared cell, or form a cycle."""
    claims = Counter(targets.values())
    vetoed = {cell for cell, to in targets.items() if to != cell and claims[to] > 1}
    for cell in targets:
        ahead, trail = cell, set()
        while ahead in targets and ahead not in trail:
            trail.add(ahead)
            ahead = targets[ahead]
        if ahead == cell and len(trail) > 1:
            vetoed.add(cell)
    return vetoed


@pytest.fixture(name="problem_in")
def problem_in_fixture():
    return problem_in


@pytest.fixture
def simulator():
    return Simulator


def tight_floor(generator, cells):
    """The rows of a connected floor of so many cells, grown at random, often with corridors."""
    free, thinness = {(0, 0)}, generator.choice([0, 0.7, 0.95])
    while len(free) < cells:
        x, y = generator.choice(sorted(free))
        x, y = generator.choice(beside(x, y))
        if len(free.intersection(beside(x, y))) == 1 or generator.random() >= thinness:
            free.add((x, y))
    xs, ys = (range(min(axis), max(axis) + 1) for axis in zip(*free, strict=True))
    return tuple("".join("." if (x, y) in free else "#" for x in xs) for y in ys)


def beside(x, y):
    return [(x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y)]


@cache
def joint_moves(neighbours, occupied):
    """Every legal way in which robots on these cells can move in one tick, as their targets."""
    partial = [()]
    for cell in occupied:
        options = [cell, *(to for to in neighbours[cell] if to >= 0)]
        partial = [(*some, to) for some in partial for to in options if to not in some]
    return [each for each in partial if not conflicting(dict(zip(occupied, each, strict=True)))]


def reachable_cells(floor, cells, robot):
    """Every cell that a robot can get to, by trying all moves of all robots.

    A conflict-free joint move can be made one robot at a time, and it does not matter which of the
    others stands where.
    """
    neighbours = floor.neighbours.tolist()
    queue = [(cells[robot], frozenset(cells))]
    seen = set(queue)
    for own, occupied in queue:
        for cell in occupied:
            for to in set(neighbours[cell]) - occupied - {-1}:
                state = to if cell == own else own, occupied ^ {cell, to}
                if state not in seen:
                    seen.add(state)
                    queue.append(state)
    return {own for own, _ in seen}


def one_way_floor(generator, floor, has_ways_back):
    """The same floor with none, some or most of its passages one-way."""
    share = generator.choice([0, 0.3, 0.9])
    for origin in floor.positions:
        for target in filter(floor.is_free, beside(*origin)):
            if (target, origin) not in floor.one_way and generator.random() < share / 2:
                trial = replace(floor, one_way=floor.one_way | {(origin, target)})
                if not (has_ways_back and trial.regions().any()):
                    floor = trial
    return floor


@pytest.fixture(name="reachable_cells")
def reachable_cells_fixture():
    return reachable_cells


@pytest.fixture(name="one_way_floor")
def one_way_floor_fixture():
    return one_way_floor


@pytest.fixture(name="tight_floor")
def tight_floor_fixture():
    return tight_floor


@pytest.fixture(name="joint_moves")
def joint_moves_fixture():
    yield joint_moves
    joint_moves.cache_clear()


@pytest.fixture
def world_seeds():
    """A quick sample, unless GIVEWAY_TEST_WORLDS gives the number of random worlds."""
    return range(int(os.environ.get("GIVEWAY_TEST_WORLDS", "20")))
