"""`giveway scan` and `giveway doctor`."""

import errno
import json
import os
import select
import tty
from contextlib import closing
from pathlib import Path

import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

from giveway.deploy import diagnosis, mpremote
from giveway.deploy.diagnosis import diagnose
from giveway.deploy.firmware import install_firmware
from giveway.deploy.probe import Probe
from giveway.deploy.scanning import PortState, ScanResult, starter_fleet
from giveway.emulation import emulated_boards
from giveway.emulation.boards import WIFI_PASSWORD
from giveway.emulation.fleets import emulated_fleet
from giveway.errors import InputError
from giveway.fleet.fleet_file import Board, read_fleet
from giveway.fleet.opening import open_client
from giveway.links.drivers.espnow import EspNowDriver, GatewayCarrier
from giveway.links.keys import Secrets, new_key, write_secrets
from giveway.links.link import SerialLink

PICO, BRIDGE, C_PROGRAM = (0x2E8A, 0x0005), (0x10C4, 0xEA60), (0x2E8A, 0x000A)
PRINTING = """
import time
from giveway_settings import SETTINGS
link = SETTINGS['link']
while True:
    print('Hello from the board')
    print(SETTINGS)
    print(link['key'], list(link['key']), sep='\\n')
    print(link['key'].hex(' ').upper(), link['key'].hex()[9:25], link['password'][3:], sep='\\n')
    print('PASSWORD = hunter2')
    time.sleep_ms(100)
"""
COUNTING = "import time\nwhile True:\n    time.sleep_ms(50)\n"


def as_usb(port, ids):
    info = ListPortInfo(port)
    info.vid, info.pid = ids
    return info


@pytest.fixture
def instrument():
    """A serial device that is no board: its port, and whatever has been written to it."""
    near, far = os.openpty()
    tty.setraw(far)
    yield (
        os.ttyname(far),
        lambda: os.read(near, 999) if select.select([near], [], [], 0)[0] else b"",
    )
    os.close(near)
    os.close(far)


def faults(findings):
    return {each.check: f"{each.text} {each.remedy}" for each in findings if each.level != "ok"}


def test_scan_lists_boards_and_disturbs_nothing(enter, command, usb, instrument):
    robot, idle, busy = enter(emulated_boards(3))
    install_firmware(robot.port)
    (busy.folder / "main.py").write_text(f"open('starts', 'a').write('x')\n{COUNTING}")
    busy.reset()
    board = Board(port=robot.port)
    with open_client(board) as client:
        client.open(client.identify())
    usb += [as_usb(each.port, PICO) for each in (robot, idle, busy)]
    usb.append(as_usb(instrument[0], BRIDGE))

    code, out, _ = command("scan", "--json")
    found = {each.pop("port"): each for each in json.loads(out)["boards"]}
    assert code == 0
    for emulator, state in (robot, "robot"), (idle, "idle"):
        facts = found[emulator.port]
        assert (facts["state"], facts["id"]) == (state, emulator.id)
        assert (facts["micropython"][:2], facts["chip"][:5]) == ("1.", "linux")
    assert (found[busy.port]["state"], (busy.folder / "starts").read_text()) == ("silent", "x")
    assert (found[instrument[0]]["state"], instrument[1]()) == ("unasked", b"")
    with open_client(board) as client:
        assert client.hello().session == 1  # A restart would have made it 0.
    listed = [(each.id, each.port) for each in read_fleet(Path("fleet.toml")).robots]
    assert listed == [(robot.id, robot.port), (idle.id, idle.port), (None, busy.port)]

    text = Path("fleet.toml").read_text()
    code, out, _ = command("scan", "--interrupt", busy.port)
    assert (code, busy.id in out, Path("fleet.toml").read_text()) == (0, True, text)
    assert command("scan", "--out", "fleet.toml")[0] == 2


def test_scan_refuses_boards_with_one_id():
    probe = Probe("ab" * 8, (1, 29, 0), 4870, "RP2040")
    with pytest.raises(InputError, match="COM3 and COM4 report the same ID"):
        starter_fleet([ScanResult(port, None, PortState.IDLE, probe) for port in ("COM3", "COM4")])


