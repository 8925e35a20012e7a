"""The fleet's health in words and figures, for the page, the terminal and the report."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from giveway.files.text import printable
from giveway.worlds.names import robot_name

UNKNOWN = "\N{EN DASH}"
MOST_CONSOLE_LINES = 40
_STALE_REMEDY = "Check its power and its link. The fleet stands still until it is back."


class RobotHealth(NamedTuple):
    """One robot's row of the health table, as text."""

    robot: int
    name: str
    state: str  # "ok", "STALE" or "FAULT".
    figures: dict[str, str]
    fault: str
    console: list[str]
    restarts: int


def robot_health(report: dict[str, Any], is_live: bool = False) -> RobotHealth:
    """Format one item of `Fleet.health`."""

    def figure(key: str, wording: Callable[[Any], str] = str) -> str:
        return UNKNOWN if report.get(key) is None else printable(wording(report[key]))

    figures = {
        "Link": figure("link"),
        "Loss": figure("loss", "{:.1%}".format),
        "Retries": figure("retries", "{:,}".format),
        "Round trip": figure("round_trip_s", lambda seconds: f"{1000 * seconds:.1f} ms"),
        "Free memory": figure("free_bytes", lambda count: f"{count / 1024:.0f} KiB"),
        "Table": figure("entries", lambda count: f"{count:,} of {report['capacity']:,}"),
        "Battery": figure("battery", "{:.0%}".format),
        "Restarts": figure("restarts"),
        "Last save": figure("saved_at", lambda at: time.strftime("%X", time.localtime(at))),
        "Firmware": figure("firmware"),
        **({"Heard": figure("silent_s", "{:.0f} s ago".format)} if is_live else {}),
        "Port": figure("port"),
    }
    fault = printable(report.get("fault") or "")
    state = "STALE" if report.get("is_stale") else "FAULT" if fault else "ok"
    if state == "STALE" and "Check" not in fault:
        fault = f"{fault.rstrip('.') or 'it does not answer'}. {_STALE_REMEDY}"
    fault = fault[:1].upper() + fault[1:]
    console = list(map(printable, (report.get("console") or "").splitlines()))
    robot = int(report["robot"])
    return RobotHealth(
        robot,
        robot_name(robot),
        state,
        figures,
        fault,
        console[-MOST_CONSOLE_LINES:],
        report.get("restarts") or 0,
    )
