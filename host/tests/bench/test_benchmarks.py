"""Each benchmark runs at its small size. No test here asserts a speed."""

import json
from dataclasses import replace
from statistics import fmean

import joblib
import pytest

from giveway import RunError, Spec, load_world, run
from giveway.bench import NAMES, benchmark, learning, pogema


@pytest.fixture
def quick(giveway, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)

    def figures_and_text(name, *options):
        code, out, error = giveway("bench", name, "--quick", "--json", *options)
        assert code == 0, error
        figures = json.loads(out)
        return figures, benchmark(name).describe(figures)

    return figures_and_text


def test_every_benchmark_has_a_test_here():
    assert all(any(key.startswith(f"test_{name}_") for key in globals()) for name in NAMES)


@pytest.mark.long
def test_learning_counts_the_conflicts_of_ordinary_runs(quick):
    figures, text = quick("learning")
    runs = {each["method"]: each for each in figures["runs"]}
    for episodes in 100, 200:
        spec = Spec(load_world("tunnel-to-goal"), "cq", arrival="leave", episodes=episodes)
        totals = [run(replace(spec, seed=seed)).summary["total_conflicts"] for seed in range(2)]
        assert runs["cq"]["conflicts"][str(episodes)] == fmean(totals) > 0
    assert runs["pcq"]["ticks_to_give_way"] == 0 < runs["pcq --plan off"]["ticks_to_give_way"]
    assert runs["independent"]["ticks_to_give_way"] is None
    crowd = figures["crowd"]
    assert crowd["conflicts"] == crowd["unfinished"] == 0
    assert 0 <= crowd["mean_excess"] <= crowd["worst_excess"] < 0.2
    assert "never" in text
    patches = figures["hidden"]["rows"][0]
    assert patches["alone"] <= patches["pcq"] < 1.1 * patches["oracle"] < patches["no learning"]
    assert f"{patches['pcq']:.1f}" in text
    assert f"{crowd['mean_excess']:.1%} above the lower bound" in text


@pytest.mark.parametrize(
    ("episodes", "lengths"), [(1, ["1"]), (100, ["100"]), (10_000, ["100", "1000", "10000"])]
)
def test_learning_takes_another_length(quick, episodes, lengths):
    figures, text = quick("learning", "--method", "cq", "--episodes", episodes)
    assert list(figures["runs"][0]["conflicts"]) == lengths
    assert f"in {episodes:,} " in text


def test_the_ticks_to_give_way_do_not_grow_with_the_run():
    spec = Spec(load_world("isr"), "pcq", plan=False, arrival="leave")
    short, long = (learning.learn(replace(spec, episodes=n)) for n in (100, 300))
    assert 0 < short.ticks_to_give_way == long.ticks_to_give_way < float("inf")


@pytest.mark.long
def test_visitors_has_the_exact_optimum_for_one_robot(quick):
    figures, text = quick("visitors")
    alone = figures["fleets"][0]
    assert 0 < alone["optimum"] < 1.1 * alone["pcq"]["cost"]
    assert f"{alone['optimum']:.1f}" in text


def test_twin_compares_only_a_method_that_is_learning(quick, monkeypatch):
    def step_rate(world, _agent_steps):
        if len(world.tasks) > 2:
            raise RunError("There is no network.")
        return 1000

    monkeypatch.setattr(pogema, "step_rate", step_rate)
    figures, text = quick("twin")
    rate = figures["runs"][1]["agent_steps_per_second"]
    assert [(each["method"], each["times_pogema"]) for each in figures["runs"]] == [
        ("pcq", None),
        ("cq", rate / 1000),
        ("pcq", None),
        ("cq", None),
    ]
    assert "There is no network." in text


@pytest.mark.long
def test_twin_installs_and_runs_pogema(quick):
    figures, text = quick("twin", "--method", "cq")
    assert all(each["times_pogema"] for each in figures["runs"]), text
    assert len(figures["runs"]) == 2


def test_mcu_gives_the_whole_tick_beside_the_learners_step(quick):
    figures, text = quick("mcu")
    step, tick, port, whole = (
        figures[f"{part}_instructions"] for part in ("learner", "tick", "port", "whole_tick")
    )
    assert 0 < step < tick < whole == pytest.approx(tick + port, abs=1)
    assert 1 < figures["whole_tick_ratio"] < figures["baseline_ratio"]
    assert f"{whole:,} instructions; 0 bytes allocated" in text


def test_links_measures_every_link(quick):
    figures, text = quick("links")
    assert [each["link"] for each in figures["emulated"]] == ["serial", "udp", "espnow", "radio"]
    assert min(each["bytes"] for each in figures["emulated"]) > 16
    assert figures["sha256_blocks"] > 0
    assert f"{figures['radio_bytes_with_chassis']} with a chassis" in text


def test_jobs_times_the_acknowledgement_and_the_first_order(quick):
    figures, text = quick("jobs")
    [run] = figures["runs"]
    for times in run["acknowledged_ms"], run["first_order_ms"]:
        assert 0 < times["median"] <= times["p99"] <= times["most"]
    assert (run["jobs"], f"{run['first_order_ms']['p99']:.1f}" in text) == (10, True)


@pytest.mark.long
def test_flood_sends_requests_while_it_times_ticks_and_stops(quick):
    figures, text = quick("flood")
    assert [each["requests_per_second"] > 0 for each in figures["runs"]] == [False, True, True]
    assert all(0 < each["stop_ms_median"] <= each["stop_ms_most"] for each in figures["runs"])
    assert "new connections" in text


@pytest.mark.long
def test_console_measures_a_real_browser(quick):
    figures, text = quick("console")
    assert 0 < figures["lag_ms_median"] <= figures["lag_ms_most"]
    assert "A run of 1,000 episodes" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("twim", "Did you mean twin?"),
        ("twin --method cqq", "no such method"),
        ("learning --method cqq", "no such method"),
        ("mcu --method joint-state", "only on the twin"),
        ("mcu --episodes 5", "bench learning --episodes 5"),
    ],
)
def test_bad_input_is_refused(giveway, arguments, message):
    code, _, error = giveway("bench", *arguments.split())
    assert code == 2
    assert message in error
