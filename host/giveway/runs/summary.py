"""The figures by which a run is judged."""

import struct
import zlib
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import columns
from giveway.engine.simulation import Simulation
from giveway.engine.standalone import host_needed_because
from giveway.runs import bounds
from giveway.runs.json_values import json_values


def episode_means(episodes: NDArray[Any]) -> dict[str, float]:
    """Return the summary's figures per episode, over these episodes."""
    return {
        "steps": float(episodes["steps"].mean()),
        "makespan": float(episodes["makespan"].mean()),
        "reward": float(episodes["reward"].mean()),
        "conflicts": float(episodes["conflicts"].mean()),
        "unfinished": float(np.mean(~episodes["is_finished"])),
        "in_order": float(episodes["is_in_order"].mean()),
        "observed": float(episodes["looks"].sum() / max(1, episodes["travelling_decisions"].sum())),
    }


def summarise(
    simulation: Simulation, on: str, episodes: NDArray[Any], checksums: Sequence[int]
) -> dict[str, Any]:
    """Return what `giveway run --json` prints, but for the figures of a fleet's links."""
    spec, tables = simulation.spec, simulation.tables
    learning, recent = episodes[: spec.episodes], episodes[spec.summarised_episodes.start :]
    service, reason = columns(simulation.state.service), host_needed_because(simulation)
    means = episode_means(recent)
    entries = [robot.entry_count for robot in tables]
    return {
        "unserved": np.flatnonzero(service["is_unserved"]).tolist(),
        "unfinished_by_robot": service["unfinished_episodes"].tolist(),
        "retired": np.flatnonzero(columns(simulation.state.robots)["is_retired"]).tolist(),
        "world": spec.world.name,
        "method": str(spec.method),
        "on": on,
        "robots": spec.robots,
        "episodes": len(learning),
        "seed": spec.seed,
        **means,
        "in_order": None if spec.order is None else means["in_order"],
        "lower_bound": bounds.lower_bound(simulation),
        "optimum": bounds.optimum(simulation),
        **(_deliveries(simulation, recent) if spec.is_continuous else {}),
        "total_conflicts": int(learning["conflicts"].sum()),
        "total_ticks": int(learning["makespan"].sum()),
        "augmented_states": fmean(entries),
        "most_augmented_states": max(entries),
        "agent_steps": int(learning["decisions"].sum()),
        **floor_figures(simulation),
        "learn_seconds": simulation.learn_seconds,
        "plan_seconds": simulation.method.plan_seconds,
        "tables_crc": f"{zlib.crc32(struct.pack(f'<{len(checksums)}I', *checksums)):08x}",
        "runs_without_host": reason is None,
        "host_needed_because": reason,
        **json_values(simulation.method.findings(tables)),
    }


def floor_figures(simulation: Simulation) -> dict[str, Any]:
    """Return a run's figures in seconds so far, if it has a chassis. Any thread may ask."""
    if not (executor := simulation.executor):
        return {}
    spec, layout, used = simulation.spec, executor.layout, executor.time_use
    floor_ms, hours = int(simulation.state.clock[0].floor_ms), used.floor_seconds / 3600
    figures = {
        "chassis": layout.chassis,
        "cell_size": layout.cell_mm / 1000,
        "floor_seconds": used.floor_seconds,
        "moves": used.moves,
        "time_by_robot": [used.seconds(robot, floor_ms) for robot in range(spec.robots)],
    }
    if spec.is_continuous:
        from giveway.runs.times_alone import deliveries_alone_per_hour  # SciPy is slow to import.

        figures["deliveries_per_hour"] = used.deliveries / hours if hours else 0.0
        figures["deliveries_alone_per_hour"] = deliveries_alone_per_hour(
            spec.world, tuple(layout.times)
        )
    return figures


def _deliveries(simulation: Simulation, episodes: NDArray[Any]) -> dict[str, Any]:
    service = columns(simulation.state.service)
    return {
        "deliveries": service["deliveries"].tolist(),
        "longest_wait": service["longest_wait"].tolist(),
        "deliveries_per_100_ticks": float(
            100 * episodes["deliveries"].sum() / episodes["makespan"].sum()
        ),
        "deliveries_alone_per_100_ticks": bounds.deliveries_alone(simulation),
    }
