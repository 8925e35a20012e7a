"""Table 6.1: FCQ-learning where the price of not coordinating is paid later."""

from giveway.engine.spec import Spec
from giveway.reproduce import plots
from giveway.reproduce.model import Claim, Experiment, Findings, Progress, Row
from giveway.reproduce.trials import Results, listing, run_trials
from giveway.worlds import load_world

EPISODES = 20_000
MAX_TICKS = 500_000
SHORT_MAX_TICKS = 1_000  # For learners that may never finish an episode.
METHODS = ("independent", "joint-state", "loc", "fcq", "fcq-ni", "cq")

CASES = {
    "grid-game-2, order 0,1": ("grid-game-2", (0, 1)),
    "tunnel-to-goal, order 0,1": ("tunnel-to-goal", (0, 1)),
    "tunnel-to-goal, order 1,0": ("tunnel-to-goal", (1, 0)),
    "tunnel-to-goal-3, order 0,1,2": ("tunnel-to-goal-3", (0, 1, 2)),
    "bottleneck": ("bottleneck", None),
}
# By world, in the order of METHODS. None is missing from the thesis, or illegible in our copy.
STEPS = {
    "grid-game-2": (None, 6.3, 10.3, 8.1, 7.1, None),
    "tunnel-to-goal": (37.9, 14.9, 20.0, 14.8, 16.4, None),
    "tunnel-to-goal-3": (23.5, 24.9, 24.5, 14.4, 14.4, None),
    "bottleneck": (None, 23.3, 167.2, 17.3, 19.2, None),
}
STATES = {
    "grid-game-2": (9, 81, 9.0, 19.4, 21.7, None),
    "tunnel-to-goal": (25, 625, 29.7, 71.3, 71.3, None),
    "tunnel-to-goal-3": (55, 166375, 67.08, 148.0, 146.34, None),
    "bottleneck": (43, 1849, 54.0, 124.5, 135.0, None),
}

NOTES = (
    f"Thesis rules, {EPISODES:,} episodes, and means over the last 100. 'In order' is with "
    "exploration off. The thesis gives loc a list of states that it does not print; ours perceives "
    "at any distance, as its footnote suggests. Our bottleneck is a reconstruction.",
    "Our FCQ departs from the printed algorithm: it bootstraps from augmented rows, and starts "
    "them as copies of the local row. It takes fewer steps than published in the two-robot orders, "
    "so joint-state does not lead in the smallest world. With three robots our joint-state earns "
    "more than published: it is slow but seldom collides, and a collision costs 10 points.",
)


def _spec(world: str, order: tuple[int, ...] | None, method: str) -> Spec:
    may_hang = method in ("independent", "loc", "cq")
    return Spec(
        load_world(world),
        method,
        "thesis",
        order=order,
        episodes=EPISODES,
        evaluate=10,
        max_ticks=SHORT_MAX_TICKS if may_hang else MAX_TICKS,
        settings={"sensor_range": 100} if method == "loc" else {},
    )


def run(seeds: int, progress: Progress) -> Findings:
    cases = {name: [_spec(*task, method) for method in METHODS] for name, task in CASES.items()}
    results = run_trials(cases, seeds, progress)
    rows = []
    for name, (world, order) in CASES.items():
        for at, (method, trials) in enumerate(results[name].items()):
            rows += [
                Row(name, method, "steps", STEPS[world][at], trials["steps"]),
                Row(name, method, "states", STATES[world][at], trials["states"]),
                Row(name, method, "collisions", None, trials["conflicts"]),
                Row(name, method, "unfinished", None, trials["unfinished"]),
            ]
            if order:
                rows.append(Row(name, method, "in order", None, trials["greedy in_order"]))
    drawn = {name: case for name, case in results.items() if CASES[name][1] != (1, 0)}
    figures = {
        "reward": plots.curves(drawn, "reward"),
        "steps": plots.curves(drawn, "steps"),
        "collisions": plots.curves(drawn, "conflicts"),
        "looks": plots.curves(drawn, "looks", ("loc", "fcq", "fcq-ni")),
        "map-fcq": plots.maps(drawn, "fcq"),
    }
    return Findings(rows, _claims(results), figures, NOTES)


def _claims(results: Results) -> list[Claim]:
    ordered = [case for name, case in results.items() if CASES[name][1]]
    in_order = {
        method: min(case[method]["greedy in_order"].mean for case in ordered) for method in METHODS
    }
    three, bottleneck = results["tunnel-to-goal-3, order 0,1,2"], results["bottleneck"]
    steps = {method: trials["steps"].mean for method, trials in three.items()}
    rewards = {method: trials["reward"].mean for method, trials in three.items()}
    variants, rivals = ("fcq", "fcq-ni"), ("independent", "joint-state", "loc")
    small = {method: trials["steps"].mean for method, trials in ordered[0].items()}
    unfinished = bottleneck["independent"]["unfinished"]
    return [
        Claim(
            "FCQ learns the required order in every world: here, in 90% of greedy episodes.",
            min(in_order[method] for method in variants) >= 0.9,
            f"In the worst world: {listing(in_order, '.0%')}",
        ),
        Claim(
            "With three robots FCQ takes fewer steps than its rivals.",
            max(steps[method] for method in variants) < min(steps[method] for method in rivals),
            listing(steps),
        ),
        Claim(
            "With three robots FCQ earns more than its rivals.",
            min(rewards[method] for method in variants) > max(rewards[method] for method in rivals),
            listing(rewards),
        ),
        Claim(
            "In the smallest world the joint-state learners take the fewest steps.",
            small["joint-state"] == min(small.values()),
            listing(small, ".2f"),
        ),
        Claim(
            "Independent learners find no way through the bottleneck.",
            unfinished.mean > 0.5,
            f"{unfinished:.0%} of their episodes are cut off at {SHORT_MAX_TICKS:,} ticks.",
        ),
    ]


EXPERIMENT = Experiment(
    "table-6.1", "FCQ-learning with delayed rewards", "De Hauwere (2011), section 6.3", 20, run
)
