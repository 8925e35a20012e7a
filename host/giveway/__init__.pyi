from . import errors, planning, reports, sweeps, worlds
from .engine.spec import Spec
from .errors import GivewayError, InputError, RunError
from .links.faults import Faults
from .runs.resuming import resume, resumed
from .runs.running import Result, run, started
from .runs.stored import read_run
from .runs.table_recovery import read_robots
from .worlds import World, load_world

__all__ = [
    "Faults",
    "GivewayError",
    "InputError",
    "Result",
    "RunError",
    "Spec",
    "World",
    "errors",
    "load_world",
    "planning",
    "read_robots",
    "read_run",
    "reports",
    "resume",
    "resumed",
    "run",
    "started",
    "sweeps",
    "worlds",
]
