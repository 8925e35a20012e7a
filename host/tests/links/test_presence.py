"""Robots that fall silent while their fleet stands still."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from giveway import RunError, Spec, load_world, run, started
from giveway.emulation.fleets import emulated_fleet
from giveway.fleet.member import Member

SPEC = Spec(load_world("tunnel-to-goal"), "cq", episodes=1)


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
