"""A run's summary as text for people."""

from typing import TYPE_CHECKING, Any

from giveway.engine.spec import Spec
from giveway.files.text import printable
from giveway.runs.summary import RECENT_EPISODES

if TYPE_CHECKING:
    from giveway.runs.running import Result


def describe(result: "Result") -> str:
    spec = result.spec
    method = spec.method + " --plan off" * (result.summary.get("plan") is False)
    lines = [
        f"{method} on {spec.world.name}: {spec.robots} robots, {spec.episodes:,} episodes, "
        f"seed {spec.seed}, {printable(result.summary['on'])}"
    ]
    for heading, section in figures(spec, result.summary).items():
        lines += ["", heading, *(f"  {name:<26}{figure}" for name, figure in section.items())]
    return "\n".join(lines)


def figures(spec: Spec, summary: dict[str, Any]) -> dict[str, dict[str, str]]:
    """By heading and name."""
    covered = f"{spec.evaluate:,} evaluation episodes"
    if not spec.evaluate:
        covered = f"the last {min(RECENT_EPISODES, spec.episodes)} episodes"
    bounds = {"alone": summary["lower_bound"], "optimum": summary["optimum"]}
    beside = ", ".join(f"{name} {steps:.2f}" for name, steps in bounds.items() if steps)
    recent = {
        "steps per robot": f"{summary['steps']:.2f}" + (f" ({beside})" if beside else ""),
        "conflicts per episode": f"{summary['conflicts']:.2f}",
        "deliveries per 100 ticks": spec.is_continuous
        and (
            f"{summary['deliveries_per_100_ticks']:.2f} "
            f"(alone {summary['deliveries_alone_per_100_ticks']:.2f})"
        ),
        "reward per robot": f"{summary['reward']:.2f}",
        "unfinished episodes": f"{summary['unfinished']:.0%}",
        "in the required order": spec.order and f"{summary['in_order']:.0%}",
        "decisions that looked": f"{summary['observed']:.1%}",
    }
    overall = {
        "conflicts": f"{summary['total_conflicts']:,} in {summary['total_ticks']:,} ticks",
        "entries per robot": f"{summary['augmented_states']:.1f}",
        "frames sent again": "boards" in summary and f"{summary['retries']:,}",
        "moves driven": "moves" in summary and f"{summary['moves']:,}",
        "incidents": "incidents" in summary and f"{len(summary['incidents']):,}",
        "contacts": "contacts" in summary and f"{summary['contacts']:,}",
        "moves that ended astray": "misplaced" in summary and f"{summary['misplaced']:,}",
        "tables' checksum": summary["tables_crc"],
    }
    sections = {f"Over {covered}": recent, "In all learning": overall}
    return {
        heading: {name: figure for name, figure in section.items() if figure}
        for heading, section in sections.items()
    }
