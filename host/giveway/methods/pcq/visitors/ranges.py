"""Deciding whether a robot looks at a visitor: by its own cell, and by the visitor's distance."""

from typing import Any

import numpy as np

from giveway.engine.records import Words
from giveway.engine.state import NOBODY
from giveway.methods.pcq.visitors.sightings import NEAR, Situation
from giveway_core.automaton import BOUND, INPUT_SCALE, INPUTS, WEIGHTS
from giveway_core.layout import ZERO
from giveway_core.learners.prioritised import MAX_RANGE
from giveway_core.learners.visitors import FIRST_INPUT


class Reaches:
    """From how far visitors have mattered to one robot, on the way to its present goal."""

    def __init__(self, uses_automaton: bool) -> None:
        self._uses_automaton = uses_automaton
        self._goal = NOBODY
        self._reaches: dict[tuple[int, int], int] = {}  # By the visitor's tag and the robot's cell.

    def range_to_look(self, now: Situation, learner: Words, is_learning: bool) -> int | None:
        """Return the look's RANGE word if the robot is to look, and otherwise None.

        While it learns, it also looks whenever the host's test finds that a visitor matters.
        """
        if now.trip.goal != self._goal:
            self._goal, self._reaches = now.trip.goal, {}
        if cause := now.cause():
            reach = max(self._reaches.get((cause.tag, now.cell), 0), cause.distance)
            self._reaches[cause.tag, now.cell] = reach
            if is_learning or cause.distance <= NEAR:
                return MAX_RANGE + cause.distance - reach
        for sighting in now.sightings:
            if (sighting.tag, now.cell) in self._reaches:
                context = MAX_RANGE + sighting.distance - self._reaches[sighting.tag, now.cell]
                if not self._uses_automaton or prefers_to_look(learner, context):
                    return context
        return None

    def state_dict(self) -> dict[str, Any]:
        return {"goal": self._goal, "reaches": [[*key, far] for key, far in self._reaches.items()]}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self._goal = saved["goal"]
        self._reaches = {(tag, cell): far for tag, cell, far in saved["reaches"]}


def prefers_to_look(learner: Words, context: int) -> bool:
    """Return the likelier choice of a robot's automaton."""
    bound = int(learner[BOUND])
    weights = learner[WEIGHTS : WEIGHTS + 2 * INPUTS].astype(np.int64) - ZERO
    against, towards = weights.clip(-bound, bound).reshape(2, INPUTS)
    inputs = FIRST_INPUT + context * INPUT_SCALE, INPUT_SCALE, 0
    return bool((towards - against) @ inputs >= 0)
