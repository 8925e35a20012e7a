"""The command line, as a user's script meets it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from giveway import InputError, Spec, cli, load_world, run

KEYS = """world method on robots episodes seed steps makespan lower_bound reward conflicts
total_conflicts unfinished in_order augmented_states observed agent_steps learn_seconds
plan_seconds tables_crc retries"""


def test_json_has_every_documented_key(giveway):
    code, out, _ = giveway("run", "isr", "--episodes", 3, "--json")
    summary = json.loads(out)
    assert code == 0
    assert set(KEYS.split()) <= set(summary)
    assert (summary["method"], summary["on"], summary["episodes"]) == ("pcq", "twin", 3)


def test_the_summary_puts_the_bounds_beside_the_result(giveway):
    assert "5.00 (alone 4.00, optimum 5.00)" in giveway("run", "isr", "--episodes", 3)[1]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--method qc", "Choose pcq"),
        ("--rules real", "physical or thesis"),
        ("--arrival go", "stay or leave"),
        ("--plan maybe", "on or off"),
        ("--slip 1", "a probability"),
        ("--slip nan", "a probability"),
        ("--order 0,0", "each robot from 0 to 1 once"),
        ("--order A,B", "as in 1,0"),
        ("--episodes -1", "0 to 10,000,000"),
        ("--episodes 0", "--evaluate"),
        ("--max-ticks 0", "1 to"),
        ("--on robots", "twin, emulated"),
        ("--on absent.toml", "absent.toml"),
        ("--from absent.run", "no such file"),
        ("--out absent/a.run", "there is no folder"),
        ("--faults loss=0.1", "--on emulated"),
        ("--faults rain=0.1", "no such fault"),
        ("--set alpha", "name=value"),
        ("--method cq --set alfa=0.1", "It has alpha, gamma"),
        ("--method cq --set alpha=2", "less than or equal to 1"),
        ("--method cq --set alpha=0.000001", "cannot be represented"),
        ("--method cq --set gamma=0.99999", "cannot be represented"),
        ("--method cq --set temperature=0.001", "cannot be represented"),
        ("--method cq --set alpha=0.1,alpha=0.2", "twice"),
    ],
)
def test_bad_input_exits_2_with_a_remedy(giveway, options, advice):
    code, out, error = giveway("run", "isr", *options.split())
    assert (code, out) == (2, "")
    assert advice in error


def test_a_path_too_long_for_the_discount_names_a_gamma_that_works(giveway, tmp_path):
    world = tmp_path / "long.toml"
    world.write_text(f'map = "A{"." * 120}a"')
    code, _, error = giveway("run", world, "--method", "cq")
    assert code == 2
    advice = error.split("Use ")[1].rstrip(".\n").split()
    assert json.loads(giveway("run", world, "--method", "cq", *advice, "--json")[1])["steps"] == 121


def test_an_existing_file_is_never_overwritten(giveway, tmp_path):
    (tmp_path / "mine.run").write_text("precious")
    code, _, error = giveway("run", "isr", "--out", tmp_path / "mine.run")
    assert code == 2
    assert "exists already" in error
    assert (tmp_path / "mine.run").read_text() == "precious"


def test_robots_that_move_may_not_exchange_cells(giveway, tmp_path):
    (tmp_path / "lab.toml").write_text('[[robots]]\nport = "a"\n[[robots]]\nport = "b"\n')
    code, _, error = giveway("run", "isr", "--rules", "thesis", "--on", tmp_path / "lab.toml")
    assert code == 2
    assert "drive through each other" in error


@pytest.mark.parametrize(
    "command", [command.callback.__name__ for command in cli.app.registered_commands]
)
def test_every_help_has_an_example(giveway, command):
    assert f"giveway {command}" in giveway(command, "--help")[1].partition("Example")[2]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="There is no such device.")
@pytest.mark.parametrize("arguments", [["show", "isr"], ["show", "isr", "--json"], ["--help"]])
def test_a_full_disk_under_standard_output_gives_a_message(arguments):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "giveway", *arguments]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 1
    assert ended.stderr.startswith("Error: The output cannot be written")
    assert len(ended.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    "wrong",
    [
        {"world": "isr"},
        {"method": dict},
        {"episodes": "10"},
        {"episodes": 1e3},
        {"max_ticks": 2.5},
        {"seed": None},
        {"slip": "0.1"},
        {"order": "1,0"},
        {"settings": "alpha=0.1"},
        {"start": "earlier.run"},
        {"plan": "off"},
    ],
    ids=str,
)
def test_a_spec_refuses_a_wrong_type_by_name(wrong):
    with pytest.raises(InputError, match=f"^{next(iter(wrong))}"):
        Spec(**{"world": load_world("isr"), **wrong})


def test_a_run_refuses_wrong_types():
    with pytest.raises(InputError, match="not a Spec"):
        run("isr")
    with pytest.raises(InputError, match="Give a Faults"):
        run(Spec(load_world("isr")), "emulated", faults={"loss": 0.1})


def test_every_public_name_needs_only_import_giveway():
    code = "import giveway; giveway.reports.__all__; [getattr(giveway, n) for n in giveway.__all__]"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_help_loads_no_heavy_library():
    code = "import sys, giveway.cli; print({'numba', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_demo_ends_the_conflicts_on_emulated_boards(giveway):
    code, out, story = giveway("demo", "--json")
    results = json.loads(out)
    assert code == 0
    assert [summary["on"] for summary in results.values()] == ["emulated"] * 4
    assert [summary["conflicts"] for summary in results.values()] == [0, 0, 0, 0]
    assert results["pcq on slow-patch"]["slow_cells"] > 0
    assert "times as long, from" in story
    assert results["cq"]["total_conflicts"] > 10
    assert "That state is pushed to A" in story
    assert "A looks out at [4, 1]" in story
    assert "\x1b" not in story


def test_the_demo_falls_back_to_the_twin_and_says_so(giveway, monkeypatch):
    from giveway.emulation import EmulationUnavailable

    def unavailable(*_):
        raise EmulationUnavailable("There is no MicroPython for this machine.")

    monkeypatch.setattr("giveway.cli.demo.script.open_boards", unavailable)
    _, out, story = giveway("demo", "--json")
    assert json.loads(out)["cq"]["on"] == "twin"
    assert "on the twin instead" in story
