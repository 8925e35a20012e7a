"""Prioritised CQ-learning: the host plans what it can foresee, and robots learn what it cannot."""

from copy import deepcopy
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from giveway.engine.grid import GOAL_REWARD
from giveway.engine.loop import Kernels
from giveway.engine.records import Records
from giveway.engine.setup import goal_cell
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, Edit, State
from giveway.engine.tables import Tables
from giveway.errors import InputError
from giveway.methods.automata import AutomatonSettings, configure_automaton
from giveway.methods.base import Method
from giveway.methods.pcq import lessons, sightings, watch
from giveway.methods.pcq.arrival_order import ArrivalOrder
from giveway.methods.pcq.chart import FARTHEST, Chart
from giveway.methods.pcq.foresight import Foresight
from giveway.methods.pcq.memory import TESTS, Memory, blank_memory
from giveway.methods.pcq.pushes import joined
from giveway.methods.pcq.strategies import FloorLearning, Planning
from giveway.methods.settings import Settings
from giveway.worlds.floor import Wall
from giveway_core.layout import WORD_MAX
from giveway_core.learners import prioritised

_REMEMBERED = ("yields", "losses", "shapes")


class PcqSettings(Settings):
    capacity: int = Field(512, ge=1, le=WORD_MAX, description="Augmented entries per robot")
    rounds: int = Field(0, ge=0, le=10**7, description="Of planning; 0 suits them to the task")
    retry: int = Field(64, ge=0, description="Episodes until a shut passage is tried; 0 for never")
    gla: bool = Field(False, description="Let an automaton learn how far away robots matter")


