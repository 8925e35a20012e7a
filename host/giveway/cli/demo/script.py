"""What the demo does: three methods in turn, on one pair of emulated boards."""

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

WORLD = "tunnel-to-goal"
HURRIED_PACE = 200


class Act(NamedTuple):
    name: str
    story: str
    spec: Spec

    def is_shown(self, episode: int) -> bool:
        """The first episode is watched tick by tick, and so is the one after learning."""
        return episode in (0, self.spec.episodes)


class Audience(Protocol):
    def announce(self, news: str) -> None: ...
    def begin(self, act: Act) -> None: ...
    def watch(self, act: Act, run: Run, progress: Slice | None) -> None: ...
    def end(self, act: Act, result: Result) -> None: ...


def acts(seed: int = 0) -> list[Act]:
    world = load_world(WORLD)
    return [
        Act(
            "cq",
            "CQ-learning. Each robot knows its own way, and nothing about the other.",
            Spec(world, "cq", episodes=150, evaluate=1, seed=seed),
        ),
        Act(
            "pcq --plan off",
            "Our learner, without planning. One conflict is enough to learn from.",
            Spec(world, "pcq", episodes=20, evaluate=1, seed=seed, plan=False),
        ),
        Act(
            "pcq",
            "Our default. The host foresees the conflict, and pushes the entries beforehand.",
            Spec(world, "pcq", episodes=1, seed=seed),
        ),
    ]


def perform(
    audience: Audience, seed: int = 0, console: OpenConsole | None = None
) -> dict[str, Result]:
    """Play every act, and return the results by name."""
    results = {}
    programme = acts(seed)
    with _boards(audience, programme[0].spec) as fleet:
        for act in programme:
            audience.begin(act)
            run = Run(
                Simulation(create_method(act.spec)), Placement("emulated" if fleet else TWIN), fleet
            )
            with run.closing:
                if console:
                    console.present(run, "-".join(re.findall(r"\w+", act.name)))
                results[act.name] = _play(act, run, audience, is_paced=console is not None)
            audience.end(act, results[act.name])
    return results


def _play(act: Act, run: Run, audience: Audience, is_paced: bool) -> Result:
    audience.watch(act, run, None)
    was_shown = True
    while not run.simulation.is_finished:
        is_shown = act.is_shown(run.simulation.episode)
        if is_paced and is_shown != was_shown:  # In between, the console's choice stands.
            run.control.set_pace(WATCHABLE_PACE if is_shown else HURRIED_PACE)
        was_shown = is_shown
        audience.watch(act, run, run.advance(1 if is_shown or is_paced else 16))
    return run.finish()


@contextmanager
def _boards(audience: Audience, spec: Spec) -> Iterator[Fleet | None]:
    with ExitStack() as stack:
        audience.announce(f"Flashing the firmware onto {spec.robots} emulated MicroPython boards.")
        try:
            boards = stack.enter_context(open_boards("emulated", spec))
        except EmulationUnavailable as reason:
            audience.announce(f"{reason} The demo runs on the twin instead.")
            yield None
        else:
            yield stack.enter_context(open_fleet(boards))
