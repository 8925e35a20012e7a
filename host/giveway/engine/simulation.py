"""A run in progress: one state, advanced in bounded slices, with or without robots attached."""

import math
import sys
import time
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from giveway.engine.bodies import Bodies, Failure, drive
from giveway.engine.journal import apply_edits
from giveway.engine.loop import AWAITS_ANSWERS, AWAITS_MOVES, PAUSED, tick_loop
from giveway.engine.method import AbstractMethod
from giveway.engine.records import Words, columns
from giveway.engine.setup import apply_changes, initial_state
from giveway.engine.state import NEVER, Edit, State
from giveway.engine.tables import Tables
from giveway.errors import RunError
from giveway.jit import compiled, working_time
from giveway.worlds import Position
from giveway_core.messages import MESSAGE_WORDS


class Remote(Protocol):
    """Robots that run the learners. The state's own learners are then their shadows.

    Robots that can move have `bodies` too.
    """

    def push(self, state: State, edits: NDArray[Any]) -> None: ...
    def exchange(self, state: State, received: Words) -> None: ...
    def divergence(self, state: State, robot: int) -> RunError: ...


class Dispatcher(Protocol):
    """Gives robots their goals while they run, through `engine.orders`."""

    def attend(self, state: State) -> None:
        """Act between two ticks. Set the clock's `dispatch_ms` to be called at a certain time."""


class Slice(NamedTuple):
    """What happened in a slice, as structured arrays of the engine's records."""

    first_episode: int
    episodes: NDArray[Any]
    edits: NDArray[Any]
    ticks: int
    moves: NDArray[Any]  # These three are empty unless the slice was traced.
    entries: NDArray[Any]
    visitors: NDArray[Any]  # By tick, and then by visitor.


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
        self.spec = spec = method.spec
        tables = [
            method.inherited_tables(robot, spec.start)
            if spec.start
            else method.initial_tables(robot)
            for robot in range(spec.robots)
        ]
        self.state = initial_state(spec, np.stack([robot.words for robot in tables]), method.scale)
        self.learn_seconds = 0.0
        self.failures: list[Failure] = []  # With the spec, they decide a run with bodies.
        self._received = np.zeros((spec.robots, 1 + MESSAGE_WORDS), np.uint16)
        self._edits: list[NDArray[Any]] = []
        self._ticks = 0
        self.advance(0)  # Compiles, and lets the method prepare the first episode.
        self.learn_seconds = 0.0

    @property
    def tables(self) -> list[Tables]:
        return [Tables(words, self.method.scale) for words in self.state.learners]

    @property
    def episode(self) -> int:
        return int(self.state.clock[0].episode)

    @property
    def is_finished(self) -> bool:
        return self.episode == self.spec.episodes + self.spec.evaluate

    @property
    def positions(self) -> list[Position | None]:
        """Where each robot is, or None if it is off the floor."""
        positions = self.spec.world.positions
        return [positions[robot.cell] if robot.is_on_floor else None for robot in self.state.robots]

    def advance(
        self,
        ticks: int,
        remote: Remote | None = None,
        *,
        trace: bool = False,
        cut: int | None = None,
        bodies: Bodies | None = None,
        seconds: float = math.inf,
    ) -> None:
        """Run for at most so many ticks, and up to episode `cut`. Call `collect` afterwards.

        If the method's Python code, such as planning, takes it past `seconds`, it ends there.
        """
        deadline = time.monotonic() + seconds
        clock = self.state.clock[0]
        bodies = bodies or getattr(remote, "bodies", None)
        clock.has_bodies = bodies is not None
        clock.ticks_left = self._ticks = ticks
        clock.is_traced, clock.cut_episode = trace, sys.maxsize if cut is None else cut
        if clock.episode == clock.pause_episode:
            self._schedule_pause()
        is_learning = clock.episode < self.spec.episodes
        began = working_time() - self.method.plan_seconds
        while True:
            outcome = self._advance(remote is not None)
            self._journal(remote)
            if remote and outcome == AWAITS_ANSWERS:
                remote.exchange(self.state, self._received)
            elif bodies and outcome == AWAITS_MOVES:
                self.failures += drive(self.state, bodies)
            elif remote and outcome != PAUSED:
                raise remote.divergence(self.state, outcome)
            elif clock.wants_dispatch or clock.floor_ms >= clock.dispatch_ms:
                clock.wants_dispatch, clock.dispatch_ms = False, NEVER
                if self.dispatcher:
                    self.dispatcher.attend(self.state)
            elif clock.wants_host:
                self._attend(remote)
                if time.monotonic() > deadline:
                    self._ticks -= int(clock.ticks_left)
                    clock.ticks_left = 0
            else:
                break
        if is_learning:
            self.learn_seconds += working_time() - self.method.plan_seconds - began

    def collect(self) -> Slice:
        """Return the episodes and edits since the last call, even if a slice failed."""
        clock, log = self.state.clock[0], columns(self.state.episodes)
        count = int(clock.episodes_logged)
        episodes = log[:count].copy()
        if count:
            log[:1] = log[count : count + 1] if count < len(log) else 0
            log[1 : count + 1] = 0
            clock.episodes_logged = 0
        edits = np.concatenate([columns(Edit.zeros(0)), *self._edits], dtype=Edit.dtype())
        visitors = clock.moves_traced // len(self.state.robots) * len(self.state.visitors)
        collected = Slice(
            *(self.episode - count, episodes, edits, self._ticks - int(clock.ticks_left)),
            moves=columns(self.state.traced_moves)[: clock.moves_traced].copy(),
            entries=columns(self.state.traced_entries)[: clock.entries_traced].copy(),
            visitors=columns(self.state.traced_visitors)[:visitors].copy(),
        )
        clock.moves_traced = clock.entries_traced = 0
        self._edits = []
        return collected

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
        clock = self.state.clock[0]
        if clock.edits_logged:
            edits = columns(self.state.edits)[: clock.edits_logged].copy()
            clock.edits_logged = 0
            self._publish(edits, remote)

    def _publish(self, edits: NDArray[Any], remote: Remote | None) -> None:
        self._edits.append(edits)
        if remote:
            remote.push(self.state, edits)
