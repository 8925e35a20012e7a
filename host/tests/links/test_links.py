"""The real firmware over each link, on its simulated medium."""

import select
import socket
import threading
import time
from types import SimpleNamespace

import pytest
import serial
from serial.rfc2217 import PortManager

import giveway
from giveway import Faults, InputError, RunError, Spec
from giveway.bench import links
from giveway.bench.ticks.traffic import settled
from giveway.emulation.fleets import emulated_fleet
from giveway.engine.simulation import Simulation
from giveway.engine.tables import Tables
from giveway.fleet.broadcast import broadcast_request
from giveway.fleet.fleet_file import Board
from giveway.fleet.member import Member
from giveway.fleet.opening import open_client, open_fleet
from giveway.methods.registry import create_method
from giveway.worlds import generate
from giveway_core.driving import BY_COMMAND, STOP
from giveway_core.learners import augmented
from giveway_core.saving import SAVE

KINDS = ["serial", "radio", "udp", "espnow"]
QUICK_RADIO = "radio?baud=921600&air=2000000&latency_ms=1"
QUICK = ["serial", QUICK_RADIO, "udp", "espnow"]


def spec_for(robots, episodes=2):
    world = generate.rooms(9, 9, robots=robots)
    return Spec(world, "pcq-ni", episodes=episodes, arrival="leave")


def finish(simulation, fleet):
    while not simulation.is_finished:
        simulation.advance(100, fleet)
        simulation.collect()
    twin = giveway.run(simulation.spec)
    reported = [status.tables_crc for status in fleet.verify(simulation.state)]
    assert reported == [tables.checksum for tables in twin.tables]


@pytest.mark.parametrize(
    "link", [*QUICK, pytest.param("radio", marks=pytest.mark.long)], ids=[*KINDS, "hc-12"]
)
def test_eight_robots_end_with_the_twin_s_tables_despite_loss(link):
    spec, faults = spec_for(8, 1), Faults(loss=0.1, corrupt=0.02, duplicate=0.02)
    with emulated_fleet(8, link) as lab:
        summary = giveway.run(spec, lab.file, faults=faults).summary
    assert summary["tables_crc"] == giveway.run(spec).summary["tables_crc"]
    assert summary["retries"] > 10


@pytest.mark.long
@pytest.mark.parametrize("link", ["serial", "udp", "espnow"])
def test_thirty_two_robots_match_the_twin(link):
    """They are more than an ESP-NOW gateway has room for among its peers."""
    spec = Spec(generate.rooms(21, 21, robots=32), episodes=3, arrival="leave")
    with emulated_fleet(32, link) as lab:
        summary = giveway.run(spec, lab.file).summary
    assert summary["tables_crc"] == giveway.run(spec).summary["tables_crc"]


def test_a_settled_tick_takes_at_most_forty_bytes_on_the_radio():
    """The long latency keeps a busy computer from causing repeats."""
    figures = links.run("radio?baud=921600&air=2000000&latency_ms=10", settled("pcq", 4), 0)
    assert 2 * 8 < figures["bytes"] <= 40


@pytest.fixture(scope="module", params=QUICK, ids=KINDS)
def lab(request):
    with emulated_fleet(2, request.param) as lab:
        yield lab


def test_every_byte_value_crosses_intact(lab):
    tables = Tables.blank(augmented.CODE, 60, 5, 5, 4, 1)
    tables.rows.flat[:256] = [byte * 257 for byte in range(256)]
    with open_client(lab.boards[0]) as client:
        client.open(client.identify())
        client.load(tables.words)
        assert client.read(len(tables.words)).tolist() == tables.words.tolist()


def test_bursts_delays_and_reordering_change_nothing(lab):
    simulation = Simulation(create_method(spec_for(2, 2)))
    faults = Faults(duplicate=0.2, reorder=0.1, delay=0.1, burst=0.1)
    with open_fleet(lab.boards, faults) as fleet:
        fleet.load(simulation.state)
        finish(simulation, fleet)


def test_a_robot_and_a_gateway_that_reboot_rejoin(lab, monkeypatch):
    simulation = Simulation(create_method(spec_for(2)))
    with open_fleet(lab.boards) as fleet:
        fleet.load(simulation.state)
        simulation.advance(3, fleet)
        for board in filter(None, (lab.emulators[1], lab.gateway)):
            board.unplug()
            board.plug()
        monkeypatch.setattr("giveway.links.deadlines.ANSWER_S", 1.0)
        finish(simulation, fleet)
    assert fleet.members[1].restores >= 1


