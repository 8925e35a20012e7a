"""`giveway serve`, as a user starts it, kills it and resumes it."""

import json
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from giveway import Client, ListedJob, Spec, read_run, run

SHOP = Path(__file__).with_name("shop.toml")


@contextmanager
def command(*arguments):
    words = [sys.executable, "-m", "giveway", "serve", "--json", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, text=True, **pipes) as host:
        try:
            first = json.loads(host.stdout.readline())
            assert first["url"].startswith("http://127.0.0.1:")
            with closing(Client(first["url"], first["token"])) as client:
                yield host, client
        finally:
            host.kill()


@pytest.mark.long
@pytest.mark.parametrize("on", ["twin", "emulated"])
def test_a_killed_host_resumes_with_its_jobs(tmp_path, on):
    path = tmp_path / "day.run"
    with command(SHOP, "--on", on, "--out", path) as (_, client):
        first = client.wait(client.add_job((0, 3)).id)
        client.add_job("counter", pick="shelf", id="second")
        next(event for event in client.events(0) if event.job.state == "carrying")
    with command("--resume", path, "--pace", "100") as (host, client):
        assert client.job(first.id) == first
        assert client.wait("second").state == "done"
        host.send_signal(signal.SIGTERM)
        assert f"giveway serve --resume {path}" in host.communicate()[1]
    assert read_run(path).status == "interrupted"


def test_what_it_refuses(giveway, world, tmp_path):
    run(Spec(world, jobs=[ListedJob(0, "shelf")]), out=(plain := tmp_path / "plain.run"))
    for arguments, cause in [
        ([], "No world"),
        ([SHOP, "--out", plain], "giveway serve --resume"),
        ([SHOP, "--pace", 0], "out of range"),
        (["--resume", plain], "not a served run"),
        (["--resume", plain, "--seed", 1], "keeps its own"),
    ]:
        code, output, error = giveway("serve", *arguments)
        assert (code, output) == (2, "")
        assert cause in error
