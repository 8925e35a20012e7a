"""A stop reaches a robot whoever has its port, and whatever that process is doing."""

import os
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress

import pytest
import serial

from giveway import Spec
from giveway.emulation.fleets import emulated_fleet
from giveway.engine.simulation import Simulation
from giveway.fleet.broadcast import broadcast_request
from giveway.fleet.client import Client
from giveway.fleet.fleet_file import Board
from giveway.fleet.opening import open_client, open_fleet
from giveway.links.announcements import announcements, connect
from giveway.links.codec import Frame, to_wire
from giveway.links.link import SerialLink
from giveway.methods.registry import create_method
from giveway.worlds import generate
from giveway_core.driving import BY_COMMAND, BY_CONSOLE, CLEAR, STOP
from giveway_core.messages import ANYONE


@pytest.fixture(scope="module")
def lab():
    with emulated_fleet(1) as lab:
        yield lab


@pytest.fixture
def board(lab, enter):
    """The board, behind a server that takes one client at a time, as a port on Windows does."""
    assert broadcast_request(lab.boards, CLEAR, timeout_s=30)[0]
    server = enter(socket.create_server(("127.0.0.1", 0)))

    def serve():
        with suppress(OSError), serial.Serial(lab.boards[0].port) as port:
            while True:
                with server.accept()[0] as peer, suppress(ConnectionError):
                    while True:
                        if port in select.select([peer, port], [], [])[0]:
                            peer.sendall(port.read(port.in_waiting))
                        elif not port.write(peer.recv(999)):
                            break

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    yield Board(id=lab.boards[0].id, port=f"socket://127.0.0.1:{server.getsockname()[1]}")
    server.shutdown(socket.SHUT_RDWR)
    thread.join()


def cause_after_stop(boards, cause=BY_COMMAND):
    return [reply and reply[-1] for reply in broadcast_request(boards, STOP, (cause,), 30)]


def test_a_stop_opens_a_port_that_nobody_has(board):
    assert cause_after_stop([board]) == [BY_COMMAND]
    assert announcements("ports") == []


def test_a_stop_goes_through_a_holder_that_is_idle(board):
    with open_client(board) as client:
        assert cause_after_stop([board]) == [BY_COMMAND]
        assert client.call(STOP, (BY_CONSOLE,), 30)[-1] == BY_COMMAND


def test_a_stop_goes_through_a_run_and_does_not_disturb_it(board):
    spec = Spec(generate.rooms(9, 9, robots=1), episodes=10**6)
    simulation, causes = Simulation(create_method(spec)), []
    with open_fleet([board]) as fleet:
        fleet.load(simulation.state)
        simulation.advance(1, fleet)
        stopper = threading.Thread(target=lambda: causes.extend(cause_after_stop([board])))
        stopper.start()
        while stopper.is_alive():
            simulation.advance(1, fleet)
            simulation.collect()
        fleet.verify(simulation.state)
    assert (causes, fleet.members[0].restores) == ([BY_COMMAND], 0)


def test_a_stop_opens_the_port_when_its_holder_leaves(board):
    holder = SerialLink(board.port)
    with closing(SerialLink(board.port, is_exclusive=False)) as link:
        holder.close()
        assert Client(link).call(STOP, (BY_COMMAND,), 30)[-1] == BY_COMMAND


def test_the_holder_relays_nothing_without_its_key(board):
    with open_client(board) as client:
        [record] = announcements("ports")
        with connect(record["port"], 30) as stranger, suppress(ConnectionResetError):
            stranger.sendall(bytes(32) + to_wire(Frame(ANYONE, STOP, 0, (BY_CONSOLE,))))
            assert stranger.recv(1) == b""
        assert client.call(STOP, (BY_COMMAND,), 30)[-1] == BY_COMMAND


def test_a_suspended_holder_does_not_block_a_stop_on_linux(lab):
    assert broadcast_request(lab.boards, CLEAR, timeout_s=30)[0]
    code = (
        "import os, signal, sys; from giveway.links.link import SerialLink\n"
        "link = SerialLink(sys.argv[1]); os.kill(os.getpid(), signal.SIGSTOP)"
    )
    with subprocess.Popen([sys.executable, "-c", code, lab.boards[0].port]) as holder:
        try:
            assert os.WSTOPSIG(os.waitpid(holder.pid, os.WUNTRACED)[1]) == signal.SIGSTOP
            assert cause_after_stop(lab.boards) == [BY_COMMAND]
        finally:
            holder.kill()


# A moving robot reads its socket once in each control step.
READS_SELDOM = b"""
import time
from giveway_robot.links import Links

def serve(self, _timeout_ms, plain=Links.serve):
    time.sleep_ms(10)
    return plain(self, 0)
Links.serve = serve
"""


def test_calls_to_absent_robots_do_not_crowd_out_a_robot_that_holds_one_datagram():
    with emulated_fleet(1, "udp", files={"boot.py": READS_SELDOM}) as lab:
        with open_client(lab.boards[0]) as client:
            client.identify()
        absent = [lab.boards[0].model_copy(update={"id": f"{n:016x}"}) for n in range(3)]
        replies = broadcast_request([*absent, *lab.boards], STOP, timeout_s=4)
    assert [bool(reply) for reply in replies] == [False, False, False, True]
