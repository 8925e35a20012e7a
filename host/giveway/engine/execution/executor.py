"""The executor: it queues each tick's moves for the bodies, and says when the next tick is due."""

import math
from dataclasses import asdict
from typing import Any

from numpy.typing import NDArray

from giveway.engine import orders
from giveway.engine.bodies import Bodies, BodyPose, Layout, Times
from giveway.engine.execution.homing import add_moves_home, add_moves_to_bays, wanted_cells
from giveway.engine.execution.kinematic_model import KinematicModel
from giveway.engine.execution.schedule import Schedule
from giveway.engine.execution.setting_back import Detours, set_back
from giveway.engine.execution.time_use import DRIVING, IDLE, LOADING, WAITING, TimeUse
from giveway.engine.execution.traffic import Traffic
from giveway.engine.loading import end_loading
from giveway.engine.method import AbstractMethod
from giveway.engine.records import columns
from giveway.engine.state import NEVER, NOBODY, TICK_MS, State, TracedBody
from giveway.worlds.floor import NORTH

_MOST_TIMED_MOVES = 8  # For each robot, waiting to be told to its learner.


class Executor:
    """Keeps a state and its bodies together. What it does depends only on their reports."""

    def __init__(
        self, method: AbstractMethod, state: State, layout: Layout, bodies: Bodies
    ) -> None:
        """Begin with every body on its robot's cell. They are placed before the first moves."""
        self._method, self._world, self._state, self.layout = (
            method,
            method.spec.world,
            state,
            layout,
        )
        robots = len(state.robots)
        cells = wanted_cells(layout, state, [NOBODY] * robots)
        self.traffic = Traffic(layout, bodies, cells)
        self.time_use = TimeUse.blank(robots, self._floor_ms)
        self.schedule = Schedule.blank(state)
        self.detours = Detours()
        self.is_homing = False
        self._episode = int(state.clock[0].episode) - (not state.clock[0].is_running)
        self._loaded_ms = [NEVER] * robots  # When each body that stands at its station is done.
        self._timed_moves: list[list[list[int]]] = [[] for _ in range(robots)]
        self._reserved: list[list[int]] = [[] for _ in range(robots)]  # By lost robots.
        columns(state.bodies)[list(Times._fields)] = layout.times
        self.model = bodies if isinstance(bodies, KinematicModel) else None

    @property
    def is_at_rest(self) -> bool:
        """Whether no body has anything left to do."""
        is_loading = columns(self._state.robots)["is_loading"].any()
        return not (is_loading or self.may_drive or self.is_homing or self.traffic.unplaced)

    @property
    def may_drive(self) -> bool:
        """Whether `settle` has anything to do."""
        return not self.traffic.is_still or (any(self.traffic.graph.queues) and not self.is_homing)

    @property
    def _floor_ms(self) -> int:
        return int(columns(self._state.clock)["floor_ms"][0])

    def take_over(self, earlier: "Executor") -> None:
        """Go on from other bodies. Placing these ends the moves that those had left."""
        self.time_use, self.detours = earlier.time_use, earlier.detours
        self._reserved, self.traffic.lost = earlier._reserved, earlier.traffic.lost
        for robot, queue in enumerate(earlier.traffic.graph.queues):
            if queue and queue[-1].is_delivery:
                self._count_delivery(robot)

    def begin_tick(self) -> bool:
        """If a tick is due, mark who is busy in it, and give the others their moves' times."""
        due_ms, asked = self._next_tick()
        clock = columns(self._state.clock)
        if due_ms > self._floor_ms or clock["wants_host"][0] or clock["wants_dispatch"][0]:
            return False
        is_busy, bodies = columns(self._state.robots)["is_busy"], columns(self._state.bodies)
        is_busy[:] = columns(self._state.robots)["is_deciding"]
        is_busy[asked] = False
        timed = bodies[["timed_cell", "timed_action", "timed_ms", "promised_ms"]]
        for robot in asked:
            if moves := self._timed_moves[robot]:
                timed[robot] = *moves.pop(0), self.layout.times[robot].cell_ms
        clock["is_tick_due"] = True
        return True

    def take_tick(self) -> None:
        """Queue the moves of the tick that has just been played."""
        state, graph = self._state, self.traffic.graph
        robots = columns(state.robots)
        columns(state.bodies)["timed_cell"] = NOBODY
        episode, is_running = columns(state.clock)[["episode", "is_running"]][0].item()
        if episode != self._episode or not is_running:
            self.schedule = Schedule.blank(state)
            return
        moved = (robots["cell"] != robots["origin"]).nonzero()[0].tolist()
        self.schedule.count_steps(state, moved)
        for robot in moved:
            graph.add(robot, int(robots["cell"][robot]), int(robots["action"][robot]))
        for robot in (robots["is_loading"] & robots["has_acted"]).nonzero()[0].tolist():
            if graph.queues[robot]:
                graph.queues[robot][-1].is_delivery = True
            else:
                self._count_delivery(robot)
        if self.layout.lanes and not robots["is_on_floor"][moved].all():
            add_moves_to_bays(self.layout, state, graph)
        self.schedule.note_tick(state, moved, self._floor_ms)

    def wait(self, deadline: float | None) -> bool:
        """Drive until a body reports or something else is due. False if the slice has to end."""
        self._grant()
        floor_ms, clock = self._floor_ms, columns(self._state.clock)
        due_ms = min(self._next_tick()[0], int(clock["dispatch_ms"][0]), *self._loaded_ms)
        due_ms = floor_ms + TICK_MS if self.is_homing else min(due_ms, self.detours.next_opening_ms)
        return self._wait(max(0, min(due_ms - floor_ms, TICK_MS)), deadline)

    def settle(self) -> None:
        """Drive until every body stands in a cell. On the way home, grant nothing more."""
        if not self.is_homing:
            self._grant()
        while not self.traffic.is_still:
            self._wait(TICK_MS, None, may_grant=not self.is_homing)

    def catch_up(self) -> None:
        """Take in the bodies' reports, without waiting for any."""
        self._wait(0, None, may_grant=False)

    def update_estimates(self) -> None:
        """Tell a method or dispatcher how each body will end its moves, and when."""
        bodies, graph = columns(self._state.bodies), self.traffic.graph
        robots, floor_ms = columns(self._state.robots), self._floor_ms
        if self._is_away_from_start:
            bodies["heading"], bodies["ready_ms"] = graph.headings, 0
            return
        bodies["heading"] = [graph.last_heading(robot) for robot in range(len(bodies))]
        bodies["ready_ms"] = self.traffic.expected_ms() + robots["load_ms"] * robots["is_loading"]
        for robot, loaded_ms in enumerate(self._loaded_ms):
            if loaded_ms != NEVER:
                bodies["ready_ms"][robot] = loaded_ms - floor_ms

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
        columns(self._state.bodies)["cell"] = self._floor_cells()
        self._reserved[robot], released = [], self._reserved[robot]
        orders.open_cells(self._world, self._state, released, orders.BY_RETIRED)

    def traced_bodies(self) -> NDArray[Any]:
        """Return a `TracedBody` for each robot. One that is off the floor has no x and y."""
        traced, graph = columns(TracedBody.zeros(len(self._loaded_ms))), self.traffic.graph
        traced["floor_ms"], traced["granted"] = self._floor_ms, NOBODY
        traced["x"] = traced["y"] = math.nan
        for robot, x, y, heading, granted in self.poses():
            traced[["x", "y", "heading"]][robot] = x, y, heading
            traced["granted"][robot, : len(granted)] = graph.granted_cells(robot)
        return traced

    def poses(self) -> list[BodyPose]:
        """Return where the bodies are, and what they have been granted. Any thread may ask."""
        return self.traffic.poses()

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
            "loaded_ms": self._loaded_ms,
            "timed_moves": self._timed_moves,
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
        self._loaded_ms, self._timed_moves = saved["loaded_ms"], saved["timed_moves"]
        self._reserved = saved["reserved"]

    @property
    def _is_away_from_start(self) -> bool:
        return int(columns(self._state.clock)["episode"][0]) != self._episode

    def _next_tick(self) -> tuple[int, list[int]]:
        state, graph, clock = self._state, self.traffic.graph, columns(self._state.clock)
        if self._is_away_from_start:
            self._go_to_starts()
        if self._is_away_from_start or self.traffic.is_interrupted or self.traffic.unplaced:
            return NEVER, []
        if not clock["is_closing"][0]:
            return self.schedule.next_tick(
                state, graph, self._floor_ms, self._method.tolerates_delay
            )
        rules = state.rules[0]
        is_last = clock["episode"][0] + 1 == rules.episodes or self._floor_ms >= rules.end_ms
        may_drive_on = rules.is_continuous and not is_last
        has_ended = may_drive_on or (self.traffic.is_still and not any(graph.queues))
        return 0 if has_ended else NEVER, (~columns(state.robots)["is_loading"]).nonzero()[
            0
        ].tolist()

    def _go_to_starts(self) -> None:
        """Begin an episode once the bodies are where its robots are, and else send them there."""
        state, traffic = self._state, self.traffic
        cells = [traffic.graph.last_cell(robot) for robot in range(len(state.robots))]
        wanted = wanted_cells(self.layout, state, cells)
        if self.is_homing or cells != wanted:
            if traffic.is_interrupted or not traffic.is_still or any(traffic.graph.queues):
                return
            self.is_homing = cells != wanted
        if not self.is_homing:
            self._episode = int(state.clock[0].episode)
            columns(state.bodies)["cell"] = self._floor_cells()
            if self.detours.closures and not self._method.tolerates_delay:
                self.detours.open(self._world, state, NEVER)
        elif not add_moves_home(self.layout, state, traffic.graph):
            if self.detours.closures:
                self.detours.open(self._world, state, NEVER)
            else:
                traffic.carry(wanted)
            self._go_to_starts()

    def _floor_cells(self) -> list[int]:
        """Return each body's cell, with its robot's for one that is off the world's floor."""
        cells = zip(self.traffic.graph.cells, columns(self._state.robots)["cell"], strict=True)
        return [cell if 0 <= cell < len(self._state.moves) else own for cell, own in cells]

    def _grant(self) -> None:
        """Grant the moves whose cells are clear, and note what each robot is doing."""
        state, traffic, floor_ms = self._state, self.traffic, self._floor_ms
        visitors = columns(state.visitors)
        is_watching = len(visitors) and not self.model  # Real visitors do not wait for a tick.
        traffic.grant(visitors["cell"][visitors["places"] == 0].tolist() if is_watching else ())
        queues, robots = traffic.graph.queues, columns(state.robots)
        is_idle = (robots["goal"] == NOBODY) | robots["is_done"] | robots["is_retired"]
        for robot, (is_loading, has_no_goal) in enumerate(
            zip(robots["is_loading"].tolist(), is_idle.tolist(), strict=True)
        ):
            is_loading = is_loading and robot not in traffic.moving and not queues[robot]
            if not is_loading:
                self._loaded_ms[robot] = NEVER
            elif self._loaded_ms[robot] == NEVER:
                self._loaded_ms[robot] = floor_ms + int(robots["load_ms"][robot])
            if self.is_homing:
                continue
            if robot in traffic.moving:
                activity = DRIVING
            elif queues[robot]:
                activity = traffic.graph.awaited(robot)
            elif is_loading or has_no_goal:
                activity = LOADING if is_loading else IDLE
            else:
                activity = next(iter(self.schedule.watched[robot]), WAITING)
            self.time_use.begin(robot, activity, floor_ms)

    def _wait(self, longest_ms: int, deadline: float | None, may_grant: bool = True) -> bool:
        state, traffic, clock = self._state, self.traffic, columns(self._state.clock)
        if not (news := traffic.wait(longest_ms, deadline)):
            return False
        clock["floor_ms"] += 0 if self.is_homing else news.elapsed_ms
        floor_ms, retired = self._floor_ms, columns(state.robots)["is_retired"]
        self.time_use.moves += len(news.finished)
        for robot, origin, move, turning_ms, straight_ms in news.finished:
            self.detours.note_passage(move.cell)
            if not self.is_homing:
                self.time_use.count_turn(robot, turning_ms)
                self.time_use.last_move_ms = floor_ms
            if max(origin, move.cell) < len(state.moves):
                columns(state.bodies)["cell"][robot] = move.cell
                if not self.is_homing:
                    self._timed_moves[robot].append([origin, move.heading, straight_ms])
                    del self._timed_moves[robot][:-_MOST_TIMED_MOVES]
            if move.is_delivery:
                self._count_delivery(robot)
        if traffic.is_interrupted:
            traffic.abandon(retired.nonzero()[0].tolist())
            if may_grant:
                self._grant()
            self._recover()
        if may_grant:
            self._grant()
        for robot in [robot for robot, ms in enumerate(self._loaded_ms) if ms <= floor_ms]:
            self._loaded_ms[robot] = NEVER
            end_loading(state, robot)
            self.schedule.wake([robot])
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
        is_in_episode = not self._is_away_from_start or state.rules[0].is_continuous
        if is_in_episode and not self.is_homing:
            set_back(state, traffic.graph)
        traffic.drop_moves()
        if not self._is_away_from_start:
            add_moves_to_bays(self.layout, state, traffic.graph)
        self.schedule.wake(range(len(state.robots)))

    def _count_delivery(self, index: int) -> None:
        state = self._state
        robots, episode = columns(state.robots), columns(state.clock)["episodes_logged"][0]
        if robots["stations"][index] or robots["is_loading"][index]:  # Else its job was withdrawn.
            robots["deliveries"][index] += 1
            columns(state.episodes)["deliveries"][episode] += 1
            self.time_use.deliveries += 1
