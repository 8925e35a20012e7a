"""Faults on the link, reboots and lost boards change how long a run takes, or end it cleanly."""

import time

import pytest

import giveway
from giveway import Faults, RunError
from giveway.fleet.repl import restart_firmware
from giveway.links.channel import Channel
from giveway.links.codec import from_wire, to_wire
from giveway_core.messages import EDIT, READ, TICK

from .running import finish, loaded, run_scenario
from .scenarios import SCENARIOS

SCENARIO = "cq"
FAULTS = {
    "loss": Faults(loss=0.2),
    "corruption": Faults(corrupt=0.2),
    "duplication": Faults(duplicate=0.5),
    "reordering": Faults(reorder=0.05, duplicate=0.2),
    "delay": Faults(delay=0.03),
    "bursts": Faults(burst=0.02),
    "boot-noise": Faults(noise=0.2),
    "all": Faults(0.2, 0.05, 0.1, 0.02, 0.02, 0.02, 0.05),
}


class FrameTrigger:
    """A link that calls a function just after it has sent the nth frame of a kind."""

    def __init__(self, client, kind, nth, action):
        self._link, client.channel.link = client.channel.link, self
        self._kind, self._left, self._action = kind, nth, action
        self.is_dead = False

    def __getattr__(self, name):
        return getattr(self._link, name)

    def send(self, data):
        if self.is_dead:
            return
        self._link.send(data)
        frame = from_wire(data.strip(b"\0"))
        if frame and frame.kind == self._kind:
            self._left -= 1
            if self._left == 0:
                self._action(self._link)


def cable_of(unit):
    if not unit.emulator:
        pytest.skip("The suite cannot pull this board's cable.")
    return unit.emulator


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_link_ends_with_the_twin_s_tables(unit, fault):
    fleet = run_scenario(SCENARIO, {0: unit}, faults=FAULTS[fault])
    assert fleet.retries or not (FAULTS[fault].loss or FAULTS[fault].corrupt)


@pytest.mark.parametrize(("kind", "nth"), [(TICK, 100), (EDIT, 1)], ids=["tick", "edit"])
def test_a_board_that_reboots_in_mid_request_is_restored(unit, kind, nth):
    def reboot(link):
        if unit.emulator:
            unit.emulator.reset()
        else:
            restart_firmware(Channel(link))

    with loaded(SCENARIO, {0: unit}) as (simulation, fleet):
        FrameTrigger(fleet.members[0].client, kind, nth, reboot)
        finish(SCENARIO, simulation, fleet)
    assert fleet.members[0].restores == 1


def test_a_board_whose_port_vanishes_and_returns_is_restored(unit):
    cable = cable_of(unit)
    with loaded(SCENARIO, {0: unit}) as (simulation, fleet):
        FrameTrigger(fleet.members[0].client, TICK, 100, lambda _: (cable.unplug(), cable.plug()))
        finish(SCENARIO, simulation, fleet)
    assert fleet.members[0].restores == 1


def test_a_board_outlasts_a_host_that_stops_reading(unit):
    with loaded(SCENARIO, {0: unit}) as (simulation, fleet):
        client = fleet.members[0].client
        wire = to_wire(client.next_frame(READ, (0, 0, 50)))
        for _ in range(40):
            client.channel.link.send(wire * 10)
            time.sleep(0.04)
        finish(SCENARIO, simulation, fleet)
    assert fleet.members[0].restores == 0


def test_a_dead_board_is_named(unit, monkeypatch):
    with loaded(SCENARIO, {1: unit}) as (simulation, fleet):
        (robot,) = fleet.members

        def die(_link):
            wire.is_dead = True
            monkeypatch.setattr("giveway.links.deadlines.ANSWER_S", 0.2)

        wire = FrameTrigger(robot.client, TICK, 50, die)
        with pytest.raises(RunError, match="Check its power") as failure:
            finish(SCENARIO, simulation, fleet)
    assert f"Robot B ({unit.port}, ID {robot.identity.id})" in str(failure.value)


def test_an_unplugged_board_is_named_and_the_run_file_keeps_its_episodes(
    units, tmp_path, monkeypatch
):
    cable = cable_of(units[-1])
    fleet_file, run_file = tmp_path / "lab.toml", tmp_path / "unplugged.run"
    tables = "".join(f"[[robots]]\nport = '{unit.port}'\n" for unit in units)
    fleet_file.write_text(f"search = '{cable.port}'\n{tables}")
    monkeypatch.setattr("giveway.links.deadlines.SILENT_ROBOT_S", 0)
    monkeypatch.setattr("giveway.links.deadlines.PORT_RETURN_S", 0.2)
    spec, reached = SCENARIOS[SCENARIO].simulation().spec, []

    def pull(run):
        reached.append(run.simulation.episode)
        if reached[-1] >= 3:
            cable.unplug()

    try:
        with pytest.raises(RunError, match="port has gone") as failure:
            giveway.run(spec, fleet_file, out=run_file, watch=pull)
    finally:
        cable.plug()
    assert f"Robot C ({cable.port}" in str(failure.value)
    stored = giveway.read_run(run_file)
    assert stored.status == "failed"
    assert stored.episodes.tolist() == giveway.run(spec).episodes[: reached[-1]].tolist()
