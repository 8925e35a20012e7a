"""Reaching a live run from outside."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from giveway import RunError, Spec, load_world, read_run, run, started
from giveway.console.live_source import LiveSource
from giveway.console.open_runs import OpenRuns
from giveway.console.source import Replay
from giveway.console.web.templates import TEMPLATES
from giveway.runs.curves import curve_points
from giveway.runs.live.failures import SilentError, TokenError
from giveway.runs.live.registry import endpoints
from giveway.runs.stopping import stop_live_runs

SPEC = Spec(load_world("isr"), "cq", episodes=3000, slip=0.05)


def test_a_watched_twin_gives_the_same_result_curves_and_moves(going, until, tmp_path):
    with going(SPEC, out=tmp_path / "a.run") as live:
        source = LiveSource(*endpoints())
        for tick in range(1, 6):
            source.order("step")
            until(lambda tick=tick: source.refresh() or source.ticks == tick)
        first_moves = source.trajectory(0).moves
        source.order("resume")
        while source.mode != "finished":
            source.refresh(), source.tables(0, 0), source.edits(0, 5), source.curves()
        assert live.ended.wait(60)
    stored = read_run(tmp_path / "a.run")
    assert stored.summary["tables_crc"] == run(SPEC).summary["tables_crc"]
    assert first_moves.tobytes() == stored.trajectory(0).moves[:5].tobytes()
    source.refresh()
    assert not source.is_live
    assert np.allclose(source.curves().tolist(), curve_points(SPEC, stored.episodes).tolist())


def test_a_caller_without_the_token_is_not_heard(going):
    with going(SPEC) as live:
        [endpoint] = endpoints()
        stranger = endpoint._replace(token="0" * 32).client()
        for command in stranger.resume, stranger.stop:
            with pytest.raises(TokenError):
                command()
        assert live.control.mode == "paused"
        [file] = Path(os.environ["GIVEWAY_LIVE"]).glob("*.json")
        assert os.name != "posix" or file.stat().st_mode & 0o077 == 0
    assert endpoints() == []


def test_a_stop_holds_whatever_is_asked_and_keeps_its_first_cause(going):
    with going(SPEC) as live, live.start_server().client() as client:
        client.stop("first"), client.stop("second")
        for command in client.resume, client.step:
            with pytest.raises(RunError, match="Clear the stop first"):
                command()
        status = client.pause()
        assert (status.mode, status.cause, live.trace_buffer.ticks) == ("stopped", "first", 0)
        client.clear()
        assert live.control.mode == "paused"


def test_stopping_every_run_spares_twins_and_names_a_silent_robot(going):
    with going(SPEC) as twin, going(SPEC, boards=True) as fleet:
        [title] = stop_live_runs("a test")
        assert title.startswith("cq on isr")
        assert (twin.control.mode, fleet.control.mode) == ("paused", "stopped")
        fleet.emulators[1].unplug()
        with pytest.raises(RunError, match=r"Robot B .* did not answer"):
            stop_live_runs("a test")
        fleet.emulators[1].plug()


def test_saving_needs_somewhere_to_save(going):
    with going(SPEC), pytest.raises(RunError, match="nowhere to save"):
        endpoints()[0].client().save()


@pytest.mark.skipif(os.name != "posix", reason="It suspends a process.")
def test_a_suspended_run_is_silent_and_a_killed_one_is_forgotten(until, tmp_path):
    command = [sys.executable, "-m", "giveway", "run", "isr", "--method", "cq", "--pace", "5"]
    with subprocess.Popen([*command, "--out", tmp_path / "a.run"]) as process:
        try:
            [endpoint] = until(endpoints)
            open_runs = OpenRuns.of([tmp_path / "a.run"])
            assert open_runs.sources[0].is_live
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            with pytest.raises(SilentError, match=f"process {process.pid}"):
                endpoint.client().transport.request("POST", "/pause", timeout_s=0.2)
        finally:
            process.kill()
    assert endpoints() == []
    assert not list(Path(os.environ["GIVEWAY_LIVE"]).glob("*.*"))
    until(lambda: open_runs.scan() or not open_runs.sources[0].is_live)


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "bottleneck", "--episodes", "20000", "--pace", "100"],
        pytest.param(["demo"], marks=pytest.mark.long),
    ],
)
def test_run_and_demo_open_a_console(visit, arguments, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    command = [sys.executable, "-m", "giveway", *arguments, "--monitor", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"BROWSER": "echo %s"}, **pipes) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("http")).strip()
            with visit(url) as page:
                page.wait_for_selector(".robot")
                # Other users can read a browser's command line, so its address works only once.
                assert (
                    page.evaluate("u => fetch(u, {credentials: 'omit'}).then(a => a.status)", url)
                    == 403
                )
                page.get_by_role("combobox", name="Pace").click()
                page.get_by_role("option", name="Full speed").click()
                output, complaints = process.communicate()
        finally:
            process.kill()
    assert process.returncode == 0
    assert "Traceback" not in complaints
    assert json.loads(output)
    assert {read_run(path).status for path in tmp_path.glob("giveway/*.run")} == {"finished"}


def test_the_page_says_how_to_resume_a_failed_run(tmp_path):
    with pytest.raises(RunError), started(SPEC, out=tmp_path / "a.run"):
        raise RunError("Robot B is gone.")
    page = TEMPLATES.render("alerts", source=Replay(tmp_path / "a.run"), fleet=[], restarted=[])
    assert "Robot B is gone." in page
    assert f"giveway run --resume {tmp_path / 'a.run'}" in page
