"""Reports, exports and figures."""

import base64
import csv
import html
import io
import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

from giveway import InputError, Spec, load_world, read_run, reports, run, started
from giveway.cli import app
from giveway.errors import command_line_spelling
from giveway.reports.paths import episode_paths


def giveway(*arguments):
    with command_line_spelling():
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    world = replace(load_world("tunnel-to-goal"), name="=HYPERLINK(1) $x^$")
    options = {"slip": 0.1, "order": (1, 0), "seed": 3, "max_ticks": 300, "arrival": "leave"}
    spec = Spec(world, "cq", episodes=150, evaluate=2, settings={"window": 5}, **options)
    path = tmp_path_factory.mktemp("reports") / "$a^$ \x1b[2J.run"
    run(spec, out=path)
    return read_run(path)


def test_the_reports_command_repeats_the_run(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    giveway("report", stored.path, "--out", "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "\x1b" not in page
    world = re.search('download="world.toml" href="[^,]*,([^"]*)"', page)[1]
    (tmp_path / "world.toml").write_bytes(base64.b64decode(world))
    command = shlex.split(html.unescape(re.search('id="command">(.*)</pre>', page)[1]))
    again = json.loads(giveway(*command[1:], "--json"))
    assert again["tables_crc"] == stored.summary["tables_crc"]


def test_the_command_names_a_built_in_world_and_the_links(tmp_path):
    given = "run bottleneck --method pcq --episodes 1 --seed 0 --plan off --on emulated"
    giveway(*given.split(), "--faults", "loss=0.01", "--out", tmp_path / "a.run")
    stored = read_run(tmp_path / "a.run")
    assert reports.command(stored) == f"giveway {given} --faults loss=0.01"
    assert (reports.table(stored, "health")["requests"] > 0).all()


def test_a_list_of_jobs_is_reported_exported_and_repeated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = 'map = "A..."\nrobots = [{ name = "A", goal = "none" }]'
    (tmp_path / "world.toml").write_text(world)
    (tmp_path / "jobs.csv").write_text('id,time,pick,drop\n=<a>,0,"[1, 0]","[3, 0]"\nb,9,,"[2, 0]"')
    giveway("run", "world.toml", "--jobs", "jobs.csv", "--out", "a.run")
    stored = read_run("a.run")
    page = reports.html(stored)
    assert "=&lt;a&gt;" in page
    assert "2 done" in page
    rows = list(csv.DictReader(io.StringIO(giveway("export", "a.run", "--table", "jobs"))))
    assert [(row["id"], row["pick_x"], row["drop_x"]) for row in rows] == [
        ("'=<a>", "1", "3"),
        ("b", "", "2"),
    ]
    again = json.loads(giveway(*shlex.split(reports.command(stored))[1:], "--json"))
    assert (again["tables_crc"], again["jobs_done"]) == (stored.summary["tables_crc"], 2)


def test_no_file_is_lost_to_a_report_or_an_export(stored, tmp_path):
    (tmp_path / "mine").write_text("mine")
    for command in "report", "export":
        with pytest.raises(InputError, match="--force"):
            giveway(command, stored.path, "--out", tmp_path / "mine")
        with pytest.raises(InputError, match="the run itself"):
            giveway(command, stored.path, "--out", stored.path, "--force")
    assert (tmp_path / "mine").read_text() == "mine"
    facts = json.loads(
        giveway("export", stored.path, "--out", tmp_path / "mine", "--force", "--json")
    )
    assert facts["rows"] == len((tmp_path / "mine").read_text().splitlines()) - 1 == 152


@pytest.mark.parametrize("name", reports.TABLES)
def test_the_csv_is_the_array_and_holds_no_formula(stored, name):
    array = reports.table(stored, name)
    names, *rows = csv.reader(io.StringIO(giveway("export", stored.path, "--table", name)))
    assert (tuple(names), len(rows)) == (array.dtype.names, len(array))
    for column, cells in zip(names, zip(*rows, strict=True), strict=False):
        if array[column].dtype.kind == "U":
            assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
            assert [cell.removeprefix("'") for cell in cells] == array[column].tolist()
        else:
            finite = np.where(np.isfinite(array[column]), array[column], np.nan)
            np.testing.assert_array_equal([float(cell or "nan") for cell in cells], finite)


def test_paths_are_exported_in_place_of_a_table(stored, tmp_path):
    paths = "export", stored.path, "--paths", "cbs", "--episode", 3
    giveway(*paths, "--out", tmp_path / "paths.yaml")
    assert (
        giveway(*paths) == (tmp_path / "paths.yaml").read_text() == episode_paths(stored, "cbs", 3)
    )
    with pytest.raises(InputError, match="one of them"):
        giveway(*paths, "--table", "moves")
    with pytest.raises(InputError, match="Add --paths"):
        giveway("export", stored.path, "--episode", 3)


def test_the_tables_agree_with_each_other(stored):
    episodes, moves, edits, entries = (
        reports.table(stored, name) for name in ("episodes", "moves", "edits", "entries")
    )
    assert episodes["is_evaluation"].sum() == 2
    assert (moves["episode"] == 0).sum() == episodes["decisions"][0]
    east = moves[(moves["action"] == "east") & ~moves["is_held"] & ~moves["hit_wall"]]
    assert set(east["to_x"] - east["from_x"]) == {1}
    key = ["robot", "x", "y", "other", "other_x", "other_y"]
    assert set(entries[key].tolist()) == set(edits[key].tolist()) != set()
    assert (edits["p_value"] < 0.01).all()


def test_figures_come_from_a_file_or_a_result(stored):
    result = run(Spec(load_world("bottleneck"), episodes=3))
    curves = reports.learning_curves(result, stored)
    ours, theirs, optimum = curves.axes[0].lines
    assert ours.get_ydata().tolist() == result.episodes["steps"].tolist()
    assert theirs.get_ydata()[0] == stored.episodes["steps"][0]
    assert set(optimum.get_ydata()) == {result.summary["optimum"]}
    lookouts = reports.lookout_map(result)
    assert lookouts.axes[0].images[-1].get_array().sum() == len(reports.table(result, "entries"))
    for figure in curves, lookouts, reports.policy_map(result, 1), reports.conflict_map(stored):
        assert isinstance(figure, Figure)
        figure.savefig(io.BytesIO(), format="png", dpi=30)
    with pytest.raises(InputError, match="read_run"):
        reports.table(result, "moves")


def test_a_legend_holds_long_and_equal_names(stored):
    long = replace(stored, name=f"{'long' * 50}.run")
    figure = reports.learning_curves(long, long, long)
    figure.draw_without_rendering()
    [legend] = figure.legends
    assert len({label.get_text() for label in legend.get_texts()}) == len(legend.get_texts()) > 2
    assert legend.get_window_extent().width < figure.bbox.width


def test_a_report_begins_with_the_robots_that_failed(tmp_path):
    run(Spec(load_world("bottleneck"), episodes=1, max_ticks=3), out=tmp_path / "a.run")
    first_section = reports.html(read_run(tmp_path / "a.run")).split("<section")[1]
    assert first_section.count("did not arrive") == 2


def test_a_run_that_never_moved_still_has_a_report(tmp_path):
    with started(Spec(load_world("isr"), "cq"), out=tmp_path / "a.run"):
        pass
    assert "This run is unfinished" in reports.html(read_run(tmp_path / "a.run"))
    assert giveway("export", tmp_path / "a.run").count("\n") == 1
    assert "No move yet" in giveway("monitor", "--text", tmp_path / "a.run")
