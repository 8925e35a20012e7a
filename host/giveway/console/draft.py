"""A world that is being drawn. Unlike a `World`, it may be unfinished or impossible."""

import math
import re
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

from giveway.engine import DEFAULT_METHOD
from giveway.errors import InputError
from giveway.worlds import Change, Position, Task, World
from giveway.worlds.floor import BLOCKED, FREE, Wall
from giveway.worlds.limits import MAX_ROBOTS
from giveway.worlds.names import robot_name

TOOLS = "Wall", "Erase", "Thin wall", "Start", "Goal"
MOST_SIDE = 250
_UNDO_STEPS = 200


@dataclass(frozen=True)
class Drawing:
    rows: tuple[str, ...]
    walls: frozenset[Wall]
    tasks: tuple[Task, ...]
    changes: tuple[Change, ...] = ()


class Draft:
    """It keeps what the editor cannot draw, such as routes and changes, from its origin."""

    def __init__(self) -> None:
        self.name = "my world"
        self.robot = 0
        self.tool = TOOLS[0]
        self.method, self.episodes = DEFAULT_METHOD, 200  # For a trial.
        self._origin: World | None = None
        self._history: deque[Drawing] = deque(maxlen=_UNDO_STEPS)
        self._saved: dict[Path, str] = {}
        tasks = Task((0, 2), (8, 2)), Task((8, 4), (0, 4))
        self.drawing = self._blank = Drawing((FREE * 9,) * 7, frozenset(), tasks)

    @property
    def size(self) -> Position:
        return len(self.drawing.rows[0]), len(self.drawing.rows)

    def world(self) -> World:
        """Return the drawing as a world, or raise an `InputError` that says what is missing."""
        origin = self._origin
        for robot, task in enumerate(self.drawing.tasks):
            if task.goal is None and not (origin and task in origin.tasks):
                raise InputError(f"Robot {robot_name(robot)} has no goal.", "Draw one with Goal.")
        parts = {"name": self.name, **vars(self.drawing)}
        return replace(origin, **parts) if origin else World(**parts)

    def start_from(self, world: World | None) -> None:
        if world and (type(world) is not World or max(world.width, world.height) > MOST_SIDE):
            raise InputError(
                f"The editor takes plain floors of up to {MOST_SIDE} cells a side.",
                "Edit this world as text.",
            )
        self._origin = world
        drawing = world and Drawing(world.rows, world.walls, world.tasks, world.changes)
        self._change(**vars(drawing or self._blank))

    def draw(self, x: float, y: float, is_drag: bool = False) -> None:
        """Use the tool at a point. A drag is undone together with the press that began it."""
        (width, height), at = self.size, (math.floor(x), math.floor(y))
        if not (0 <= at[0] < width and 0 <= at[1] < height):
            return
        drawing = self.drawing
        if self.tool == "Thin wall":
            if not is_drag:
                self._toggle_wall(at, x - at[0] - 0.5, y - at[1] - 0.5)
        elif self.tool == "Wall":
            is_taken = any(at in (task.start, task.goal, *task.route) for task in drawing.tasks)
            self._change(is_drag, rows=drawing.rows if is_taken else self._rows_with(at, BLOCKED))
        elif self.tool == "Erase":
            walls = frozenset(wall for wall in drawing.walls if at not in wall)
            self._change(is_drag, rows=self._rows_with(at, FREE), walls=walls)
        elif drawing.rows[at[1]][at[0]] == FREE or not is_drag:
            tasks, task = list(drawing.tasks), drawing.tasks[self.robot]
            is_start = self.tool == "Start"
            tasks[self.robot] = replace(task, start=at) if is_start else Task(task.start, at)
            self._change(is_drag, rows=self._rows_with(at, FREE), tasks=tuple(tasks))

    def resize(self, width: int, height: int) -> None:
        width, height = (min(max(side, 1), MOST_SIDE) for side in (width, height))
        if (width, height) == self.size:
            return

        def kept(at: Position | None) -> Position | None:
            return at and (min(at[0], width - 1), min(at[1], height - 1))

        drawing = self.drawing
        rows = (*drawing.rows, *[""] * height)[:height]
        self._change(
            rows=tuple(row[:width].ljust(width, FREE) for row in rows),
            walls=frozenset(wall for wall in drawing.walls if kept(wall[1]) == wall[1]),
            tasks=tuple(replace(t, start=kept(t.start), goal=kept(t.goal)) for t in drawing.tasks),
        )

    def add_robot(self) -> None:
        tasks, rows = self.drawing.tasks, self.drawing.rows
        taken = {at for task in tasks for at in (task.start, task.goal)}
        cells = ((x, y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == FREE)
        start = next((at for at in cells if at not in taken), None)
        if start and len(tasks) < MAX_ROBOTS:
            self._change(tasks=(*tasks, Task(start, None)))
            self.robot, self.tool = len(tasks), "Goal"

    def remove_robot(self) -> None:
        """Remove the chosen robot and its changes, and renumber the robots after it."""
        gone, tasks = self.robot, self.drawing.tasks
        if len(tasks) > 1:
            changes = (
                replace(c, robot=c.robot - 1) if c.robot is not None and c.robot > gone else c
                for c in self.drawing.changes
                if c.robot != gone
            )
            self._change(tasks=tasks[:gone] + tasks[gone + 1 :], changes=tuple(changes))

    def undo(self) -> None:
        if self._history:
            self._adopt(self._history.pop())

    @property
    def file_name(self) -> str:
        return (re.sub(r"\W+", "-", self.name.lower()).strip("-")[:60] or "world") + ".toml"

    def save(self, folder: Path) -> Path:
        """It writes over no file but its own last save."""
        path, text = folder / self.file_name, self.world().to_toml()
        try:
            is_own = path in self._saved and path.is_file()
            is_own = is_own and path.read_bytes() == self._saved[path].encode()
            with path.open("w" if is_own else "x", encoding="utf-8", newline="\n") as file:
                file.write(text)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.", "Give the world another name.") from None
        self._saved[path] = text
        return path

    def _toggle_wall(self, at: Position, dx: float, dy: float) -> None:
        step = (1 if dx > 0 else -1, 0) if abs(dx) > abs(dy) else (0, 1 if dy > 0 else -1)
        near, far = sorted([at, (at[0] + step[0], at[1] + step[1])])
        if min(near) >= 0 and far[0] < self.size[0] and far[1] < self.size[1]:
            self._change(walls=self.drawing.walls ^ {(near, far)})

    def _rows_with(self, at: Position, symbol: str) -> tuple[str, ...]:
        (x, y), rows = at, self.drawing.rows
        return (*rows[:y], rows[y][:x] + symbol + rows[y][x + 1 :], *rows[y + 1 :])

    def _change(self, is_drag: bool = False, **parts: object) -> None:
        if not is_drag:
            self._history.append(self.drawing)
        self._adopt(replace(self.drawing, **parts))  # type: ignore[arg-type]

    def _adopt(self, drawing: Drawing) -> None:
        self.drawing, self.robot = drawing, min(self.robot, len(drawing.tasks) - 1)
