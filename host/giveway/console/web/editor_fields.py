"""The editor's fields for the chosen robot, station, zone or visitor."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui

from giveway.console.editor.draft import Draft
from giveway.console.web.templates import TEMPLATES
from giveway.console.web.widgets import Panel, box, button, field, text
from giveway.worlds import Station, Task, Visitor, Zone
from giveway.worlds.limits import MAX_LOAD_S, MAX_STATION_NAME_LENGTH

FOR_EVER = 2**31 - 1  # The end of a zone that has only a first episode.
_NOUNS = {"tasks": "robot", "stations": "station", "zones": "zone", "visitors": "visitor"}


class EditorFields:
    """Chooses, adds, removes and sets the items that the editor's tool works on."""

    def __init__(self, draft: Draft, do: Callable[..., None]) -> None:
        self._draft, self._do = draft, do
        self._built: object = None
        self._robot_picker = Panel(lambda numbers: self._do(self._choose, *numbers))
        self._box = box("stack")

    async def refresh(self) -> None:
        tools, drawing = self._draft.tools, self._draft.drawing
        if self._built != self._contents():
            self._built = self._contents()
            self._box.clear()
            with self._box:
                self._build()
        robots = len(drawing.tasks) * (tools.kind == "tasks")
        picker = TEMPLATES.render("robot_picker", robots=robots, chosen=tools.chosen["tasks"])
        await self._robot_picker.show(html=picker)

    def _contents(self) -> object:
        """Return all that the fields show. Drawing on the floor changes none of it."""
        tools, drawing = self._draft.tools, self._draft.drawing
        shown = "name", "load_s", "slip", "shared_slip", "episodes", "dawdle"
        values = [getattr(tools.item(drawing), name, None) for name in shown]
        return tools.kind, tools.chosen[tools.kind], len(getattr(drawing, tools.kind)), values

    def _build(self) -> None:
        draft, tools = self._draft, self._draft.tools
        noun, item = _NOUNS[tools.kind], tools.item(draft.drawing)
        if item is None:
            text(f"There is no {noun} yet. Click on the floor.", classes="faint")
            return
        with box("row-of"):
            if tools.kind in ("zones", "visitors"):
                numbers = range(len(getattr(draft.drawing, tools.kind)))
                names = {index: f"{noun} {index + 1}" for index in numbers}
                chosen = field(ui.select(names, label="Chosen", value=tools.chosen[tools.kind]))
                chosen.on_value_change(lambda event: self._do(self._choose, event.value))
            if tools.kind != "stations":
                button(f"Add {noun}", "add", lambda: self._do(draft.add))
            button("Remove", "remove", lambda: self._do(draft.remove))
        with box("row-of"):
            self._settings(item)

    def _settings(self, item: Task | Station | Zone | Visitor) -> None:
        match item:
            case Task():
                self._percent("Slip", "slip", item.slip)
                button("Random start", None, lambda: self._edit(start=None))
                button("No goal", None, lambda: self._edit(goal=None, route=()))
            case Station():
                name = field(ui.input("Station", value=item.name))
                name.props(f"maxlength={MAX_STATION_NAME_LENGTH}")
                name.on_value_change(lambda event: self._edit(name=event.value.strip()))
                load = field(ui.number("Seconds to load", value=item.load_s, min=0, max=MAX_LOAD_S))
                load.on_value_change(lambda event: self._edit(load_s=float(event.value or 0)))
            case Zone():
                self._percent("Slip", "slip", item.slip)
                self._percent("Slip when shared", "shared_slip", item.shared_slip)
                self._episodes(item)
            case Visitor():
                self._percent("Stays put", "dawdle", item.dawdle)

    def _percent(self, label: str, name: str, probability: float) -> None:
        number = field(ui.number(label, value=round(100 * probability, 8), min=0, suffix="%"))
        number.on_value_change(
            lambda event: self._edit(**{name: round((event.value or 0) / 100, 10)})
        )

    def _episodes(self, zone: Zone) -> None:
        """Add the fields for a zone's first and last episodes. The console counts them from 1."""

        def apply() -> None:
            span = int(first.value or 1) - 1, int(last.value or FOR_EVER)
            self._edit(episodes=None if span == (0, FOR_EVER) else span)

        begin, end = zone.episodes or (0, FOR_EVER)
        number = partial(ui.number, min=1, max=FOR_EVER, precision=0, on_change=apply)
        with box("row-of whole"):
            first = field(number("First episode", value=begin + 1))
            last = field(number("Last episode", value=None if end == FOR_EVER else end))

    def _choose(self, index: int) -> None:
        tools = self._draft.tools
        if index < len(getattr(self._draft.drawing, tools.kind)):
            tools.chosen[tools.kind] = index

    def _edit(self, **values: Any) -> None:
        self._do(partial(self._draft.edit, **values))
        self._built = self._contents()  # A field must not be rebuilt while somebody types in it.
