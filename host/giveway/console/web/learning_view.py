"""The learning curves, with another run's laid over them."""

import asyncio
import math
from pathlib import Path
from typing import Any

from nicegui import ui

from giveway.console.source import Replay, Source
from giveway.console.viewer import Viewer
from giveway.console.web.state import PageState
from giveway.console.web.templates import TEMPLATES
from giveway.console.web.widgets import Panel, box, choices, text
from giveway.errors import InputError
from giveway.files.text import printable
from giveway.reports.floor_svg import COLOURS
from giveway.reports.labels import distinct_labels
from giveway.runs.curves import MEASURES, bound_line, spans_decades

MOST_FILES = 200
_TEXT_STYLE = {"fontSize": 14, "color": "#41505f"}
_AXES = "Logarithmic", "Linear"


class LearningView:
    """The Learning tab."""

    def __init__(self, state: PageState, viewer: Viewer) -> None:
        self._state, self._viewer = state, viewer
        self._axis = _AXES[0]
        self._charts: dict[str, ui.echart] = {}
        opened = {source.file for source in state.open_runs.sources}
        files = [path for path in sorted(Path.cwd().glob("*.run")) if path.resolve() not in opened]
        self._others: list[int | Path] = [
            index for index in state.open_runs.names if index != state.run_index
        ]
        self._others += files[:MOST_FILES]
        open_names = [source.name for source in state.open_runs.sources]
        names = distinct_labels(
            [*open_names, *(printable(file.name) for file in files[:MOST_FILES])]
        )
        del names[state.run_index]
        chosen = (
            self._others.index(state.compared_index)
            if state.compared_index in self._others
            else None
        )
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
            self._legend = Panel()  # In HTML, because that of a chart does not wrap.
            with box("charts"):
                for measure, title in MEASURES.items():
                    with box("card"):
                        text(title, "h2")
                        self._charts[measure] = ui.echart({}, renderer="svg")

    async def refresh(self, is_full: bool) -> None:
        if is_full:
            state, sources = self._state, [self._viewer.source]
            if state.compared_index not in (None, state.run_index):
                sources.append(state.open_runs.sources[state.compared_index or 0])
            curves = await asyncio.to_thread(lambda: [source.curves() for source in sources])
            for measure, chart in self._charts.items():
                options = self._options(measure, sources, curves)
                if options != chart.options:
                    chart.options.clear()
                    chart.options.update(options)
                    chart.update()
            lines = self._charts["steps"].options["series"]
            await self._legend.show(html=TEMPLATES.render("curves_legend", lines=lines))

    def _options(self, measure: str, sources: list[Source], curves: list[Any]) -> dict[str, Any]:
        labels = [source.label for source in sources]
        if sources[0].spec.world != sources[-1].spec.world:
            labels[-1] += f" on {sources[-1].spec.world.name}"
        series = [
            _line(label, points[["episode", measure]].tolist(), colour, dashes)
            for label, points, colour, dashes in zip(
                distinct_labels(labels), curves, COLOURS, ("solid", "dashed"), strict=False
            )
        ]
        last = max([2, *(points["last"][-1] for points in curves if len(points))])
        name, corners = bound_line(sources[0].bounds, last)
        if measure == "steps" and corners:
            series.append(_line(name, corners, "#17212b", "dotted"))
        values = [value for line in series for _, value in line["data"]]
        is_log = self._axis == _AXES[0]
        is_steep = is_log and measure == "steps" and spans_decades(values)
        axis = {"axisLabel": _TEXT_STYLE, "nameTextStyle": _TEXT_STYLE, "nameLocation": "middle"}
        scale: dict[str, Any] = {"type": "value", "min": None}
        scale["axisLabel"] = _TEXT_STYLE | {"showMinLabel": True}
        if is_steep:  # With room below the optimum.
            scale = {"type": "log", "min": math.floor(0.75 * min(values)) or None}
            scale["axisLabel"] = _TEXT_STYLE | {"showMinLabel": False}
        return {
            "animation": False,
            "aria": {"enabled": True},
            "grid": {"left": 56, "right": 28, "top": 16, "bottom": 48},
            "tooltip": {"trigger": "axis", "renderMode": "richText", "confine": True},
            "xAxis": axis
            | {"type": "log" if is_log else "value", "min": int(is_log), "max": float(last)}
            | {"name": "Episode", "nameGap": 28, "axisLine": {"onZero": False}},
            "yAxis": axis | scale,
            "series": series,
        }

    async def _compare(self, choice: int | None) -> None:
        state, other = self._state, None if choice is None else self._others[choice]
        try:
            if isinstance(other, Path):
                other = state.open_runs.add(await asyncio.to_thread(Replay, other))
            state.compared_index = other
        except InputError as error:
            ui.notify(str(error), type="negative")
        state.request_refresh()

    def _scale(self, axis: str) -> None:
        self._axis = axis
        self._state.request_refresh()


def _line(name: str, points: list[Any], colour: str, dashes: str) -> dict[str, Any]:
    return {
        "type": "line",
        "name": name,
        "data": [[x, round(y, 2)] for x, y in points],
        "showSymbol": len(points) == 1,
        "itemStyle": {"color": colour, "opacity": int(len(points) == 1)},
        "lineStyle": {"type": dashes, "width": 2.5},
    }
