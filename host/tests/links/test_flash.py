"""`giveway flash`, on real MicroPython through stock mpremote."""

import json
import os
import random
import signal
import stat
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from serial.tools.list_ports_common import ListPortInfo

from giveway import Spec
from giveway.deploy import mpremote
from giveway.deploy.flashing import flash
from giveway.deploy.interrupting import BoardLostError
from giveway.deploy.probe import Probe
from giveway.emulation.boards import WIFI_PASSWORD
from giveway.emulation.fleets import blank_fleet, emulated_fleet
from giveway.engine.simulation import Simulation
from giveway.fleet.firmware.build import MAIN
from giveway.fleet.opening import open_client, open_fleet
from giveway.links.keys import read_secrets
from giveway.links.ports import tracker
from giveway.methods.registry import create_method
from giveway.worlds import generate

OWN_MAIN = "print('a program of my own')\n"


def errors(results):
    return [result.error for result in results if result.error]


def answers(board):
    """With no help in starting."""
    with open_client(board.model_copy(update={"link": "serial"})) as client:
        return client.hello(10).id == board.id


def test_the_firmware_starts_by_itself_and_the_owner_s_files_are_kept(enter, command):
    """A soft reset from the raw REPL would not have run main.py."""
    lab = enter(blank_fleet(1))
    folder = lab.emulators[0].folder
    own = {"main.py": OWN_MAIN, "main_kept_1.py": "older", "lib/mine.py": "x = 1"}
    for name, text in {**own, "lib/giveway_robot/robot.py": "1 / 0"}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)

    code, out, _ = command("flash", lab.file)
    assert (code, answers(lab.boards[0])) == (0, True)
    assert "its own main.py is now main_kept_2.py" in out
    own["main_kept_2.py"] = own.pop("main.py")
    assert {name: (folder / name).read_text() for name in own} == own

    def written():
        return {path.name: path.stat().st_ino for path in folder.rglob("*") if path.is_file()}

    before = written()
    assert json.loads(command("flash", lab.file, "--json")[1])["boards"][0]["files_copied"] == 0
    assert written() == before
    (folder / "lib/giveway_robot/session.mpy").write_bytes(b"damaged")
    assert flash(lab.boards)[0].files_copied == 3  # With the build's number and main.py.
    assert answers(lab.boards[0])


def test_each_board_has_its_own_result(enter, command):
    lab = enter(blank_fleet(3))
    (lab.emulators[1].folder / "giveway_robot.py").write_text("")
    lab.emulators[2].unplug()
    code, out, err = command("flash", lab.file, "--json")
    good, hidden, absent = (board["error"] for board in json.loads(out)["boards"])
    assert (code, good) == (1, None)
    assert "files were copied" in hidden
    assert "ImportError" in hidden
    assert "plugged in" in absent
    assert "2 of 3 boards" in err


def test_a_board_with_a_later_mpy_version_gets_source_and_that_is_said(enter, command, monkeypatch):
    lab = enter(emulated_fleet(1))
    real = Probe.architecture
    monkeypatch.setattr(Probe, "architecture", lambda self: real(self._replace(mpy=4103)))  # 7.0
    code, out, _ = command("flash", lab.file)
    assert code == 0
    assert "got the source" in out
    assert not [*lab.emulators[0].folder.rglob("*.mpy")]
    simulation = Simulation(create_method(Spec(generate.rooms(9, 9, robots=1), episodes=2)))
    with open_fleet(lab.boards) as fleet:
        fleet.load(simulation.state)
        simulation.advance(50, fleet)
        assert fleet.verify(simulation.state)[0].tables_crc == simulation.tables[0].checksum


WATCHDOG = """
import builtins, machine, os
if 'armed' in os.listdir() and machine.reset_cause() != machine.SOFT_RESET:
    os.remove('armed')
if 'armed' in os.listdir():
    plain = builtins.open
    builtins.open = lambda *given: machine.reset() if '/.part' in given else plain(*given)
"""


def test_nothing_is_copied_while_a_watchdog_is_armed(enter):
    """This one outlasts a soft reset, as a real one does, and fires in any copy."""
    lab = enter(blank_fleet(1))
    (board,) = lab.emulators
    (board.folder / "boot.py").write_text(WATCHDOG)
    (board.folder / "main.py").write_text("open('armed', 'w').close()")
    board.reset()
    while not (board.folder / "armed").exists():
        time.sleep(0.05)
    assert not errors(flash(lab.boards))


