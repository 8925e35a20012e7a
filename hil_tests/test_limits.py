"""Time, memory and retries stay within requirements.toml."""

import re

import pytest

from giveway import InputError
from giveway.bench import mcu
from giveway.bench.ticks.recording import record, record_requests
from giveway.bench.ticks.replay import MICROSECONDS, tick_cost
from giveway.engine.tables import Tables
from giveway.fleet.member import Member
from giveway.links.channel import awaited
from giveway.links.codec import END, Frame
from giveway_core.layout import MAX_ACTIONS, MAX_ENTRY_WIDTH, WORD_MAX
from giveway_core.learners import augmented
from giveway_core.messages import TICK

from .requirements import require
from .running import run_scenario
from .scenarios import SCENARIOS


def test_ticks_run_with_the_heap_locked(unit):
    """Port and all, for every scenario, and for a repeated frame too."""
    with unit.running("locked", "serve_locked()") as client:
        for scenario in SCENARIOS.values():
            simulation = scenario.simulation()
            simulation.advance(100)
            simulation.collect()
            recording = record_requests(simulation, 30)
            client.load(recording.tables.words)
            for request in recording.requests:
                client.request(TICK, request)
            repeat = Frame(client.address, TICK, client.sequence)
            awaited(client.channel.ask(repeat))
            assert b"unlocked 0" in client.channel.type(b"." + END, b"unlocked 0")


def test_a_tick_takes_few_instructions(unit):
    if not unit.emulator or unit.emulator.target != "cortex-m0":
        pytest.skip("Only the emulated Cortex-M0 counts instructions.")
    figures = mcu.measure()
    for name in "learner_instructions", "tick_instructions", "baseline_ratio":
        require(name, figures[name])
    require("tick_allocated_bytes", figures["allocated_bytes"])


def test_a_tick_takes_little_time(unit):
    cost = tick_cost(unit.board, record("cq", 100), MICROSECONDS)
    require("tick_allocated_bytes", cost.allocated_bytes)
    if unit.is_emulated:
        pytest.skip("An emulated board's clock says nothing about a real one's speed.")
    require("tick_microseconds", round(cost.mean))


def test_a_large_map_fits_again_and_again(unit):
    tables = Tables.blank(augmented.CODE, 32 * 32, 5, 5, 2048, 1)
    require("table_bytes", tables.words.nbytes)
    with unit.opened() as client:
        client.open(client.restart())
        for _ in range(3):
            client.load(tables.words)
        assert client.status().tables_crc == tables.checksum


def test_tables_that_do_not_fit_are_refused_with_the_figures(unit):
    words = Tables.blank(
        augmented.CODE, WORD_MAX - 1, MAX_ACTIONS, MAX_ENTRY_WIDTH, WORD_MAX, 1
    ).words
    with unit.opened() as client:
        robot = Member(client)
        before = robot.identify()
        if before.free_bytes > words.nbytes:
            pytest.skip("This board has room for the largest tables that there can be.")
        with pytest.raises(InputError, match="capacity") as refusal:
            robot.load(words)
        figures = re.search(r"need ([\d,]+) bytes.* and ([\d,]+) are free", str(refusal.value))
        needed, free = (int(figure.replace(",", "")) for figure in figures.groups())
        assert words.nbytes < needed < words.nbytes + 10_000
        assert free == pytest.approx(client.hello().free_bytes, abs=1000)


def test_a_clean_link_needs_no_retries(unit):
    channel = run_scenario("cq-ni", {0: unit}).members[0].client.channel
    require("retries_per_thousand", 1000 * channel.retries // channel.requests)
