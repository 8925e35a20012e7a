"""A fifth kind of link takes one module on the host and one in the firmware, and nothing else."""

import socket
import sys

import pytest

import giveway
from giveway import InputError, Spec
from giveway.deploy.diagnosis import diagnose
from giveway.deploy.flashing import flash
from giveway.emulation.fleets import blank_fleet
from giveway.fleet.broadcast import broadcast_request
from giveway.fleet.fleet_file import read_fleet
from giveway.links import drivers
from giveway.worlds import generate
from giveway_core.driving import BY_COMMAND, STOP

# The medium is loopback, where every packet travels backwards.
HOST_MODULE = """
import socket
from contextlib import suppress
from dataclasses import dataclass

from giveway.links.driver import LinkDriver, whole_numbers


class Carrier:
    window_bytes = None

    def __init__(self, number):
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.connect(("127.0.0.1", number))
        self._socket.settimeout(0.001)
        self.close = self._socket.close

    def send(self, peer, packet):
        with suppress(OSError):
            self._socket.send(packet[::-1])

    def receive(self):
        with suppress(OSError):
            return [("", self._socket.recv(200)[::-1])]
        return []

    def address_of(self, peer):
        return b""


@dataclass(frozen=True)
class DRIVER(LinkDriver):
    role = 9
    example = "mirror://?socket=5000"
    options = ("socket",)
    pings = 3
    remedy_if_silent = remedy_if_poor = "Polish the mirror."

    socket: int = 0

    @classmethod
    def parse(cls, target, options):
        return whole_numbers(options, socket=range(1024, 65_536))

    def open_carrier(self, open_port):
        return Carrier(self.socket)

    def robot_settings(self, uart, password):
        return {"socket": self.socket}
"""

FIRMWARE_MODULE = """
import socket
from giveway_robot.wireless import interface


class Radio(interface.Radio):
    def __init__(self, settings):
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(socket.getaddrinfo("127.0.0.1", settings["socket"])[0][-1])
        self._socket.setblocking(False)
        super().__init__(self._socket)

    def receive(self):
        try:
            packet, peer = self._socket.recvfrom(200)
        except OSError:
            return None
        return peer, bytes(reversed(packet))

    def send(self, peer, packet):
        self._socket.sendto(bytes(reversed(packet)), peer)
"""
# `flash` removes whatever is not ours from the firmware's folder, so the module lies beside it.
BOOT = """
import sys
class Package:
    def __getattr__(self, name):
        return getattr(__import__("mirror"), name)
sys.modules["giveway_robot.wireless.mirror"] = Package()
"""


@pytest.fixture
def fifth_kind(tmp_path, monkeypatch):
    (tmp_path / "mirror.py").write_text(HOST_MODULE)
    monkeypatch.setattr(drivers, "__path__", [*drivers.__path__, str(tmp_path)])
    yield
    sys.modules.pop(f"{drivers.__name__}.mirror", None)


def fleet_file(folder, link, board_id="0" * 16, port=""):
    file = folder / "lab.toml"
    top = f"link = '{link}'\nsecrets = 'key.json'\nmotors = false\nsearch = '{port}'\n"
    file.write_text(f"{top}[[robots]]\nid = '{board_id}'\nport = '{port}'\n")
    return file


def test_a_fifth_kind_is_flashed_checked_run_and_stopped(fifth_kind, enter, tmp_path):
    [emulator] = enter(blank_fleet(1)).emulators
    (emulator.folder / "mirror.py").write_text(FIRMWARE_MODULE)
    (emulator.folder / "boot.py").write_text(BOOT)
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        link = f"mirror://?socket={probe.getsockname()[1]}"
    file = fleet_file(tmp_path, link, emulator.id, emulator.port)
    boards = read_fleet(file).robots

    assert [result.error for result in flash(boards)] == [None]
    findings = {finding.check: finding for finding in diagnose(boards)}
    assert "settings" not in findings
    assert findings["link"].text.startswith("mirror: ")
    assert "of 3 lost" in findings["link"].text
    spec = Spec(generate.rooms(9, 9, robots=1), episodes=1)
    summary = giveway.run(spec, file).summary
    assert summary["tables_crc"] == giveway.run(spec).summary["tables_crc"]
    assert summary["boards"][0]["port"] == "mirror"
    assert broadcast_request(boards, STOP, (BY_COMMAND,), 30)[0][-1] == BY_COMMAND


def test_a_fifth_kind_s_mistakes_are_explained(fifth_kind, tmp_path):
    with pytest.raises(InputError, match="Choose serial, radio, udp, espnow, mirror"):
        read_fleet(fleet_file(tmp_path, "zigbee://COM5"))
    with pytest.raises(InputError, match=r"line 1.*socket is out of range.*1,024 to 65,535"):
        read_fleet(fleet_file(tmp_path, "mirror://?socket=1"))