def test_boot_noise_is_skipped_and_a_board_without_a_repl_is_named(enter, command, monkeypatch):
    lab = enter(blank_fleet(1))
    noise = b"ets Jul 29 2019\r\nrst:0x1 (POWERON_RESET)\r\n\xff\xfe\x80\x00\x04"
    (lab.emulators[0].folder / "boot.py").write_text(
        f"import sys\nsys.stdout.buffer.write({noise})"
    )
    lab.emulators[0].reset()
    assert not errors(flash(lab.boards))

    calls = []

    def no_repl(command, **_):
        calls.append(command)
        return subprocess.CompletedProcess(command, 1, noise, b"could not enter raw repl")

    monkeypatch.setattr(mpremote.subprocess, "run", no_repl)
    code, _, err = command("flash", lab.file)
    assert (code, len(calls)) == (1, 2)
    assert f"{lab.boards[0].port}: no MicroPython REPL answers" in err


def test_settings_follow_the_id_and_never_go_to_a_stranger(enter):
    lab = enter(blank_fleet(3, "radio"))
    first, second, third = lab.boards
    wired = first.uart.model_copy(update={"tx": 16})
    boards = [
        first.model_copy(update={"port": second.port, "uart": wired}),
        second.model_copy(update={"port": "", "id": third.id}),
        third.model_copy(update={"port": first.port, "id": "0" * 16}),
    ]
    results = flash(boards)
    assert [result.port for result in results[:2]] == [first.port, third.port]
    assert "'tx': 16" in (lab.emulators[0].folder / "lib/giveway_settings.py").read_text()
    assert errors(results) == [results[2].error]
    assert not [*lab.emulators[1].folder.iterdir()]


def test_a_chassis_without_its_library_is_refused_before_anything_changes(enter, command):
    lab = enter(blank_fleet(1))
    lab.file.write_text(lab.file.read_text() + 'chassis = "xrp"\n')
    code, _, err = command("flash", lab.file)
    assert (code, "XRPLib" in err, [*lab.emulators[0].folder.iterdir()]) == (1, True, [])


def test_a_port_is_followed_by_its_usb_socket(usb):
    def plugged(*names):
        usb[:] = map(ListPortInfo, names)
        for socket, port in enumerate(usb):
            port.location = f"1-{socket}"

    plugged("first", "second")
    whereabouts = tracker("second")
    plugged("second", "first")
    assert whereabouts() == "first"
    plugged()
    assert whereabouts() is None


def test_a_key_is_made_once_kept_private_and_never_shown(enter, command, monkeypatch):
    lab = enter(blank_fleet(1, "udp"))
    path = lab.boards[0].secrets
    path.unlink()
    code, _, err = command("flash", lab.file)
    assert (code, "GIVEWAY_WIFI_PASSWORD" in err) == (2, True)

    monkeypatch.setenv("GIVEWAY_WIFI_PASSWORD", "a wrong password")
    with monkeypatch.context() as patch:
        patch.setattr("giveway.links.deadlines.JOIN_WIFI_S", 2)
        wrong = command("flash", lab.file, "--json")
    assert (wrong[0], "refuses its password" in wrong[2]) == (1, True)
    key = read_secrets(path).key
    monkeypatch.setenv("GIVEWAY_WIFI_PASSWORD", WIFI_PASSWORD)
    right = command("flash", lab.file)
    assert (right[0], "channel 11" in right[1], read_secrets(path).key) == (0, True, key)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    monkeypatch.delenv("GIVEWAY_WIFI_PASSWORD")
    world = lab.file.with_name("world.toml")
    world.write_text('map = """\nA.a\n"""\n')
    run = command("run", world, "--on", lab.file, "--episodes", 2, "--out", "one.run", "--json")
    assert run[0] == 0, run
    shown = repr([wrong, right, run, command("doctor", lab.file), read_secrets(path)]).encode()
    shown += Path("one.run").read_bytes()
    raw = bytes.fromhex(key)
    for secret in key.encode(), raw, repr(raw)[2:20].encode(), WIFI_PASSWORD.encode(), b"a wrong":
        assert secret not in shown

    assert command("flash", lab.file, "--new-key")[0] == 0
    assert read_secrets(path).key != key
    path.chmod(0o640)
    assert "chmod 600" in command("run", world, "--on", lab.file)[2]


JOINS_LATE = """
import network
status, early = network.station.status, [network.STAT_WRONG_PASSWORD] * 6
network.station.status = lambda: early.pop() if early else status()
"""


def test_a_wrong_password_that_is_reported_while_joining_is_waited_out(enter):
    lab = enter(blank_fleet(1, "udp"))
    (lab.emulators[0].folder / "boot.py").write_text(JOINS_LATE)
    assert not errors(flash(lab.boards))


def as_pololu(monkeypatch, **changes):
    read = mpremote.read_probe
    changes["board"] = "Pololu 3pi+ 2040 Robot with RP2040"
    for module in "mpremote", "scanning":
        monkeypatch.setattr(
            f"giveway.deploy.{module}.read_probe", lambda text: read(text)._replace(**changes)
        )


