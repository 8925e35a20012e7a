"""Packets that are forged, altered, replayed or another fleet's change nothing.

Each test listens and speaks on a simulated medium of its own making.
"""

import hashlib
import hmac
import random
from contextlib import contextmanager

import pytest

from giveway import Spec
from giveway.deploy.firmware import install_firmware
from giveway.deploy.settings import robot_settings
from giveway.emulation.fleets import emulated_fleet
from giveway.engine.simulation import Simulation
from giveway.engine.tables import Tables
from giveway.fleet.broadcast import broadcast_request
from giveway.fleet.fleet_file import read_fleet
from giveway.fleet.opening import open_client, open_fleet
from giveway.links.channel import SilenceError
from giveway.links.codec import Frame, to_wire
from giveway.links.keys import Secrets, new_key, write_secrets
from giveway.methods.registry import create_method
from giveway.worlds import generate
from giveway_core import layout
from giveway_core.driving import BY_COMMAND, BY_CONSOLE, CLEAR, STOP
from giveway_core.learners import augmented
from giveway_core.messages import TICK, WRITE

LINKS = "radio?baud=921600&air=2000000&latency_ms=1", "udp", "espnow"
A_TICK = (0, 2, layout.ZERO - 1000)

# Counts what gets past authentication: all that can change tables or move a wheel comes that way.
COUNTING = b"""
from giveway_robot.session import Session
count = 0
def receive(self, wire, length, plain=Session.receive):
    global count
    count += 1
    self.calls[15] = lambda _: (count,)
    return plain(self, wire, length)
Session.receive = receive
"""


@pytest.fixture(scope="module", params=LINKS, ids=["radio", "udp", "espnow"])
def lab(request):
    with emulated_fleet(2, request.param, files={"boot.py": COUNTING}) as lab:
        yield lab


class Tap:
    """Records and changes what passes between a host and its radio."""

    def __init__(self, client):
        self.client = client
        self.medium = client.channel.link.medium
        self.carrier, self.medium.carrier = self.medium.carrier, self
        self.window_bytes, self.address_of = self.carrier.window_bytes, self.carrier.address_of
        self.sent, self.heard, self.to_host = [], [], []
        self.is_jamming = False

    def send(self, peer, packet):
        self.sent.append(packet)
        if not self.is_jamming:
            self.carrier.send(peer, packet)

    def receive(self):
        arrivals, self.to_host = self.to_host + self.carrier.receive(), []
        self.heard += arrivals
        return arrivals

    def withheld(self, frame):
        """Return the packet that the host would send for a frame, without sending it."""
        self.is_jamming = True
        self.client.channel.link.send(to_wire(frame))
        self.is_jamming = False
        return self.sent.pop()

    def inject(self, packets, expected=0):
        """Send packets, and ask over USB how many of them the robot has acted on."""
        usb = self.client.slot.board.model_copy(update={"link": "serial"})
        with open_client(usb) as wire:
            before = wire.call(15, (), 30, 30)[0]
            for packet in packets:
                self.carrier.send("", packet)
                for _ in range(8):
                    self.carrier.receive()
            for asked in range(1, 200):
                for _ in range(100):
                    self.carrier.receive()
                if (acted := wire.call(15, (), 30, 30)[0] - before - asked) >= expected:
                    break
            return acted


def tables():
    made = Tables.blank(augmented.CODE, 6, 5, 5, 4, 1)
    made.words[[layout.ALPHA, layout.GAMMA, layout.RANDOM]] = layout.HALF
    made.words[layout.OPTIONS] = augmented.LEARNS_LOCALLY
    return made.words


@contextmanager
def tapped(board):
    with open_client(board) as client:
        tap = Tap(client)
        client.open(client.identify())
        client.load(tables())
        client.request(TICK, A_TICK)
        yield client, tap


def upcoming(client, kind, body):
    return Frame(client.address, kind, (client.sequence + 1) & 0xFFFF, body)


def test_altered_and_forged_packets_are_not_acted_on(lab):
    chance = random.Random(0)
    with tapped(lab.boards[0]) as (client, tap):
        before = client.status().state_crc
        tick = tap.withheld(upcoming(client, TICK, A_TICK))
        stop = tap.withheld(Frame(255, STOP, 0, (BY_CONSOLE,)))
        bad = [b"\x01", bytes(40), to_wire(upcoming(client, WRITE, (50, 0, 1)))]
        for good in tick, stop:
            for at in range(len(good)):
                bad.append(
                    good[:at] + bytes([good[at] ^ 1 << chance.randrange(8)]) + good[at + 1 :]
                )
            signed = good[:-8]
            bad += [good[:-1], good[:-2], good + bytes(2), signed, signed + bytes(8)]
            bad.append(signed + hmac.digest(bytes(32), signed, "sha256")[:8])
            bad.append(signed + hashlib.sha256(signed).digest()[:8])
        assert tap.inject(bad) == 0
        assert tap.inject([tick] * 3, 1) == 1  # So they did arrive, and nothing was upset.
        client.sequence += 1
        assert client.status().state_crc != before


