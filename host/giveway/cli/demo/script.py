"""What the demo does: three methods at a tunnel, and then a floor that the map gets wrong.

All run on one pair of emulated boards.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, Protocol

from giveway.console.launch import WATCHABLE_PACE, OpenConsole
from giveway.emulation import EmulationUnavailable
from giveway.engine.simulation import Simulation, Slice
from giveway.engine.spec import Spec
from giveway.fleet.fleet import Fleet
from giveway.fleet.opening import open_fleet
from giveway.methods.registry import create_method
from giveway.runs.boards import open_boards
from giveway.runs.placement import TWIN, Placement
from giveway.runs.running import Result, Run
from giveway.worlds import load_world

WORLD, SLOW_WORLD = "tunnel-to-goal", "slow-patch"
FAST_PACE = 200


class Example(NamedTuple):
    """One of the demo's runs."""

    name: str
    description: str
    spec: Spec

    def is_shown(self, episode: int) -> bool:
        """Return whether an episode is shown tick by tick: the first, and that after learning."""
        return episode in (0, self.spec.episodes)


class Display(Protocol):
    """What shows the demo's progress."""

    def announce(self, message: str) -> None: ...
    def begin(self, example: Example) -> None: ...
    def show_progress(self, example: Example, run: Run, progress: Slice | None) -> None: ...
    def end(self, example: Example, result: Result) -> None: ...


def examples(seed: int = 0) -> list[Example]:
    world = load_world(WORLD)
    return [
        Example(
            "cq",
            "CQ-learning. Each robot knows its own way, and nothing about the other.",
            Spec(world, "cq", episodes=150, evaluate=1, seed=seed),
        ),
        Example(
            "pcq --plan off",
            "Our learner, without planning. One conflict is enough to learn from.",
            Spec(world, "pcq", episodes=20, evaluate=1, seed=seed, plan=False),
        ),
        Example(
            "pcq",
            "Our default. The host foresees the conflict, and pushes the entries beforehand.",
            Spec(world, "pcq", episodes=1, seed=seed),
        ),
        Example(
            f"pcq on {SLOW_WORLD}",
            "The plan is wrong. The cells marked ~ are slippery, and nobody has told the robots.",
            Spec(load_world(SLOW_WORLD), "pcq", episodes=10, evaluate=1, seed=seed),
        ),
    ]


def run_demo(
    display: Display, seed: int = 0, console: OpenConsole | None = None
) -> dict[str, Result]:
    """Run every example, and return the results by name."""
    results = {}
    all_examples = examples(seed)
    with _emulated_fleet(display, all_examples[0].spec) as fleet:
        for example in all_examples:
            display.begin(example)
            run = Run(
                Simulation(create_method(example.spec)),
                Placement("emulated" if fleet else TWIN),
                fleet,
            )
            with run.closing:
                if console:
                    console.show(run, "-".join(re.findall(r"\w+", example.name)))
                results[example.name] = _run_example(
                    example, run, display, is_paced=console is not None
                )
            display.end(example, results[example.name])
    return results


def _run_example(example: Example, run: Run, display: Display, is_paced: bool) -> Result:
    display.show_progress(example, run, None)
    was_shown = True
    while not run.simulation.is_finished:
        is_shown = example.is_shown(run.simulation.episode)
        if is_paced and is_shown != was_shown:  # In between, the console's choice stands.
            run.control.set_pace(WATCHABLE_PACE if is_shown else FAST_PACE)
        was_shown = is_shown
        display.show_progress(example, run, run.advance(1 if is_shown or is_paced else 16))
    return run.finish()


@contextmanager
def _emulated_fleet(display: Display, spec: Spec) -> Iterator[Fleet | None]:
    with ExitStack() as stack:
        display.announce(f"Flashing the firmware onto {spec.robots} emulated MicroPython boards.")
        try:
            boards = stack.enter_context(open_boards("emulated", spec))
        except EmulationUnavailable as reason:
            display.announce(f"{reason} The demo runs on the twin instead.")
            yield None
        else:
            yield stack.enter_context(open_fleet(boards))
