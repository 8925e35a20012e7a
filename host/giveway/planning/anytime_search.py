"""Anytime search, for problems too large for joint search: find some plan, then improve it."""

from itertools import combinations

import numpy as np

from giveway.jit import compiled
from giveway.planning.graph import NONE, Ints, ints, move_between
from giveway.planning.joint_search import optimal_paths
from giveway.planning.lacam import lacam
from giveway.planning.lns import LARGEST_NEIGHBOURHOOD, improve, plan_in_order
from giveway.planning.paths import TimedPath, sum_of_costs
from giveway.planning.policy import Candidate
from giveway.planning.problem import Instance, NoPlan, resource_of
from giveway.planning.reservation_table import FOREVER, ReservationTable, reservation_table
from giveway.planning.sipp import workspace_for
from giveway.planning.temporal_plan_graph import intruders, temporal_plan_graph
from giveway.planning.timing import FIRST_HEADING, READY

PRIORITY_ORDERS = 40
# In moves of single robots: to find a solution, and then to improve it.
GROUP_LACAM, SHORT_LACAM, LONG_LACAM, FURTHER_LACAM = 10_000, 50_000, 1_000_000, 100_000
MOST_LACAM_TRIES = 1 << 16
PAIR_LIMIT = 40_000
COOLING_STEPS = 40
FIRST_TEMPERATURE, LAST_TEMPERATURE = 1.5, 0.15
REPAIR_TEMPERATURE, MOST_AMBIGUITIES_TO_REPAIR = 0.2, 12
PLATEAU_TEMPERATURE = 1e-9  # It accepts what is no worse.
QUICK_ROUNDS = 8  # for each robot
CUBED_DELAY_PER_ROUND, MOST_QUICK_ROUNDS = 10_000, 3_000
ROUNDS_PER_DELAY = 500
STEPS_TO_REPLAN = 1_500_000
VISITS_TO_REFINE, MOST_REFINEMENTS, MOST_FRUITLESS_TRIES = 1_000_000, 1_000, 200
# Slip adds waiting, and so looks. This share leaves room for that under a fifth.
LOOK_SHARE = 0.15
LOOK_COST, EXCESS_COST, AMBIGUITY_COST = 0.3, 0.2, 40