class Pcq(Method[PcqSettings]):
    settings_class = PcqSettings
    kernels = Kernels(prioritised.step, sightings.sense, lessons.relay, watch=watch.watch)
    tests = TESTS
    follows_routes = True
    knows_walls: ClassVar[bool] = True
    scale = 1
    memory: Memory

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        _check(spec)
        settings = self.settings
        self.memory = blank_memory(spec)
        self.memory.mind[0].finds_range = settings.gla
        self.chart = Chart(spec.world, self.knows_walls)
        self.order = ArrivalOrder()
        foresight = Foresight(spec.seed, settings.capacity, settings.rounds or None)
        self.planning = Planning(spec, self.chart, foresight)
        self.floor_learning = FloorLearning(spec, self.chart)
        self.may_plan = spec.plan and spec.may_wait  # A plan is kept by waiting.
        self._guess: tuple[int, ...] | None = None
        self._retry_after = settings.retry if self.knows_walls else 0
        if spec.start and "walls" in spec.start.knowledge:
            self._recall(deepcopy(dict(spec.start.knowledge)))

    def initial_tables(self, robot: int) -> Tables:
        world, actions = self.spec.world, self.spec.actions
        shape = (len(world.positions), actions, actions, self.settings.capacity)
        tables = Tables.blank(prioritised.CODE, *shape, self.scale)
        tables.rows[:] = tables.stored(self.chart.rows(goal_cell(world, robot), actions))
        configure_automaton(tables, AutomatonSettings(gla_rate=0.1))
        return tables

    def attend(self, state: State) -> Records[Edit] | None:
        clock, mind = state.clock[0], self.memory.mind[0]
        self._note_changes(state)
        if clock.is_closing:
            self._note_payments(state)
            mind.is_start_ready = False
            return None
        if clock.tick == 0 and self.order.matters:
            self._guess_order(state)
        mind.is_start_ready = True
        edits = self.planning.edits(state, self.memory, self._guess) if self.may_plan else None
        self.plan_seconds = self.planning.foresight.seconds
        mind.is_planning = edits is not None
        if edits is None:
            edits = self.floor_learning.edits(state, self.memory)
        else:
            self.floor_learning.goals = None
        self.memory.landings[:] = self.chart.landings
        return joined(edits, clock)

    def findings(self, tables: list[Tables]) -> dict[str, Any]:
        mind = self.memory.mind[0]
        return {
            "plan": self.may_plan,
            "plans_not_found": self.planning.failures,
            "walls_found": len(self.chart.found),
            "averted_conflicts": int(mind.averted),
            "stuck_robots": int(mind.stuck_findings),
        }

    def knowledge(self) -> dict[str, Any]:
        return {
            "walls": sorted(self.chart.found),
            "order": asdict(self.order),
            "plan_seed": self.planning.foresight.seed,
            "learned_goals": self.floor_learning.goals,
            **{name: getattr(self.memory, name).tolist() for name in _REMEMBERED},
        }

    def state_dict(self) -> dict[str, Any]:
        return {
            "walls": list(self.chart.found.items()),
            "order": asdict(self.order),
            "guess": self._guess,
            "retry_after": self._retry_after,
            "failures": self.planning.failures,
            "foresight": self.planning.foresight.state_dict(),
            "learned_goals": self.floor_learning.goals,
            "learned_walls": sorted(self.floor_learning.walls),
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.chart.found.clear()
        self.chart.add([], 0)
        for ends, episode in state_dict["walls"]:
            self.chart.add(_walls([ends]), episode)
        self.order = ArrivalOrder(**state_dict["order"])
        self._guess = state_dict["guess"] and tuple(state_dict["guess"])
        self._retry_after = state_dict["retry_after"]
        self.planning.failures = state_dict["failures"]
        self.planning.foresight.load_state_dict(state_dict["foresight"])
        self.floor_learning.goals = state_dict["learned_goals"]
        self.floor_learning.walls = _walls(state_dict["learned_walls"])

    def _recall(self, knowledge: dict[str, Any]) -> None:
        self.chart.add(_walls(knowledge["walls"]), -1)
        self.order = ArrivalOrder(**knowledge["order"])
        self.planning.foresight.seed = knowledge["plan_seed"]
        self.floor_learning.goals = knowledge["learned_goals"]
        self.floor_learning.walls = set(self.chart.found)
        self.memory.mind[0].review_episode = self._retry_after or NOBODY
        if len(knowledge["yields"]) == self.spec.robots:
            for name in _REMEMBERED:
                getattr(self.memory, name)[:] = knowledge[name]

    def _note_changes(self, state: State) -> None:
        """Walls met, and goals moved. A passage that was shut is tried again, ever more rarely."""
        clock, mind = state.clock[0], self.memory.mind[0]
        if clock.episode == mind.review_episode and clock.tick == 0:
            self._retry_after *= 1 + self.chart.forget(clock.episode)
        for robot, pupil in zip(state.robots, self.memory.pupils, strict=True):
            pupil.goal = robot.goal if robot.is_present else NOBODY
            if pupil.blocked_action != NOBODY:
                self.chart.shut(robot.origin, pupil.blocked_action, clock.episode)
                pupil.blocked_action = NOBODY
                if self._retry_after and mind.review_episode <= clock.episode:
                    mind.review_episode = clock.episode + self._retry_after

    def _note_payments(self, state: State) -> None:
        mind, pupils = self.memory.mind[0], self.memory.pupils
        if mind.was_underpaid:
            mind.was_underpaid = False
            arrivals = {
                index: (int(pupils[index].first_arrival), bool(robot.goal_worth == GOAL_REWARD))
                for index, robot in enumerate(state.robots)
                if robot.goal_worth
            }
            self.order.observe(arrivals)

    def _guess_order(self, state: State) -> None:
        robots, memory = state.robots, self.memory
        present = [index for index, robot in enumerate(robots) if robot.is_present]
        present.sort(key=lambda index: self.chart.distance(robots[index].cell, robots[index].goal))
        self._guess = self.order.guess(present)
        places = np.full(len(robots), np.nan)
        places[list(self._guess)] = range(len(present))
        after = places[:, None] > places
        if (after != memory.arrives_after).any():
            memory.arrives_after[:] = after
            memory.yields[:] = after | (memory.yields & ~after.T)
            self.floor_learning.goals = None


def _walls(stored: list[Any]) -> set[Wall]:
    return {(tuple(near), tuple(far)) for near, far in stored}


def _check(spec: Spec) -> None:
    world = spec.world
    if any(task.goal is None for task in world.tasks):
        raise InputError(
            f"{world.name} has a robot with no goal, and {spec.method} needs one for each. "
            "Use --method cq."
        )
    if world.longest_path >= FARTHEST:
        raise InputError(
            f"{world.name}: its longest path is {world.longest_path:,} steps, and the robots' "
            f"values hold {FARTHEST:,}. Use a smaller map, or larger cells."
        )


METHOD = Pcq
