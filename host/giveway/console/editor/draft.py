"""A world that is being drawn: its drawing, what can be undone, and its file."""

import re
from collections import deque
from dataclasses import dataclass, field, replace
from pathlib import Path

from giveway.console.editor.drawing import Drawing
from giveway.console.editor.tools import NEW_ITEMS, Tools
from giveway.engine import DEFAULT_METHOD
from giveway.errors import InputError
from giveway.files.atomic import write_atomically
from giveway.files.text import counted
from giveway.worlds import Task, World
from giveway.worlds.floor import FREE
from giveway.worlds.limits import MAX_ROBOTS, MAX_SIDE
from giveway.worlds.names import clean_name

_UNDO_STEPS = 200
_BLANK = Drawing((FREE * 9,) * 7, frozenset(), (Task((0, 2), (8, 2)), Task((8, 4), (0, 4))))


@dataclass
class Document:
    """What a drawing belongs to. "Start from" begins a new one."""

    name: str = "my world"
    origin: World | None = None  # It supplies what cannot be drawn, such as settings.
    saved: dict[Path, str] = field(default_factory=dict)  # The text last written to each file.


class Draft:
    """The editor's state: a document, its drawing, the tools and what can be undone."""

    def __init__(self) -> None:
        self.tools = Tools()
        self.method, self.episodes = DEFAULT_METHOD, 200  # For a trial.
        self.document, self.drawing = Document(), _BLANK
        self._history: deque[tuple[Document, Drawing]] = deque(maxlen=_UNDO_STEPS)
        self._gesture: object = None  # Changes of one gesture are undone together.

    @classmethod
    def of(cls, world: World | None, file: Path | None = None) -> "Draft":
        draft = cls()
        draft.start_from(world, file)
        draft._history.clear()
        return draft

    def copy(self) -> "Draft":
        """Return a draft of the same drawing, with its own record of the files that it wrote."""
        other = Draft()
        other.document = replace(self.document, saved=dict(self.document.saved))
        other.drawing = self.drawing
        return other

    def world(self) -> World:
        """Return the drawing as a world, or raise an `InputError` that says what is wrong."""
        origin, parts = self.document.origin, {"name": self.document.name, **vars(self.drawing)}
        return replace(origin, **parts) if origin else World(**parts)

    def undrawn_parts(self) -> list[str]:
        """Name what the world holds besides its drawing. All of it is saved."""
        origin, changes = self.document.origin, self.drawing.changes
        parts = [counted(len(changes), "change")] if changes else []
        if origin:
            parts += [f"settings for {method}" for method in origin.settings]
            parts += [f"cells of {origin.cell_size:g} m"] if origin.cell_size else []
            parts += [] if origin.thesis_exchange else ["the rule against exchanging cells"]
        return parts

    def start_from(self, world: World | None, file: Path | None = None) -> None:
        """Begin a new document, from a world or from an empty floor.

        Saving may replace the world's `file`, but only if it is just as the editor would write it.
        """
        if world and type(world) is not World:
            raise InputError(f"No world file can describe {world.name}.", "Open another world.")
        self._history.append((self.document, self.drawing))
        self.document, self._gesture = Document(), None
        if world:
            saved = {file.absolute(): world.to_toml()} if file else {}
            self.document = Document(
                clean_name(f"my {world.name.removeprefix('my ')}"), world, saved
            )
        self._adopt(Drawing.of(world) if world else _BLANK)

    def draw(self, x: float, y: float, is_drag: bool = False) -> None:
        """Use the tool at a point. A drag is undone together with the press that began it."""
        if not is_drag:
            self._gesture = None
        self._change(self.tools.use(self.drawing, x, y, is_drag), "stroke")

    def resize(self, width: int, height: int) -> None:
        width, height = (min(max(side, 1), MAX_SIDE) for side in (width, height))
        if (width, height) != self.drawing.size:
            self._change(self.drawing.resized(width, height))

    def edit(self, **values: object) -> None:
        """Set fields of the chosen robot, station, zone or visitor."""
        tools = self.tools
        if item := tools.item(self.drawing):
            gesture = tools.kind, tools.chosen[tools.kind], *values
            self._change(tools.with_item(self.drawing, replace(item, **values)), gesture)

    def add(self) -> None:
        """Add a robot, zone or visitor, whichever the tool works on, and choose it."""
        drawing, kind = self.drawing, self.tools.kind
        if item := self._new_task() if kind == "tasks" else NEW_ITEMS.get(kind):
            self.tools.chosen[kind] = len(getattr(drawing, kind))
            self._change(self.tools.with_item(drawing, item))
            if kind == "tasks":
                self.tools.take("Goal")

    def remove(self) -> None:
        """Remove the chosen robot, station, zone or visitor. The last robot stays."""
        if self.tools.kind != "tasks":
            self._change(self.tools.with_item(self.drawing, None))
        elif len(self.drawing.tasks) > 1:
            self._change(self.drawing.without_robot(self.tools.chosen["tasks"]))

    def undo(self) -> None:
        if self._history:
            self.document, drawing = self._history.pop()
            self._gesture = self.tools.passage_end = None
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

    def _new_task(self) -> Task | None:
        tasks, rows = self.drawing.tasks, self.drawing.rows
        taken = {at for task in tasks for at in (task.start, task.goal)}
        cells = ((x, y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == FREE)
        start = next((at for at in cells if at not in taken), None)
        return Task(start, None) if start and len(tasks) < MAX_ROBOTS else None

    def _change(self, drawing: Drawing, gesture: object = None) -> None:
        if drawing != self.drawing:
            if gesture is None or gesture != self._gesture:
                self._history.append((self.document, self.drawing))
            self._gesture = gesture
            self._adopt(drawing)

    def _adopt(self, drawing: Drawing) -> None:
        self.drawing = drawing
        for kind, index in self.tools.chosen.items():
            self.tools.chosen[kind] = max(0, min(index, len(getattr(drawing, kind)) - 1))
