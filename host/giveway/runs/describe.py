"""A run's summary as text for people."""

from collections.abc import Iterable
from typing import Any

from giveway.engine.spec import Spec
from giveway.files.text import counted, printable
from giveway.runs.running import Result
from giveway.worlds.names import robot_name

Figures = dict[str, str]  # By name.

_ACTIVITIES = "driving", "turning", "loading", "idle", "waiting"


def describe(result: Result) -> str:
    """Return the text that `giveway run` prints."""
    spec = result.spec
    method = spec.method + " --plan off" * (result.summary.get("plan") is False)
    episodes = "" if spec.is_one_episode else f"{counted(spec.episodes, 'episode')}, "
    lines = [
        f"{method} on {spec.world.name}: {counted(spec.robots, 'robot')}, "
        f"{episodes}seed {spec.seed}, {printable(result.summary['on'])}"
    ]
    for heading, section in figures(spec, result.summary).items():
        lines += ["", heading, *(f"  {name:<26}{figure}" for name, figure in section.items())]
    return "\n".join(lines)


def figures(spec: Spec, summary: dict[str, Any]) -> dict[str, Figures]:
    """Return the summary's figures by heading and name. Robots that failed come first.

    The summary may be an earlier release's, which has fewer keys.
    """
    sections = {
        "Robots that were held up or failed": _failures(spec, summary),
        "Jobs": _jobs(summary),
        "On the floor": _floor(summary),
        "Each robot's floor time": _time_by_robot(summary),
        f"Over {summarised_episodes(spec)}": _means(spec, summary),
        "Each robot" + ", over the same episodes" * (not spec.is_one_episode): _deliveries(
            spec, summary
        ),
        "In all learning": _totals(summary),
    }
    return {
        heading: {name: figure for name, figure in section.items() if figure}
        for heading, section in sections.items()
        if any(section.values())
    }


def summarised_episodes(spec: Spec) -> str:
    """Say which episodes a summary's means cover, as in "the last 100 episodes"."""
    if spec.is_one_episode:
        return "the whole run"
    if spec.evaluate:
        return counted(spec.evaluate, "evaluation episode")
    count = len(spec.summarised_episodes)
    return f"the last {count} episodes" if count > 1 else "the last episode"


def robot_names(robots: Iterable[int]) -> str:
    """List robots by name, as in "A, B and D"."""
    *others, last = map(robot_name, robots)
    return f"{', '.join(others)} and {last}" if others else last


def _failures(spec: Spec, summary: dict[str, Any]) -> Figures:
    found: dict[int, list[str]] = {}
    episodes = len(spec.summarised_episodes)
    for robot, count in enumerate(summary.get("unfinished_by_robot", ())):
        if count:
            what = "was not served" if spec.world.tasks[robot].route else "did not arrive"
            if episodes > 1:
                what += f" in {count:,} of {summarised_episodes(spec)}"
            if count < episodes and not spec.evaluate:
                is_last = robot in summary["unserved"]
                what += ", including the last" if is_last else "; the last was fine"
            found[robot] = [what]
    for robot in summary.get("retired", ()):
        found.setdefault(robot, []).append("is out of service")
    for robot in summary.get("stuck", ()):
        found.setdefault(robot, []).append("got stuck")
    return {f"robot {robot_name(robot)}": "; ".join(found[robot]) for robot in sorted(found)}


def _jobs(summary: dict[str, Any]) -> dict[str, Any]:
    if "jobs" not in summary:
        return {}
    counts = {state: summary[f"jobs_{state}"] for state in ("failed", "cancelled")}
    others = "".join(f", {count:,} {state}" for state, count in counts.items() if count)
    waits = {"mean": "mean", "95% within": "p95", "longest": "longest"}
    return {
        "done": f"{summary['jobs_done']:,} of {summary['jobs']:,}{others}",
        "jobs an hour": summary["jobs_done"] and f"{summary['jobs_per_hour'] or 0:,.1f}",
        "wait until done": summary["jobs_done"]
        and ", ".join(
            f"{name} {summary[f'{key}_wait_seconds']:,.1f} s" for name, key in waits.items()
        ),
    }


def _floor(summary: dict[str, Any]) -> dict[str, Any]:
    rate, alone = summary.get("deliveries_per_hour"), summary.get("deliveries_alone_per_hour")
    return {
        "floor time": "floor_seconds" in summary and f"{summary['floor_seconds']:,.1f} s",
        "deliveries an hour": rate is not None
        and f"{rate:,.0f}" + (f" ({rate / alone:.0%} of {alone:,.0f} alone)" if alone else ""),
        "moves driven": "moves" in summary and f"{summary['moves']:,}",
        "incidents": "incidents" in summary and f"{len(summary['incidents']):,}",
        "contacts": "contacts" in summary and f"{summary['contacts']:,}",
        "moves that ended astray": "misplaced" in summary and f"{summary['misplaced']:,}",
    }


def _time_by_robot(summary: dict[str, Any]) -> Figures:
    lines = {}
    for robot, seconds in enumerate(summary.get("time_by_robot", ())):
        total, waits = sum(seconds[name] for name in _ACTIVITIES), seconds["waiting_for"]
        shares = [f"{name} {seconds[name] / total:.0%}" for name in _ACTIVITIES if seconds[name]]
        whom = f", most for {max(waits, key=waits.get)}" if waits else ""
        lines[f"robot {robot_name(robot)}"] = ", ".join(shares) + whom
    return lines


def _means(spec: Spec, summary: dict[str, Any]) -> dict[str, Any]:
    looks = {"decisions that looked": f"{summary['observed']:.1%}"}
    if spec.takes_jobs:
        return looks
    bounds = {"alone": summary["lower_bound"], "optimum": summary["optimum"]}
    beside = ", ".join(f"{name} {steps:.2f}" for name, steps in bounds.items() if steps)
    return {
        "steps per robot": f"{summary['steps']:.2f}" + (f" ({beside})" if beside else ""),
        "conflicts per episode": f"{summary['conflicts']:.2f}",
        "deliveries per 100 ticks": spec.is_continuous
        and "floor_seconds" not in summary
        and (
            f"{summary['deliveries_per_100_ticks']:.2f} "
            f"(alone {summary['deliveries_alone_per_100_ticks']:.2f})"
        ),
        "reward per robot": f"{summary['reward']:.2f}",
        "unfinished episodes": f"{summary['unfinished']:.0%}",
        "in the required order": spec.order and f"{summary['in_order']:.0%}",
    } | looks


def _deliveries(spec: Spec, summary: dict[str, Any]) -> Figures:
    lines = {}
    for robot, count in enumerate(summary.get("deliveries", ())):
        if spec.takes_jobs and not spec.world.tasks[robot].route:
            continue
        wait = counted(summary["longest_wait"][robot], "tick")
        lines[f"robot {robot_name(robot)}"] = (
            f"{count:,} {'delivery' if count == 1 else 'deliveries'}, longest wait {wait}"
            if spec.world.tasks[robot].route
            else f"longest away from its goal {wait}"
        )
    return lines


def _totals(summary: dict[str, Any]) -> dict[str, Any]:
    reason = summary.get("host_needed_because")
    return {
        "conflicts": f"{summary['total_conflicts']:,} in {counted(summary['total_ticks'], 'tick')}",
        "entries per robot": f"{summary['augmented_states']:.1f}",
        "frames sent again": "boards" in summary and f"{summary['retries']:,}",
        "runs without a host": "runs_without_host" in summary
        and (f"no: {printable(reason)}" if reason else "yes"),
        "tables' checksum": summary["tables_crc"],
    }
