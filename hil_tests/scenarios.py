"""The runs in scenarios.toml. As a command, this writes their checksums to golden.toml."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from giveway import Spec, load_world
from giveway.engine.simulation import Simulation
from giveway.methods.registry import create_method
from giveway.runs.running import Run
from giveway_core.layout import WORD_MAX

GOLDEN_FILE = Path(__file__).with_name("golden.toml")
_MARGIN = 64


@dataclass(frozen=True)
class Scenario:
    options: dict
    strain: dict | None = None

    @property
    def method(self):
        return self.options["method"]

    def simulation(self):
        options = dict(self.options)
        world = load_world(options.pop("world"))
        if slips := options.pop("slips", None):
            tasks = zip(world.tasks, slips, strict=True)
            world = replace(world, tasks=tuple(replace(task, slip=slip) for task, slip in tasks))
        settings = options.pop("settings", {}) | (self.strain or {})
        if settings.get("transfer") in ("rules", "network"):
            for library in "sklearn", "wittgenstein":
                pytest.importorskip(library, reason="It needs giveway's transfer extra.")
        start = _source(options.pop("from")) if "from" in options else None
        simulation = Simulation(
            create_method(Spec(world, settings=settings, start=start, **options))
        )
        if self.strain is not None:
            for tables in simulation.tables:
                _push_to_the_ends(tables.rows)
        return simulation


def _source(named):
    return on_twin(named) if isinstance(named, str) else Run(Scenario(named).simulation()).finish()


def _push_to_the_ends(rows):
    """Most cells look almost as bad as a value can say, and every seventh almost as good.

    Within a row the order stays, so that a robot that knew its way still meets the others.
    """
    ranks = (rows[:, :, None] > rows[:, None, :]).sum(axis=2)
    is_good = np.arange(len(rows)) % 7 == 3
    rows[:] = np.where(is_good, WORD_MAX - 2 * _MARGIN, _MARGIN)[:, None] + 2 * ranks


def _read_scenarios():
    lines = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    for name, options in lines.items():
        strain = options.pop("strained", None)
        yield name, Scenario(options)
        if strain is not None:
            yield f"{name}-strained", Scenario(options, strain)


SCENARIOS = dict(_read_scenarios())


@cache
def on_twin(name):
    return Run(SCENARIOS[name].simulation()).finish()


def golden_checksums():
    return tomllib.loads(GOLDEN_FILE.read_text(encoding="utf-8"))


def main():
    before, lines = golden_checksums(), ["# Written by: python -m hil_tests.scenarios"]
    for name in SCENARIOS:
        summary = on_twin(name).summary
        crc = summary["tables_crc"]
        change = "same" if before.get(name) == crc else "CHANGED" if name in before else "new"
        entries = summary["most_augmented_states"]
        print(f"{name:28}{crc} {change:8}{summary['agent_steps']:6} steps{entries:5} entries")
        lines.append(f'{name} = "{crc}"')
    GOLDEN_FILE.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
