"""Boards repeat the twin bit for bit, and the twin repeats its golden checksums."""

from dataclasses import replace

import numpy as np
import pytest

from giveway import methods, run
from giveway.methods.registry import method_class
from giveway_core.layout import LEARNER, ROW, SCRATCH, WORD_MAX
from giveway_core.learners import prioritised

from .running import assignments, run_scenario
from .scenarios import SCENARIOS, golden_checksums, on_twin

LONG_TARGETS = ("cortex-m4",)  # ARMv7 code, as an RP2350 runs it.
STRAINED = [name for name, scenario in SCENARIOS.items() if scenario.strain is not None]
NEVER_SATURATE = {"pcq-ni"}  # Its host overwrites the strained rows. Its learner is pcq's.


def values_of(tables):
    yield from (tables.rows, tables.slots[: tables.entry_count, ROW:])
    combined = tables.words[SCRATCH : SCRATCH + tables.rows.shape[1]]
    if tables.words[LEARNER] == prioritised.CODE and combined.any():
        yield combined  # Its corrections are bounded, so only their sum can saturate.


@pytest.mark.parametrize("name", SCENARIOS)
def test_boards_end_with_the_twin_s_tables(name, units):
    for assignment in assignments(units, on_twin(name).spec.robots):
        fleet = run_scenario(name, assignment)
        assert [member.restores for member in fleet.members] == [0] * len(assignment)


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_twin_ends_with_the_golden_checksum(name):
    """Twin and firmware share their kernels, so agreeing with each other is not enough."""
    assert on_twin(name).summary["tables_crc"] == golden_checksums().get(name), (
        "If the change is meant, run: python -m hil_tests.scenarios"
    )


@pytest.mark.parametrize("name", STRAINED)
def test_a_strained_scenario_saturates_a_value_and_fills_the_table(name):
    simulation = SCENARIOS[name].simulation()
    has_saturated = has_filled = False
    while not simulation.is_finished:
        simulation.advance(1)
        simulation.collect()
        for tables in simulation.tables:
            has_saturated |= any(np.isin(part, (0, WORD_MAX)).any() for part in values_of(tables))
            has_filled |= tables.entry_count == len(tables.slots)
    assert has_saturated or SCENARIOS[name].method in NEVER_SATURATE
    assert has_filled or "capacity" not in SCENARIOS[name].strain


def test_every_method_that_runs_on_robots_has_a_strained_scenario():
    on_robots = {name for name in methods.METHODS if not method_class(name).is_twin_only}
    assert not on_robots - {SCENARIOS[name].method for name in STRAINED}, "Add to scenarios.toml."


@pytest.mark.parametrize("kind", ["gla", "rules", "network"])
def test_what_a_scenario_transfers_reaches_its_tables(kind):
    result = on_twin(f"transfer-{kind}")
    without = run(replace(result.spec, settings={"transfer": "none"}))
    assert without.summary["tables_crc"] != result.summary["tables_crc"]


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("pcq-slow-patch", "slow_cells"),
        ("pcq-shared-lane", "shared_zones"),
        ("pcq-slow-robot", "slow_robots"),
    ],
)
def test_a_scenario_with_hidden_costs_runs_until_they_are_found(name, key):
    assert on_twin(name).summary[key]
