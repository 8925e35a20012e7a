"""The games that the tick loop plays, and what each expects of a method."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from giveway.engine import grid, pursuit, visitors
from giveway.engine.state import State
from giveway.worlds import World
from giveway.worlds.pursuit import Pursuit


class Game(NamedTuple):
    """An environment's dynamics, and the value range and defaults that go with them."""

    begin: Callable[[State], None]  # Places the robots.
    play: Callable[[State], None]  # Carries out their actions, and rewards them.
    largest_value: float  # In points, either side of zero: the value scale must hold it.
    first_value: float  # What values start at.
    settings: Mapping[str, float]  # Defaults that replace the methods' own.
    methods: tuple[str, ...] | None  # Those that can play it, unless all can.


GRID_GAME = Game(grid.begin, grid.play, grid.GOAL_REWARD, 0, settings={}, methods=None)
VISITOR_GAME = GRID_GAME._replace(begin=visitors.begin, play=visitors.play)
PURSUIT_GAME = Game(
    pursuit.begin,
    pursuit.play,
    largest_value=-2 * pursuit.COLLISION_REWARD,  # A joint value counts both predators.
    first_value=2 * pursuit.CAPTURE_REWARD,
    settings={"alpha": 0.3, "gamma": 0.9, "epsilon": 0.2},
    methods=("scq", "utile", "independent", "joint-state", "joint-action"),
)


def game_of(world: World) -> Game:
    if isinstance(world, Pursuit):
        return PURSUIT_GAME
    return VISITOR_GAME if world.visitors else GRID_GAME
