"""Runs that the first release left in mid-episode resume, though their `memory` has changed."""

import shutil
from pathlib import Path

import pytest

from giveway import read_run, resume

# One for each migration, with the checksum at which that release's unbroken run ended.
FINAL_CRCS = {
    "cq": "d9cf1632",
    "fcq": "82cbd22d",
    "fcq-ni": "7b17c762",  # With full queues, and samples that await the episode's end.
    "2observe": "64c3fc7c",
    "utile": "5b8692d6",
    "joint-action": "42de5930",
}


@pytest.mark.parametrize(("method", "crc"), FINAL_CRCS.items())
def test_it_ends_as_the_unbroken_run_did(method, crc, tmp_path):
    copy = shutil.copy(Path(__file__).with_name("released_runs") / f"{method}.run", tmp_path)
    assert read_run(copy).checkpoint()
    assert resume(copy).summary["tables_crc"] == crc
