"""Recording the requests to one of four robots that has a well-filled list of entries."""

import zlib
from dataclasses import dataclass

import numpy as np

from giveway.engine import streams
from giveway.engine.records import Words
from giveway.engine.simulation import Simulation
from giveway.engine.spec import MAX_EPISODES, Spec
from giveway.engine.state import State
from giveway.engine.tables import Tables
from giveway.errors import InputError, option
from giveway.fleet.partial_fleet import PartialFleet
from giveway.methods.q_learning import FIRST_CONFIDENCE
from giveway.methods.registry import create_method, method_class
from giveway.worlds import World, generate
from giveway_core.edits import apply_edit
from giveway_core.layout import LIST_VERSION, ROW, ZERO
from giveway_core.messages import FLAGS, MESSAGE_WORDS, PHASE_SHIFT, PUT
from giveway_core.viper import ptr16

ROBOTS = 4
ENTRIES = 256
_TRAINING_TICKS = 20_000


@dataclass(frozen=True)
class Recording:
    spec: Spec
    tables: Tables  # Before the first request.
    requests: list[list[int]]  # One for each phase of each tick.
    final_crc: int  # Of the state, after the last.

    @property
    def ticks(self) -> int:
        return sum(request[FLAGS] >> PHASE_SHIFT == 0 for request in self.requests)


class _RequestRecorder(PartialFleet):
    def __init__(self, simulation: Simulation, robot: int) -> None:
        super().__init__([], simulation)
        self.robot = robot
        self.requests: list[list[int]] = []

    def exchange(self, state: State, received: Words) -> None:
        if words := state.robots[self.robot].request_words:
            self.requests.append(state.requests[self.robot, :words].tolist())
        super().exchange(state, received)


def record(method: str, requests: int) -> Recording:
    """Train a method briefly, and record the benchmark's workload for it."""
    simulation = board_simulation(method, generate.rooms(9, 9, robots=ROBOTS))
    for robot, tables in enumerate(simulation.tables):
        _fill(tables, robot, simulation.spec.robots)
    simulation.advance(_TRAINING_TICKS)
    simulation.collect()
    return record_requests(simulation, requests)


def record_requests(simulation: Simulation, requests: int) -> Recording:
    """Record the next so many requests, or a few more, to the robot with the most entries."""
    robot = int(np.argmax([tables.entry_count for tables in simulation.tables]))
    before = Tables(simulation.state.learners[robot].copy(), simulation.method.scale)
    recorder = _RequestRecorder(simulation, robot)
    while len(recorder.requests) < requests and not simulation.is_finished:
        simulation.advance(1, recorder)
        simulation.collect()

    state, reply = before.words.copy(), ptr16(np.zeros(MESSAGE_WORDS, np.uint16))
    for request in recorder.requests:
        tick = ptr16(np.array(request, np.uint16))
        simulation.method.kernels.step(ptr16(state), tick, len(request), reply)
    return Recording(simulation.spec, before, recorder.requests, zlib.crc32(state.data))


def board_simulation(method: str, world: World) -> Simulation:
    """Start an endless run of a method that boards can run, with robots that leave on arrival."""
    if method_class(method).is_twin_only:
        raise InputError(f"{option('method', method)} runs only on the twin.", "Choose another.")
    return Simulation(create_method(Spec(world, method, arrival="leave", episodes=MAX_EPISODES)))


def _fill(tables: Tables, robot: int, robots: int) -> None:
    """Add entries at random, for on so small a floor a good method would need few."""
    random, state = streams.generator(0, streams.HOST, robot), ptr16(tables.words)
    others = [other for other in range(robots) if other != robot]
    while tables.entry_count < min(ENTRIES, len(tables.slots)):
        cell, other_cell = random.choice(tables.cells, 2, replace=False)
        edit = [state[LIST_VERSION], PUT, cell, random.choice(others), other_cell, FIRST_CONFIDENCE]
        edit += [ZERO] * (tables.slots.shape[1] - ROW)
        apply_edit(state, ptr16(np.array(edit, np.uint16)), len(edit))
