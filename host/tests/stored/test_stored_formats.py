"""What users have stored opens whole in every release. Add samples; never change these."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from giveway import Spec, load_world, read_robots, read_run, resume
from giveway.deploy import mpremote
from giveway.emulation.fleets import emulated_fleet
from giveway.fleet.fleet_file import read_fleet
from giveway.worlds import Change, Task

FIRST = Path(__file__).with_name("format-1")
RELEASE_1 = FIRST.with_name("release-1")  # More files of the same release.


def test_a_finished_run():
    run = read_run(FIRST / "finished.run")
    assert (run.spec.method, run.spec.world.name) == ("cq", "tunnel-to-goal")
    assert [tables.checksum for tables in run.tables] == [0xE39785ED, 0x28F35F54]
    assert (len(run.episodes), len(run.edits), run.summary["tables_crc"]) == (13, 2, "e1655a84")
    assert len(run.trajectory(0).moves) == run.episodes["makespan"][0]
    assert run.tables_after(12)[0].checksum == run.tables[0].checksum


def test_an_interrupted_run(tmp_path):
    copy = shutil.copy(FIRST / "interrupted.run", tmp_path)
    assert resume(copy).summary["tables_crc"] == "b82f7572"


@pytest.mark.parametrize(
    ("name", "episodes", "unbroken"),
    [
        ("cq", 62, {"tables_crc": "55ed450b", "steps": 11.5, "agent_steps": 1466}),
        ("pcq-plan-off", 20, {"tables_crc": "a9f66175", "steps": 10.55, "agent_steps": 422}),
        ("pcq-routes", 3, {"total_conflicts": 0, "agent_steps": 240, "unserved": []}),
    ],
)
def test_runs_that_were_interrupted_in_mid_episode(name, episodes, unbroken, tmp_path):
    result = resume(shutil.copy(RELEASE_1 / f"{name}.run", tmp_path))
    assert len(result.episodes) == episodes
    assert {key: result.summary[key] for key in unbroken} == unbroken


def test_old_saves_run_without_a_host_unless_they_were_planned():
    script = """
from giveway_robot.standalone import Policy
with open("/giveway/a/tables", "wb") as slot, open("/{}", "rb") as sample:
    slot.write(sample.read())
try:
    print(Policy().act(0, {{}}))
except ValueError as refusal:
    print(refusal)
"""
    files = {path.name: path.read_bytes() for path in RELEASE_1.glob("saved-*")}
    files["saved-planned"] = (FIRST / "saved-tables").read_bytes()
    with emulated_fleet(1, files=files | {"giveway/a/tables": b""}) as lab:
        answers = mpremote.execute(lab.boards[0].port, "".join(map(script.format, files)))
    for name, answer in zip(files, answers.splitlines(), strict=True):
        assert answer.isdigit() if "plan-off" in name else "Save them again" in answer, name


def test_a_robots_saved_tables(tmp_path):
    files = {"giveway/a/tables": (FIRST / "saved-tables").read_bytes()}
    world = load_world("tunnel-to-goal")
    with emulated_fleet(1, files=files) as lab:
        (tmp_path / "lab.toml").write_text(f'[[robots]]\nport = "{lab.boards[0].port}"')
        saved = read_robots(tmp_path / "lab.toml", Spec(replace(world, tasks=world.tasks[:1])))
    assert [(tables.checksum, tables.entry_count) for tables in saved.tables] == [(0x54ED0E6F, 6)]


def test_a_world():
    world = load_world(FIRST / "world.toml")
    assert (world.name, world.cell_size, len(world.positions)) == ("lab", 0.3, 29)
    assert world.walls == {((1, 1), (1, 2)), ((2, 1), (2, 2)), ((1, 2), (2, 2))}
    assert world.tasks == (Task((0, 0), (7, 3)), Task((0, 3), (7, 0)), Task(None, (5, 0)))
    assert world.changes == (Change(20, robot=1, goal=(6, 0)), Change(30, close=((3, 0), (3, 1))))
    assert world.settings == {"cq": {"epsilon": 0.2}}


def test_a_fleet():
    boards = read_fleet(FIRST / "fleet.toml").robots
    assert [(board.id, board.driver.kind, board.chassis.kind) for board in boards] == [
        ("e6614103e7452d2f", "udp", "xrp"),
        ("3485187a1c400000", "espnow", "alvik"),
        ("e66138935f4b8a2c", "radio", "pololu-3pi"),
    ]
