"""The simulated radios have the limits and errors that the real ones are documented to have."""

import ast
import socket
from contextlib import closing

import serial

from giveway.deploy import mpremote
from giveway.emulation.boards import WIFI_PASSWORD
from giveway.emulation.fleets import blank_fleet, emulated_fleet
from giveway.links.channel import PROMPT, Channel
from giveway.links.link import SerialLink

STATION = "import espnow, network, socket, time; w = network.WLAN(network.STA_IF); w.active(True)"
SETTLE = "time.sleep(0.5)"


def repl(enter, emulator):
    """Types a line at a board, and gives the last line of what it prints."""
    channel = Channel(enter(closing(SerialLink(emulator.port))))
    channel.type(b"'ready' * 2\r", b"readyready'" + PROMPT, 30)

    def type_(line):
        return channel.type(line.encode() + b"\r", PROMPT, 30).decode().splitlines()[-2]

    return type_


def test_espnow_has_its_documented_errors_and_acknowledges_what_it_drops(enter):
    lab = enter(blank_fleet(1, "espnow"))
    sender, receiver = repl(enter, lab.gateway), repl(enter, lab.emulators[0])
    for board in sender, receiver:
        board(f"{STATION}; e = espnow.ESPNow()")
    sender("mac = " + receiver("w.config('mac')"))
    assert "NOT_INIT" in sender("e.add_peer(mac)")
    for board in sender, receiver:
        board("e.active(True)")
    assert "NOT_FOUND" in sender("e.send(mac, b'x')")
    assert "EXIST" in sender("e.add_peer(mac); e.add_peer(mac)")
    assert "FULL" in sender("[e.add_peer(bytes([n] * 6)) for n in range(20)]")
    assert "ARG" in sender("e.send(mac, bytes(251))")
    assert sender("[e.send(mac, bytes(250)) for _ in range(3)]") == "[True, True, True]"
    assert receiver("e.stats()[3:]") == "(2, 1)"
    assert sender("w.config(channel=3); e.send(mac, b'x')") == "False"


def test_wifi_queues_one_datagram(enter):
    lab = enter(blank_fleet(1, "udp"))
    board, port = repl(enter, lab.emulators[0]), lab.boards[0].driver.port
    board(f"{STATION}; w.config(pm=w.PM_NONE); w.connect('emulated', {WIFI_PASSWORD!r})")
    board(f"s = socket.socket(2, 2); s.bind(('0.0.0.0', {port})); s.setblocking(False); {SETTLE}")
    host = enter(socket.socket(type=socket.SOCK_DGRAM))
    host.bind(("127.0.0.1", 0))
    for datagram in b"first", b"second":
        host.sendto(datagram, ("127.0.0.1", port))
    assert board(f"{SETTLE}; s.recvfrom(99)[0]") == "b'first'"
    assert "EAGAIN" in board("s.recvfrom(99)")


def test_serial_radios_collide_and_overflow(enter):
    lab = enter(blank_fleet(1, "radio?baud=115200&air=4000&latency_ms=0"))
    board = repl(enter, lab.emulators[0])
    host = enter(serial.Serial(lab.boards[0].driver.target, timeout=1.5))
    board("import machine, time; u = machine.UART(0, 115200, rxbuf=2000)")
    host.write(b"h" * 1000)
    assert 300 < int(board("time.sleep(1.5); len(u.read())")) < 500
    host.write(b"h" * 400)
    board("u.write(b'b' * 10)")
    assert host.read(10) == b""


def test_the_firmware_turns_power_saving_off():
    for link in "udp", "espnow":
        with emulated_fleet(1, link) as lab:
            code = (
                "import giveway_settings, network\n"
                f"from giveway_robot.wireless.{link} import Radio\n"
                "w = network.WLAN(network.STA_IF)\nbefore = w.config('pm')\n"
                "Radio(giveway_settings.SETTINGS['link'])\n"
                "print((before == w.PM_NONE, w.config('pm') == w.PM_NONE))"
            )
            assert ast.literal_eval(mpremote.execute(lab.boards[0].port, code)) == (False, True)


def test_espnow_waits_without_sleeping_in_a_poll():
    """A packet would not end that sleep."""
    code = """
import giveway_settings
from giveway_robot.wireless.espnow import Radio
class Poller:
    timeouts = []
    def ipoll(self, timeout_ms):
        self.timeouts.append(timeout_ms)
        return [1] if len(self.timeouts) == 3 else []
radio = Radio(giveway_settings.SETTINGS['link'])
radio.poller = Poller()
radio.wait(60_000)
print(Poller.timeouts)
"""
    with emulated_fleet(1, "espnow") as lab:
        assert ast.literal_eval(mpremote.execute(lab.boards[0].port, code)) == [0, 0, 0]


def test_a_robot_that_nobody_reads_keeps_to_its_timeout():
    """Its output has room for five more bytes, and a write beyond that would stall."""
    code = """
from giveway_robot.serial_link import SerialLink
class Stalling:
    room = 5
    def ipoll(self, _timeout):
        return [1] if self.room else []
    def write(self, _data, _at, count):
        assert count <= self.room
        self.room -= count
link = SerialLink(True)
port = link._write_poller = link._writer = Stalling()
link.send(bytearray(20), 20)
print(port.room)
"""
    with emulated_fleet(1) as lab:
        assert mpremote.execute(lab.boards[0].port, code).split() == ["0"]
