"""A method's own update rule reaches the boards, or the reason is named."""

from pathlib import Path

import pytest

from giveway import InputError, RunError, Spec, load_world, run
from giveway.emulation.fleets import emulated_fleet
from giveway.runs.own_learners import firmware_sources


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("learner = 100", "learner = 0", "line 34: another update rule has its number"),
        ("learner = 100", "", "line 34: its update rule has no number"),
        ("@micropython.viper", "", "line 12: robots cannot run step"),
        (">> 2)", "* 0.25)", "line 11: MicroPython refuses step"),
    ],
)
def test_a_rule_that_boards_cannot_take_is_refused(old, new, message):
    Path("hopeful.py").write_text(Path("hopeful.py").read_text().replace(old, new))
    with pytest.raises(InputError, match=f"hopeful.py, {message}"):
        firmware_sources(["hopeful.py"])


@pytest.mark.long
def test_a_lab_runs_the_rule_once_it_is_flashed(giveway):
    spec = Spec(load_world("tunnel-to-goal"), "hopeful.py", episodes=3, max_ticks=50)
    with emulated_fleet(2) as lab:
        with pytest.raises(RunError, match="does not have this method's update rule"):
            run(spec, lab.file)
        assert giveway("flash", lab.file, "--method", "hopeful.py")[0] == 0
        assert run(spec, lab.file).summary["tables_crc"] == run(spec).summary["tables_crc"]
