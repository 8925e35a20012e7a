"""Section 5.4: two robots that have both augmented a state settle on who gives way."""

from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from giveway.engine.grid import COLLISION_REWARD
from giveway.engine.spec import Spec
from giveway.engine.state import WAIT
from giveway.methods.cq import Cq
from giveway.reproduce import dynamics
from giveway.reproduce.dynamics import Floats, drift, learned_path, predicted_path, probability
from giveway.reproduce.model import Claim, Experiment, Findings, Progress, Row
from giveway.reproduce.plots import BLUE, GREY, RED
from giveway.reproduce.trials import listing
from giveway.sweeps import Interval, interval, run_jobs
from giveway.worlds import load_world

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Red's payoffs and then blue's, by its own action and the other's. The first is to give way.
GAMES = {
    "Table 5.3": np.array([[[14.58, 14.58], [16.2, 4.58]]] * 2),
    "Table 5.5": np.array([[[11.81, 11.81], [13.13, 1.81]]] * 2),
    "Table 5.6": np.array([[[10.63, 11.81], [11.81, 1.81]], [[13.12, 13.13], [14.58, 4.58]]]),
}
SETTLED = 0.1  # How near to a corner a path has to end.

NOTES = (
    f"Alpha {dynamics.ALPHA:g}, temperature {dynamics.TEMPERATURE:g} and {dynamics.PLAYS:,} plays, "
    "from 50 random policies for each seed. The thesis does not say where its learners' values "
    "start. 'Settled' is the share in which exactly one robot ends up giving way.",
    "The equations move both actions' values, and Q-learning only that of the action played. "
    "After early collisions two learners can therefore both give way for good.",
)


def run(seeds: int, progress: Progress) -> Findings:
    jobs = [partial(_shares, payoffs, seed) for payoffs in GAMES.values() for seed in range(seeds)]
    done = iter(run_jobs(jobs, progress=lambda count: progress(count, len(jobs))))
    shares: dict[tuple[str, str, str], Interval] = {}
    for game in GAMES:
        runs = [next(done) for _ in range(seeds)]
        shares |= {(game, *key): interval(run[key] for run in runs) for key in runs[0]}
    rows = [Row(*key, None, share) for key, share in shares.items()]
    payoffs = _own_payoffs()
    claims = [
        Claim(
            "The values of a robot alone on grid-game-2 give Table 5.3: 4.58 < 14.58 < 16.2.",
            bool(np.allclose(list(payoffs.values()), [4.58, 14.58, 16.2], atol=0.01)),
            f"From cq's tables: {listing(payoffs, '.2f')}",
        ),
        *_claims(shares),
    ]
    return Findings(rows, claims, {"paths": _draw}, NOTES)


def _own_payoffs() -> dict[str, float]:
    """Read Table 5.3 from cq's tables. As in the thesis here, a robot may wait at no cost."""
    world = load_world("grid-game-2")
    start = world.tasks[0].start
    assert start
    row = Cq(Spec(world, "cq")).initial_tables(0).values[world.cell(start)]
    return {"colliding": COLLISION_REWARD + row[WAIT], "giving way": row[WAIT], "going": row.max()}


def _log_odds(chances: Floats) -> Floats:
    return np.log(chances / (1 - chances))


def _shares(payoffs: Floats, seed: int) -> dict[tuple[str, str], float]:
    random = np.random.default_rng(seed)
    starts = _log_odds(random.uniform(0.02, 0.98, (25, 2)))
    starts = np.vstack([starts, starts[:, ::-1]])  # Mirrored, so that chance favours neither.
    seeded = list(zip(starts, random.integers(2**32, size=len(starts)).tolist(), strict=True))
    paths = {
        "replicator equations": [predicted_path(payoffs, odds) for odds in starts],
        "Q-learning": [learned_path(payoffs, *start) for start in seeded],
        "Q-learning from zero": [learned_path(payoffs, *start, from_zero=True) for start in seeded],
    }
    predicted = np.array(paths["replicator equations"])[:, -1]
    shares = {}
    for method, runs in paths.items():
        ends = np.array(runs)[:, -1]
        red, blue = (abs(ends - corner).max(axis=1) < SETTLED for corner in np.eye(2))
        shares[method, "settled"] = float(np.mean(red | blue))
        shares[method, "red gives way"] = float(red.mean())
        shares[method, "as predicted"] = float(np.mean(abs(ends - predicted).max(axis=1) < SETTLED))
    return shares


def _claims(shares: dict[tuple[str, str, str], Interval]) -> list[Claim]:
    settled = {game: shares[game, "replicator equations", "settled"] for game in GAMES}
    followed = {game: shares[game, "Q-learning", "as predicted"] for game in GAMES}
    red = shares["Table 5.6", "replicator equations", "red gives way"]
    return [
        Claim(
            "The dynamics always lead to exactly one robot giving way.",
            all(share.mean == 1 for share in settled.values()),
            listing(settled, ".0%"),
        ),
        Claim(
            "Q-learning follows the dynamics: here, to the same end from 90% of starts.",
            all(share.mean >= 0.9 for share in followed.values()),
            listing(followed, ".0%"),
        ),
        Claim(
            "In Table 5.6 the dynamics favour red, which gave way before, giving way again.",
            red.low > 0.5,
            f"It does from {red:.0%} of starts.",
        ),
    ]


def _draw(figure: "Figure") -> None:
    figure.set_size_inches(11, 4.4)
    grid = _log_odds(np.array(list(product(np.linspace(0.03, 0.97, 16), repeat=2))))
    starts = _log_odds(np.array(list(product((0.1, 0.5, 0.9), (0.2, 0.65, 0.95)))))
    for axes, (game, payoffs) in zip(figure.subplots(1, 3), GAMES.items(), strict=True):
        arrows = np.array(
            [drift(payoffs, odds) * probability(odds) * probability(-odds) for odds in grid]
        )
        arrows /= np.linalg.norm(arrows, axis=1, keepdims=True)
        axes.quiver(*probability(grid).T, *arrows.T, color=GREY, alpha=0.5, pivot="mid", scale=24)
        for seed, odds in enumerate(starts):
            lines = axes.plot(*predicted_path(payoffs, odds).T, "--", color=BLUE)
            lines += axes.plot(*learned_path(payoffs, odds, seed).T, color=RED)
        axes.plot(*probability(starts).T, "o", color="black", markersize=3)
        axes.set(title=game, xlabel="P(red gives way)", ylabel="P(blue gives way)", aspect="equal")
    figure.legend(
        lines, ["replicator equations", "Q-learning"], loc="outside lower center", ncols=2
    )


EXPERIMENT = Experiment(
    "replicator", "Replicator dynamics of giving way", "De Hauwere (2011), section 5.4", 20, run
)
