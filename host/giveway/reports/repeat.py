"""The command that repeats a recorded run."""

import os
import shlex
import subprocess
from dataclasses import fields
from typing import Any

from giveway.engine.spec import Spec
from giveway.files.text import printable
from giveway.methods import METHODS
from giveway.runs.stored import StoredRun
from giveway.worlds import World, load_world
from giveway.worlds.load import built_in_names

WORLD_FILE, JOBS_FILE = "world.toml", "jobs.csv"
_ALWAYS = "method", "episodes", "seed"


def is_built_in(world: World) -> bool:
    return world.name in (*built_in_names(), "pursuit") and load_world(world.name) == world


def command(run: StoredRun) -> str:
    """Return the command that repeats a run.

    A world that is not built in is called world.toml; `run.spec.world.to_toml()` is its text.
    A list of jobs is called jobs.csv. The command of a served run starts it without its jobs.
    """
    spec, place = run.spec, placement_options(run)
    options = {
        field.name: getattr(spec, field.name)
        for field in fields(Spec)
        if field.name not in ("world", "settings", "start", "plan", "takes_jobs", "jobs")
        and (field.name in _ALWAYS or getattr(spec, field.name) != field.default)
    }
    if spec.is_one_episode and not spec.evaluate:
        del options["episodes"]
    if spec.serves:
        del options["method"]
    options |= {"jobs": JOBS_FILE} if spec.jobs else {}
    options |= {"plan": spec.plan} if not spec.plan or run.facts.get("started_from") else {}
    given = {"set": run.given_settings, "from": run.facts.get("started_from"), **place}
    options |= {name: value for name, value in given.items() if value not in (None, {}, "twin")}
    words = [
        "giveway",
        "serve" if spec.serves else "run",
        spec.world.name if is_built_in(spec.world) else WORLD_FILE,
    ]
    for name, value in options.items():
        words += [f"--{name.replace('_', '-')}", printable(spelled(name, value))]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def needed_files(run: StoredRun) -> dict[str, str]:
    """Return the files that the command names, apart from the world's, and what each is."""
    start, on = run.facts.get("started_from"), run.facts["on"]
    files = {start: "the run that this one started from"} if start else {}
    files |= {on: "the fleet file"} if on not in ("twin", "emulated") else {}
    files |= {run.spec.method: "the method's code"} if run.spec.method not in METHODS else {}
    files |= {JOBS_FILE: "the list of jobs"} if run.spec.jobs else {}
    return {printable(file): purpose for file, purpose in files.items()}


def placement_options(run: StoredRun) -> dict[str, Any]:
    """Return the options that say where a run took place, as the user typed them.

    The absolute paths that resuming needs are left out, because reports are handed on.
    """
    return {**run.facts["place"], "on": run.facts["on"]}


def spelled(name: str, value: object) -> str:
    """Return an option's value as it is typed on the command line."""
    if isinstance(value, dict):
        pairs = (f"{key}={part}" for key, part in value.items() if part or name != "faults")
        return ",".join(pairs)
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return ("on" if value else "off") if isinstance(value, bool) else str(value)
