"""What the API's requests do, and how bad ones are refused."""

import json
import re
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

from giveway import Client, InputError, RunError, Spec, load_world, started
from giveway.jobs.errors import ConflictError, EventsExpiredError, NotFoundError
from giveway.runs.live import job_routes
from giveway.runs.live.failures import GoneError


def test_a_job_is_posted_once_and_done(served):
    body = '{"id": "job-1", "pick": [1, 0], "drop": "counter"}'
    as_curl_sends_it = served.authorization | {"Content-Type": "application/x-www-form-urlencoded"}
    first, again = (served.ask("POST", "/api/jobs", body, as_curl_sends_it) for _ in range(2))
    assert (first[0], again[0], first[1]["state"]) == (201, 200, "queued")
    assert served.finish("job-1").state == "done"
    [job] = served.ask("GET", "/api/jobs")[1]
    assert (6, 4) in [
        robot.cell for robot in served.client.robots() if robot.letter == job["robot"]
    ]
    with pytest.raises(ConflictError, match="another job"):
        served.client.add_job("shelf", id="job-1")


@pytest.mark.parametrize("name", ["a b?c#d%2F", "Küche ✓", "stop"])
def test_any_id_can_be_read_and_cancelled(served, name):
    served.client.add_job(np.array([1, 0]), id=name)
    assert served.client.cancel(name).state == served.client.wait(name).state == "cancelled"
    with pytest.raises(NotFoundError):
        served.client.job("")


def test_a_long_list_is_whole(served, monkeypatch):
    monkeypatch.setattr(job_routes, "JOBS_AT_ONCE", 2)
    client, names = served.client, list("abcdef")
    for name in names:
        client.add_job("shelf", id=name)
    client.cancel("b")
    assert [job.id for job in client.jobs()] == names
    assert [job.id for job in client.jobs(after=1, limit=3)] == ["b", "c", "d"]
    assert [job.id for job in client.jobs(limit=4)] == names[:4]
    assert [job.id for job in client.jobs("cancelled", "done")] == ["b"]
    with pytest.raises(RunError, match="still queued"):
        client.wait("a", timeout_s=0)


def test_robots_and_cells_are_taken_out_and_put_back(served):
    client = served.client
    assert served.ask("POST", "/api/robots/B/retire")[1]["service"] == "retired"
    assert client.remove("B").cell is None
    assert client.restore("B", (4, 2)).service == "working"
    assert client.retire("A", "A wheel is loose.").reason == "A wheel is loose."
    assert served.ask("POST", "/api/robots/A/restore", "{}")[1]["service"] == "working"
    assert client.close_cells([(3, 0), (4, 0)]) == client.closed_cells() == [(3, 0), (4, 0)]
    assert client.open_cells([(3, 0)]) == [(4, 0)]
    with pytest.raises(NotFoundError, match="no visitor 0"):
        client.see_visitor(0, None)


BAD_REQUESTS = [
    ("POST /api/jobs", "", 422, "The body"),
    ("POST /api/jobs", "{'drop': 1}", 422, "not JSON"),
    ("POST /api/jobs", b"\xff\xfe\xff", 400, "body"),
    ("POST /api/jobs", "[" * 20_000, 400, "body"),
    ("POST /api/jobs", "[]", 422, "The body"),
    ("POST /api/jobs", "{}", 422, "drop: It should be a cell"),
    ("POST /api/jobs", '{"drop": [1.5, NaN]}', 422, "drop: It should be a cell"),
    ("POST /api/jobs", '{"drop": [1, 1]}', 422, "a wall"),
    ("POST /api/jobs", '{"drop": [1, 99999999999999999999999]}', 422, "outside"),
    ("POST /api/jobs", '{"drop": "conter"}', 422, "no station"),
    ("POST /api/jobs", '{"drop": "\\ud800"}', 422, ""),
    ("POST /api/jobs", '{"drop": "shelf", "pik": 1}', 422, "pik: Extra"),
    ("POST /api/jobs", '{"drop": "shelf", "priority": "high"}', 422, "priority"),
    ("POST /api/jobs", '{"drop": "shelf", "robot": "Z"}', 422, "no robot"),
    ("POST /api/jobs", '{"drop": "shelf", "id": "a/b"}', 422, "id: it must be printable"),
    ("POST /api/jobs", " " * 70_000, 413, "65,536 bytes"),
    ("POST /api/jobs", [b" " * 7000] * 10, 413, "65,536 bytes"),
    ("GET /api/jobs?state=lost", None, 422, "state"),
    ("GET /api/jobs/%00", None, 404, "no job"),
    ("DELETE /api/jobs", None, 405, "no request DELETE"),
    ("GET /api/job", None, 404, "no request GET"),
    ("POST /api/robots/Z/retire", None, 404, "no robot"),
    ("POST /api/robots/A/remove", None, 409, "in service"),
    ("POST /api/cells/close", '{"cells": [3, 0]}', 422, "cells.0"),
    ("POST /api/pace", '{"pace": 0}', 422, "pace"),
    ("POST /api/pace", '{"pase": 3}', 422, "pace"),
    ("GET /api/events?after=7", None, 410, "not kept"),
    ("GET /api/console/tables?robot=-1", None, 422, "robot"),
]


