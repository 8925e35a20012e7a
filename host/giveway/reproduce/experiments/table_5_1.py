"""Table 5.1: CQ-learning against independent, joint and LoC learners."""

from statistics import median

from giveway.engine.spec import Spec
from giveway.reproduce import plots
from giveway.reproduce.model import Claim, Experiment, Findings, Progress, Row
from giveway.reproduce.trials import Results, listing, run_trials
from giveway.worlds import load_world

EPISODES = 20_000
MAX_TICKS = 500_000
METHODS = ("independent", "joint-state", "joint-action", "loc", "cq", "cq-ni")

# By world, in the order of METHODS.
STEPS = {
    "grid-game-2": (22.2, 4.0, 4.7, 4.0, 3.6, 4.0),
    "tunnel-to-goal": (30.1, 14.7, 18.0, 12.3, 10.6, 11.8),
    "isr": (9.3, 5.7, 7.6, 6.7, 5.1, 6.0),
    "cit": (19.3, 17.3, 22.7, 18.9, 10.7, 18.9),
    "tunnel-to-goal-3": (23.6, 24.0, 34.5, 13.7, 14.52, 19.49),
    "cmu": (43.8, 55.5, 74.8, 46.0, 31.0, 40.6),
}
COLLISIONS = {
    "grid-game-2": (2.7, 0.1, 0.0, 0.1, 0.0, 0.1),
    "tunnel-to-goal": (0.9, 0.0, 0.0, 0.2, 0.0, 0.1),
    "isr": (0.4, 0.1, 0.0, 0.2, 0.1, 0.1),
    "cit": (0.0, 0.1, 0.1, 0.2, 0.0, 0.0),
    "tunnel-to-goal-3": (0.6, 0.0, 0.2, 0.6, 0.1, 0.4),
    "cmu": (0.0, 0.0, 0.0, 0.1, 0.0, 0.0),
}
STATES = {
    "grid-game-2": (9, 81, 81, 9.9, 10, 10.9),
    "tunnel-to-goal": (25, 625, 625, 26, 26, 26),
    "isr": (43, 1849, 1849, 51.3, 49.0, 49.9),
    "cit": (69, 4761, 4761, 96.4, 74.2, 70.9),
    "tunnel-to-goal-3": (55, 166375, 166375, 61.6, 78.7, 159.2),
    "cmu": (133, 17689, 17689, 154.0, 133.0, 135.52),
}

NOTES = (
    f"Thesis rules, {EPISODES:,} episodes of up to {MAX_TICKS:,} ticks, and means over the last "
    "100. Steps are the mean over robots. For joint-action, which is paid when the last robot "
    "arrives, they are the ticks until then.",
    "On tunnel-to-goal-3 the robots' steps differ widely, and the thesis does not say how it "
    "counts them.",
)
SMALL = "grid-game-2", "tunnel-to-goal", "isr"


def run(seeds: int, progress: Progress) -> Findings:
    cases = {
        name: [
            Spec(load_world(name), method, "thesis", episodes=EPISODES, max_ticks=MAX_TICKS)
            for method in METHODS
        ]
        for name in STEPS
    }
    results = run_trials(cases, seeds, progress)
    rows = []
    for world, case in results.items():
        for at, (method, trials) in enumerate(case.items()):
            steps = trials["makespan" if method == "joint-action" else "steps"]
            rows += [
                Row(world, method, "steps", STEPS[world][at], steps),
                Row(world, method, "collisions", COLLISIONS[world][at], trials["conflicts"]),
                Row(world, method, "states", STATES[world][at], trials["states"]),
            ]
    figures = {
        "steps": plots.curves(results, "steps"),
        "collisions": plots.curves(results, "conflicts"),
        "looks": plots.curves(results, "looks", ("loc", "cq", "cq-ni")),
        "states": plots.curves(results, "entries", ("cq", "cq-ni")),
        "map-cq": plots.maps(results, "cq"),
        "map-cq-ni": plots.maps(results, "cq-ni"),
    }
    return Findings(rows, _claims(results), figures, (*NOTES, _note_on_cmu(results)))


def _note_on_cmu(results: Results) -> str:
    case, methods = results["cmu"], ("independent", "loc", "cq-ni")
    medians = {method: median(case[method].each("steps")) for method in methods}
    return (
        "On cmu one collision outweighs a distant goal, so a robot that learns its own route now "
        "and then loses it, and such spells raise the mean. Medians over seeds: " + listing(medians)
    )


def _agreement(results: Results, method: str, worlds: tuple[str, ...], within: float) -> Claim:
    gaps = {
        world: results[world][method]["steps"].mean / STEPS[world][METHODS.index(method)] - 1
        for world in worlds
    }
    return Claim(
        f"The steps of {method} are within {within:.0%} of the table's on {len(worlds)} worlds.",
        max(map(abs, gaps.values())) <= within,
        listing(gaps, "+.1%"),
    )


def _claims(results: Results) -> list[Claim]:
    wins = [
        world
        for world, case in results.items()
        if min(METHODS, key=lambda method: case[method]["steps"].mean) == "cq"
    ]
    collisions = {
        method: max(case[method]["conflicts"].mean for case in results.values())
        for method in ("cq", "cq-ni", "independent")
    }
    three = {method: trials["steps"] for method, trials in results["tunnel-to-goal-3"].items()}
    alone = {world: results[world]["independent"]["conflicts"] for world in SMALL}
    return [
        _agreement(results, "cq", (*SMALL, "cit", "cmu"), 0.05),
        _agreement(results, "cq-ni", SMALL, 0.1),
        Claim(
            "Independent learners keep colliding in the small worlds: here, over 0.2 an episode.",
            min(each.mean for each in alone.values()) > 0.2,
            listing(alone, ".2f"),
        ),
        Claim(
            "In most worlds cq takes the fewest steps.",
            2 * len(wins) > len(results),
            f"It does in {len(wins)} of {len(results)}.",
        ),
        Claim(
            "Both variants of CQ end with few collisions everywhere: here, under 0.5 an episode.",
            max(collisions["cq"], collisions["cq-ni"]) < 0.5,
            f"In the worst world: {listing(collisions, '.2f')}",
        ),
        Claim(
            "With three robots the joint learners are significantly slower than loc and CQ.",
            min(three["joint-state"].low, three["joint-action"].low)
            > max(three[method].high for method in ("loc", "cq", "cq-ni")),
            f"Steps per robot: {listing(three)}",
        ),
    ]


EXPERIMENT = Experiment(
    "table-5.1", "CQ-learning in six worlds", "De Hauwere (2011), section 5.3", 50, run
)
