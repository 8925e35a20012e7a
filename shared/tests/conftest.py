"""Seeded property tests, and a small state for kernels to work on."""

import hypothesis
import pytest

from giveway.engine.tables import Tables
from giveway_core import layout

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def blank():
    def blank(cells=4, actions=5, capacity=0, **header):
        tables = Tables.blank(0, cells, actions, actions, capacity, 1024)
        for name, word in {"RANDOM": 0xACE1, **header}.items():
            tables.words[getattr(layout, name)] = word
        return tables

    return blank
