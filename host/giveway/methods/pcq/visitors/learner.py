"""The host's part in each tick with visitors, once the robots have chosen by the plan."""

from typing import Any

import numpy as np

from giveway.engine.records import Records, columns
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, State
from giveway.errors import InputError
from giveway.methods.pcq.belief_map import BeliefMap
from giveway.methods.pcq.costs.sampling import Stopwatch
from giveway.methods.pcq.monitor import Monitor, restart_loop_detection
from giveway.methods.pcq.table_edits import Edits
from giveway.methods.pcq.visitors.backups import Subject
from giveway.methods.pcq.visitors.kernels import new_visitor_memory
from giveway.methods.pcq.visitors.keys import HEADINGS, tag_of
from giveway.methods.pcq.visitors.look import Looks
from giveway.methods.pcq.visitors.losses import MAX_LOSS, action_losses
from giveway.methods.pcq.visitors.model import OUTSIDE, VisitorModel
from giveway.methods.pcq.visitors.ranges import Reaches
from giveway.methods.pcq.visitors.sightings import NEAR, Sighting, Situation
from giveway.methods.pcq.visitors.traps import HORIZON, Traps
from giveway.methods.pcq.visitors.trips import Task, Trips
from giveway_core.layout import ROBOT_MASK
from giveway_core.learners.prioritised import MAX_RANGE
from giveway_core.learners.visitors import MAX_SHOWN, NO_RANGE

_PRIOR_MOVES = 20  # Taken to have succeeded, so that one slip changes no value.