def test_a_board_without_micropython_gets_the_steps(command, usb, instrument, monkeypatch):
    assert command("scan")[0] == command("doctor")[0] == 1
    usb.append(as_usb(instrument[0], C_PROGRAM))
    code, out, _ = command("doctor")
    assert (code, "BOOTSEL" in out, instrument[1]()) == (1, True, b"")

    usb.clear()
    monkeypatch.setattr("giveway.links.deadlines.SCAN_S", 0.1)
    monkeypatch.setattr(SerialLink, "receive", lambda _: b"invalid header: 0xffffffff\r\n")
    assert f"esptool --port {instrument[0]} write-flash" in command("scan", instrument[0])[1]


def test_doctor_gives_the_remedy_for_each_fault_of_a_port(enter, command, monkeypatch):
    lab = enter(emulated_fleet(1))
    port = lab.boards[0].port
    with open_client(lab.boards[0]) as client:
        client.hello(10)
    code, out, _ = command("doctor", lab.file, "--json")
    checks = {each["check"] for each in json.loads(out)["findings"]}
    assert (code, checks) == (0, {"port", "versions", "memory", "link"})

    with closing(SerialLink(port)):
        assert "is in use" in faults(diagnose(lab.boards))["port"]
    with monkeypatch.context() as patch:
        patch.setattr("giveway.deploy.diagnosis.build_number", lambda: 1)
        patch.setattr("giveway.deploy.diagnosis.ROOMY_BYTES", 10**6)
        assert {"versions", "memory"} <= faults(diagnose(lab.boards)).keys()
    with monkeypatch.context() as patch:

        def forbidden(*_, **__):
            raise serial.SerialException(errno.EACCES, "could not open port")

        patch.setattr(serial, "serial_for_url", forbidden)
        assert "dialout" in faults(diagnose(lab.boards))["port"]
    mpremote.execute(port, "pass")
    assert "giveway flash" in faults(diagnose(lab.boards))["port"]
    lab.emulators[0].unplug()
    assert "Plug it in" in faults(diagnose(lab.boards))["port"]


def test_doctor_reports_the_channel_and_each_robot_s_loss(enter, monkeypatch):
    lab = enter(emulated_fleet(2, "espnow?channel=6"))
    monkeypatch.setattr(EspNowDriver, "pings", 8)
    send, count = GatewayCarrier.send, iter(range(10**6))

    def lossy(self, peer, packet):
        if bytes.fromhex(lab.boards[1].id) not in packet or next(count) % 2:
            send(self, peer, packet)

    with monkeypatch.context() as patch:
        patch.setattr(GatewayCarrier, "send", lossy)
        good, poor = (each for each in diagnose(lab.boards) if each.check == "link")
    assert "channel 6" in good.text
    assert "another of channels" in poor.remedy
    losses = [int(each.text.partition("%")[0].split()[-1]) for each in (good, poor)]
    assert losses[0] < 50 <= losses[1]

    write_secrets(lab.boards[0].secrets, Secrets(key=new_key()))
    assert "another key" in faults(diagnose(lab.boards[:1]))["link"]


def test_a_report_has_what_boards_printed_but_no_secret(enter, command, monkeypatch):
    monkeypatch.setattr("giveway.links.deadlines.SCAN_S", 1)
    monkeypatch.setattr("giveway.deploy.diagnosis._measure", lambda *_: [])  # It would time out.
    lab = enter(emulated_fleet(1, "udp"))
    (lab.emulators[0].folder / "main.py").write_text(PRINTING)
    lab.emulators[0].reset()
    assert command("doctor", lab.file, "--report", "report.txt")[0] == 1
    report = Path("report.txt").read_text()
    assert all(text in report for text in ("mpremote 1.", "does not answer"))
    output = {line.strip() for line in report.partition("Last output:")[2].splitlines()[2:-1]}
    assert output == {"Hello from the board", "[withheld]"}
    assert WIFI_PASSWORD not in report
    assert command("doctor", lab.file, "--report", "report.txt")[0] == 2

    lab.boards[0].secrets.chmod(0o644)
    command("doctor", lab.file, "--report", "second.txt")
    assert "Hello" not in Path("second.txt").read_text()


@pytest.mark.parametrize(("period_ms", "level"), [(None, "ok"), (60, "ok"), (61, "warning")])
def test_doctor_warns_of_a_long_control_period(monkeypatch, period_ms, level):
    monkeypatch.setattr(diagnosis, "longest_control_period_ms", lambda _client: period_ms)
    finding = diagnosis._control_period("Robot A", None)
    assert (finding.level, f"{period_ms} ms" in finding.text) == (level, period_ms is not None)
