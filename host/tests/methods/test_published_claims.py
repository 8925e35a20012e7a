"""The papers' claims hold or fail exactly as docs/reproduction.md reports."""

import re
from pathlib import Path

import pytest

from giveway.reproduce import find_experiments, output, reproduce

PAGE = (Path(__file__).parents[3] / "docs/reproduction.md").read_text(encoding="utf-8")
SUMMARY = {
    name: (int(seeds), int(claims))
    for name, seeds, claims in re.findall(r"^\| `(\S+)` \| [TK].*? \| (\d+) \| (\d+) ", PAGE, re.M)
}
FAILURES = re.findall(r"^\| `(\S+)` \| ([^|]+\.) \|$", PAGE, re.M)
EXPERIMENTS = find_experiments()

# Runs keep their full length, and these experiments save time with fewer seeds. The others need the
# manual's: gla, table-5.1 and rule-transfer each have a claim that a few seeds can tip.
FEWER_SEEDS = {"2observe": 20, "replicator": 8, "table-6.1": 6, "table-7.2": 3, "pursuit": 3}


def test_the_manual_lists_every_experiment_with_its_seeds():
    listed = {name: seeds for name, (seeds, _) in SUMMARY.items()}
    assert listed == {experiment.name: experiment.seeds for experiment in EXPERIMENTS}
    assert {name for name, _ in FAILURES} < listed.keys()


@pytest.mark.long
@pytest.mark.parametrize("experiment", EXPERIMENTS, ids=lambda experiment: experiment.name)
def test_only_the_reported_claims_fail(experiment, tmp_path):
    findings = reproduce(experiment.name, FEWER_SEEDS.get(experiment.name))
    failed = {claim.text: claim.evidence for claim in findings.claims if not claim.holds}
    assert failed.keys() == {text for name, text in FAILURES if name == experiment.name}, failed
    assert len(findings.claims) == SUMMARY[experiment.name][1]
    pictures = output.save_figures(experiment, findings, tmp_path)
    assert min(picture.stat().st_size for picture in pictures) > 10_000
