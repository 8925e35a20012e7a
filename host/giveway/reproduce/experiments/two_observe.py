"""Section 4.5.2: 2Observe against independent and joint learners. Its results are only figures."""

from statistics import median

from giveway.engine.spec import Spec
from giveway.reproduce import plots
from giveway.reproduce.model import Claim, Experiment, Findings, Progress, Row
from giveway.reproduce.trials import Results, listing, run_trials
from giveway.worlds import load_world

EPISODES = 10_000
MAX_TICKS = 10_000
METHODS = ("independent", "joint-state", "joint-action", "2observe")
STATES = {  # Table 4.1.
    "tunnel-to-goal": (25, 625, 625, 25),
    "two-robot": (36, 1296, 1296, 36),
    "isr": (43, 1849, 1849, 43),
}
OVERHEAD = 2  # Steps that still count as close to the shortest path: one detour.

NOTES = (
    f"Thesis rules, alpha 0.05, {EPISODES:,} episodes, and means over the last 100. As in this "
    "chapter, steps last until both robots have arrived. The thesis calls joint-state DEC-MDP and "
    "joint-action MMDP.",
)


def run(seeds: int, progress: Progress) -> Findings:
    cases = {
        name: [
            Spec(
                load_world(name),
                method,
                "thesis",
                episodes=EPISODES,
                evaluate=10,
                max_ticks=MAX_TICKS,
                settings={"alpha": 0.05},
            )
            for method in METHODS
        ]
        for name in STATES
    }
    results = run_trials(cases, seeds, progress)
    rows = []
    for world, case in results.items():
        for (method, trials), states in zip(case.items(), STATES[world], strict=True):
            rows += [
                Row(world, method, "steps", None, trials["makespan"]),
                Row(world, method, "collisions", None, trials["conflicts"]),
                Row(world, method, "states", states, trials["states"]),
            ]
    figures = {
        "steps": plots.curves(results, "makespan"),
        "collisions": plots.curves(results, "conflicts"),
    }
    return Findings(rows, _claims(results), figures, NOTES)


def _claims(results: Results) -> list[Claim]:
    def by_world(method: str, figure: str) -> dict[str, float]:
        return {world: case[method][figure].mean for world, case in results.items()}

    def excess(method: str) -> dict[str, float]:
        steps = by_world(method, "greedy makespan")
        return {name: steps[name] - results[name][method].spec.world.longest_path for name in steps}

    collisions = by_world("2observe", "greedy conflicts")
    alone = {  # Medians, as a greedy policy that loops counts as the whole tick limit.
        name: median(case["independent"].each("greedy makespan"))
        - case["independent"].spec.world.longest_path
        for name, case in results.items()
    }
    crossing = results["two-robot"]["independent"]
    thresholds = by_world("2observe", "threshold")
    joint = {
        f"{method} on {world}": steps
        for method in ("joint-state", "joint-action")
        for world, steps in excess(method).items()
    }
    return [
        Claim(
            "2Observe finds a policy without collisions in every world.",
            max(collisions.values()) == 0,
            f"Per greedy episode: {listing(collisions, '.2f')}",
        ),
        Claim(
            f"Its overhead is small: here, at most {OVERHEAD} greedy steps over the path alone.",
            max(excess("2observe").values()) <= OVERHEAD,
            listing(excess("2observe")),
        ),
        Claim(
            "Its automaton learns that robots within two moves matter, and those further do not.",
            all(2 < threshold < 3 for threshold in thresholds.values()),
            f"It coordinates within: {listing(thresholds, '.2f')}",
        ),
        Claim(
            "Independent learners find a good policy without collisions only on two-robot.",
            crossing["greedy conflicts"].mean < 0.05
            and min(alone["tunnel-to-goal"], alone["isr"]) > OVERHEAD >= alone["two-robot"],
            f"Median greedy steps over the path alone: {listing(alone)} Collisions on two-robot: "
            f"{crossing['greedy conflicts']} when greedy, {crossing['conflicts']} when exploring.",
        ),
        Claim(
            "Neither joint learner has found the shortest paths by the end.",
            min(joint.values()) > 1,
            f"Greedy steps over the path alone, where giving way costs 1: {listing(joint)}",
        ),
    ]


EXPERIMENT = Experiment(
    "2observe", "2Observe in three worlds", "De Hauwere (2011), section 4.5", 50, run
)
