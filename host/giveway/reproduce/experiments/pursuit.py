"""Two predators and a prey. The paper's result is a figure, so this tests what its text says."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from giveway.engine.spec import Spec
from giveway.reproduce.model import Claim, Experiment, Findings, Progress, Row
from giveway.reproduce.plots import BLUE, GREEN, GREY, ORANGE, RED, SKY
from giveway.reproduce.pursuit_optimum import optimum
from giveway.reproduce.trials import Floats, listing
from giveway.runs.running import run
from giveway.sweeps import Interval, interval, run_jobs
from giveway.worlds.pursuit import PURSUIT

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STAGES = 10_000, 50_000, 500_000  # Episodes of learning.
EVALUATION_EPISODES = 2000
CURVE_POINTS = 100
CONSTANT_ALPHA = "scq, constant alpha"
LEARNERS = {
    "independent": (Spec(PURSUIT, "independent"), GREY),
    "joint-state": (Spec(PURSUIT, "joint-state"), ORANGE),
    "joint-action": (Spec(PURSUIT, "joint-action"), RED),
    CONSTANT_ALPHA: (Spec(PURSUIT, "scq", settings={"halvings": 0}), SKY),
    "scq": (Spec(PURSUIT, "scq"), BLUE),
    "utile": (Spec(PURSUIT, "utile"), GREEN),
}


class Trial(NamedTuple):
    steps: list[float]  # To capture without exploring, after each stage.
    coordinated_states: int | None
    curve: Floats  # To capture while learning.


def _stages(spec: Spec) -> tuple[int, ...]:
    """Leave out the last stage for `independent`, which never improves and is slow to run."""
    return STAGES[:-1] if spec.method == "independent" else STAGES


def _trial(spec: Spec, stages: tuple[int, ...]) -> Trial:
    results = [
        run(replace(spec, episodes=episodes, evaluate=EVALUATION_EPISODES)) for episodes in stages
    ]
    curve = (
        results[-1].episodes["steps"][:-EVALUATION_EPISODES].reshape(CURVE_POINTS, -1).mean(axis=1)
    )
    steps = [result.summary["steps"] for result in results]
    return Trial(steps, results[-1].summary.get("coordinated_states"), curve)


def _run(seeds: int, progress: Progress) -> Findings:
    specs = [replace(spec, seed=seed) for spec, _ in LEARNERS.values() for seed in range(seeds)]
    jobs = [partial(_trial, spec, _stages(spec)) for spec in specs]
    done = iter(run_jobs(jobs, like=specs, progress=lambda count: progress(count, len(jobs))))
    trials = {name: [next(done) for _ in range(seeds)] for name in LEARNERS}
    steps = [
        {
            name: interval(trial.steps[stage] for trial in runs)
            for name, runs in trials.items()
            if stage < len(runs[0].steps)
        }
        for stage in range(len(STAGES))
    ]
    rows = [
        Row(PURSUIT.name, name, f"after {episodes:,}", None, figure)
        for episodes, figures in zip(STAGES, steps, strict=True)
        for name, figure in figures.items()
    ]
    for name, runs in trials.items():
        counts = [run.coordinated_states for run in runs if run.coordinated_states is not None]
        rows += [Row(PURSUIT.name, name, "coordinated", None, interval(counts))] if counts else []
    least = optimum()
    note = (
        f"Ticks to capture in {EVALUATION_EPISODES:,} episodes without exploration, after so many "
        f"of learning. The exact optimum is {least:.2f}. Alpha 0.3, gamma 0.9 and epsilon 0.2. For "
        "scq and utile alpha halves every 50,000 episodes, four times; the baselines' stays as it "
        f"is, so the claims about the paper are tested on '{CONSTANT_ALPHA}'. The paper's MDP "
        "learners are joint-action. Its independent learners, which ignore only each other's "
        "actions, are joint-state. Our independent sees only the prey, and runs into the limit of "
        "1,000 ticks."
    )
    return Findings(rows, _claims(*steps), {"curves": partial(_draw, trials, least)}, [note])


def _claims(
    early: dict[str, Interval], middle: dict[str, Interval], last: dict[str, Interval]
) -> list[Claim]:
    def among(figures: dict[str, Interval], *names: str) -> str:
        return listing({name: figures[name] for name in names})

    return [
        Claim(
            "SCQ learns faster than the MDP learners: here, by 10% at both early stages.",
            all(at[CONSTANT_ALPHA].mean <= 0.9 * at["joint-action"].mean for at in (early, middle)),
            f"After {STAGES[1]:,}: {among(middle, CONSTANT_ALPHA, 'joint-action')}",
        ),
        Claim(
            "It ends comparable to them: here, within 10%.",
            last[CONSTANT_ALPHA].mean <= 1.1 * last["joint-action"].mean,
            among(last, CONSTANT_ALPHA, "joint-action"),
        ),
        Claim(
            "Independent learners also start faster than the MDP learners.",
            early["joint-state"].high < early["joint-action"].low,
            f"After {STAGES[0]:,}: {among(early, 'joint-state', 'joint-action')}",
        ),
        Claim(
            "They settle on no good policy: here, they end twice as slow as SCQ.",
            last["joint-state"].mean > 2 * last[CONSTANT_ALPHA].mean,
            among(last, "joint-state", CONSTANT_ALPHA),
        ),
        Claim(
            "Utile Coordination finds where to coordinate: here, it ends within 10% of scq.",
            last["utile"].mean <= 1.1 * last["scq"].mean,
            among(last, "utile", "scq"),
        ),
    ]


def _draw(trials: dict[str, list[Trial]], least: float, figure: "Figure") -> None:
    figure.set_size_inches(10, 4)
    learning, greedy = figure.subplots(1, 2, sharey=True)
    for name, runs in trials.items():
        spec, colour = LEARNERS[name]
        stages, style = _stages(spec), {"color": colour, "label": name}
        episodes = np.linspace(0, stages[-1], CURVE_POINTS + 1)[1:]
        learning.plot(episodes, np.mean([run.curve for run in runs], axis=0), **style)
        greedy.plot(stages, np.mean([run.steps for run in runs], axis=0), "o-", **style)
    greedy.axhline(least, color="black", linestyle=":", label="optimum")
    learning.set(title="While exploring", ylabel="Ticks to capture", yscale="log")
    greedy.set(title="Without exploring")
    for axes in learning, greedy:
        axes.set(xlabel="Episode", xscale="log")
        axes.grid(alpha=0.25)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter("{x:,g}")
    figure.legend(*greedy.get_legend_handles_labels(), loc="outside lower center", ncols=7)


EXPERIMENT = Experiment(
    "pursuit",
    "Sparse Cooperative Q-learning and Utile Coordination",
    "Kok and Vlassis (2004)",
    10,
    _run,
)
