"""The report: one HTML page that loads nothing from outside."""

import base64
import io
from collections import Counter

from matplotlib import rc_context
from matplotlib.figure import Figure

from giveway.engine.setup import closed_cells
from giveway.files.text import counted, printable
from giveway.reports import figures, floor_svg, repeat
from giveway.reports.floor_time import latest_figures, robot_times
from giveway.reports.health import robot_health
from giveway.reports.labels import episode_label
from giveway.reports.learned_times import time_rows
from giveway.reports.markup import Templates
from giveway.runs import describe
from giveway.runs.curves import MEASURES
from giveway.runs.stored import StoredRun

MOST_JOBS = 50


def html(run: StoredRun) -> str:
    """Return the report of a run, as the text of an HTML file."""
    spec, world = run.spec, run.spec.world
    options = spec.options()
    options |= {"max_ticks": spec.tick_limit, "start": run.facts.get("started_from")}
    options |= {
        "world": world.name,
        "settings": None,
        "jobs": None,
        "takes_jobs": None,
        **repeat.placement_options(run),
    }
    ends = (
        {"First episode": run.traced_episodes[0], "Last episode": run.traced_episodes[-1]}
        if run.traced_episodes
        else {}
    )
    if spec.is_one_episode:
        ends = {"The run": 0} if ends else {}
        options |= {"episodes": None, "evaluate": None, "max_ticks": spec.max_ticks}
    jobs = run.jobs() if spec.takes_jobs else []
    toml = None if repeat.is_built_in(world) else world.to_toml()
    summary = latest_figures(run)
    found = summary.get("learned_times")
    sections = describe.figures(spec, run.summary) if run.summary else {}
    sections.pop("Each robot's floor time", None)  # The report has a table for that.
    slow = time_rows(world, found, max(0, len(run.episodes) - 1), run.facts["on"])
    slow = slow if "learned_times" in summary else []
    return Templates().render(
        "report",
        run=run,
        file=printable(run.path.name),
        failure=list(map(printable, run.facts.get("failure", "").splitlines())),
        sections={heading: lines for heading, lines in sections.items() if lines},
        settings={"Run": _as_text(options), spec.method: _as_text(dict(spec.settings))},
        command=repeat.command(run),
        world_file=toml and _data_url("text/plain;charset=utf-8", toml.encode()),
        needed_files=repeat.needed_files(run),
        curves={
            title: _svg_url(figures.learning_curve(run, measure))
            for measure, title in MEASURES.items()
            if not spec.is_one_episode
        },
        lookouts=_svg_url(figures.lookout_map(run)),
        conflicts=_svg_url(figures.conflict_map(run)),
        job_counts=Counter(job.state for job in jobs),
        jobs=jobs[-MOST_JOBS:],
        slow=slow,
        time_map=slow and _svg_url(figures.time_map(run)),
        robot_times=robot_times(summary),
        trajectories=[_trajectory(run, title, episode) for title, episode in ends.items()],
        fleet=list(map(robot_health, run.facts.get("health", ()))),
    )


def _as_text(settings: dict[str, object]) -> dict[str, str]:
    texts = {
        name: repeat.spelled(name, value) for name, value in settings.items() if value is not None
    }
    return {name: printable(text) for name, text in texts.items() if text}


def _trajectory(run: StoredRun, title: str, episode: int) -> dict[str, object]:
    world, trajectory = run.spec.world, run.trajectory(episode)
    moves = trajectory.moves
    ticks, conflicts = int(moves["tick"][-1, 0]), int(moves["is_vetoed"].any(axis=1).sum())
    is_cut = episode >= len(run.episodes) or ticks < run.episodes["makespan"][episode]
    length = "its first " * bool(is_cut) + counted(ticks, "tick")
    name = "The file keeps " if run.spec.is_one_episode else f"{episode_label(run.spec, episode)}: "
    closed = closed_cells(world, episode)
    return {
        "title": title,
        "remark": f"{name}{length}, {conflicts:,} with a conflict",
        "background": floor_svg.background(world, closed),
        "frames": floor_svg.frames(world, trajectory, len(moves)),
    }


def _svg_url(figure: Figure) -> str:
    drawing = io.BytesIO()
    with rc_context({"svg.hashsalt": "giveway"}):  # The same run gives the same page.
        figure.savefig(drawing, format="svg", bbox_inches="tight", metadata={"Date": None})
    return _data_url("image/svg+xml", drawing.getvalue())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
