"""The elements that change many times a second. They are sent only what has changed."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from nicegui import ui
from nicegui.dependencies import register_library

from giveway.console.web.templates import ASSETS
from giveway.reports import markup

PAINT_TIMEOUT_S = 5.0

Field = TypeVar("Field", bound=ui.element)

_FLOOR = markup.ASSETS / "floor.js"
register_library(_FLOOR, import_name="giveway-floor", max_time=_FLOOR.stat().st_mtime)


class View(Protocol):
    """What a tab shows."""

    async def refresh(self, is_full: bool) -> None:
        """Redraw what must be prompt, or everything if `is_full`."""


class _UpdatedElement(ui.element):
    """An element whose `show` sends the browser only the parts that changed."""

    def __init__(self, on_pick: Callable[..., object] | None = None) -> None:
        super().__init__()
        self._shown: dict[str, Any] = {}
        if on_pick:
            self.on("pick", lambda event: on_pick(**event.args))

    async def show(self, **parts: object) -> None:
        changed = {name: part for name, part in parts.items() if self._shown.get(name) != part}
        if changed:
            with suppress(TimeoutError):  # A hidden tab paints nothing.
                if await self.run_method("show", changed, timeout=PAINT_TIMEOUT_S):
                    self._shown |= changed


class FloorElement(_UpdatedElement, component=ASSETS / "floor_element.js"):
    """The floor with its robots. `show` takes the parts that floor_element.js names."""


class Panel(_UpdatedElement, component=ASSETS / "panel_element.js"):
    """A piece of HTML. `show` takes `html`, rendered from a template."""


def box(classes: str, tag: str = "div") -> ui.element:
    return ui.element(tag).classes(classes)


def text(words: str, tag: str = "p", classes: str = "") -> ui.label:
    label = ui.label(words).classes(classes)
    label.tag = tag
    return label


def button(label: str, icon: str | None, on_click: Callable[[], object]) -> ui.button:
    return ui.button(label, icon=icon, on_click=on_click).props("outline no-caps no-wrap")


def choices(options: list[str], value: str, on_change: Callable[[Any], object]) -> ui.toggle:
    toggle = ui.toggle(options, value=value, on_change=lambda event: on_change(event.value))
    return toggle.props("unelevated no-caps").classes("choices")


def field(control: Field) -> Field:
    """Give an input, a number or a select the console's look."""
    return control.props("dense outlined").classes("grows")