def test_replays_are_not_acted_on_whoever_has_restarted(lab):
    board = lab.boards[0]
    with tapped(board) as (client, tap):
        for _ in range(20):  # So that its counts are still to come in the next session.
            client.request(TICK, A_TICK)
        client.call(STOP, (BY_CONSOLE,))
        client.call(CLEAR)
        recording = [*tap.sent]
        assert tap.inject(recording) == 0
        client.channel.link._stamp += 10**15  # As from a computer whose clock is ahead.
        recording.append(tap.withheld(Frame(255, STOP, 0, (BY_CONSOLE,))))
        recording.append(tap.withheld(upcoming(client, TICK, A_TICK)))
    with tapped(board) as (client, tap):  # A new host.
        before = client.status().state_crc
        assert tap.inject(recording) == 0
        assert client.status().state_crc == before
        assert client.call(STOP, (BY_COMMAND,))[-1] == BY_COMMAND  # The first cause.
        recording += tap.sent
    lab.emulators[0].reset()
    with open_client(board) as client:
        tap = Tap(client)
        assert tap.inject(recording) == 0
        client.identify()
        assert tap.inject(recording) == 0


def test_a_replay_fails_when_the_count_s_low_byte_comes_round(lab):
    with tapped(lab.boards[0]) as (client, tap):
        first = len(tap.sent) - 1
        while len(tap.sent) < first + 256:
            client.request(TICK, A_TICK)
        assert tap.inject(tap.sent[first - 3 : first + 3]) == 0


def test_the_host_takes_no_altered_or_recorded_reply(lab, monkeypatch):
    with tapped(lab.boards[0]) as (client, tap):
        recording = [*tap.heard]
    with tapped(lab.boards[0]) as (client, tap):
        recording += tap.heard
        honest = tap.receive

        def meddling():
            arrivals = honest()
            altered = [(peer, p[:3] + bytes([p[3] ^ 1]) + p[4:]) for peer, p in arrivals]
            return altered + (recording if arrivals else [])

        monkeypatch.setattr(tap, "receive", meddling)
        monkeypatch.setattr("giveway.links.deadlines.ANSWER_S", 1.0)
        with pytest.raises(SilenceError):
            client.request(TICK, A_TICK)
        with pytest.raises(SilenceError):
            client.hello(0.3)
        assert tap.medium.rejected > len(recording)


def test_a_session_on_usb_ends_the_nonce(lab):
    with open_client(lab.boards[0]) as client:
        tap = Tap(client)
        client.identify()
        stop = tap.withheld(Frame(255, STOP, 0, (BY_CONSOLE,)))
        with open_client(lab.boards[0].model_copy(update={"link": "serial"})) as wire:
            wire.open(wire.hello(30))
        assert tap.inject([stop]) == 0
        client.hello(30)
        assert tap.inject([tap.withheld(Frame(255, STOP, 0, (BY_CONSOLE,)))], 1) == 1


def test_whoever_forwards_a_reply_does_not_become_the_robot(lab, monkeypatch):
    forwarder = {"udp": "127.0.0.2:9", "espnow": "02" * 6}.get(lab.boards[0].driver.kind)
    if not forwarder:
        pytest.skip("A serial radio has no addresses.")
    with open_client(lab.boards[0]) as client:
        tap, peers = Tap(client), set()
        honest = tap.receive

        def forwarding():
            arrivals = honest()
            return [(forwarder, packet) for _, packet in arrivals] + arrivals

        def send(peer, packet):
            peers.add(peer)
            if peer != forwarder:
                tap.carrier.send(peer, packet)

        monkeypatch.setattr(tap, "receive", forwarding)
        monkeypatch.setattr(tap, "send", send)
        client.open(client.identify())
        client.load(tables())
    assert forwarder not in peers
    assert len(peers) == 2  # Everyone, and then the robot.


def test_a_stop_needs_no_reply_to_get_through(lab, monkeypatch):
    """A run that shares the port may read every answer first."""
    with tapped(lab.boards[0]) as (client, tap):
        client.call(CLEAR)
        with monkeypatch.context() as patch:
            patch.setattr(type(tap.carrier), "receive", lambda _: [])
            assert broadcast_request(lab.boards[:1], STOP, (BY_CONSOLE,), 0.3) == [None]
        assert client.call(STOP, (BY_COMMAND,))[-1] == BY_CONSOLE


def test_two_fleets_in_one_room_ignore_each_other(lab):
    """Both call their robot 0. This comes last, for it gives a robot another key."""
    file = lab.file.with_name("other.toml")
    file.write_text(lab.file.read_text().replace("secrets.json", "other.json"))
    stolen, theirs = read_fleet(file).robots
    secrets = Secrets(key=new_key(), wifi=lab.secrets.wifi)
    write_secrets(theirs.secrets, secrets)
    install_firmware(theirs.port, settings=robot_settings(theirs, secrets))

    with tapped(theirs) as (client, tap):
        client.call(STOP)
        their_talk = [*tap.sent, tap.withheld(upcoming(client, TICK, A_TICK))]
    assert broadcast_request([stolen], STOP, timeout_s=0.3) == [None]
    simulation = Simulation(create_method(Spec(generate.rooms(9, 9, robots=1))))
    with open_fleet(lab.boards[:1]) as fleet:
        fleet.load(simulation.state)
        assert Tap(fleet.members[0].client).inject(their_talk) == 0
        simulation.advance(20, fleet)
        fleet.verify(simulation.state)
    with open_client(theirs.model_copy(update={"link": "serial"})) as client:
        assert client.hello().session == 1
