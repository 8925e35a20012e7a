"""The configurations that a comparison runs: each method, with each combination of settings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from types import MappingProxyType

from giveway.engine import PLANNING_METHODS
from giveway.engine.method_name import MethodChoice, method_name
from giveway.engine.spec import Spec
from giveway.errors import InputError, option
from giveway.methods.registry import method_class

Grid = Mapping[str, Sequence[float | str]]

MAX_RUNS = 100_000


@dataclass(frozen=True)
class Contender:
    """A method with its settings: one row of a comparison."""

    method: str
    settings: Mapping[str, float | str] = field(default_factory=dict)
    plan: bool = True

    @property
    def label(self) -> str:
        """The row's name, which reads like the options of `giveway run`."""
        pairs = ",".join(f"{name}={value}" for name, value in self.settings.items())
        return self.method + " --plan off" * (not self.plan) + f" --set {pairs}" * bool(pairs)

    def entered_in(self, trial: Spec) -> Spec:
        """Return the trial with this method and these settings, over any that it inherits."""
        inherited = trial.start.settings_for(self.method) if trial.start else {}
        settings = {**inherited, **trial.settings, **self.settings}
        return replace(trial, method=self.method, settings=settings, plan=self.plan)


def contenders(
    methods: Sequence[MethodChoice],
    grid: Grid = MappingProxyType({}),
    plans: Sequence[bool] = (True,),
) -> list[Contender]:
    """Return each method with each combination of those settings that it has.

    Planning is a head start that the papers' methods lack. So beside any of them, a method that
    plans also takes part without.
    """
    names = [method_name(method) for method in methods]
    known = {name: method_class(name).settings_class.model_fields for name in names}
    if len(known) < len({method if isinstance(method, str) else id(method) for method in methods}):
        raise InputError(
            f"Two of these methods have one name: {', '.join(names)}.", "Give each its own."
        )
    if not known:
        raise InputError(f"{option('methods')} names no method.", "Give some, such as cq and pcq.")
    for name in grid:
        if not any(name in settings for settings in known.values()):
            choices = dict.fromkeys(name for settings in known.values() for name in settings)
            raise InputError(
                f"{option('settings')} {name}: none of the methods has this setting.",
                f"They have {', '.join(choices)}.",
            )
    check_size(math.prod(map(len, grid.values())))
    if set(known) - set(PLANNING_METHODS):
        plans = (False, *plans)
    return [
        Contender(method, settings, plan)
        for method in known
        for plan in (sorted(set(plans)) if method in PLANNING_METHODS else [True])
        for settings in _combinations({n: grid[n] for n in grid if n in known[method]})
    ]


def check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(
            f"This comparison has at least {runs:,} runs, and the limit is {MAX_RUNS:,}.",
            "Give fewer seeds, worlds, methods or values.",
        )


def _combinations(grid: Grid) -> Iterator[dict[str, float | str]]:
    for values in product(*map(dict.fromkeys, grid.values())):
        yield dict(zip(grid, values, strict=True))
