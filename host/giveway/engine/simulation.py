"""A run in progress: one state, advanced in bounded slices, with or without robots attached."""

import math
import sys
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from giveway.engine import outside_orders
from giveway.engine.bodies import Bodies, Layout
from giveway.engine.execution.executor import Executor
from giveway.engine.execution.kinematic_model import KinematicModel
from giveway.engine.inputs import ATTACH, BETWEEN_EPISODES, RESUME, InputLog, LoggedBodies
from giveway.engine.journal import apply_edits
from giveway.engine.loop import AWAITS_ANSWERS, PAUSED, tick_loop
from giveway.engine.method import AbstractMethod
from giveway.engine.records import Words, columns
from giveway.engine.setup import apply_changes, initial_state
from giveway.engine.spec import Spec
from giveway.engine.state import NEVER, Edit, State, TracedBody
from giveway.engine.tables import Tables
from giveway.engine.trace import is_trace_full
from giveway.errors import InputError, RunError
from giveway.jit import compiled, working_time
from giveway.worlds import Position
from giveway.worlds.units import TICK_MS
from giveway_core.messages import MESSAGE_WORDS

_NO_BODIES = columns(TracedBody.zeros(0))


class Remote(Protocol):
    """Robots that run the learners. The state's own learners are then their shadows."""

    orders: deque[tuple[Any, ...]]  # Its own, as for a silent robot. They end the slice.

    def push(self, state: State, edits: NDArray[Any]) -> None: ...
    def exchange(self, state: State, received: Words) -> None: ...
    def divergence(self, state: State, robot: int) -> RunError: ...


class Dispatcher(Protocol):
    """Gives robots their goals while they run, through `engine.orders`."""

    def attend(self, state: State) -> None:
        """Act between two ticks. Set the clock's `dispatch_ms` to be called at a certain time."""

    def order(self, state: State, name: str, *arguments: Any) -> None:
        """Follow an order from outside that the engine does not know."""

    def state_dict(self) -> Any: ...
    def load_state_dict(self, saved: Any) -> None: ...


class Slice(NamedTuple):
    """What happened in a slice, as structured arrays of the engine's records."""

    first_episode: int
    episodes: NDArray[Any]
    edits: NDArray[Any]
    ticks: int
    moves: NDArray[Any]  # These four are empty unless the slice was traced.
    entries: NDArray[Any]
    visitors: NDArray[Any]  # By tick, and then by visitor.
    bodies: NDArray[Any] = _NO_BODIES  # With bodies, one for each move.


