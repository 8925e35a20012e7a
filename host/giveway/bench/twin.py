"""Agent-steps a second on the twin, analyst included, beside POGEMA's unwrapped `step()`."""

import time
from typing import Any, NamedTuple

from giveway.bench import DEFAULTS, Options, pogema
from giveway.engine.simulation import Simulation
from giveway.engine.spec import MAX_EPISODES, Spec
from giveway.errors import InputError, RunError
from giveway.methods import METHODS
from giveway.methods.q_learning import QLearning
from giveway.methods.registry import create_method, method_class
from giveway.worlds import World, generate, load_world

LONGEST_S = 3.0
_SLICE_STEPS = 2**17


class Size(NamedTuple):
    methods: tuple[str, ...]
    agent_steps: int  # From the first episode on, when the analyst is busiest.
    pogema_steps: int


FULL = Size(tuple(METHODS), agent_steps=10_000_000, pogema_steps=20_000)
QUICK = Size(("pcq", "cq"), agent_steps=100_000, pogema_steps=640)


def measure(options: Options = DEFAULTS) -> dict[str, Any]:
    size = QUICK if options.is_quick else FULL
    # pcq plans, or settles within a few episodes, so nearly all of its steps teach it nothing.
    keeps_learning = {
        name: issubclass(method_class(name), QLearning)
        for name in ([options.method] if options.method else size.methods)
    }
    runs, references = [], []
    for world in load_world("cmu"), generate.scattered(32, 32, robots=32):
        place: dict[str, Any] = {"world": world.name, "robots": len(world.tasks)}
        references.append(place | _pogema(world, size.pogema_steps))
        reference = references[-1].get("agent_steps_per_second")
        for name, is_compared in keeps_learning.items():
            if rate := _rate(Spec(world, name, episodes=MAX_EPISODES), size.agent_steps):
                ratio = rate / reference if reference and is_compared else None
                figures = {"agent_steps_per_second": rate, "times_pogema": ratio}
                runs.append({"method": name} | place | figures)
    return {"agent_steps": size.agent_steps, "runs": runs, "pogema": references}


def describe(figures: dict[str, Any]) -> str:
    lines = [
        f"The twin: the first {figures['agent_steps']:,} agent-steps, or {LONGEST_S:g} s, "
        "in one core's CPU time",
        f"{'Method':14}{'World':20}{'Robots':>6}{'Agent-steps a second':>23}{'x POGEMA':>10}",
    ]
    for run in *figures["runs"], *({"method": "POGEMA 1.4"} | each for each in figures["pogema"]):
        line = "{method:14}{world:20}{robots:6}".format(**run)
        line += (
            f"  {run['failure']}" if "failure" in run else f"{run['agent_steps_per_second']:23,}"
        )
        lines.append(line + (f"{run['times_pogema']:10.1f}" if run.get("times_pogema") else ""))
    lines += [
        "POGEMA's step() is timed without its wrappers, and with no learner.",
        "pcq and pcq-ni get no ratio, since they learn nothing in most of these steps.",
    ]
    return "\n".join(lines)


def _pogema(world: World, agent_steps: int) -> dict[str, Any]:
    try:
        return {"agent_steps_per_second": round(pogema.step_rate(world, agent_steps))}
    except RunError as error:  # Having no network must not cost our own figures.
        return {"failure": str(error)}


def _rate(spec: Spec, agent_steps: int) -> int | None:
    """Return agent-steps a second, or None if the method refuses this world."""
    try:
        _timed(spec, agent_steps, LONGEST_S / 10)  # A warm-up, which compiles what the run calls.
    except InputError:
        return None
    return round(_timed(spec, agent_steps, LONGEST_S))


def _timed(spec: Spec, agent_steps: int, longest_s: float) -> float:
    simulation = Simulation(create_method(spec))
    finished = steps = 0
    began = time.process_time()
    while steps < agent_steps and time.process_time() - began < longest_s:
        simulation.advance(_SLICE_STEPS // spec.robots)
        finished += simulation.collect().episodes["decisions"].sum()
        steps = finished + simulation.state.episodes[0].decisions
    return float(steps) / (time.process_time() - began)