class VisitorLearner:
    """Keeps the models, tests where a visitor matters, and writes the robots' messages."""

    def __init__(self, spec: Spec, belief: BeliefMap, uses_automata: bool) -> None:
        world = spec.world
        if tag_of(spec.robots, len(world.visitors), 0) > ROBOT_MASK + 1:
            raise InputError(
                f"{world.name} has {spec.robots} robots and {len(world.visitors)} visitors. "
                f"{spec.method} takes {ROBOT_MASK + 1} robots, and a visitor counts as {HEADINGS}.",
                "Use fewer of either.",
            )
        self.memory = new_visitor_memory(spec.robots)
        self._spec, self._belief = spec, belief
        self._models = [VisitorModel(world.two_way_neighbours) for _ in world.visitors]
        self._reaches = [Reaches(uses_automata) for _ in range(spec.robots)]
        self._trips = Trips(belief, spec.robots, spec.actions)
        self.backups = 0  # Messages with transitions, in this run.

    def edits(self, state: State, monitor: Monitor, stopwatches: Records[Stopwatch]) -> Edits:
        """Write the messages of this tick's remaining phases, and return the edits they need."""
        self._observe(state, monitor)
        robots = columns(state.robots)
        on_floor = np.flatnonzero(robots["is_on_floor"])
        cells = dict(zip(on_floor.tolist(), robots["cell"][on_floor].tolist(), strict=True))
        situations = self._situations(state, cells, self._tasks(state, stopwatches))
        looks, is_learning = Looks(state.learners, situations), not state.clock[0].is_frozen
        for robot, now in situations.items():
            word = self._reaches[robot].range_to_look(now, state.learners[robot], is_learning)
            if now.is_barred:
                looks[robot].bar(now.planned)
            elif word is not None:
                looks[robot].range = word if is_learning else NO_RANGE
        if looks.has_changed_an_action:
            looks.keep_apart(cells)
            restart_loop_detection(monitor)
            self.memory.progress[0].needs_plan = (
                monitor.fleet[0].is_planning and looks.leaves_a_path
            )

        self.memory.lengths[:] = 0
        for robot, look in looks.items():
            self.backups += len(look.backups)
            for phase, message in enumerate(look.messages()):
                self.memory.messages[robot, phase, : len(message)] = message
                self.memory.lengths[robot, phase] = len(message)
        return [edits for look in looks.values() for edits in look.edits]

    def findings(self) -> dict[str, Any]:
        visitors = [
            {"states": len(model.chain.cells), "dawdle": model.sample.dawdle()}
            for model in self._models
        ]
        return {"visitors": visitors, "visitor_backups": self.backups}

    def state_dict(self) -> dict[str, Any]:
        return {
            "models": [model.state_dict() for model in self._models],
            "reaches": [reaches.state_dict() for reaches in self._reaches],
            "backups": self.backups,
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        for model, fields in zip(self._models, saved["models"], strict=False):
            model.load_state_dict(fields)
        for reaches, fields in zip(self._reaches, saved["reaches"], strict=True):
            reaches.load_state_dict(fields)
        self.backups = saved["backups"]

    def _observe(self, state: State, monitor: Monitor) -> None:
        clock, visitors = state.clock[0], columns(state.visitors)
        wanted = np.where(visitors["is_held"], visitors["target"], visitors["cell"]).tolist()
        for model, cell, target in zip(
            self._models, visitors["cell"].tolist(), wanted, strict=True
        ):
            if clock.tick:
                model.observe(cell, target, learns=not clock.is_frozen)
            else:
                model.place(cell)
        stuck = columns(state.robots)["cell"][columns(monitor.robots)["is_stuck"]].tolist()
        self._trips.update([model.chain for model in self._models], stuck, bool(clock.has_bodies))

    def _tasks(self, state: State, stopwatches: Records[Stopwatch]) -> list[Task]:
        """Return each robot's task. Its usual slip is rounded, so that it seldom changes."""
        robots, factors = columns(state.robots), self._belief.robot_factors
        if not state.clock[0].has_bodies:
            moves = columns(stopwatches)
            slips = (moves["late_moves"] / (moves["moves"] + _PRIOR_MOVES)).round(1).clip(0, 0.9)
            factors = np.maximum(factors, 1 / (1 - slips))
        remains = (robots["stays"] & (len(robots) > 1)) | self._spec.is_continuous
        return list(map(Task, robots["goal"].tolist(), factors.tolist(), remains.tolist()))

    def _situations(
        self, state: State, cells: dict[int, int], tasks: list[Task]
    ) -> dict[int, Situation]:
        robots = columns(state.robots)
        deciding = np.flatnonzero(robots["awaits_reward"] & ~robots["is_busy"])
        planned = dict(zip(deciding.tolist(), robots["action"][deciding].tolist(), strict=True))
        traps = Traps([model.likeliest_path(HORIZON) for model in self._models])
        resting = {
            at for r, at in cells.items() if r not in planned or tasks[r].goal in (at, NOBODY)
        }
        situations = {}
        for robot, action in planned.items():
            task, cell = tasks[robot], cells[robot]
            trip = self._trips.trip(task)
            is_alone = len(resting | {cell}) == len(cells)
            delays, exit_cell = trip.delays[cell].copy(), NOBODY if task.remains else task.goal
            if len(cells) > 1 or len(self._models) > 1:
                delays[traps.actions(trip.ahead, cell, resting, exit_cell)] = MAX_LOSS
            situations[robot] = Situation(
                cell, trip, action, delays, self._sightings(task, cell), is_alone
            )
        return situations

    def _sightings(self, task: Task, cell: int) -> list[Sighting]:
        """List the visitors within range, or of many those that concern the robot most."""
        positions, sightings = self._spec.world.positions, []
        for visitor, model in enumerate(self._models):
            if (state := model.state) != OUTSIDE:
                (x, y), (far_x, far_y) = positions[cell], positions[model.chain.cells[state]]
                if (distance := abs(x - far_x) + abs(y - far_y)) <= MAX_RANGE:
                    losses = self._trips.losses(task, visitor)
                    subject = Subject(losses, tag_of(self._spec.robots, visitor, 0))
                    tag, expected = (
                        subject.key((cell, state))[1],
                        action_losses(losses, cell, state),
                    )
                    extra = expected - losses.trip.delays[cell]
                    sightings.append(Sighting(tag, subject, state, distance, expected, extra))
        if len(sightings) > MAX_SHOWN:
            sightings.sort(key=lambda each: (each.distance > NEAR, -each.extra.max()))
        return sightings[:MAX_SHOWN]