class Simulation:
    """A method's run, advanced a slice of ticks at a time.

    It holds only arrays and settings, so a pickled copy continues exactly as it would.
    """

    def __init__(
        self, method: AbstractMethod, is_compiled: bool = True, dispatcher: Dispatcher | None = None
    ) -> None:
        """Uncompiled kernels are slow, but Python checks their indices."""
        self.method = method
        self.dispatcher = dispatcher
        self._is_compiled = is_compiled
        self._spec = spec = method.spec
        tables = [
            method.inherited_tables(robot, spec.start)
            if spec.start
            else method.initial_tables(robot)
            for robot in range(spec.robots)
        ]
        self.state = initial_state(spec, np.stack([robot.words for robot in tables]), method.scale)
        self.learn_seconds = 0.0
        self.executor: Executor | None = None
        self.inputs = InputLog()  # With the spec, it decides the run.
        self._traced_bodies: list[NDArray[Any]] = []
        self._received = np.zeros((spec.robots, 1 + MESSAGE_WORDS), np.uint16)
        self._edits: list[NDArray[Any]] = []
        self._ticks = 0
        self.advance(0)  # Compiles, and lets the method prepare the first episode.
        self.learn_seconds = 0.0

    @property
    def spec(self) -> Spec:
        """The run's spec. If its time was up first, it has the episodes that there were."""
        spec, episodes = self._spec, int(columns(self.state.rules)["episodes"][0])
        if episodes < spec.episodes + spec.evaluate:
            learning = min(episodes, spec.episodes)
            self._spec = replace(spec, episodes=learning, evaluate=episodes - learning)
        return self._spec

    @property
    def moment(self) -> tuple[int, int]:
        """The episode and tick, as the input log has them."""
        clock = self.state.clock[0]
        return int(clock.episode), int(clock.tick) if clock.is_running else BETWEEN_EPISODES

    @property
    def tables(self) -> list[Tables]:
        return [Tables(words, self.method.scale) for words in self.state.learners]

    @property
    def episode(self) -> int:
        return int(self.state.clock[0].episode)

    @property
    def is_finished(self) -> bool:
        return self.episode == int(self.state.rules[0].episodes)

    @property
    def positions(self) -> list[Position | None]:
        """Where each robot is, or None if it is off the floor."""
        positions = self.spec.world.positions
        return [positions[robot.cell] if robot.is_on_floor else None for robot in self.state.robots]

    def attach(self, layout: Layout | None, bodies: Bodies | None = None) -> None:
        """Give the robots these bodies, or else the kinematic model's, or none. Between slices."""
        earlier, state, clock = self.executor, self.state, self.state.clock[0]
        is_same = earlier.model and earlier.layout == layout if earlier else not layout
        if is_same and bodies is None:
            return
        self.inputs.add([ATTACH, *self.moment, layout, bodies is not None])
        self.inputs.has_open_orders = True
        self.executor, clock.has_bodies, clock.wants_host = None, bool(layout), True
        columns(state.robots)["is_busy"] = columns(state.robots)["is_loading"]
        if layout:
            bodies = LoggedBodies(bodies, self.inputs) if bodies else KinematicModel(layout, state)
            self.executor = Executor(self.method, state, layout, bodies)
            if earlier:
                self.executor.take_over(earlier)

    def order(self, name: str, *arguments: Any) -> None:
        """Follow an order from outside, and log it. Call it between slices, with JSON values.

        It is one of `outside_orders`, or else the dispatcher's.
        """
        entry = [name, *self.moment, *arguments]
        if name not in outside_orders.DRIVE:
            self._catch_up()
        if name in outside_orders.NEED_STANDSTILL and self.executor:
            self.order("stand_still")
        if name in outside_orders.DRIVE:  # The bodies' progress is logged after it.
            self.inputs.add(entry)
        if follow := outside_orders.BY_NAME.get(name):
            follow(outside_orders.Subject(self.spec, self.state, self.executor), *arguments)
        else:
            assert self.dispatcher, f"nobody follows {name}"
            self.dispatcher.order(self.state, name, *arguments)
        if name not in outside_orders.DRIVE:
            self.inputs.add(entry)
        self.inputs.has_open_orders = True

    def advance(
        self,
        ticks: int,
        remote: Remote | None = None,
        *,
        trace: bool = False,
        cut: int | None = None,
        seconds: float = math.inf,
    ) -> None:
        """Run for at most so many ticks, and up to episode `cut`. Call `collect` afterwards.

        If the method's Python code, such as planning, takes it past `seconds`, it ends there.
        """
        deadline = time.monotonic() + seconds
        clock = self.state.clock[0]
        clock.ticks_left = self._ticks = ticks
        clock.is_traced, clock.cut_episode = trace, sys.maxsize if cut is None else cut
        if clock.episode == clock.pause_episode:
            self._schedule_pause()
        is_learning = clock.episode < self.spec.episodes
        began = working_time() - self.method.plan_seconds
        self._catch_up()
        while remote and remote.orders:
            with suppress(InputError):  # An operator's order has overtaken it.
                self.order(*remote.orders.popleft())
        if self.inputs.has_open_orders:
            self.inputs.add([RESUME, *self.moment])
            self.inputs.has_open_orders = False
            self._attend_to_all(remote)
        while True:
            if self.executor and clock.is_running:
                goes_on = self._play_when_due(self.executor, remote, deadline)
                self._attend_to_all(remote)
            else:
                self._run_loop(remote)
                goes_on = self._attend_to_all(remote) or bool(self.executor and clock.is_running)
            if not goes_on:
                break
            if time.monotonic() > deadline:
                self._shorten_slice(0)
        if is_learning:
            self.learn_seconds += working_time() - self.method.plan_seconds - began

    def collect(self) -> Slice:
        """Return the episodes and edits since the last call, even if a slice failed."""
        clock, log = self.state.clock[0], columns(self.state.episodes)
        count = int(clock.episodes_logged)
        rows = log.view(np.uint8).reshape(len(log), -1)  # NumPy copies records field by field.
        episodes = rows[:count].flatten().view(log.dtype)
        if count:
            rows[0] = rows[count] if count < len(log) else 0
            rows[1 : count + 1] = 0
            clock.episodes_logged = 0
        edits = np.concatenate([columns(Edit.zeros(0)), *self._edits], dtype=Edit.dtype())
        visitors = clock.moves_traced // len(self.state.robots) * len(self.state.visitors)
        collected = Slice(
            *(self.episode - count, episodes, edits, self._ticks - int(clock.ticks_left)),
            moves=columns(self.state.traced_moves)[: clock.moves_traced].copy(),
            entries=columns(self.state.traced_entries)[: clock.entries_traced].copy(),
            visitors=columns(self.state.traced_visitors)[:visitors].copy(),
            bodies=np.concatenate([_NO_BODIES, *self._traced_bodies], dtype=TracedBody.dtype()),
        )
        clock.moves_traced = clock.entries_traced = 0
        self._edits, self._traced_bodies = [], []
        return collected

    def _run_loop(self, remote: Remote | None) -> None:
        """Run the tick loop until it pauses between two ticks."""
        clock = columns(self.state.clock)
        while True:
            outcome = self._advance(remote is not None)
            self._journal(remote)
            if remote and outcome == AWAITS_ANSWERS:
                remote.exchange(self.state, self._received)
                if remote.orders:
                    self._shorten_slice(1)
            elif remote and outcome != PAUSED:
                raise remote.divergence(self.state, outcome)
            elif clock["awaits_answers"][0]:
                self._attend(remote)
            else:
                return

    def _play_when_due(self, executor: Executor, remote: Remote | None, deadline: float) -> bool:
        """Let the bodies drive until a tick is due, and play it. False if the slice ends first."""
        clock = columns(self.state.clock)
        if not clock["ticks_left"][0] or (clock["is_traced"][0] and is_trace_full(self.state)):
            return False
        while not executor.begin_tick():
            if not executor.wait(deadline):
                return False
            self._attend_to_all(remote)
        if clock["is_traced"][0] and not clock["is_closing"][0]:
            self._traced_bodies.append(executor.traced_bodies())
        self._run_loop(remote)
        executor.end_tick()
        return True

    def _attend_to_all(self, remote: Remote | None) -> bool:
        """Call the dispatcher and the method for as long as they are wanted. Say if they were."""
        clock, was_wanted = columns(self.state.clock), False
        while True:
            is_dispatch_due = clock["floor_ms"][0] >= clock["dispatch_ms"][0]
            is_dispatch_due = is_dispatch_due or clock["wants_dispatch"][0]
            if not (is_dispatch_due or clock["wants_host"][0]):
                return was_wanted
            if self.executor and not was_wanted:
                self.executor.update_estimates()
            was_wanted = True
            if is_dispatch_due:
                clock["wants_dispatch"], clock["dispatch_ms"] = False, NEVER
                if self.dispatcher:
                    self.dispatcher.attend(self.state)
            else:
                self._attend(remote)

    def _catch_up(self) -> None:
        if self.executor and self.executor.traffic.bodies.unreported_ms() > TICK_MS:
            self.order("catch_up")

    def _shorten_slice(self, ticks_left: int) -> None:
        clock = self.state.clock[0]
        dropped = max(0, int(clock.ticks_left) - ticks_left)
        self._ticks -= dropped
        clock.ticks_left -= dropped

    def _advance(self, is_remote: bool) -> int:
        game = self.method.game
        loop = tick_loop(self.method.kernels, game.begin, game.play)
        loop = compiled(loop) if self._is_compiled else loop
        return loop(self.state, self.method.memory, self._received, is_remote)

    def _schedule_pause(self) -> None:
        """Apply any change of the world that is due, and find the next episode to pause at."""
        spec, clock = self.spec, self.state.clock[0]
        changes = [change.episode for change in spec.world.changes]
        if clock.episode in changes:
            apply_changes(spec, self.state)
        end = spec.episodes + spec.evaluate
        later = [stop for stop in (*changes, spec.episodes) if clock.episode < stop < end]
        clock.pause_episode = min(later, default=end)

    def _attend(self, remote: Remote | None) -> None:
        self.state.clock[0].wants_host = False
        edits = self.method.attend(self.state)
        if edits is not None and len(edits):
            compiled(apply_edits)(self.state.learners, edits)
            self._publish(columns(edits), remote)

    def _journal(self, remote: Remote | None) -> None:
        logged = columns(self.state.clock)["edits_logged"]
        if logged[0]:
            edits = columns(self.state.edits)[: logged[0]].copy()
            logged[0] = 0
            self._publish(edits, remote)

    def _publish(self, edits: NDArray[Any], remote: Remote | None) -> None:
        self._edits.append(edits)
        if self.executor:
            self.executor.schedule.wake(set(edits["robot"].tolist()))
        if remote:
            remote.push(self.state, edits)
