"""Rules from the training grid, in three larger worlds (thesis 7.3.2, with Table 7.1)."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from giveway.engine.spec import Spec
from giveway.methods.transfer.samples import REACH, SIDE, count_situations, symmetrised
from giveway.reproduce.model import Claim, Experiment, Findings, Progress, Row
from giveway.reproduce.transfer import Series, draw_conflicts, draw_steps, over_worlds
from giveway.runs.running import run
from giveway.sweeps import Interval, interval
from giveway.worlds import Task, load_world
from giveway.worlds.load import TRAINING_GRID

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WORLDS = "tunnel-to-goal", "isr", "cit"
SMALL, LARGER = WORLDS[:1], WORLDS[1:]
METHODS = "cq", "cq-ni"
SOURCE_EPISODES, EPISODES, SPAN = 50, 2000, 100  # An episode of the source is 1,000 ticks.
SPANS = {"first": slice(SPAN), "last": slice(-SPAN, None)}


class Trial(NamedTuple):
    rules: list[str]
    is_table_7_1: bool
    curves: dict[tuple[str, str], Series]  # By learner and measure.


def _learner(method: str, transfer: str) -> str:
    return method if transfer == "none" else f"{method} with {transfer}"


def _trial(name: str, seed: int) -> Trial:
    from giveway.methods.transfer.rules import learn_rules

    grid = run(Spec(load_world(TRAINING_GRID), "cq", "thesis", episodes=SOURCE_EPISODES, seed=seed))
    rules = learn_rules(symmetrised(count_situations(grid, range(2))))
    distances = np.abs(np.indices((SIDE, SIDE)) - REACH).sum(axis=0)
    is_same = (rules.is_dangerous == (distances <= 2))[(distances > 0) & (distances <= REACH)].all()
    world = load_world(name)
    world = replace(world, tasks=tuple(Task(None, task.goal) for task in world.tasks))
    curves = {}
    for method in METHODS:
        for transfer in "none", "rules":
            settings: dict[str, float | str] = {"epsilon": 0.2, "transfer": transfer}
            spec = Spec(world, method, "thesis", "stay", episodes=EPISODES, seed=seed)
            episodes = run(replace(spec, settings=settings, start=grid)).episodes
            for measure in "steps", "conflicts":
                curves[_learner(method, transfer), measure] = episodes[measure].astype(float)
    return Trial(rules.texts, bool(is_same), curves)


def _curves(trials: list[Trial], measure: str) -> dict[str, Series]:
    return {
        learner: np.array([trial.curves[learner, measure] for trial in trials])
        for learner, measured in trials[0].curves
        if measured == measure
    }


def _run(seeds: int, progress: Progress) -> Findings:
    trials = over_worlds(_trial, WORLDS, METHODS, seeds, progress)
    rows = [
        Row(world, learner, f"{measure}, {when}", None, interval(series[:, span].mean(axis=1)))
        for world in WORLDS
        for measure in ("conflicts", "steps")
        for learner, series in _curves(trials[world], measure).items()
        for when, span in SPANS.items()
    ]
    sources = trials[WORLDS[0]]
    same = sum(trial.is_table_7_1 for trial in sources)
    table = Claim(
        "As in Table 7.1, the rules mark exactly the cells within two moves.",
        same > seeds / 2,
        f"In {same} of {seeds} seeds. Seed 0: {'; '.join(sources[0].rules)}.",
    )
    notes = [
        f"Means per episode, over the first and the last {SPAN} of {EPISODES:,}. Thesis rules, "
        "random starts, robots stay on their goals, epsilon 0.2. The source is cq on "
        f"{TRAINING_GRID}, for 50,000 ticks. The thesis does not say which CQ-learning it used, so "
        "both are shown, and the claims are tested on cq-ni, which has the route to learn as well. "
        "Its first steps vary widely between seeds: mind the intervals."
    ]
    return Findings(rows, [table, *_claims(rows)], {"curves": partial(_draw, trials)}, notes)


def _claims(rows: list[Row]) -> list[Claim]:
    ours: dict[tuple[str, str, str], Interval] = {row[:3]: row.ours for row in rows}

    def claim(text: str, measure: str, worlds: tuple[str, ...], is_lower: bool = True) -> Claim:
        pairs = {
            world: [
                ours[world, _learner("cq-ni", kind), measure].mean for kind in ("rules", "none")
            ]
            for world in worlds
        }
        return Claim(
            text,
            all((ruled < plain) == is_lower for ruled, plain in pairs.values()),
            ", ".join(f"{world} {a:.3g} against {b:.3g}" for world, (a, b) in pairs.items()),
        )

    return [
        claim("With rules, robots start out with fewer conflicts.", "conflicts, first", WORLDS),
        claim("They still have fewer at the end.", "conflicts, last", WORLDS),
        claim("In the larger worlds they start out with fewer steps.", "steps, first", LARGER),
        claim(
            "In the small world, robots with rules start out with more steps.",
            "steps, first",
            SMALL,
            is_lower=False,
        ),
        claim(
            "In the end, robots with rules take more steps.", "steps, last", WORLDS, is_lower=False
        ),
    ]


def _draw(trials: dict[str, list[Trial]], figure: "Figure") -> None:
    figure.set_size_inches(9, 8)
    for (left, right), world in zip(figure.subplots(len(WORLDS), 2), WORLDS, strict=True):
        draw_steps(left, _curves(trials[world], "steps"), world)
        draw_conflicts(right, _curves(trials[world], "conflicts"), world)


EXPERIMENT = Experiment(
    "rule-transfer",
    "Rules learned on the training grid, used elsewhere",
    "De Hauwere (2011), section 7.3",
    seeds=10,
    run=_run,
)
