"""The executor: it queues each tick's moves for the bodies, and says when the next tick is due."""

import logging
from dataclasses import asdict
from typing import Any

from numpy.typing import NDArray

from giveway.engine import orders
from giveway.engine.bodies import Bodies, BodyPose, Layout
from giveway.engine.execution.feedback import Feedback
from giveway.engine.execution.homing import add_moves_home, add_moves_to_bays, wanted_cells
from giveway.engine.execution.kinematic_model import KinematicModel
from giveway.engine.execution.poses import traced_bodies
from giveway.engine.execution.schedule import Schedule
from giveway.engine.execution.setting_back import Detours, set_back
from giveway.engine.execution.stations import Stations
from giveway.engine.execution.time_use import TimeUse, activities_of
from giveway.engine.execution.traffic import Traffic
from giveway.engine.method import AbstractMethod
from giveway.engine.records import columns
from giveway.engine.state import NEVER, NOBODY, State
from giveway.worlds.floor import NORTH
from giveway.worlds.units import TICK_MS

_log = logging.getLogger(__name__)


class Executor:
    """Keeps a state and its bodies together. What it does depends only on their reports."""

    def __init__(
        self, method: AbstractMethod, state: State, layout: Layout, bodies: Bodies
    ) -> None:
        """Begin with every body on its robot's cell. They are placed before the first tick."""
        self._method, self._world, self._state = method, method.spec.world, state
        self.layout, robots = layout, len(state.robots)
        self.model = bodies if isinstance(bodies, KinematicModel) else None
        self.traffic = Traffic(layout, bodies, wanted_cells(layout, state, [NOBODY] * robots))
        self.time_use = TimeUse.blank(robots, self._floor_ms)
        self.schedule = Schedule.blank(state)
        self.detours = Detours()
        self.is_homing = False
        self._stations, self._feedback = Stations(state), Feedback(state, layout)
        # The episode whose starts the bodies have last reached.
        self._episode = int(state.clock[0].episode) - (not state.clock[0].is_running)
        self._reserved: list[list[int]] = [[] for _ in range(robots)]  # By lost robots.

    @property
    def is_at_rest(self) -> bool:
        """Whether no body has anything left to do."""
        is_loading = columns(self._state.robots)["is_loading"].any()
        return not (is_loading or self.may_drive or self.is_homing or self.traffic.unplaced)

    @property
    def may_drive(self) -> bool:
        """Whether `settle` has anything to do."""
        return not self.traffic.is_still or (any(self.traffic.graph.queues) and not self.is_homing)

    def poses(self) -> list[BodyPose]:
        """Return where the bodies are, and what they have been granted. Any thread may ask."""
        return self.traffic.poses()

    def traced_bodies(self) -> NDArray[Any]:
        return traced_bodies(self.poses(), self.traffic.graph, self._floor_ms)

    def take_over(self, earlier: "Executor") -> None:
        """Go on from other bodies. Placing these ends the moves that those had left."""
        self.time_use, self.detours = earlier.time_use, earlier.detours
        self._reserved, self.traffic.lost = earlier._reserved, earlier.traffic.lost
        for robot, queue in enumerate(earlier.traffic.graph.queues):
            if queue and queue[-1].is_delivery:
                self.time_use.deliveries += self._stations.count_delivery(robot)

    def begin_tick(self) -> bool:
        """If a tick is due, mark who is busy in it, and give the others their moves' times."""
        due_ms, asked = self._next_tick()
        clock, robots = columns(self._state.clock), columns(self._state.robots)
        if due_ms > self._floor_ms or clock["wants_host"][0] or clock["wants_dispatch"][0]:
            return False
        robots["is_busy"] = robots["is_deciding"]
        robots["is_busy"][asked] = False
        self._feedback.begin_tick(asked)
        clock["is_tick_due"] = True
        return True

    def end_tick(self) -> None:
        """Queue the moves of the tick that has just been played."""
        state, graph, robots = self._state, self.traffic.graph, columns(self._state.robots)
        self._feedback.end_tick()
        if self._is_between_episodes:
            self.schedule = Schedule.blank(state)
            return
        moved = (robots["cell"] != robots["origin"]).nonzero()[0].tolist()
        for robot in moved:
            graph.add(robot, int(robots["cell"][robot]), int(robots["action"][robot]))
        for robot in (robots["is_loading"] & robots["has_acted"]).nonzero()[0].tolist():
            if graph.queues[robot]:
                graph.queues[robot][-1].is_delivery = True
            else:
                self.time_use.deliveries += self._stations.count_delivery(robot)
        if self.layout.lanes and not robots["is_on_floor"][moved].all():
            add_moves_to_bays(self.layout, state, graph)
        self.schedule.note_tick(state, moved, self._floor_ms)

    def wait(self, deadline: float | None) -> bool:
        """Drive until a body reports or something else is due. False if the slice has to end."""
        self._grant()
        dispatch_ms = int(columns(self._state.clock)["dispatch_ms"][0])
        others_ms = dispatch_ms, self.detours.next_opening_ms, *self._stations.loaded_ms
        due_ms = min(self._next_tick()[0], NEVER if self.is_homing else min(others_ms))
        return self._wait(max(0, min(due_ms - self._floor_ms, TICK_MS)), deadline, may_grant=True)

    def settle(self) -> None:
        """Drive until every body stands in a cell. On the way home, grant nothing more."""
        if not self.is_homing:
            self._grant()
        while not self.traffic.is_still:
            self._wait(TICK_MS, None, may_grant=not self.is_homing)

    def catch_up(self) -> None:
        """Take in the bodies' reports, without waiting for any."""
        self._wait(0, None, may_grant=False)

    def stand_still(self) -> None:
        """Bring all bodies to a stand, and the robots to the cells of their bodies."""
        self.settle()
        if any(self.traffic.graph.queues):
            self._set_back()
            self.settle()  # Robots that have left the floor drive on to their bays.

    def replace(self, robot: int, cell: int) -> None:
        """While all stand, have a body placed on a cell, or taken off the floor for NOBODY."""
        self.traffic.replace(robot, cell, NORTH)
        if cell == NOBODY and self.traffic.unplaced == {robot}:
            self.traffic.place()  # Nobody has to be asked for that.
        self._feedback.note_cells(self.traffic.graph.cells)
        self._reserved[robot], released = [], self._reserved[robot]
        orders.open_cells(self._world, self._state, released, orders.BY_RETIRED)

    def update_estimates(self) -> None:
        """Tell a method or dispatcher how each body will end its moves, and when."""
        self._feedback.estimate(self.traffic, self._stations.loaded_ms, self._floor_ms)
        if self._is_between_episodes and not self._state.rules[0].is_continuous:
            columns(self._state.bodies)["ready_ms"] = 0  # All set out together, once they are home.

    def state_dict(self) -> dict[str, Any]:
        return {
            "layout": self.layout,
            "model": self.model and self.model.state_dict(),
            "traffic": self.traffic.state_dict(),
            "time_use": asdict(self.time_use),
            "schedule": asdict(self.schedule),
            "detours": asdict(self.detours),
            "is_homing": self.is_homing,
            "episode": self._episode,
            "loaded_ms": self._stations.loaded_ms,
            "timed_moves": self._feedback.timed_moves,
            "reserved": self._reserved,
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        """Restore an executor with a model. Unless that was saved too, other bodies must follow."""
        if self.model and saved["model"]:
            self.model.load_state_dict(saved["model"])
        else:
            self.model = None
        self.traffic.load_state_dict(saved["traffic"])
        self.time_use = TimeUse.from_json(saved["time_use"])
        self.schedule, self.detours = Schedule(**saved["schedule"]), Detours(**saved["detours"])
        self.is_homing, self._episode = saved["is_homing"], saved["episode"]
        self._stations.loaded_ms, self._reserved = saved["loaded_ms"], saved["reserved"]
        self._feedback.timed_moves = saved["timed_moves"]

    @property
    def _floor_ms(self) -> int:
        return int(columns(self._state.clock)["floor_ms"][0])

    @property
    def _is_between_episodes(self) -> bool:
        return int(columns(self._state.clock)["episode"][0]) != self._episode

    def _next_tick(self) -> tuple[int, list[int]]:
        """Return the floor time of the next tick unless a body reports first, and who is asked."""
        state, traffic, clock = self._state, self.traffic, columns(self._state.clock)
        if self._is_between_episodes:
            self._go_to_starts()
        if self._is_between_episodes or traffic.is_interrupted or traffic.unplaced:
            return NEVER, []
        if not clock["is_closing"][0]:
            tolerates_delay = self._method.tolerates_delay
            return self.schedule.next_tick(state, traffic.graph, self._floor_ms, tolerates_delay)
        rules, asked = state.rules[0], (~columns(state.robots)["is_loading"]).nonzero()[0].tolist()
        is_last = clock["episode"][0] + 1 == rules.episodes or self._floor_ms >= rules.end_ms
        must_stand = is_last or not rules.is_continuous
        return NEVER if must_stand and self.may_drive else 0, asked

    def _go_to_starts(self) -> None:
        """Begin an episode once the bodies are where its robots are, and else send them there."""
        state, traffic = self._state, self.traffic
        cells = [traffic.graph.last_cell(robot) for robot in range(len(state.robots))]
        wanted = wanted_cells(self.layout, state, cells)
        if self.is_homing or cells != wanted:
            if not traffic.is_still or any(traffic.graph.queues):
                return
            self.is_homing = cells != wanted
        if not self.is_homing:
            self._episode = int(state.clock[0].episode)
            self._feedback.note_cells(traffic.graph.cells)
            if self.detours.closures and not self._method.tolerates_delay:
                self.detours.open(self._world, state, NEVER)
        elif not add_moves_home(self.layout, state, traffic.graph):
            if self.detours.closures:
                self.detours.open(self._world, state, NEVER)
            else:
                level = logging.INFO if self.model else logging.WARNING
                _log.log(level, "No way back was found, so the robots have to be carried.")
                traffic.carry(wanted)
            self._go_to_starts()

    def _grant(self) -> None:
        """Grant the moves whose cells are clear, and note what each robot is doing."""
        state, traffic, floor_ms = self._state, self.traffic, self._floor_ms
        visitors = columns(state.visitors)
        is_watching = len(visitors) and not self.model  # Real visitors do not wait for a tick.
        traffic.grant(visitors["cell"][visitors["places"] == 0].tolist() if is_watching else ())
        self._stations.begin_loading(traffic, floor_ms)
        if not self.is_homing:
            self.time_use.begin(activities_of(state, traffic, self.schedule.watched), floor_ms)

    def _wait(self, longest_ms: int, deadline: float | None, may_grant: bool) -> bool:
        state, traffic, used = self._state, self.traffic, self.time_use
        if not (news := traffic.wait(longest_ms, deadline)):
            return False
        columns(state.clock)["floor_ms"] += 0 if self.is_homing else news.elapsed_ms
        floor_ms = self._floor_ms
        used.moves += len(news.finished)
        for finished in news.finished:
            self.detours.note_passage(finished.move.cell)
            if not self.is_homing:
                used.count_move(finished.robot, finished.turning_ms, floor_ms)
                self._feedback.note_move(finished)
            if finished.move.is_delivery:
                used.deliveries += self._stations.count_delivery(finished.robot)
        if traffic.is_interrupted:
            traffic.abandon(columns(state.robots)["is_retired"].nonzero()[0].tolist())
            if may_grant:
                self._grant()
            self._recover()
        if may_grant:
            self._grant()
        if loaded := self._stations.end_loading(floor_ms):
            self.schedule.wake(loaded)
        if self.detours.next_opening_ms <= floor_ms:
            self.detours.open(self._world, state, floor_ms)
        return True

    def _recover(self) -> None:
        """Once all stand, have failed bodies brought back. Then plan again, if that is needed."""
        if not (failures := self.traffic.recover()):
            return
        obstacles = failures.obstacles if self.is_homing or self._method.tolerates_delay else {}
        if failures.lost or obstacles:
            self._set_back()
        for robot, cells in failures.lost.items():
            self._reserved[robot] += cells
            orders.retire(self._state, robot)
            orders.close_cells(self._world, self._state, cells, orders.BY_RETIRED)
        for robot, cell in obstacles.items():
            self.detours.close(self._world, self._state, robot, cell)

    def _set_back(self) -> None:
        state, traffic = self._state, self.traffic
        is_in_episode = not self._is_between_episodes or state.rules[0].is_continuous
        if is_in_episode and not self.is_homing:
            set_back(state, traffic.graph)
        traffic.drop_moves()
        if not self._is_between_episodes:
            add_moves_to_bays(self.layout, state, traffic.graph)
        self.schedule.wake(range(len(state.robots)))
