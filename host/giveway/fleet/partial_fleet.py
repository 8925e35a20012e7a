"""A fleet with fewer boards than robots, for tests and benchmarks. The host plays the others."""

from collections.abc import Sequence

from giveway.engine.records import Words, columns
from giveway.engine.simulation import Simulation
from giveway.engine.state import State
from giveway.fleet.client import Client
from giveway.fleet.fleet import Fleet
from giveway_core.viper import ptr16


class PartialFleet(Fleet):
    def __init__(self, clients: Sequence[Client], simulation: Simulation) -> None:
        super().__init__(clients)
        self._step = simulation.method.kernels.step
        self._absent = set(range(simulation.spec.robots)) - {client.address for client in clients}

    def exchange(self, state: State, received: Words) -> None:
        super().exchange(state, received)
        lengths = columns(state.robots)["request_words"].tolist()
        for robot in self._absent:
            if lengths[robot]:
                learner, reply = ptr16(state.learners[robot].copy()), ptr16(received[robot, 1:])
                received[robot, 0] = self._step(
                    learner, ptr16(state.requests[robot]), lengths[robot], reply
                )
