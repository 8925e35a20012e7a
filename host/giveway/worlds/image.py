"""Draws a world as an RGB image, in the colours that the terminal uses."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from rich.color import Color

from giveway.worlds.drawing import robot_colour
from giveway.worlds.floor import FREE, Floor, Position

_FREE, _BLOCKED, _GRID = (255, 255, 255), (64, 64, 64), (224, 224, 224)
_VISITOR = (128, 128, 128)
_USUAL_SIDE = 1024  # Pixels. A cell shrinks to fit the floor into this, within the limits below.
_MIN_CELL, _MAX_CELL = 4, 32


def draw_image(
    floor: Floor,
    robots: Sequence[Position | None],
    goals: Sequence[Position | None],
    closed: Iterable[Position] = (),
    visitors: Iterable[Position] = (),
) -> NDArray[np.uint8]:
    """Return an image of shape (height, width, 3).

    Robots are discs, goals are squares and visitors are grey diamonds.
    """
    # An even size, which video encoders need.
    size = min(max(_USUAL_SIDE // max(floor.width, floor.height) // 2 * 2, _MIN_CELL), _MAX_CELL)
    image = _background(floor, closed, size)
    pen, stroke = ImageDraw.Draw(image), max(1, size // 10)

    def box(position: Position, margin: int) -> tuple[int, int, int, int]:
        left, top = position[0] * size, position[1] * size
        return left + margin, top + margin, left + size - 1 - margin, top + size - 1 - margin

    for near, far in floor.walls:  # A wall runs from the far cell's corner to the near one's.
        ends = far[0] * size, far[1] * size, (near[0] + 1) * size, (near[1] + 1) * size
        pen.line(ends, _BLOCKED, stroke)
    for robot, goal in enumerate(goals):
        if goal is not None:
            pen.rectangle(box(goal, size // 10), outline=_colour(robot), width=stroke)
    for robot, position in enumerate(robots):
        if position is not None:
            pen.ellipse(box(position, size // 5), _colour(robot))
    for position in visitors:
        left, top, right, bottom = box(position, size // 10)
        x, y = (left + right) / 2, (top + bottom) / 2
        pen.polygon([(x, top), (right, y), (x, bottom), (left, y)], _VISITOR)
    return np.array(image)


def _background(floor: Floor, closed: Iterable[Position], size: int) -> Image.Image:
    is_free = np.array([[symbol == FREE for symbol in row] for row in floor.rows])
    for x, y in closed:
        is_free[y, x] = False
    tiles = np.empty((2, size, size, 3), np.uint8)
    tiles[0], tiles[1] = _BLOCKED, _GRID
    tiles[1, 1:, 1:] = _FREE
    pixels = tiles[is_free.astype(int)].swapaxes(1, 2)
    return Image.fromarray(pixels.reshape(floor.height * size, floor.width * size, 3))


def _colour(robot: int) -> tuple[int, int, int]:
    return Color.parse(robot_colour(robot)).get_truecolor()
