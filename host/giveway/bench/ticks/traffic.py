"""Counting the bytes that ticks put on a link, and what signing them costs a robot."""

from typing import Any

from giveway.bench.on_board import script
from giveway.bench.ticks.recording import board_simulation
from giveway.deploy import mpremote
from giveway.deploy.probe import printed_value
from giveway.emulation.fleets import emulated_fleet
from giveway.emulation.simulator.air_time import ChargedLink
from giveway.engine.records import Words, columns
from giveway.engine.simulation import Simulation
from giveway.engine.state import State
from giveway.fleet.authenticated_link import AuthenticatedLink
from giveway.fleet.fleet import Fleet
from giveway.worlds import generate
from giveway_core.messages import FLAGS, PHASE_SHIFT

_SETTLING_EPISODES = 50


def settled(method: str, robots: int) -> Simulation:
    """Return a run on a floor of rooms that is past its first episodes of learning."""
    side = 9 if robots <= 8 else 21
    simulation = board_simulation(method, generate.rooms(side, side, robots=robots))
    while simulation.episode < _SETTLING_EPISODES:
        simulation.advance(10**6, cut=_SETTLING_EPISODES)
        simulation.collect()
    return simulation


class Traffic:
    """Counts a fleet's traffic from now on. `ticks` has one for each robot in each tick."""

    def __init__(self, fleet: Fleet) -> None:
        self.ticks = 0
        self._fleet = fleet
        self._before = self._totals()
        self._exchange = fleet.exchange
        fleet.exchange = self._counted  # type: ignore[method-assign]

    @property
    def bytes(self) -> int:
        """The bytes that the host's port or socket carried both ways, with retries and edits."""
        return self._totals()[0] - self._before[0]

    @property
    def exchanges(self) -> int:
        return self._totals()[1] - self._before[1]

    def _counted(self, state: State, received: Words) -> None:
        is_first = state.requests[:, FLAGS] >> PHASE_SHIFT == 0
        self.ticks += int((is_first & (columns(state.robots)["request_words"] > 0)).sum())
        self._exchange(state, received)

    def _totals(self) -> tuple[int, int]:
        channels = [member.client.channel for member in self._fleet.members]
        links = [channel.link for channel in channels]
        links = [link.link if isinstance(link, ChargedLink) else link for link in links]
        ends: set[Any] = {
            x.medium.carrier if isinstance(x, AuthenticatedLink) else x for x in links
        }
        return sum(end.bytes_moved for end in ends), sum(channel.requests for channel in channels)


def sign_cost() -> dict[str, int]:
    with emulated_fleet(1) as lab:
        blocks, allocated = printed_value(mpremote.execute(lab.boards[0].port, script("signing")))
    return {"sha256_blocks": blocks, "signing_allocated_bytes": allocated}
