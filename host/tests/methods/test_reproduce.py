"""`giveway reproduce`, with its experiments cut down to short runs in this process."""

import json

import joblib
import pytest
from rich.console import Console
from typer.testing import CliRunner

from giveway import InputError
from giveway.cli import app
from giveway.reproduce import output, reproduce
from giveway.reproduce.experiments import pursuit, table_5_1, table_6_1, two_observe
from giveway.reproduce.model import Findings, Row
from giveway.sweeps import Interval


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)


def means(findings):
    return {row[:3]: row.ours.mean for row in findings.rows}


def test_table_5_1_sets_our_figures_beside_the_published(monkeypatch):
    monkeypatch.setattr(table_5_1, "EPISODES", 200)
    monkeypatch.setattr(table_5_1, "MAX_TICKS", 300)
    findings = reproduce("table-5.1", seeds=2)
    published, ours = {row[:3]: row.published for row in findings.rows}, means(findings)
    assert len(published) == 6 * 6 * 3
    assert published["isr", "cq-ni", "steps"] == 6.0
    for key in published:
        if key[1:] in [("independent", "states"), ("joint-action", "states")]:
            assert ours[key] == published[key]
    assert ours["cmu", "cq", "steps"] == 31
    assert not findings.claims[1].holds, "So few episodes are too few for cq-ni."


def test_table_6_1_shows_cq_beside_fcq(monkeypatch):
    monkeypatch.setattr(table_6_1, "EPISODES", 500)
    monkeypatch.setattr(table_6_1, "SHORT_MAX_TICKS", 100)
    ours = means(reproduce("table-6.1", seeds=2))
    assert ours["bottleneck", "independent", "unfinished"] > 0.5
    assert ours["bottleneck", "cq", "unfinished"] < 0.5
    assert ours["grid-game-2, order 0,1", "fcq", "in order"] > 0


def test_the_pursuit_comparison_is_drawn(monkeypatch, tmp_path):
    monkeypatch.setattr(pursuit, "STAGES", (100, 200, 1500))
    monkeypatch.setattr(pursuit, "EVALUATION_EPISODES", 50)
    findings = reproduce("pursuit", seeds=2)
    ours = means(findings)
    assert ours["pursuit", "scq", "coordinated"] == 1248
    assert ours["pursuit", "scq", "after 1,500"] < ours["pursuit", "scq", "after 100"]
    [picture] = output.save_figures(pursuit.EXPERIMENT, findings, tmp_path)
    assert picture.stat().st_size > 10_000


def test_the_command_prints_draws_and_never_overwrites(monkeypatch, tmp_path):
    monkeypatch.setattr(two_observe, "EPISODES", 2000)
    arguments = ["reproduce", "2observe", "--seeds", "2", "--out", str(tmp_path), "--json"]
    result = CliRunner().invoke(app, arguments)
    found = json.loads(result.stdout)["2observe"]
    assert found["claims"][0]["holds"]
    assert sorted(found["figures"]) == sorted(map(str, tmp_path.iterdir())) != []
    assert "625 (625)" in result.stderr
    assert "exists" in str(CliRunner().invoke(app, arguments).exception)


def test_a_wide_table_loses_nothing_in_a_narrow_terminal():
    figure = Interval(99.5, 0.25, 10)
    rows = [Row("tunnel-to-goal-3", "agent 1", f"{n} hidden", 98.53, figure) for n in range(5)]
    console = Console(width=80)
    with console.capture() as text:
        console.print(output.as_text(pursuit.EXPERIMENT, 10, Findings(rows)))
    assert text.get().count("(98.53)") == 5
    assert "tunnel-to-goal-3" in text.get()


@pytest.mark.parametrize(
    ("name", "seeds", "message"), [("table-51", 2, "Did you mean table-5.1"), ("gla", 1, "seeds=1")]
)
def test_bad_input_is_refused(name, seeds, message):
    with pytest.raises(InputError, match=message):
        reproduce(name, seeds)


@pytest.mark.parametrize("name", ["gla", "replicator"])
def test_the_games_without_a_floor_bear_out_their_first_claim(name):
    assert reproduce(name, seeds=4).claims[0].holds
