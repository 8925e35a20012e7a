"""A stop gets through whatever else the API is doing, and its clients are held to their limits."""

import asyncio
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from giveway.runs.live import limits, pacing
from giveway.runs.live.acceptor import Acceptor
from giveway.runs.live.failures import BusyError


def test_neither_a_run_nor_its_first_stop_loads_fastapi():
    script = """if True:
        import sys, giveway
        with giveway.started(giveway.Spec(giveway.load_world("isr"), "cq"), attachable=True) as run:
            run.advance(1)
            print(run.start_server().client().stop().mode, {"fastapi", "uvicorn"} & {*sys.modules})
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "stopped set()\n"


def test_a_stop_and_the_robots_do_not_need_the_server_s_thread(served, monkeypatch):
    is_held, may_go_on = threading.Event(), threading.Event()
    served.client.add_job("counter", id="a")
    monkeypatch.setattr(served.run.control, "set_pace", lambda _: is_held.set() or may_go_on.wait())
    request = served.head("POST /api/pace").replace("\r\n\r\n", "\r\nContent-Length: 10\r\n\r\n")
    served.connect(request.encode() + b'{"pace":1}')
    try:
        assert is_held.wait(60)
        while not served.run.manager.job("a").has_ended:
            served.run.advance(1)
        assert served.client.stop("a test").cause == served.run.control.cause == "a test"
        assert served.ask("POST", "/api/stop")[1]["mode"] == "stopped"
    finally:
        may_go_on.set()


def test_giveway_stop_does_not_queue_behind_new_connections(served, giveway, monkeypatch):
    is_held, may_go_on, route = threading.Event(), threading.Event(), Acceptor._route

    def hold_the_first(*arguments):
        if not is_held.is_set():
            is_held.set()
            may_go_on.wait()
        route(*arguments)

    monkeypatch.setattr(Acceptor, "_route", hold_the_first)
    waiting = served.connect(served.head("GET /api/run").encode())
    try:
        assert is_held.wait(60)
        assert (giveway("stop")[0], served.run.control.mode) == (0, "stopped")
    finally:
        may_go_on.set()
    assert waiting.recv(12) == b"HTTP/1.1 200"


def test_a_stop_gets_past_connections_that_are_idle_or_never_read(served):
    served.client.status()
    for _ in range(limits.MAX_CONNECTIONS - 1):
        assert served.connect(served.head("GET /api/run").encode() * 3).recv(12) == b"HTTP/1.1 200"
    idle = [served.connect(b"GET /api") for _ in range(limits.MAX_NEW_CONNECTIONS + 1)]
    assert idle[0].recv(1) == b""
    with pytest.raises(BusyError, match="64 connections"):
        served.endpoint.client().status()
    assert served.ask("POST", "/api/stop", '{"ignored": 1}')[1]["mode"] == "stopped"
    assert served.client.clear().mode == "paused"


def test_a_stop_also_works_in_pieces_and_on_a_used_connection(served):
    request = served.head("POST /api/stop").encode()
    connection = served.connect(request[:7])
    served.client.status()
    connection.sendall(request[7:])
    assert connection.recv(12) == b"HTTP/1.1 200"
    served.client.clear()
    served.client.transport.request("POST", "/stop", query={"cause": "x" * 999})
    assert served.run.control.cause == "x" * limits.MAX_CAUSE_LENGTH


def test_closed_connections_and_streams_make_room(served):
    streams = [served.open("GET", "/api/events") for _ in range(limits.MAX_EVENT_STREAMS + 1)]
    assert [stream.status for stream in streams[-2:]] == [200, 429]
    for _ in range(2 * limits.MAX_CONNECTIONS):
        with served.connect(b"nonsense\r\n\r\n") as connection:
            assert connection.recv(12) == b"HTTP/1.1 400"
    with served.connect(b"GET /" + b"a" * 2 * limits.MAX_HEAD_BYTES) as connection:
        assert connection.recv(12) == b"HTTP/1.1 400"


@pytest.mark.parametrize(("cpu_s", "seconds_each"), [(0.0, 0.002), (0.01, 0.04)])
def test_requests_wait_for_the_rate_and_for_their_share_of_the_cpu(
    monkeypatch, cpu_s, seconds_each
):
    """On a clock that only the waits and the requests' work advance."""
    clock = {"wall": 100.0, "cpu": 0.0}
    own_time = SimpleNamespace(monotonic=lambda: clock["wall"], thread_time=lambda: clock["cpu"])

    async def sleep(seconds):
        clock["wall"] += max(0, seconds)

    async def flood():
        pacer = pacing.Pacer()
        with monkeypatch.context() as patch:
            patch.setattr(pacing, "time", own_time)
            patch.setattr(pacing, "asyncio", SimpleNamespace(sleep=sleep))
            for _ in range(1000):
                await pacer.wait_for_turn()
                clock["wall"] += cpu_s
                clock["cpu"] += cpu_s

    asyncio.run(flood())
    assert clock["wall"] - 100 == pytest.approx(1000 * seconds_each - limits.BURST_S, abs=0.05)
