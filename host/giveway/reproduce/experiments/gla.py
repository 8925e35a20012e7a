"""Section 4.4: generalised learning automata divide a state space. Its results are only figures."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from giveway.reproduce import line_game
from giveway.reproduce.line_game import LEFT, RIGHT, Floats, Game, Training
from giveway.reproduce.model import Claim, Experiment, Findings, Progress, Row
from giveway.reproduce.plots import BLUE, GREEN, ORANGE, PINK, RED, SKY
from giveway.reproduce.trials import listing
from giveway.sweeps import interval, run_jobs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIDE = 200
GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 2 * SIDE + 1)[1::2]] * 2)).reshape(2, -1)
THREE, PARABOLA, RICHER = "three regions", "parabola", "parabola, 0.9 outside too"


def _three_regions(a: Floats, b: Floats) -> Floats:
    payoffs = np.zeros((len(a), 2, 2))
    payoffs[:, LEFT, LEFT], payoffs[:, RIGHT, RIGHT] = a - b <= -0.5, a - b >= 0.5
    payoffs[:, LEFT, RIGHT] = payoffs[:, RIGHT, LEFT] = abs(a - b) < 0.5
    return payoffs


def _parabola(outside: float, a: Floats, b: Floats) -> Floats:
    """Return the payoffs. The thesis only draws a parabola; ours encloses 43% of the square."""
    is_inside = b > 2 * a**2 - 0.5
    payoffs = np.full((len(a), 2, 2), 0.1)
    payoffs[is_inside, LEFT, LEFT], payoffs[~is_inside, RIGHT, RIGHT] = 0.9, outside
    return payoffs


GAMES = {
    (THREE, "both positions"): Game(_three_regions, lambda a, b: [a, b]),
    (THREE, "signed distance"): Game(_three_regions, lambda a, b: [a - b]),
    (THREE, "absolute distance"): Game(_three_regions, lambda a, b: [abs(a - b)]),
    (PARABOLA, "one automaton"): Game(partial(_parabola, 0.5), lambda a, b: [a, b]),
    (PARABOLA, "two, AND"): Game(partial(_parabola, 0.5), lambda a, b: [a, b], 2),
    (PARABOLA, "two, agreeing"): Game(partial(_parabola, 0.5), lambda a, b: [a, b], 2, False),
    (RICHER, "two, AND"): Game(partial(_parabola, 0.9), lambda a, b: [a, b], 2),
}
Name = tuple[str, str]

NOTES = (
    f"{line_game.ITERATIONS:,} iterations, with lambda 0.005, K = L = 1 and temperature 0.5. "
    "Region 1 is where both should go left. 'Best action' is the share of the square in which the "
    "likeliest joint action earns the most.",
)


class Outcome(NamedTuple):
    training: Training
    best_share: float


MEASURES: dict[str, Callable[[Outcome], float]] = {
    "mean reward": lambda run: run.training.rewards.mean(),
    "final reward": lambda run: run.training.rewards[-10:].mean(),
    "left in region 1": lambda run: run.training.left_probability[-1].mean(),
    "best action": lambda run: run.best_share,
}


def run(seeds: int, progress: Progress) -> Findings:
    jobs = [partial(_outcome, name, seed) for name in GAMES for seed in range(seeds)]
    done = iter(run_jobs(jobs, progress=lambda count: progress(count, len(jobs))))
    outcomes = {name: [next(done) for _ in range(seeds)] for name in GAMES}
    rows = [
        Row(*name, measure, None, interval(map(figure, runs)))
        for name, runs in outcomes.items()
        for measure, figure in MEASURES.items()
    ]
    figures = {
        "regions": partial(_draw_regions, outcomes),
        "curves": partial(_draw_curves, outcomes),
    }
    return Findings(rows, _claims(outcomes), figures, NOTES)


def _outcome(name: Name, seed: int) -> Outcome:
    game = GAMES[name]
    payoffs = game.payoffs(*GRID)
    region = np.flatnonzero(payoffs[:, LEFT, LEFT] > 0.5)
    training = line_game.learn(game, GRID[:, np.random.default_rng(seed).choice(region, 100)], seed)
    first, second = _likeliest(game, training)
    earned = payoffs[np.arange(len(payoffs)), first, second]
    return Outcome(training, float(np.mean(earned == payoffs.max(axis=(1, 2)))))


def _likeliest(game: Game, training: Training) -> Floats:
    return np.where(line_game.left_probabilities(game, training.automata, GRID) > 0.5, LEFT, RIGHT)


def _claims(outcomes: dict[Name, list[Outcome]]) -> list[Claim]:
    rewards = {
        method: interval(map(MEASURES["mean reward"], runs))
        for (case, method), runs in outcomes.items()
        if case == THREE
    }
    joint, signed, absolute = rewards.values()
    regions = interval(run.best_share for run in outcomes[THREE, "both positions"])
    one_line = max(run.best_share for run in outcomes[PARABOLA, "one automaton"])
    shares = np.array([run.best_share for run in outcomes[PARABOLA, "two, AND"]])
    stuck = {
        case: float(np.mean([run.training.left_probability[-1].max() < 0.25 for run in runs]))
        for (case, method), runs in outcomes.items()
        if method == "two, AND"
    }
    return [
        Claim(
            "One automaton for each agent learns the three regions: here, 80% of the square.",
            regions.low > 0.8,
            f"The best action is likeliest in {regions:.0%}.",
        ),
        Claim(
            "The signed distance earns the most, and the absolute distance the least.",
            signed.low > joint.high and joint.low > absolute.high,
            f"Mean rewards: {listing(rewards, '.3f')}",
        ),
        Claim(
            "Two automata joined by AND typically fit the parabola better than any one line.",
            float(np.median(shares)) > one_line,
            f"They do in {np.mean(shares > one_line):.0%} of runs, at best in {shares.max():.0%} "
            f"of the square against {one_line:.0%}.",
        ),
        Claim(
            "With more reward outside the parabola, agents more often get stuck going right.",
            stuck[RICHER] > stuck[PARABOLA],
            f"Runs in which both go left inside it under 25% of the time: {listing(stuck, '.0%')}",
        ),
    ]


def _draw_regions(outcomes: dict[Name, list[Outcome]], figure: "Figure") -> None:
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    colours = {"both right": ORANGE, "A right, B left": GREEN, "A left, B right": PINK}
    colours["both left"] = SKY
    figure.set_size_inches(10, 7.8)
    for axes, name in zip(figure.subplots(2, 3).flat, GAMES, strict=False):
        best = max(outcomes[name], key=MEASURES["final reward"])
        first, second = _likeliest(GAMES[name], best.training).reshape(2, SIDE, SIDE)
        a, b = GRID.reshape(2, SIDE, SIDE)
        palette = ListedColormap(list(colours.values()))
        axes.pcolormesh(a, b, 2 * first + second, cmap=palette, vmin=0, vmax=3)
        for action in LEFT, RIGHT:
            pays = GAMES[name].payoffs(*GRID)[:, action, action].reshape(SIDE, SIDE)
            axes.contour(a, b, pays, [0.3], colors="black", linewidths=1)
        axes.set(title=": ".join(name), xlabel="Agent A", ylabel="Agent B", aspect="equal")
        axes.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    figure.suptitle(
        "The likeliest joint action in the run that earned most. Lines are the true borders."
    )
    patches = [Patch(color=colour, label=label) for label, colour in colours.items()]
    figure.legend(handles=patches, loc="outside lower center", ncols=4)


def _draw_curves(outcomes: dict[Name, list[Outcome]], figure: "Figure") -> None:
    figure.set_size_inches(9, 6.4)
    iterations = np.arange(line_game.BLOCK, line_game.ITERATIONS + 1, line_game.BLOCK)
    for case, (above, below) in zip((THREE, PARABOLA), figure.subplots(2, 2).T, strict=True):
        names = [name for name in GAMES if name[0] == case]
        for name, colour in zip(names, (BLUE, RED, GREEN), strict=True):
            rewards = np.mean([run.training.rewards for run in outcomes[name]], axis=0)
            left = np.mean([run.training.left_probability for run in outcomes[name]], axis=(0, 2))
            above.plot(iterations, rewards, color=colour, label=name[1])
            below.plot(iterations, left, color=colour)
        above.set(title=case, ylabel="Reward")
        below.set(xlabel="Iteration", ylabel="Probability of left in region 1", ylim=(0, 1))
        above.legend()


EXPERIMENT = Experiment(
    "gla", "Learning automata on a line", "De Hauwere (2011), section 4.4", 100, run
)
