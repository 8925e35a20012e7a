"""`giveway compare`, as a user runs it."""

import csv
import json
import sys

import pytest
from distributed import LocalCluster
from PIL import Image
from typer.testing import CliRunner

from giveway import InputError, RunError, Spec, load_world, run
from giveway.cli import app
from giveway.sweeps import (
    Contender,
    cluster,
    compare,
    comparison,
    contenders,
    interval,
    result_cache,
)

QUICK = ["--methods", "cq", "--episodes", "150", "--seeds", "3", "--workers", "1"]


@pytest.fixture(autouse=True)
def kept(tmp_path, monkeypatch):
    """Each test keeps its own finished runs, but all share the compiled code."""
    folder = tmp_path / "kept"
    folder.mkdir()
    monkeypatch.setattr(result_cache, "cache_folder", lambda _: folder)
    monkeypatch.chdir(tmp_path)
    return folder


def giveway_compare(*arguments):
    return CliRunner().invoke(app, ["compare", *QUICK, *arguments], catch_exceptions=False).stdout


def rows(*arguments):
    return json.loads(giveway_compare(*arguments, "--json"))["rows"]


def checksums(found):
    return [one["summary"]["tables_crc"] for row in found for one in row["runs"]]


def test_each_run_is_the_one_that_giveway_run_makes():
    found = rows("cit", "--robots", "3", "--seed", "4", "--slip", "0.1", "--set", "alpha=0.1,0.5")
    assert [row["label"] for row in found] == ["cq --set alpha=0.1", "cq --set alpha=0.5"]
    summaries = [
        run(
            Spec(
                load_world("cit", robots=3, seed=seed),
                "cq",
                slip=0.1,
                episodes=150,
                seed=seed,
                settings={"alpha": 0.5},
            )
        ).summary
        for seed in (4, 5, 6)
    ]
    assert checksums(found[1:]) == [summary["tables_crc"] for summary in summaries]
    ticks = interval(summary["total_ticks"] for summary in summaries)
    assert found[1]["figures"]["total_ticks"] == ticks._asdict()
    assert found[1]["runs"][0]["curve"]["conflicts"][-1] == summaries[0]["total_conflicts"]


def test_a_setting_goes_to_the_methods_that_have_it():
    grid = {"alpha": [0.1, 0.2], "window": [5, 9, 5]}
    assert [one.label for one in contenders(["independent", "cq"], grid)] == [
        "independent --set alpha=0.1",
        "independent --set alpha=0.2",
        *(f"cq --set alpha={alpha},window={window}" for alpha in (0.1, 0.2) for window in (5, 9)),
    ]


@pytest.mark.parametrize(
    ("methods", "plans", "labels"),
    [
        (["cq", "pcq"], [True], ["cq", "pcq --plan off", "pcq"]),
        (["pcq-ni", "2observe"], [True], ["pcq-ni --plan off", "pcq-ni", "2observe"]),
        (["cq", "pcq"], [False], ["cq", "pcq --plan off"]),
        (["pcq", "pcq-ni"], [True], ["pcq", "pcq-ni"]),
    ],
)
def test_beside_a_papers_method_pcq_also_runs_without_planning(methods, plans, labels):
    entered = contenders(methods, plans=plans)
    assert [one.label for one in entered] == labels
    trial = Spec(load_world("isr"))
    assert [one.entered_in(trial).plan for one in entered] == ["off" not in s for s in labels]


def test_an_interrupted_sweep_continues(monkeypatch, kept):
    trials = {"isr": [Spec(load_world("isr"), episodes=50, seed=seed) for seed in range(5)]}
    seeds = []
    monkeypatch.setattr(comparison, "run", lambda spec, **_: seeds.append(spec.seed) or run(spec))

    def interrupt(done):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare(trials, [Contender("cq")], workers=1, progress=interrupt)
    [standing] = compare(trials, [Contender("cq")], workers=1)
    assert seeds == [one["summary"]["seed"] for one in standing.outcomes] == [0, 1, 2, 3, 4]
    next(kept.iterdir()).write_text('{"summ')
    [again] = compare(trials, [Contender("cq")], workers=1)
    assert len(seeds) == 6
    assert again.figures["steps"] == standing.figures["steps"]


def test_kept_runs_do_not_outlive_their_world_or_the_code(tmp_path, monkeypatch, kept):
    (tmp_path / "hall.toml").write_text("map = 'Aa.Bb'")
    assert rows("hall.toml")[0]["figures"]["steps"]["mean"] == 1
    (tmp_path / "hall.toml").write_text("map = 'A.aB.b'")
    assert rows("hall.toml")[0]["figures"]["steps"]["mean"] == 2
    monkeypatch.setattr(result_cache, "source_digest", lambda: "another version")
    rows("hall.toml")
    assert len(list(kept.iterdir())) == 9


def test_a_cluster_gives_the_same_results(kept, monkeypatch):
    here = rows("isr", "--set", "window=5,20")
    for file in kept.iterdir():
        file.unlink()
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as workers:
        monkeypatch.setattr(comparison, "run", None)  # Nothing may run in this process.
        there = rows("isr", "--set", "window=5,20", "--scheduler", workers.scheduler_address)
        monkeypatch.setattr(cluster, "source_digest", lambda: "another version")
        with pytest.raises(RunError, match="worker has other code"):
            rows("cit", "--scheduler", workers.scheduler_address)
    assert checksums(there) == checksums(here)
    assert there[0]["figures"]["steps"] == here[0]["figures"]["steps"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, cluster.__name__)
    with pytest.raises(InputError, match=r"pip install '\.\[cluster\]'"):
        rows("isr", "--scheduler", "tcp://127.0.0.1:8786")


def test_a_worlds_name_stays_text_everywhere(tmp_path):
    name = "=1+[bold]$^$.toml"
    (tmp_path / name).write_text("map = '''A..B\n....'''")
    table = giveway_compare(name, "--csv", "runs.csv", "--curves", "curves.png")
    assert name in table
    assert "±" in table
    with (tmp_path / "runs.csv").open(encoding="utf-8-sig", newline="") as file:
        lines = list(csv.DictReader(file))
    assert [(line["world"], line["seed"]) for line in lines] == [(f"'{name}", s) for s in "012"]
    assert Image.open(tmp_path / "curves.png").width > 1000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--methods", "qc"], "no such method"),
        (["--set", "gla_rate=0.1"], "none of the methods has"),
        (["--set", "alpha=0.1,7"], "alpha=7"),
        (["--set", "0.1"], "Write name=value"),
        (["--plan", "maybe"], "--plan maybe"),
        (["--seeds", "1000000000"], "the limit is 100,000"),
        (["--csv", "kept"], "exists already"),
        (["--curves", "curves.gif"], "one of .png"),
        (["--scheduler", "smoke://127.0.0.1"], "Give the address"),
    ],
)
def test_bad_input_is_refused_before_any_run(arguments, message, kept):
    with pytest.raises(InputError, match=message):
        giveway_compare("isr", *arguments)
    assert not list(kept.iterdir())
