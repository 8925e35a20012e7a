"""What robots have learned outlives their power, their cable and their host."""

import ast
import threading
import time
from dataclasses import replace

import pytest
from platformdirs import user_data_path

import giveway
from giveway import InputError, RunError, Spec, load_world, read_robots, read_run, started
from giveway.deploy import mpremote
from giveway.deploy.firmware import install_firmware
from giveway.emulation import emulated_boards

SPEC = Spec(load_world("tunnel-to-goal"), "pcq", plan=False, episodes=20)

WITHOUT_A_HOST = """
from giveway_robot.standalone import Policy, cell_number
policy, rows = Policy(), {rows!r}
print([policy.act(cell_number(rows, *own), {{{other}: cell_number(rows, *seen)}})
       for own, seen in {moments!r}])
"""


@pytest.fixture
def lab(tmp_path):
    with emulated_boards(2) as boards:
        for board in boards:
            install_firmware(board.port)
        fleet = tmp_path / "lab.toml"
        fleet.write_text("".join(f'[[robots]]\nport = "{board.port}"\n' for board in boards))
        yield fleet, boards


def test_saved_tables_outlive_the_power_and_serve_without_a_host(lab):
    fleet, boards = lab
    with pytest.raises(InputError, match="has no saved tables"):
        read_robots(fleet, SPEC)
    result = giveway.run(SPEC, fleet)
    recorded = max(user_data_path("giveway").glob("*.run"))
    assert read_run(recorded).summary == result.summary
    for board in boards:
        board.reset()

    saved = read_robots(fleet, SPEC)
    assert [own.checksum for own in saved.tables] == [own.checksum for own in result.tables]
    with pytest.raises(InputError, match="another map, task or method"):
        read_robots(fleet, replace(SPEC, world=load_world("isr")))

    with started(replace(SPEC, start=result, episodes=0, evaluate=1)) as run:
        moments, actions = [], []
        while None not in (positions := run.simulation.positions):
            run.advance(1)
            moments.append(positions)
            actions.append([int(robot.action) for robot in run.simulation.state.robots])
    assert sum(own.entry_count for own in result.tables) > 0
    for robot, board in enumerate(boards):
        views = [(cells[robot], cells[1 - robot]) for cells in moments]
        script = WITHOUT_A_HOST.format(rows=SPEC.world.rows, other=1 - robot, moments=views)
        chosen = ast.literal_eval(mpremote.execute(board.port, script))
        assert chosen == [both[robot] for both in actions]


def test_robots_that_reboot_or_go_away_rejoin(lab):
    fleet, boards = lab
    spec = replace(SPEC, method="cq", episodes=10)

    def return_once_missed(run):
        while not run.fleet.health()[1]["is_stale"]:
            time.sleep(0.01)
        boards[1].plug()

    with started(spec, fleet) as run:
        run.advance(40)
        boards[0].reset()
        run.advance(40)
        boards[1].unplug()
        threading.Thread(target=return_once_missed, args=[run], daemon=True).start()
        summary = run.finish().summary
        health = run.fleet.health()
    assert summary["tables_crc"] == giveway.run(spec).summary["tables_crc"]
    assert [(robot["restarts"], robot["is_stale"]) for robot in health] == [(1, False)] * 2
    assert all(robot["saved_at"] for robot in health)


def test_a_robot_that_stays_away_is_named_and_the_run_resumes_later(lab, tmp_path):
    (fleet, boards), path = lab, tmp_path / "lab.run"
    spec = replace(SPEC, method="cq", episodes=10)

    def lose_a_robot():
        with started(spec, fleet, out=path) as run:
            run.fleet.timeout_s = 0
            run.advance(200)
            run.save()
            boards[1].unplug()
            run.finish()

    with pytest.raises(RunError, match="Robot B"):
        lose_a_robot()
    assert read_run(path).status == "failed"
    boards[1].plug()
    assert giveway.resume(path).summary["tables_crc"] == giveway.run(spec).summary["tables_crc"]


def test_a_save_that_a_robot_cannot_make_is_an_error(lab, tmp_path):
    fleet, boards = lab
    (boards[1].folder / "giveway").touch()  # Where it would make its folder.
    with started(SPEC, fleet, out=tmp_path / "lab.run") as run:
        run.advance(20)
        with pytest.raises(RunError, match=r"saved in .*lab.run. Robot B: it cannot save"):
            run.save()
        (boards[1].folder / "giveway").unlink()
        run.save()
