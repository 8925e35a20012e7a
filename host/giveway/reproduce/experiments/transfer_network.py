"""How well a network of 1 to 8 hidden units generalises augmented states (thesis Table 7.2)."""

from dataclasses import replace
from typing import TYPE_CHECKING

from giveway.engine.spec import Spec
from giveway.engine.state import ACTION_NAMES
from giveway.methods.transfer.method import DEFAULT_HIDDEN_UNITS
from giveway.methods.transfer.samples import REACH, count_situations, symmetrised
from giveway.reproduce.model import Claim, Experiment, Findings, Progress, Row
from giveway.reproduce.transfer import over_worlds
from giveway.runs.running import run
from giveway.sweeps import interval
from giveway.worlds import load_world
from giveway.worlds.load import TRAINING_GRID

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EPISODES = 20_000
HIDDEN_UNITS = 1, 2, 4, 6, 8
ENOUGH_UNITS, GOOD_ACCURACY = 4, 96
PUBLISHED = {  # Per cent, by agent and hidden units.
    "tunnel-to-goal": ((88.21, 93.70, 98.53, 98.54, 98.71), (97.74, 98.52, 98.63, 98.64, 98.64)),
    "two-robot": ((98.35,) * 5, (99.62,) * 5),
    "isr": ((89.93, 92.54, 96.65, 97.31, 97.53), (90.46, 95.24, 97.87, 98.43, 98.97)),
    "cit": ((81.97, 93.00, 97.00, 97.82, 98.04), (86.88, 91.95, 97.62, 98.67, 98.84)),
    "cmu": ((76.93, 96.53, 96.63, 97.11, 97.21), (97.90, 98.67, 99.23, 99.29, 99.53)),
}
NOTE = (
    f"Per cent correct on a held-out fifth of the samples, after {EPISODES:,} episodes of cq under "
    "thesis rules. On cmu exchanging cells counts as a conflict, or the robots would never meet "
    "one. Half of the samples are dangerous, as in the thesis. A robot has few dangerous "
    "situations, so held-out samples repeat them: this measures fit, and not transfer."
)


def _trial(name: str, seed: int) -> dict[tuple[int, int], float]:
    """Return the accuracy by robot and hidden units, for the robots that found any danger."""
    from giveway.methods.transfer.network import learn_network

    world = load_world(name)
    if name == "cmu":
        world = replace(world, thesis_exchange=False)
    result = run(Spec(world, "cq", "thesis", episodes=EPISODES, seed=seed))
    return {
        (robot, units): 100 * learn_network(counts, units, seed).accuracy
        for robot, counts in enumerate(count_situations(result, [robot]) for robot in range(2))
        if counts.conflicts.any()
        for units in HIDDEN_UNITS
    }


def _run(seeds: int, progress: Progress) -> Findings:
    trials = over_worlds(_trial, list(PUBLISHED), ["cq"], seeds, progress)
    rows, large = [], []
    for world, agents in PUBLISHED.items():
        for robot, figures in enumerate(agents):
            for units, published in zip(HIDDEN_UNITS, figures, strict=True):
                found = [trial[robot, units] for trial in trials[world] if (robot, units) in trial]
                if found:
                    measure = f"{units} hidden"
                    rows.append(
                        Row(world, f"agent {robot + 1}", measure, published, interval(found))
                    )
                    large += rows[-1:] if units >= ENOUGH_UNITS else []
    worst = min(large, key=lambda row: row.ours.mean)
    claim = Claim(
        f"With {ENOUGH_UNITS} hidden units or more, over {GOOD_ACCURACY}% are classed correctly.",
        worst.ours.mean > GOOD_ACCURACY,
        f"The worst is {worst.ours:.1f}: {worst.case}, {worst.method}, {worst.measure}.",
    )
    return Findings(rows, [claim], {"outputs": _draw}, [NOTE])


def _draw(figure: "Figure") -> None:
    """Draw Figure 7.10: the network's output for two robots that move in opposite directions."""
    from giveway.methods.transfer.network import learn_network

    grid = run(Spec(load_world(TRAINING_GRID), "cq", "thesis"))
    danger = learn_network(
        symmetrised(count_situations(grid, range(2))), DEFAULT_HIDDEN_UNITS
    ).danger
    edge = REACH + 0.5
    figure.set_size_inches(11, 3)
    panels = figure.subplots(1, 4, sharey=True)
    for own, axes in enumerate(panels):
        other = (own + 2) % 4
        image = axes.imshow(
            danger[..., own, other], vmin=0, vmax=1, extent=(-edge, edge, edge, -edge)
        )
        axes.plot(0, 0, "wo")
        axes.set(title=f"{ACTION_NAMES[own]}, the other {ACTION_NAMES[other]}", xlabel="dx")
    panels[0].set_ylabel("dy")
    figure.colorbar(image, ax=panels, label="danger", shrink=0.8)


EXPERIMENT = Experiment(
    "table-7.2",
    "A neural network generalises augmented states",
    "De Hauwere (2011), section 7.4",
    seeds=10,
    run=_run,
)
