"""Robots that fall silent while their fleet stands still."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from giveway import RunError, Spec, load_world, replay, resumed, run, started
from giveway.emulation.fleets import emulated_fleet
from giveway.fleet.member import Member
from giveway.worlds import parse_world

SPEC = Spec(load_world("tunnel-to-goal"), "cq", episodes=1)
ROUTES = parse_world(
    '''map = """\n....\n....\n"""
robots = [
    { start = [1, 0], route = [[2, 0], [1, 1]] },
    { start = [0, 0], route = [[3, 0], [0, 1]] },
]''',
    "routes",
)


def until(condition):
    give_up = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


@pytest.mark.parametrize("do_they_return", [True, False])
def test_a_pause_outlasts_the_timeout_and_a_second_dead_board_is_marked(
    monkeypatch, tmp_path, do_they_return
):
    monkeypatch.setattr("giveway.links.deadlines.PORT_RETURN_S", 0.1)
    monkeypatch.setattr("giveway.links.deadlines.IDLE_HELLO_EVERY_S", 0.1)
    recover, attempts = Member.recover, []

    def pause_and_recover(member, *arguments):
        if not attempts:
            live.control.pause()
        attempts.append(member)
        return recover(member, *arguments)

    def operate():
        try:
            until(lambda: len(attempts) > 2)
            lab.emulators[1].unplug()
            until(lambda: all(robot["is_stale"] for robot in live.fleet.health()))
            if do_they_return:
                live.fleet.timeout_s = 90
                for emulator in lab.emulators:
                    emulator.plug()
        finally:
            live.control.resume()

    with (
        emulated_fleet(SPEC.robots) as lab,
        started(SPEC, lab.file, out=tmp_path / "a.run") as live,
        ThreadPoolExecutor() as pool,
    ):
        monkeypatch.setattr(Member, "recover", pause_and_recover)
        live.fleet.timeout_s = 0.001
        lab.emulators[0].unplug()
        operating = pool.submit(operate)
        if do_they_return:
            assert live.finish().summary["tables_crc"] == run(SPEC).summary["tables_crc"]
            assert not any(robot["is_stale"] for robot in live.fleet.health())
        else:
            with pytest.raises(RunError, match="Robot A"):
                live.finish()
        operating.result()


def test_on_routes_the_others_go_on_without_an_unplugged_board(monkeypatch, tmp_path):
    monkeypatch.setattr("giveway.links.deadlines.LOST_ROBOT_S", 0)
    monkeypatch.setattr("giveway.links.deadlines.IDLE_HELLO_EVERY_S", 0.1)
    spec, path = Spec(ROUTES, episodes=1, max_ticks=100_000), tmp_path / "a.run"
    with emulated_fleet(2) as lab:
        with started(spec, lab.file, out=path) as live:
            robots = live.simulation.state.robots
            live.advance(5)
            lab.emulators[0].unplug()
            until(lambda: live.advance(1) and robots[0].is_retired)
            cell, deliveries = robots[0].cell, robots[1].deliveries
            live.advance(30)
            assert (robots[0].cell, robots[1].deliveries > deliveries + 3) == (cell, True)
            lab.emulators[0].plug()
            until(lambda: live.advance(1) and not robots[0].is_retired)
            live.advance(10)
            live.save()
        lab.emulators[1].unplug()
        with resumed(path) as live:
            live.advance(10)
            live.simulation.order("end")
            summary = live.finish().summary
    assert summary["retired"] == [1]
    assert [own.checksum for own in replay(path).tables] == [
        own.checksum for own in live.simulation.tables
    ]