def test_a_bad_request_gets_its_cause_and_changes_nothing(served):
    for request, body, status, cause in BAD_REQUESTS:
        got, answer = served.ask(*request.split(), body)
        assert (got, cause in answer["cause"]) == (status, True), (request, answer)
    assert served.client.jobs() == served.client.closed_cells() == []
    assert served.client.status().mode == "running"


def test_every_request_needs_the_token_and_is_on_the_page(served):
    status, schema = served.ask("GET", "/openapi.json", headers={})
    requests = [(method, path) for path, methods in schema["paths"].items() for method in methods]
    assert {("post", "/api/stop"), ("get", "/api/events"), ("post", "/api/jobs")} < set(requests)
    for method, path in *requests, ("get", "/api/console/profile"):
        wrong = {"Authorization": f"Bearer {served.endpoint.token[:-1]}é"}
        assert served.ask(method.upper(), path, headers=wrong)[0] == 401
    assert served.ask("POST", "/api/stop", headers={})[0] == 401
    assert (status, served.run.control.mode) == (200, "running")

    page = served.open("GET", "/docs", headers={}).read().decode()
    for address in re.findall(r'(?:src|href)="(.*?)"', page):
        assert address.startswith("/docs/")
        assert served.open("HEAD", address, headers={}).status == 200


def test_events_resume_from_the_last_that_was_seen(served):
    client = served.client
    client.add_job("shelf", id="earlier")
    client.cancel("earlier")
    events = client.events()
    client.add_job("counter", pick="shelf", id="a")
    served.finish("a")
    seen = list(islice(events, client.status().last_event - 2))
    states = [event.job.state for event in seen if event.job]
    assert states == ["queued", "assigned", "carrying", "done"]

    resuming = served.authorization | {"Last-Event-ID": str(seen[0].number)}
    stream = served.open("GET", "/api/events", headers=resuming)
    assert stream.headers.get_content_type() == "text/event-stream"
    assert stream.readline() == f"id: {seen[1].number}\n".encode()
    assert json.loads(stream.readline().removeprefix(b"data:")) == seen[1].model_dump(mode="json")
    with pytest.raises(EventsExpiredError):
        next(client.events(after=10**30))

    served.run.closing.close()
    assert list(events) == []
    with pytest.raises(GoneError):
        client.add_job("shelf")


def test_a_run_without_jobs_says_so():
    with started(Spec(load_world("isr"), "cq")) as run, run.start_server().client() as client:
        assert [robot.letter for robot in client.robots()] == ["A", "B"]
        with pytest.raises(ConflictError, match="giveway serve"):
            client.add_job((0, 0))


def test_giveway_stop_holds_a_served_twin_until_it_is_resumed(served, giveway):
    assert giveway("stop")[0] == 0
    assert (served.client.status().mode, served.client.status().cause) == (
        "stopped",
        "giveway stop",
    )
    assert giveway("stop", "--resume")[0] == 0
    assert served.client.status().mode == "running"


def test_the_token_can_be_chosen_but_not_a_weak_one(monkeypatch):
    with started(Spec(load_world("isr"), "cq")) as run:
        monkeypatch.setenv("GIVEWAY_TOKEN", "secret")
        with pytest.raises(InputError, match="GIVEWAY_TOKEN"):
            run.start_server()
        monkeypatch.setenv("GIVEWAY_TOKEN", "0123456789abcdef")
        with Client(run.start_server().url, "0123456789abcdef\n") as client:
            assert client.pause().mode == "paused"


@pytest.mark.parametrize("url", ["127.0.0.1:80", "https://127.0.0.1", "http://127.0.0.1:x", ""])
def test_the_client_refuses_a_bad_url(url):
    with pytest.raises(InputError, match="http://HOST:PORT"):
        Client(url, "token")


def test_the_client_is_light():
    script = "from giveway import Client; import sys; print({'numpy', 'fastapi'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
