"""The papers' experiments, run again, with the published figures beside ours.

findings = reproduce("table-5.1", seeds=10)
print(findings.rows[0].published, findings.rows[0].ours)
"""

import importlib
import pkgutil

from giveway.errors import InputError, option
from giveway.files.text import quoted, suggestion
from giveway.reproduce import experiments
from giveway.reproduce.model import Experiment, Findings, Progress

MAX_SEEDS = 1000


def find_experiments(name: str | None = None) -> list[Experiment]:
    """Return the experiment with this name, or all of them in the order of their sources."""
    found: list[Experiment] = [
        importlib.import_module(f"{experiments.__name__}.{module.name}").EXPERIMENT
        for module in pkgutil.iter_modules(experiments.__path__)
    ]
    found.sort(key=lambda experiment: experiment.source)
    names = [experiment.name for experiment in found]
    if name is None:
        return found
    if name not in names:
        raise InputError(
            f"There is no experiment {quoted(name)}.{suggestion(name.lower(), names)}",
            f"Choose {', '.join(names)}.",
        )
    return [found[names.index(name)]]


def reproduce(name: str, seeds: int | None = None, progress: Progress | None = None) -> Findings:
    """Run an experiment on all cores, with seeds from 0 up: by default its usual number."""
    (experiment,) = find_experiments(name)
    if seeds is not None and not 2 <= seeds <= MAX_SEEDS:
        raise InputError(
            f"{option('seeds', seeds)} is out of range.",
            f"Give 2 to {MAX_SEEDS:,}. One seed gives no interval.",
        )
    return experiment.run(seeds or experiment.seeds, progress or (lambda done, total: None))
