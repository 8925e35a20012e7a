"""The learning curves, with another run's laid over them."""

import asyncio
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nicegui import ui

from giveway.console.source import Replay, Source
from giveway.console.viewer import Viewer
from giveway.console.web.widgets import box, choices, text
from giveway.errors import InputError
from giveway.files.text import printable
from giveway.reports.floor_svg import COLOURS
from giveway.runs.curves import MEASURES, bound_line, spans_decades

if TYPE_CHECKING:
    from giveway.console.web.page import Page

MOST_FILES = 200
_LETTERING = {"fontSize": 14, "color": "#41505f"}
_AXES = "Logarithmic", "Linear"


class LearningView:
    def __init__(self, page: "Page", viewer: Viewer) -> None:
        self._page, self._viewer = page, viewer
        self._axis = _AXES[0]
        self._charts: dict[str, ui.echart] = {}
        opened = {source.file for source in page.open_runs.sources}
        files = [path for path in sorted(Path.cwd().glob("*.run")) if path.resolve() not in opened]
        self._rivals: list[int | Path] = [
            place for place in page.open_runs.names if place != page.place
        ]
        self._rivals += files[:MOST_FILES]
        names = [
            printable(rival.name) if isinstance(rival, Path) else page.open_runs.names[rival]
            for rival in self._rivals
        ]
        chosen = self._rivals.index(page.rival) if page.rival in self._rivals else None
        with box("stack learning"):
            with box("row-of"):
                label = "Compare with" if names else "No other run in this folder"
                picker = ui.select(
                    dict(enumerate(names)), label=label, value=chosen, clearable=True
                )
                picker.props("dense outlined bg-color=white").classes("picker")
                picker.on_value_change(lambda event: self._compare(event.value))
                text("Later points are means over ever more episodes.", classes="faint grows")
                choices(list(_AXES), self._axis, self._scale)
            with box("charts"):
                for measure, title in MEASURES.items():
                    with box("card"):
                        text(title, "h2")
                        self._charts[measure] = ui.echart({}, renderer="svg")

    async def refresh(self, is_thorough: bool) -> None:
        if is_thorough:
            page, sources = self._page, [self._viewer.source]
            if page.rival not in (None, page.place):
                sources.append(page.open_runs.sources[page.rival or 0])
            curves = await asyncio.to_thread(lambda: [source.curves() for source in sources])
            for measure, chart in self._charts.items():
                options = self._options(measure, sources, curves)
                if options != chart.options:
                    chart.options.clear()
                    chart.options.update(options)
                    chart.update()

    def _options(self, measure: str, sources: list[Source], curves: list[Any]) -> dict[str, Any]:
        series = [
            _line(source.label, points[["episode", measure]].tolist(), colour, dashes)
            for source, points, colour, dashes in zip(
                sources, curves, COLOURS, ("solid", "dashed"), strict=False
            )
        ]
        if sources[0].spec.world != sources[-1].spec.world:
            series[-1]["name"] += f" on {sources[-1].spec.world.name}"
        elif len(series) > 1 and series[0]["name"] == series[-1]["name"]:
            series[-1]["name"] += " (2)"
        last = max([2, *(points["last"][-1] for points in curves if len(points))])
        name, corners = bound_line(sources[0].bounds, last)
        if measure == "steps" and corners:
            series.append(_line(name, corners, "#17212b", "dotted"))
        values = [value for line in series for _, value in line["data"]]
        is_log = self._axis == _AXES[0]
        is_steep = is_log and measure == "steps" and spans_decades(values)
        axis = {"axisLabel": _LETTERING, "nameTextStyle": _LETTERING, "nameLocation": "middle"}
        scale: dict[str, Any] = {"type": "value", "min": None}
        scale["axisLabel"] = _LETTERING | {"showMinLabel": True}
        if is_steep:  # With room below the optimum.
            scale = {"type": "log", "min": math.floor(0.75 * min(values)) or None}
            scale["axisLabel"] = _LETTERING | {"showMinLabel": False}
        return {
            "animation": False,
            "aria": {"enabled": True},
            "grid": {"left": 56, "right": 28, "top": 36, "bottom": 48},
            "legend": {"top": 0, "right": 20, "textStyle": _LETTERING, "itemWidth": 34},
            "tooltip": {"trigger": "axis", "renderMode": "richText"},
            "xAxis": axis
            | {"type": "log" if is_log else "value", "min": int(is_log), "max": float(last)}
            | {"name": "Episode", "nameGap": 28, "axisLine": {"onZero": False}},
            "yAxis": axis | scale,
            "series": series,
        }

    async def _compare(self, choice: int | None) -> None:
        page, rival = self._page, None if choice is None else self._rivals[choice]
        try:
            if isinstance(rival, Path):
                rival = page.open_runs.add(await asyncio.to_thread(Replay, rival))
            page.rival = rival
        except InputError as error:
            ui.notify(str(error), type="negative")
        page.touch()

    def _scale(self, axis: str) -> None:
        self._axis = axis
        self._page.touch()


def _line(name: str, points: list[Any], colour: str, dashes: str) -> dict[str, Any]:
    return {
        "type": "line",
        "name": name,
        "data": [[x, round(y, 2)] for x, y in points],
        "showSymbol": len(points) == 1,
        "itemStyle": {"color": colour, "opacity": int(len(points) == 1)},
        "lineStyle": {"type": dashes, "width": 2.5},
    }
