"""The report: one HTML page that loads nothing from outside."""

import base64
import io
from dataclasses import fields

from matplotlib import rc_context
from matplotlib.figure import Figure

from giveway.engine.setup import closed_cells
from giveway.engine.spec import Spec
from giveway.files.text import printable
from giveway.reports import figures, floor_svg, repeat
from giveway.reports.health import vitals
from giveway.reports.markup import Templates
from giveway.reports.repeat import as_typed
from giveway.runs import describe
from giveway.runs.stored import StoredRun


def html(run: StoredRun) -> str:
    spec, world = run.spec, run.spec.world
    options = {field.name: getattr(spec, field.name) for field in fields(Spec)}
    options |= {"max_ticks": spec.tick_limit, "start": run.facts.get("started_from")}
    options |= {"world": world.name, "settings": None, **as_typed(run)}
    ends = (
        {"First episode": run.traced_episodes[0], "Last episode": run.traced_episodes[-1]}
        if run.traced_episodes
        else {}
    )
    toml = None if repeat.is_built_in(world) else world.to_toml()
    return Templates().render(
        "report",
        run=run,
        file=printable(run.path.name),
        failure=list(map(printable, run.facts.get("failure", "").splitlines())),
        sections=describe.figures(spec, run.summary) if run.summary else {},
        settings={"Run": _shown(options), spec.method: _shown(dict(spec.settings))},
        command=repeat.command(run),
        world_file=toml and _address("text/plain;charset=utf-8", toml.encode()),
        curves=_picture(figures.learning_curves(run)),
        lookouts=_picture(figures.lookout_map(run)),
        conflicts=_picture(figures.conflict_map(run)),
        films=[_film(run, title, episode) for title, episode in ends.items()],
        fleet=list(map(vitals, run.facts.get("health", ()))),
    )


def _shown(settings: dict[str, object]) -> dict[str, str]:
    given = ((name, value) for name, value in settings.items() if value not in (None, ""))
    return {name: printable(str(value)) for name, value in given}


def _film(run: StoredRun, title: str, episode: int) -> dict[str, object]:
    world, moves = run.spec.world, run.film(episode).moves
    ticks, conflicts = int(moves["tick"][-1, 0]), int(moves["is_vetoed"].any(axis=1).sum())
    is_cut = episode < len(run.episodes) and ticks < run.episodes["makespan"][episode]
    length = f"its first {ticks:,} ticks" if is_cut else f"{ticks:,} ticks"
    closed = closed_cells(world, episode)
    return {
        "title": title,
        "remark": f"Episode {episode + 1:,}: {length}, {conflicts:,} with a conflict",
        "stage": floor_svg.stage(world.rows, world.walls, run.spec.robots, closed),
        "clip": floor_svg.clip(world, moves, len(moves)),
    }


def _picture(figure: Figure) -> str:
    drawing = io.BytesIO()
    with rc_context({"svg.hashsalt": "giveway"}):  # The same run gives the same page.
        figure.savefig(drawing, format="svg", bbox_inches="tight", metadata={"Date": None})
    return _address("image/svg+xml", drawing.getvalue())


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