def test_pololu_s_own_micropython_is_refused_by_every_command_alike(enter, command, monkeypatch):
    lab = enter(blank_fleet(1))
    as_pololu(monkeypatch, version=(1, 22, 1), mpy=4614)
    for arguments in ("scan", lab.boards[0].port), ("doctor", lab.file), ("flash", lab.file):
        printed = "".join(command(*arguments)[1:])
        assert "1.22.1, is too old" in printed
        assert "POLOLU_3PI_2040_ROBOT" in printed
        assert "Run giveway flash" not in printed
    assert not [*lab.emulators[0].folder.iterdir()]


def test_nothing_is_written_to_a_pololu_robot_whose_drive_is_mounted(enter, monkeypatch):
    lab = enter(blank_fleet(1))
    as_pololu(monkeypatch)
    monkeypatch.setattr("giveway.deploy.remedies.drives_with", lambda _name: [Path("E:")])
    assert "Eject" in flash(lab.boards)[0].error
    assert not [*lab.emulators[0].folder.iterdir()]


def test_a_gateway_is_flashed_too_and_holds_no_key(enter, command):
    lab = enter(blank_fleet(1, "espnow?channel=6"))
    code, out, _ = command("flash", lab.file)
    assert (code, out.count("channel 6"), out.count("gateway")) == (0, 2, 1)
    assert "key" not in (lab.gateway.folder / "lib/giveway_settings.py").read_text()
    assert command("doctor", lab.file)[0] == 0
    assert command("flash", lab.file, "--only", "nobody")[0] == 2


def with_saved_tables(lab):
    """Returns a check that the robots start by themselves, and hold what they saved."""
    simulation = Simulation(
        create_method(Spec(generate.rooms(9, 9, robots=len(lab.boards)), arrival="leave"))
    )
    labels = [7] * len(lab.boards)
    with open_fleet(lab.boards) as fleet:
        fleet.load(simulation.state)
        simulation.advance(30, fleet)
        fleet.save(simulation.state, labels)

    def check():
        assert all(map(answers, lab.boards))
        with open_fleet(lab.boards) as fleet:
            saved = fleet.saved_states(labels)
        assert [words.tolist() for words in saved] == simulation.state.learners.tolist()
        for emulator in lab.emulators:
            assert (emulator.folder / "main.py").read_text() == MAIN
            assert [path.read_text() for path in emulator.folder.glob("main_*")] == [OWN_MAIN]

    return check


def make_outdated(emulator):
    for path in [*emulator.folder.glob("main_*"), *emulator.folder.glob("lib/*/[d-z]*.mpy")]:
        path.unlink()
    (emulator.folder / "lib/giveway_robot/session.mpy").write_bytes(b"of an older release")
    (emulator.folder / "main.py").write_text(OWN_MAIN)


def test_a_flash_that_loses_power_is_repaired_by_running_it_again(enter, monkeypatch):
    lab = enter(emulated_fleet(1))
    check, (emulator,), whole = with_saved_tables(lab), lab.emulators, mpremote.run_scripts
    make_outdated(emulator)
    for share in 0, 0.5, 0.99:

        def cut_off(port, scripts, deadline_s, then_reset=False, share=share):
            if len(scripts) <= 1:
                return whole(port, scripts, deadline_s, then_reset)
            whole(port, scripts[: 1 + int(share * (len(scripts) - 1))], deadline_s)
            emulator.unplug()
            raise BoardLostError(port, "lost the board")

        with monkeypatch.context() as patch:
            patch.setattr(mpremote, "run_scripts", cut_off)
            assert errors(flash(lab.boards))
        assert not (emulator.folder / "main.py").exists()
        emulator.plug()
    (result,) = flash(lab.boards)
    assert (result.error, result.main_kept_as) == (None, "main_kept_1.py")
    check()


@pytest.mark.long
def test_eight_boards_survive_flashes_that_are_killed_at_random(enter):
    lab, chance = enter(emulated_fleet(8)), random.Random(0)
    check = with_saved_tables(lab)
    command = [sys.executable, "-m", "giveway", "flash", lab.file]
    seconds, half_done = 0, 0
    for _ in range(21):
        for emulator in lab.emulators:
            make_outdated(emulator)
        if seconds:
            with subprocess.Popen(
                command, stdout=subprocess.DEVNULL, start_new_session=True
            ) as own:
                time.sleep(chance.uniform(0.2, 1) * seconds)
                with suppress(ProcessLookupError):
                    os.killpg(own.pid, signal.SIGKILL)
            half_done += any(not (each.folder / "main.py").exists() for each in lab.emulators)
            for emulator in chance.sample(lab.emulators, 3):
                emulator.unplug()
                emulator.plug()
        began = time.monotonic()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = seconds or time.monotonic() - began
        check()
    print(f"{half_done} of 20 kills left a board half installed")
    assert half_done
