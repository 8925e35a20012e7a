"""What the planner is told about time: the chassis' promises, learned factors and loading."""

import numpy as np

from giveway.engine.records import Ints, columns
from giveway.engine.state import NOBODY, State
from giveway.methods.pcq.belief_map import BeliefMap
from giveway.planning import Timing
from giveway.worlds.units import TICK_MS


def timing_of(state: State, belief: BeliefMap, present: list[int]) -> Timing | None:
    """Return these robots' timing, in lists, or None if every move takes one tick from now."""
    robots, bodies = columns(state.robots)[present], columns(state.bodies)[present]
    factors, cell_factors = belief.robot_factors[present], belief.cell_factors
    loading_ms = robots["load_ms"] * robots["is_loading"]
    load_ms = np.where(
        robots["stations"], state.load_ms[robots["goal"]], robots["load_ms"] - loading_ms
    )
    if state.clock[0].has_bodies:
        return Timing(
            cell_ms=(bodies["cell_ms"] * factors).tolist(),
            stop_ms=bodies["stop_ms"].tolist(),
            turn_ms=bodies["turn_ms"].tolist(),
            about_turn_ms=bodies["about_turn_ms"].tolist(),
            headings=bodies["heading"].tolist(),
            ready_ms=bodies["ready_ms"].tolist(),
            load_ms=load_ms.tolist(),
            next_goals=_next_goals(state, belief)[present].tolist(),
            cell_factors=cell_factors.tolist(),
            has_bodies=True,
        )
    if (factors == 1).all() and (cell_factors == 1).all() and not (loading_ms + load_ms).any():
        return None
    return Timing(
        cell_ms=(TICK_MS * factors).tolist(),
        ready_ms=loading_ms.tolist(),
        load_ms=load_ms.tolist(),
        cell_factors=cell_factors.tolist(),
    )


def _next_goals(state: State, belief: BeliefMap) -> Ints:
    """Return the station after each robot's present one, or NOBODY if it has no route."""
    robots = columns(state.robots)
    goals, routed = np.full(len(robots), NOBODY, np.int32), np.flatnonzero(robots["stations"])
    following = (robots["station"][routed] + 1) % robots["stations"][routed]
    goals[routed] = belief.vertices[state.routes[routed, following]]
    return goals
