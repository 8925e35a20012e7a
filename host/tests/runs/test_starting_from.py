"""A run that starts from another takes its method, settings and planning, unless told otherwise."""

import json
from pathlib import Path

import pytest

from giveway import Spec, load_world, read_run, run

JUDGE = "--episodes", 0, "--evaluate", 3, "--json"
SWAP = Path(__file__).with_name("worlds") / "swap.toml"


@pytest.mark.parametrize(
    ("world", "options"),
    [
        (SWAP, "--plan off --max-ticks 50"),
        ("bottleneck", "--plan off"),
        ("tunnel-to-goal", "--set capacity=600"),
        ("tunnel-to-goal", "--method cq --set capacity=600,window=5"),
    ],
)
def test_evaluation_judges_the_stored_tables(giveway, tmp_path, world, options):
    path = tmp_path / "a.run"
    giveway("run", world, *options.split(), "--episodes", 50, "--out", path)
    stored = read_run(path).summary
    for named in [world], []:
        judged = json.loads(giveway("run", *named, "--from", path, *JUDGE)[1])
        for key in "world", "method", "plan", "tables_crc":
            assert judged.get(key) == stored.get(key)


def test_what_is_given_wins_and_the_rest_is_inherited(giveway, tmp_path, monkeypatch):
    first, second = tmp_path / "first.run", tmp_path / "second.run"
    world = load_world("tunnel-to-goal")
    settings = {"window": 5, "alpha": 0.5, "transfer": "none"}
    result = run(Spec(world, "cq", episodes=5, settings=settings), out=first)
    for start in result, read_run(first):
        spec = Spec(world, start=start)
        assert (spec.method, spec.settings) == ("cq", {"window": 5, "alpha": 0.5})
        assert Spec(world, "independent", start=start).settings == {}

    giveway("run", "tunnel-to-goal", "--from", first, "--set", "alpha=0.2", *JUDGE, "--out", second)
    assert read_run(second).given_settings == {"window": 5, "alpha": "0.2"}

    monkeypatch.setattr("giveway.sweeps.result_cache.cache_folder", lambda _: tmp_path)
    _, out, _ = giveway("compare", "tunnel-to-goal", "--from", first, "--seeds", 1, *JUDGE)
    [row] = json.loads(out)["rows"]
    assert row["runs"][0]["summary"]["tables_crc"] == result.summary["tables_crc"]