def test_a_call_reaches_every_robot_while_a_run_holds_the_links(lab):
    simulation, stopping = Simulation(create_method(spec_for(2, 10**6))), threading.Event()
    with open_fleet(lab.boards) as fleet:
        fleet.load(simulation.state)

        def run():
            while not stopping.is_set():
                simulation.advance(1, fleet)
                simulation.collect()

        runner = threading.Thread(target=run)
        runner.start()
        try:
            replies = broadcast_request(lab.boards, STOP, (BY_COMMAND,), timeout_s=30)
        finally:
            stopping.set()
            runner.join()
        fleet.verify(simulation.state)
    assert [reply[-1] for reply in replies] == [BY_COMMAND] * 2
    assert [member.restores for member in fleet.members] == [0, 0]


def test_a_second_run_cannot_take_the_robots(lab):
    with (
        open_fleet(lab.boards),
        pytest.raises(RunError, match=r"another run|no other program"),
        open_fleet(lab.boards),
    ):
        pass


def test_a_radio_keeps_more_memory_free_than_a_cable(lab):
    with open_client(lab.boards[0]) as client:
        robot = Member(client)
        robot.identify()
        robot.load(Tables.blank(augmented.CODE, 2, 5, 5, 1, 1).words)
        cells = (client.status().free_bytes - 12_000) // 12
        words = Tables.blank(augmented.CODE, cells, 5, 5, 1, 1).words
        robot.identify()
        try:
            robot.load(words)
            refusal = ""
        except InputError as error:
            refusal = str(error)
    is_for_the_reserve = "bytes, a reserve" in refusal and "not in one piece" not in refusal
    assert is_for_the_reserve == lab.boards[0].driver.is_wireless


def test_a_robot_whose_radio_falls_silent_is_marked_stale(monkeypatch):
    simulation, seen = Simulation(create_method(spec_for(1))), []
    with emulated_fleet(1, "espnow") as lab, open_fleet(lab.boards) as fleet:
        fleet.load(simulation.state)
        lab.emulators[0].unplug()
        monkeypatch.setattr("giveway.links.deadlines.ANSWER_S", 0.3)
        fleet.timeout_s = 60

        def rescue():
            while not fleet.health()[0]["is_stale"]:
                time.sleep(0.01)
            seen.append(simulation.state.clock[0].tick)
            monkeypatch.undo()
            lab.emulators[0].plug()

        threading.Thread(target=rescue, daemon=True).start()
        finish(simulation, fleet)
    assert (seen, fleet.health()[0]["is_stale"]) == ([0], False)


DEAF_WHILE_SAVING = b"""
import select, sys, time
from giveway_robot import storage

def save(*given, plain=storage.save):
    time.sleep(0.8)
    poller = select.poll()
    poller.register(sys.stdin, select.POLLIN)
    print('overrun' if poller.poll(0) else 'undisturbed')
    return plain(*given)
storage.save = save
"""


def test_nothing_is_sent_during_a_save_and_a_lost_one_is_repeated(monkeypatch):
    monkeypatch.setattr("giveway.links.deadlines.SAVE_S", 30)
    with (
        emulated_fleet(1, files={"boot.py": DEAF_WHILE_SAVING}) as lab,
        open_client(lab.boards[0]) as client,
    ):
        client.open(client.identify())
        client.load(Tables.blank(augmented.CODE, 2, 5, 5, 1, 1).words)
        first = client.request(SAVE, (1, 0))
        assert "undisturbed" in client.channel.console
        assert [*lab.emulators[0].folder.glob("giveway/*/*")]

        link = client.channel.link
        monkeypatch.setattr("giveway.links.deadlines.SAVE_S", 0.1)
        link.send = lambda _lost: delattr(link, "send")
        assert client.request(SAVE, (2, 0)) != first


@pytest.mark.parametrize("scheme", ["socket", "rfc2217"])
def test_a_robot_is_reached_through_a_pyserial_url(enter, scheme):
    lab, server = enter(emulated_fleet(1)), enter(socket.create_server(("127.0.0.1", 0)))

    def serve():
        with server.accept()[0] as peer, serial.Serial(lab.boards[0].port) as port:
            writer = SimpleNamespace(write=peer.sendall)
            telnet = scheme == "rfc2217" and PortManager(serial.serial_for_url("loop://"), writer)
            while True:
                if port in select.select([peer, port], [], [])[0]:
                    data = port.read(port.in_waiting)
                    peer.sendall(b"".join(telnet.escape(data)) if telnet else data)
                elif data := peer.recv(999):
                    port.write(b"".join(telnet.filter(data)) if telnet else data)
                else:
                    return

    threading.Thread(target=serve, daemon=True).start()
    simulation = Simulation(create_method(spec_for(1)))
    with open_fleet([Board(port=f"{scheme}://127.0.0.1:{server.getsockname()[1]}")]) as fleet:
        fleet.load(simulation.state)
        finish(simulation, fleet)
