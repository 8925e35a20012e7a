"""The predators' world of Kok and Vlassis (2004), as seen from the prey."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from giveway.worlds.floor import STEPS, rows_of
from giveway.worlds.tasks import Task
from giveway.worlds.world import World

SIDE = 10
PREY = (5, 5)
RULES = (
    "The map wraps round at its edges, and moves with the prey, which is the block.\n"
    "Two predators capture it when both are next to it and exactly one steps onto it."
)


@dataclass(frozen=True)
class Pursuit(World):
    """A torus whose one blocked cell is the prey. When the prey moves, the predators shift."""

    @cached_property
    def two_way_neighbours(self) -> NDArray[np.int32]:
        ys, xs = np.nonzero(self._numbers >= 0)
        table = [self._numbers[(ys + dy) % SIDE, (xs + dx) % SIDE] for dx, dy in STEPS]
        return np.ascontiguousarray(np.stack(table, axis=1), dtype=np.int32)

    @cached_property
    def prey_distances(self) -> NDArray[np.int64]:
        """Each cell's distance from the prey. That is in the middle, so wrapping never helps."""
        return np.asarray(np.abs(np.array(self.positions) - PREY).sum(axis=1))

    def to_toml(self) -> str:
        """Return a text that only names this world, since no world file can describe it."""
        return f'built_in = "{self.name}"\n'


def _pursuit() -> Pursuit:
    free = np.ones((SIDE, SIDE), np.bool_)
    free[PREY] = False
    # Local values start untrained here, and scq has 1,248 coordinated states.
    rules = {"local_pace": 1, "halvings": 4}
    settings = {
        "scq": rules | {"capacity": 1248},
        "utile": rules | {"capacity": 2560, "distance": SIDE},
    }
    predators = (Task(None, None),) * 2
    return Pursuit("pursuit", rows_of(free), frozenset(), predators, settings=settings)


PURSUIT = _pursuit()