class AnytimeSearch:
    """The steps of the search, which share an instance and a random stream.

    Their paths are in the instance's units of time.
    """

    def __init__(self, instance: Instance, seed: int, is_for_throughput: bool = False) -> None:
        self.instance = instance
        self._is_for_throughput = is_for_throughput
        self.random = np.random.default_rng(seed)

    def first_paths(self, kept: dict[int, TimedPath], quick: bool = False) -> list[TimedPath]:
        """Find any solution, with as many of the `kept` paths as possible. Raises `NoPlan`."""
        return self.prioritised(kept) or self.complete_search(quick)

    def complete_search(self, quick: bool) -> list[TimedPath]:
        """Search over joint moves, but only briefly for a way to keep groups. Raises `NoPlan`."""
        further, has_groups = 0 if quick else FURTHER_LACAM, self.instance.has_groups
        if paths := self._lacam(GROUP_LACAM if has_groups else SHORT_LACAM, further):
            return paths
        if not (quick or has_groups):
            for pair in combinations(range(len(self.instance.starts)), 2):
                # This raises if two robots could not manage even with the floor to themselves.
                optimal_paths(self.instance.only(list(pair)), PAIR_LIMIT)
            if paths := self._lacam(LONG_LACAM, further):
                return paths
        raise NoPlan(
            "No plan was found, though one may exist.", "Try another seed, or fewer robots."
        )

    def _lacam(self, moves: int, further_moves: int) -> list[TimedPath] | None:
        robots = len(self.instance.starts)
        tries = min(moves // robots, MOST_LACAM_TRIES)
        paths = lacam(self.instance, self._seed(), tries, further_moves // robots)
        return self.retimed(paths) if paths and self.instance.durations.is_timed else paths

    def prioritised(self, kept: dict[int, TimedPath]) -> list[TimedPath] | None:
        """Plan one robot after another. One that finds no path goes first the next time."""
        instance = self.instance
        ordered = instance.order.tolist()
        nearest_first = np.argsort(instance.quickest, stable=True).tolist()
        queue = ordered + [robot for robot in nearest_first if robot not in ordered]
        for _ in range(PRIORITY_ORDERS):
            kept = self._without_intruders(kept)
            group = ints([robot for robot in queue if robot not in kept])
            table, planned = self._planned_in_order(instance, self._retimed(kept), group)
            if planned == len(group):
                return table.paths()
            failed = int(group[planned])
            queue.insert(0, queue.pop(queue.index(failed)))
            kept = self._out_of_the_way(kept, int(instance.starts[failed]))
        return None

    def with_late_start(self) -> list[TimedPath] | None:
        """Plan one robot first, but as if it set out late, which gives the others time to make way.

        The paths that are returned do not have that delay.
        """
        instance, durations = self.instance, self.instance.durations
        group, times = ints(self.random.permutation(len(instance.starts))), durations.robots.copy()
        times[group[0], READY] += self.random.integers(2 * instance.quickest.max() + 1)
        late = instance._replace(durations=durations._replace(robots=times))
        table, planned = self._planned_in_order(late, {}, group)
        return self.retimed(table.paths()) if planned == len(group) else None

    def _planned_in_order(
        self, instance: Instance, fixed: dict[int, TimedPath], group: Ints
    ) -> tuple[ReservationTable, int]:
        table = reservation_table(instance, fixed)
        work = workspace_for(instance, table, self._seed(), self._is_for_throughput)
        return table, compiled(plan_in_order)(instance, table, work, group, FOREVER * len(group))

    def _out_of_the_way(self, kept: dict[int, TimedPath], start: int) -> dict[int, TimedPath]:
        """Drop the paths that use a cell or its group. If none does, drop all."""
        is_held = self.instance.groups == resource_of(self.instance, start)
        is_held[start] = True
        clear = {robot: path for robot, path in kept.items() if not is_held[path.cells].any()}
        return clear if len(clear) < len(kept) else {}

    def _without_intruders(self, kept: dict[int, TimedPath]) -> dict[int, TimedPath]:
        if not (kept and self.instance.has_groups):
            return kept
        dropped = intruders(self.instance.only(list(kept)), list(kept.values()))
        return {robot: kept[robot] for place, robot in enumerate(kept) if place not in dropped}

    def retimed(self, paths: list[TimedPath]) -> list[TimedPath]:
        """Return the quickest paths with the same cells, and the same order in each."""
        return temporal_plan_graph(self.instance, paths).timed_paths()

    def _retimed(self, paths: dict[int, TimedPath]) -> dict[int, TimedPath]:
        if not paths:
            return {}
        graph = temporal_plan_graph(self.instance.only(list(paths)), list(paths.values()))
        return dict(zip(paths, graph.timed_paths(), strict=True))

    def cost(self, paths: list[TimedPath]) -> int:
        """Return the sum of the arrivals, plus what the last headings add to the ways on."""
        instance, total = self.instance, sum_of_costs(paths)
        for robot, (cells, _) in enumerate(paths if instance.time_to_go.shape[2] > 1 else ()):
            heading = instance.durations.robots[robot, FIRST_HEADING]
            if len(cells) > 1:
                heading = move_between(instance.neighbours, cells[-2], cells[-1])
            total += int(instance.time_to_go[robot, cells[-1], heading])
        return total

    def briefly_improved(self, paths: list[TimedPath]) -> list[TimedPath]:
        """Run a few rounds of LNS, as for a plan that will soon be replaced."""
        robots, instance = len(paths), self.instance
        if not self._is_for_throughput:
            return self.improved(paths, QUICK_ROUNDS * robots)
        # The rounds save little unless the floor is congested, and then they save much.
        delay = (self.cost(paths) - instance.lower_bound) // instance.durations.step
        rounds = min(robots + delay**3 // CUBED_DELAY_PER_ROUND, MOST_QUICK_ROUNDS)
        return self.improved(paths, rounds, PLATEAU_TEMPERATURE)

    def default_rounds(self, paths: list[TimedPath]) -> int:
        """Choose the rounds of LNS: more where there is more delay, fewer where each is slow."""
        cost, step = self.cost(paths), self.instance.durations.step
        affordable = STEPS_TO_REPLAN * len(paths) * step // max(cost, 1)
        return min(ROUNDS_PER_DELAY * (cost - self.instance.lower_bound) // step, affordable)

    def annealed(self, paths: list[TimedPath], rounds: int) -> list[TimedPath]:
        """Run LNS under simulated annealing, and return the best paths seen."""
        best = paths
        schedule = np.geomspace(FIRST_TEMPERATURE, LAST_TEMPERATURE, COOLING_STEPS)
        for step, temperature in enumerate(schedule):
            paths = self.improved(paths, (rounds + step) // COOLING_STEPS, temperature)
            best = min(paths, best, key=self.cost)
        return best

    def improved(
        self, paths: list[TimedPath], rounds: int, temperature: float = 0.0, focus: int = NONE
    ) -> list[TimedPath]:
        """Run LNS at one temperature."""
        if focus == NONE and self.cost(paths) == self.instance.lower_bound:
            return paths
        table = reservation_table(self.instance, dict(enumerate(paths)))
        members = np.empty(min(LARGEST_NEIGHBOURHOOD, len(paths)), np.int32)
        work = workspace_for(self.instance, table, self._seed(), self._is_for_throughput)
        compiled(improve)(self.instance, table, work, members, rounds, float(temperature), focus)
        return table.paths()

    def refined(self, original: Candidate) -> Candidate:
        """Trade a few steps for paths that the robots can follow, and with few looks."""
        if len(original.ambiguities) > MOST_AMBIGUITIES_TO_REPAIR:
            return original
        candidate = original
        attempts = VISITS_TO_REFINE // len(candidate.graph.cell)
        fruitless, best = 0, _penalised_cost(candidate)
        for _ in range(min(attempts, MOST_REFINEMENTS)):
            if best == _cost_in_steps(candidate) or fruitless == MOST_FRUITLESS_TRIES:
                break
            if candidate.runnable:
                focus = self.random.integers(len(candidate.paths))
                rounds, temperature = 4, LAST_TEMPERATURE
            else:
                # The longer an ambiguity lasts, the more steps a way round it may cost.
                focus = self.random.choice(candidate.robots_to_replan())
                rounds, temperature = 8, REPAIR_TEMPERATURE * (1 + fruitless)
            paths = self.improved(candidate.graph.timed_paths(), rounds, temperature, int(focus))
            trial = Candidate(self.instance, paths, candidate.capacity)
            score = _penalised_cost(trial)
            fruitless = 0 if score < best else fruitless + 1
            if score <= best:
                candidate, best = trial, score
        return candidate if candidate.runnable else original

    def _seed(self) -> int:
        return int(self.random.integers(1 << 62))


def _cost_in_steps(candidate: Candidate) -> float:
    return candidate.cost / candidate.instance.durations.step


def _penalised_cost(candidate: Candidate) -> float:
    """Return the steps, plus a penalty for each thing that makes a plan hard to run."""
    surplus_looks = max(candidate.looks() - LOOK_SHARE * sum_of_costs(candidate.paths), 0)
    ambiguities = AMBIGUITY_COST * len(candidate.ambiguities) + EXCESS_COST * candidate.excess.sum()
    return float(_cost_in_steps(candidate) + ambiguities + LOOK_COST * surplus_looks)
