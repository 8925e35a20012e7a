"""The comparison of the planner without learning, `cq`, `pcq` and an oracle."""

from typing import Any

from giveway.bench import Options, visitors
from giveway.bench.hidden import changes, deliveries, steps

FLOORS = 20  # Of each kind. Runs with a chassis take longer, and get a quarter as many.


def measure(is_quick: bool) -> dict[str, Any]:
    floors, minutes = (1, 1) if is_quick else (FLOORS, deliveries.MINUTES)
    rows = [
        *steps.rows(floors),
        *map(_visitors_row, visitors.measure(Options(is_quick=is_quick))["fleets"]),
        *deliveries.rows(max(1, floors // 4), minutes),
    ]
    return {"floors": floors, "rows": rows, "changes": changes.measure(floors)}


def describe(figures: dict[str, Any]) -> str:
    def line(floors: str, measure: str, cells: list[str]) -> str:
        return f"{floors:26}{measure:22}{''.join(f'{cell:>12}' for cell in cells)}"

    lines = [
        "On generated floors that hide something, in the twin",
        line("Floors", "Measure", list(steps.CONTENDERS)),
    ]
    for row in figures["rows"]:
        cells = ["-" if row[name] is None else f"{row[name]:,.1f}" for name in steps.CONTENDERS]
        lines.append(line(row["floors"], row["measure"], cells))
    patches = figures["rows"][0]
    return "\n".join([
        *lines,
        f"Steps are from evaluation after {steps.EPISODES} episodes, or {visitors.EPISODES} with "
        f"visitors. Deliveries are from after {deliveries.MINUTES} minutes.",
        "No learning: the planner alone, which plans round visitors where they stand.",
        "Oracle: the same planner given the truth, or value iteration for one robot and a visitor.",
        f"Among slow patches the least expected time alone is {patches['alone']:.1f} steps.",
        changes.describe(figures["changes"]),
    ])  # fmt: skip


def _visitors_row(fleet: dict[str, Any]) -> dict[str, Any]:
    return {
        "floors": fleet["name"],
        "measure": "steps + 10 a conflict",
        "no learning": fleet["baseline"]["cost"],
        "cq": None,
        "pcq": fleet["pcq"]["cost"],
        "oracle": fleet["optimum"],
    }
