"""Chapter 7's experiments, cut down to a few short runs in this process."""

import joblib
import pytest

from giveway.reproduce import find_experiments, output, reproduce
from giveway.reproduce.experiments import transfer_gla, transfer_network, transfer_rules


@pytest.fixture
def first_claim(monkeypatch, tmp_path):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)

    def reproduced(name):
        findings = reproduce(name, seeds=2)
        [picture] = output.save_figures(*find_experiments(name), findings, tmp_path)
        assert picture.stat().st_size > 10_000
        return findings.claims[0]

    return reproduced


def test_a_newcomer_seldom_conflicts(first_claim, monkeypatch):
    monkeypatch.setattr(transfer_gla, "WORLDS", ("tunnel-to-goal", "two-robot"))
    assert first_claim("gla-transfer").holds


def test_the_rules_are_those_of_table_7_1(first_claim, monkeypatch):
    monkeypatch.setattr(transfer_rules, "EPISODES", 100)
    monkeypatch.setattr(transfer_rules, "METHODS", ("cq-ni",))
    assert first_claim("rule-transfer").holds


def test_four_hidden_units_are_enough(first_claim, monkeypatch):
    monkeypatch.setattr(transfer_network, "PUBLISHED", {"isr": transfer_network.PUBLISHED["isr"]})
    assert first_claim("table-7.2").holds
