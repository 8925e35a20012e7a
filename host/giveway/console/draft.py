"""A world that is being drawn. Unlike a `World`, it may be unfinished or impossible."""

import math
import re
from collections import deque
from dataclasses import dataclass, field, replace
from pathlib import Path

from giveway.engine import DEFAULT_METHOD
from giveway.errors import InputError
from giveway.files.atomic import write_atomically
from giveway.worlds import Change, Position, Task, World
from giveway.worlds.floor import BLOCKED, FREE, Wall
from giveway.worlds.limits import MAX_ROBOTS
from giveway.worlds.names import robot_name

TOOLS = "Wall", "Erase", "Thin wall", "Start", "Goal"
MOST_SIDE = 250
_UNDO_STEPS = 200


@dataclass(frozen=True)
class Drawing:
    """The parts of a world that the editor changes."""

    rows: tuple[str, ...]
    walls: frozenset[Wall]
    tasks: tuple[Task, ...]
    changes: tuple[Change, ...] = ()


_BLANK = Drawing((FREE * 9,) * 7, frozenset(), (Task((0, 2), (8, 2)), Task((8, 4), (0, 4))))


@dataclass
class Document:
    """What a drawing belongs to. "Start from" begins a new one."""

    name: str = "my world"
    origin: World | None = None  # It supplies what cannot be drawn, such as settings.
    saved: dict[Path, str] = field(default_factory=dict)  # The text last written to each file.


class Draft:
    """The editor's state: a document, its drawing, the chosen tool and what can be undone."""

    def __init__(self) -> None:
        self.robot = 0
        self.tool = TOOLS[0]
        self.method, self.episodes = DEFAULT_METHOD, 200  # For a trial.
        self.document, self.drawing = Document(), _BLANK
        self._history: deque[tuple[Document, Drawing]] = deque(maxlen=_UNDO_STEPS)

    def copy(self) -> "Draft":
        """Return a draft of the same drawing, which may not replace this one's files."""
        other = Draft()
        other.document, other.drawing = replace(self.document, saved={}), self.drawing
        return other

    @property
    def size(self) -> Position:
        return len(self.drawing.rows[0]), len(self.drawing.rows)

    def world(self) -> World:
        """Return the drawing as a world, or raise an `InputError` that says what is missing."""
        origin = self.document.origin
        for robot, task in enumerate(self.drawing.tasks):
            if task.goal is None and not (origin and task in origin.tasks):
                raise InputError(f"Robot {robot_name(robot)} has no goal.", "Draw one with Goal.")
        parts = {"name": self.document.name, **vars(self.drawing)}
        return replace(origin, **parts) if origin else World(**parts)

    def start_from(self, world: World | None) -> None:
        """Begin a new document, from a world or from an empty floor."""
        if world and (type(world) is not World or max(world.width, world.height) > MOST_SIDE):
            raise InputError(
                f"The editor takes plain floors of up to {MOST_SIDE} cells a side.",
                "Edit this world as text.",
            )
        drawing = world and Drawing(world.rows, world.walls, world.tasks, world.changes)
        self._change(**vars(drawing or _BLANK))
        self.document = (
            Document(f"my {world.name.removeprefix('my ')}", world) if world else Document()
        )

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
            tasks[self.robot] = replace(task, start=at) if is_start else _with_goal(task, at)
            self._change(is_drag, rows=self._rows_with(at, FREE), tasks=tuple(tasks))

    def resize(self, width: int, height: int) -> None:
        width, height = (min(max(side, 1), MOST_SIDE) for side in (width, height))
        if (width, height) == self.size:
            return

        def inside(at: Position) -> Position:
            return min(at[0], width - 1), min(at[1], height - 1)

        def task_inside(task: Task) -> Task:
            start, goal = (at and inside(at) for at in (task.start, task.goal))
            return replace(task, start=start, goal=goal, route=tuple(map(inside, task.route)))

        drawing = self.drawing
        rows = (*drawing.rows, *[""] * height)[:height]
        self._change(
            rows=tuple(row[:width].ljust(width, FREE) for row in rows),
            walls=frozenset(wall for wall in drawing.walls if inside(wall[1]) == wall[1]),
            tasks=tuple(map(task_inside, drawing.tasks)),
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
            self.document, drawing = self._history.pop()
            self._adopt(drawing)

    @property
    def file_name(self) -> str:
        return (
            re.sub(r"\W+", "-", self.document.name.lower()).strip("-")[:60] or "world"
        ) + ".toml"

    def save(self, folder: Path) -> Path:
        """Write the world into a folder, over no file but this document's own last save."""
        path, text = folder / self.file_name, self.world().to_toml()
        saved = self.document.saved
        try:
            if path.is_file() and path in saved and path.read_bytes() == saved[path].encode():
                write_atomically(path, text)
            else:
                with path.open("x", encoding="utf-8", newline="") as file:
                    file.write(text)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.", "Give the world another name.") from None
        saved[path] = text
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
            self._history.append((self.document, self.drawing))
        self._adopt(replace(self.drawing, **parts))  # type: ignore[arg-type]

    def _adopt(self, drawing: Drawing) -> None:
        self.drawing, self.robot = drawing, min(self.robot, len(drawing.tasks) - 1)


def _with_goal(task: Task, goal: Position) -> Task:
    """Move a task's goal. On a route, that is the first station."""
    return replace(task, goal=goal, route=task.route and (goal, *task.route[1:]))
