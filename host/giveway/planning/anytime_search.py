"""Plans for more robots than joint search can take: find some plan, then improve it."""

from itertools import combinations

import numpy as np

from giveway.jit import compiled
from giveway.planning.dependency_graph import order_visits
from giveway.planning.joint_search import best_routes
from giveway.planning.lacam import untangle
from giveway.planning.lns import LARGEST_GROUP, book_in_turn, improve
from giveway.planning.paths import Route, total_steps
from giveway.planning.policy import Draft
from giveway.planning.problem import NONE, NoPlan, Task, ints
from giveway.planning.reservation_table import FOREVER, timetable_of
from giveway.planning.sipp import scratch_for

PRIORITY_ORDERS = 40
BRIEF_UNTANGLING, LONG_UNTANGLING = 50_000, 1_000_000  # moves of single robots
PAIR_LIMIT = 40_000
COOLING_STEPS = 40
FIRST_HEAT, LAST_HEAT = 1.5, 0.15
MENDING_HEAT, MENDABLE_FAULTS = 0.2, 12
ROUNDS_PER_DELAY = 500
STEPS_TO_REPLAN = 1_500_000
VISITS_TO_POLISH, MOST_POLISHINGS, PATIENCE = 1_000_000, 1_000, 200
# Slip adds waiting, and so looks. This share leaves room for that under a fifth.
LOOK_SHARE = 0.15
LOOK_COST, EXCESS_COST, FAULT_COST = 0.3, 0.2, 40


class AnytimeSearch:
    def __init__(self, task: Task, seed: int) -> None:
        self.task = task
        self.random = np.random.default_rng(seed)

    def first_routes(self, kept: dict[int, Route]) -> list[Route]:
        """Some solution. It holds on to the `kept` routes as far as it can."""
        if routes := self._by_priority(kept) or self._untangled(BRIEF_UNTANGLING):
            return routes
        for pair in combinations(range(len(self.task.starts)), 2):
            # This raises if two robots could not manage even with the floor to themselves.
            best_routes(self.task.only(list(pair)), PAIR_LIMIT)
        if routes := self._untangled(LONG_UNTANGLING):
            return routes
        raise NoPlan(
            "No plan was found, though one may exist. Try another seed, or fewer robots.",
            proved=False,
        )

    def _untangled(self, moves: int) -> list[Route] | None:
        return untangle(self.task, self._seed(), min(moves // len(self.task.starts), FOREVER // 2))

    def _by_priority(self, kept: dict[int, Route]) -> list[Route] | None:
        """Route one robot after another. One that finds no way goes first the next time."""
        task = self.task
        ordered = task.order.tolist()
        queue = ordered + [r for r in np.argsort(task.alone, stable=True) if r not in ordered]
        for _ in range(PRIORITY_ORDERS):
            table = timetable_of(task, self._retimed(kept))
            group = ints([robot for robot in queue if robot not in kept])
            scratch = scratch_for(table, self._seed())
            booked = compiled(book_in_turn)(task, table, scratch, group, FOREVER * len(group))
            if booked == len(group):
                return table.routes()
            stuck = group[booked]
            queue.insert(0, queue.pop(queue.index(stuck)))
            clear = {r: route for r, route in kept.items() if task.starts[stuck] not in route.cells}
            kept = clear if len(clear) < len(kept) else {}
        return None

    def _retimed(self, routes: dict[int, Route]) -> dict[int, Route]:
        if not routes:
            return {}
        visits = order_visits(self.task.only(list(routes)), list(routes.values()))
        return dict(zip(routes, visits.routes(), strict=True))

    def default_rounds(self, routes: list[Route]) -> int:
        """More rounds where there is more delay to remove, and fewer where each is slow."""
        steps = total_steps(routes)
        affordable = STEPS_TO_REPLAN * len(routes) // max(steps, 1)
        return min(ROUNDS_PER_DELAY * (steps - self.task.lower_bound), affordable)

    def annealed(self, routes: list[Route], rounds: int) -> list[Route]:
        best = routes
        for step, heat in enumerate(np.geomspace(FIRST_HEAT, LAST_HEAT, COOLING_STEPS)):
            routes = self.regrouped(routes, (rounds + step) // COOLING_STEPS, heat)
            best = min(routes, best, key=total_steps)
        return best

    def regrouped(
        self, routes: list[Route], rounds: int, heat: float = 0.0, focus: int = NONE
    ) -> list[Route]:
        if focus == NONE and total_steps(routes) == self.task.lower_bound:
            return routes
        table = timetable_of(self.task, dict(enumerate(routes)))
        members = np.empty(min(LARGEST_GROUP, len(routes)), np.int32)
        scratch = scratch_for(table, self._seed())
        compiled(improve)(self.task, table, scratch, members, rounds, float(heat), focus)
        return table.routes()

    def polished(self, rough: Draft) -> Draft:
        """Trade a few steps for routes that the robots can follow, and with few looks."""
        if len(rough.faults) > MENDABLE_FAULTS:
            return rough
        draft = rough
        attempts = VISITS_TO_POLISH // len(draft.visits.cell)
        fruitless, badness = 0, _badness(draft)
        for _ in range(min(attempts, MOST_POLISHINGS)):
            if badness == draft.cost or fruitless == PATIENCE:
                break
            if draft.runnable:
                focus, rounds, heat = self.random.integers(len(draft.routes)), 4, LAST_HEAT
            else:
                # The longer a fault lasts, the more steps a way round it may cost.
                focus = self.random.choice(draft.culprits())
                rounds, heat = 8, MENDING_HEAT * (1 + fruitless)
            trial = Draft(
                self.task, self.regrouped(draft.routes, rounds, heat, int(focus)), draft.capacity
            )
            score = _badness(trial)
            fruitless = 0 if score < badness else fruitless + 1
            if score <= badness:
                draft, badness = trial, score
        return draft if draft.runnable else rough

    def _seed(self) -> int:
        return int(self.random.integers(1 << 62))


def _badness(draft: Draft) -> float:
    """The steps, plus a price on each thing that makes a plan hard to run."""
    surplus_looks = max(draft.looks() - LOOK_SHARE * draft.cost, 0)
    faults = FAULT_COST * len(draft.faults) + EXCESS_COST * draft.excess.sum()
    return float(draft.cost + faults + LOOK_COST * surplus_looks)
