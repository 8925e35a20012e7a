"""Comparisons of outside methods use the code as it is now, wherever they run."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import LocalCluster

from giveway import InputError, Spec, load_world, run
from giveway.methods.registry import method_class
from giveway.sweeps import compare, comparison, contenders

TRIALS = {"t": [Spec(load_world("tunnel-to-goal"), episodes=30, seed=seed) for seed in range(2)]}
REPORTS = "    def findings(self, _): return {{'mine': {}}}"


def summaries(method, workers=1, **where):
    [standing] = compare(TRIALS, contenders([method]), workers=workers, **where)
    return [outcome["summary"] for outcome in standing.outcomes]


def test_results_are_kept_until_the_file_changes(variant, monkeypatch):
    first = summaries(variant("own.py", REPORTS.format(1)))
    with monkeypatch.context() as patch:
        patch.setattr(comparison, "run", None)
        assert summaries("own.py") == first
    assert summaries(variant("own.py", REPORTS.format(2)))[0]["mine"] == 2


def test_an_edit_of_an_imported_module_is_noticed(variant):
    variant("own.py", REPORTS.format("VALUE"), "from beside import VALUE")
    for value in 1, 22:
        Path("beside.py").write_text(f"VALUE = {value}")
        assert summaries("own.py")[0]["mine"] == value
        for name in [name for name in sys.modules if name.startswith(("beside", "giveway_file_"))]:
            del sys.modules[name]  # As in a new process.


def test_a_class_is_never_served_from_the_cache(variant):
    method = method_class(variant("own.py", f"    value = 1\n{REPORTS.format('self.value')}"))
    assert summaries(method)[0]["mine"] == 1
    method.value = 2
    assert summaries(method)[0]["mine"] == 2
    with pytest.raises(InputError, match="one name"):
        contenders([method, method_class(variant("other.py"))])


@pytest.mark.long
def test_an_edited_kernel_is_compiled_again():
    spec = Spec(load_world("tunnel-to-goal"), "wary.py", episodes=30)
    assert run(spec).summary["augmented_states"] > 0
    Path("wary.py").write_text(Path("wary.py").read_text().replace("if not is_l", "if is_l"))
    assert run(spec).summary["augmented_states"] == 0


@pytest.mark.long
def test_workers_and_a_cluster_give_the_same_results(monkeypatch):
    def checksums(**where):
        for file in Path("kept").iterdir():
            file.unlink()
        return [summary["tables_crc"] for summary in summaries("wary.py", **where)]

    here = checksums()
    monkeypatch.setattr(comparison, "run", None)
    assert checksums(workers=2) == here
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as workers:
        completed = comparison.completed

        def without_the_file(*jobs, **options):
            Path("wary.py").unlink()
            return completed(*jobs, **options)

        monkeypatch.setattr(comparison, "completed", without_the_file)
        assert checksums(scheduler=workers.scheduler_address) == here


@pytest.mark.long
def test_a_scripts_own_class_and_policy_reach_the_workers():
    script = """
import json, giveway
from giveway.methods.independent import Independent
from giveway.sweeps import compare, contenders
class Own(Independent):
    def findings(self, tables): return {"mine": 7}
def wait(observations): return dict.fromkeys(observations, 4)
world = giveway.load_world("tunnel-to-goal")
trials = {"t": [giveway.Spec(world, episodes=1, max_ticks=9, seed=seed) for seed in range(2)]}
rows = compare(trials, contenders([Own, giveway.policy_method(wait, view="grid")]), workers=2)
print(json.dumps({row.contender.label: row.outcomes[1]["summary"] for row in rows}))
"""
    rows = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert (rows["Own"]["mine"], rows["wait"]["makespan"]) == (7, 9)
