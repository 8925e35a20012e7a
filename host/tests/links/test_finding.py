"""A robot is whichever board reports its ID, wherever that is plugged in."""

import re
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import serial

from giveway import InputError, RunError, Spec
from giveway.emulation import EmulationUnavailable
from giveway.emulation.fleets import emulated_fleet
from giveway.engine.simulation import Simulation
from giveway.fleet.broadcast import broadcast_request
from giveway.fleet.chassis import Chassis
from giveway.fleet.fleet_file import read_fleet
from giveway.fleet.opening import open_fleet
from giveway.fleet.slots import Slot
from giveway.links.link import SerialLink
from giveway.links.ports import canonical, searchable_ports
from giveway.methods.registry import create_method
from giveway.worlds import generate
from giveway_core.driving import STOP


def started(enter, boards):
    simulation = Simulation(
        create_method(Spec(generate.rooms(9, 9, robots=len(boards)), arrival="leave"))
    )
    fleet = enter(open_fleet(boards))
    fleet.load(simulation.state)

    def go_on():
        simulation.advance(5, fleet)
        fleet.verify(simulation.state)
        return [(each.identity.id, each.client.channel.link.name) for each in fleet.members]

    return go_on


def replug(emulators, ports):
    for emulator in emulators:
        emulator.unplug()
    for emulator, port in zip(emulators, ports, strict=True):
        emulator.plug(port)
    return [(emulator.id, emulator.port) for emulator in emulators]


def without_spare(lab):
    text, _, _ = lab.file.read_text().rpartition("[[robots]]")
    lab.file.write_text(text)
    return read_fleet(lab.file).robots


def test_robots_are_followed_to_other_ports(enter):
    lab = enter(emulated_fleet(2))
    first, second = (board.port for board in lab.boards)
    third = str(Path(first).with_name("board7"))
    places = replug(lab.emulators, [second, third])
    assert all(broadcast_request(lab.boards, STOP))
    go_on = started(enter, lab.boards)
    assert go_on() == places
    places = replug(lab.emulators, [third, second])
    assert go_on() == places


def test_a_board_that_takes_a_dead_one_s_port_is_restored_and_rejoins(enter):
    lab = enter(emulated_fleet(2))
    (dead, spare), go_on = lab.emulators, started(enter, without_spare(lab))
    go_on()
    dead.unplug()
    assert replug([spare], [dead.port]) == go_on()


def test_a_replacement_on_a_radio_is_named_in_the_fleet_file(enter, monkeypatch):
    lab = enter(emulated_fleet(2, "udp"))
    (dead, spare), go_on = lab.emulators, started(enter, without_spare(lab))
    go_on()
    dead.unplug()
    lab.file.write_text(lab.file.read_text().replace(dead.id, spare.id))
    monkeypatch.setattr("giveway.links.deadlines.ANSWER_S", 1.0)
    assert go_on()[0][0] == spare.id


def test_no_stranger_begins_a_run_or_takes_over_motors(enter):
    lab = enter(emulated_fleet(2))
    (board,), (absent, stranger) = without_spare(lab), lab.emulators
    absent.unplug()
    replug([stranger], [absent.port])
    with pytest.raises(RunError, match=f"holds the board {stranger.id}, and not {absent.id}"):
        started(enter, [board])

    slot = Slot(board.model_copy(update={"chassis": Chassis.of("xrp")}))
    slot.admit(absent.id)
    with pytest.raises(RunError, match="write the new id"):
        slot.admit(stranger.id)


def test_two_boards_with_one_id_are_refused(enter):
    clone = b"import machine\ntype(machine).unique_id = lambda _: b'12345678'"
    lab = enter(emulated_fleet(2, files={"boot.py": clone}))
    boards = [board.model_copy(update={"id": None}) for board in lab.boards]
    with pytest.raises(InputError, match="report the same ID"):
        started(enter, boards)


def test_a_port_is_closed_with_rts_dropped_first(monkeypatch):
    """The other order resets an ESP32."""
    link, dropped = SerialLink("loop://"), []
    port = type(serial.serial_for_url("loop://", do_not_open=True))
    monkeypatch.setattr(port, "_update_rts_state", lambda self: dropped.append(("rts", self.rts)))
    monkeypatch.setattr(port, "_update_dtr_state", lambda self: dropped.append(("dtr", self.dtr)))
    link.close()
    assert dropped == [("rts", False), ("dtr", False)]


@pytest.mark.parametrize(
    ("vendor", "expected"),
    [(0x10C4, [(False, False), (True, False), (True, True)]), (0x2E8A, [(True, True)])],
    ids=["cp210x", "another"],
)
def test_on_windows_a_cp210x_is_opened_without_a_reset(usb, monkeypatch, vendor, expected):
    """An ESP32 resets while RTS is set and DTR is not."""
    monkeypatch.setattr("giveway.links.serial_device.IS_WINDOWS", True)
    usb.append(SimpleNamespace(device="loop://", vid=vendor))
    port, lines = type(serial.serial_for_url("loop://", do_not_open=True)), []
    for name in "_update_rts_state", "_update_dtr_state":
        monkeypatch.setattr(port, name, lambda self: lines.append((self.dtr, self.rts)))
    link = SerialLink("loop://")
    assert [*dict.fromkeys(lines)] == expected
    link.close()


def test_on_windows_ports_are_names_and_not_files(usb, monkeypatch):
    monkeypatch.setattr("giveway.links.ports.IS_WINDOWS", True)
    usb += [SimpleNamespace(device=name) for name in ("COM3", "COM12", "COM14")]
    assert searchable_ports("COM1?") == ["COM12", "COM14"]
    assert canonical("com12") == canonical(r"\\.\COM12") == "COM12"


def test_a_run_says_how_long_it_waited_for_a_board(enter, monkeypatch):
    lab = enter(emulated_fleet(1))
    simulation = Simulation(create_method(Spec(generate.rooms(9, 9, robots=1))))
    fleet = enter(open_fleet(lab.boards))
    fleet.load(simulation.state)
    lab.emulators[0].unplug()
    monkeypatch.setattr("giveway.links.deadlines.PORT_RETURN_S", 0.1)
    fleet.timeout_s, began = 2, time.monotonic()
    with pytest.raises(RunError, match="port has gone") as failure:
        fleet.verify(simulation.state)
    [said] = re.findall(r"([\d.]+) s\b", failure.value.cause)
    assert 2 <= float(said) <= time.monotonic() - began + 0.5


def test_an_emulated_cortex_m0_reports_the_id_that_it_is_listed_with(enter):
    try:
        lab = enter(emulated_fleet(1, target="cortex-m0"))
    except EmulationUnavailable as reason:
        pytest.skip(str(reason))
    assert started(enter, lab.boards)() == [(lab.boards[0].id, lab.boards[0].port)]
