"""Agent-steps a second on the twin, analyst included, beside POGEMA's bare `step()`."""

import time
from typing import Any

from giveway import methods
from giveway.bench import peer
from giveway.engine.simulation import Simulation
from giveway.engine.spec import MAX_EPISODES, Spec
from giveway.errors import InputError, RunError
from giveway.methods.registry import create_method, method_class
from giveway.worlds import World, generate, load_world

AGENT_STEPS = 10_000_000  # From the first episode on, when the analyst is busiest.
LONGEST_S = 3.0
_SLICE_STEPS = 2**17


def measure(method: str | None = None) -> dict[str, Any]:
    names = [method] if method else list(methods.METHODS)
    for name in names:
        method_class(name)
    runs, peers = [], []
    for world in load_world("cmu"), generate.scattered(32, 32, robots=32):
        pogema = _peer(world)
        peers.append({"world": world.name, "robots": len(world.tasks), **pogema})
        for name in names:
            if rate := _rate(Spec(world, name, episodes=MAX_EPISODES)):
                runs.append(
                    {"method": name, "world": world.name, "robots": len(world.tasks)}
                    | {"agent_steps_per_second": round(rate)}
                    | {"times_pogema": pogema.get("as_made") and rate / pogema["as_made"]}
                )
    return {"agent_steps": AGENT_STEPS, "runs": runs, "pogema": peers}


def describe(figures: dict[str, Any]) -> str:
    lines = [
        f"The twin: the first {figures['agent_steps']:,} agent-steps, or {LONGEST_S:g} s, "
        "in one core's CPU time",
        f"{'Method':14}{'World':20}{'Robots':>6}{'Agent-steps a second':>23}{'x POGEMA':>10}",
    ]
    for run in figures["runs"]:
        line = "{method:14}{world:20}{robots:6}{agent_steps_per_second:23,}".format(**run)
        lines.append(line + (f"{run['times_pogema']:10.0f}" if run["times_pogema"] else ""))
    for pogema in figures["pogema"]:
        form = "{as_made:23,.0f}  ({unwrapped:,.0f} without its wrappers)"
        form = "  {failure}" if "failure" in pogema else form
        lines.append(f"{'POGEMA 1.4':14}" + ("{world:20}{robots:6}" + form).format(**pogema))
    return "\n".join(lines)


def _peer(world: World) -> dict[str, Any]:
    try:
        return peer.rates(world)
    except RunError as error:  # Having no network must not cost our own figures.
        return {"failure": str(error)}


def _rate(spec: Spec) -> float | None:
    """None if the method does not take this world."""
    try:
        _timed(spec, LONGEST_S / 10)  # A rehearsal, which compiles whatever the run calls on.
    except InputError:
        return None
    return _timed(spec, LONGEST_S)


def _timed(spec: Spec, longest_s: float) -> float:
    simulation = Simulation(create_method(spec))
    finished = steps = 0
    began = time.process_time()
    while steps < AGENT_STEPS and time.process_time() - began < longest_s:
        simulation.advance(_SLICE_STEPS // spec.robots)
        finished += simulation.collect().episodes["decisions"].sum()
        steps = finished + simulation.state.episodes[0].decisions
    return float(steps) / (time.process_time() - began)
