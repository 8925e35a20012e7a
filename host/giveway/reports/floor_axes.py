"""Drawing a floor on Matplotlib axes, with one unit for each cell."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap

from giveway.reports.floor_svg import MOST_LABELLED_SIDE, robot_colour
from giveway.reports.place_svg import outer_sides
from giveway.worlds import World, Zone
from giveway.worlds.floor import BLOCKED
from giveway.worlds.names import robot_name

INK = "#17212b"
MOST_NAMED_ROBOTS = 8


def draw_floor(axes: Axes, world: World) -> None:
    """Draw the blocked cells, thin walls, starts and goals. A cell's centre is at its position.

    Starts are capitals and goals are small letters, or G if robots share one.
    """
    blocked = [[symbol == BLOCKED for symbol in row] for row in world.rows]
    shades = ListedColormap(["#fbfcfd", "#4a5766" if has_room_for_labels(world) else "#c3cbd4"])
    axes.imshow(blocked, cmap=shades, vmin=0, vmax=1, interpolation="none")
    for (x, y), (far_x, far_y) in world.walls:
        ends = [far_x - 0.5, x + 0.5], [far_y - 0.5, y + 0.5]
        axes.plot(*ends, color=INK, linewidth=3, zorder=3)
    if len(world.tasks) <= MOST_NAMED_ROBOTS:
        _label_tasks(axes, world)


def draw_zones(axes: Axes, zones: Iterable[Zone]) -> None:
    """Draw a dashed line round each zone."""
    sides = [np.subtract(side, 0.5) for zone in zones for side in outer_sides(zone)]
    axes.add_collection(LineCollection(sides, colors="#5b2d96", linestyles="--"), autolim=False)


def has_room_for_labels(world: World) -> bool:
    """Return whether the cells are drawn large enough to write in."""
    return max(world.width, world.height) <= MOST_LABELLED_SIDE


def _label_tasks(axes: Axes, world: World) -> None:
    def label(x: float, y: float, text: str, colour: str) -> None:
        axes.text(x, y - 0.28, text, color=colour, ha="center", va="center", size=9)

    goals = Counter(task.goal for task in world.tasks)
    for robot, task in enumerate(world.tasks):
        name, colour = robot_name(robot), robot_colour(robot)
        if task.start:
            label(task.start[0] - 0.3, task.start[1], name, colour)
        if task.goal:
            text_and_colour = ("G", INK) if goals[task.goal] > 1 else (name.lower(), colour)
            label(task.goal[0] + 0.3, task.goal[1], *text_and_colour)
