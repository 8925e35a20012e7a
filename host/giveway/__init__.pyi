from . import errors, planning, reports, sweeps, worlds
from .engine.listed_job import ListedJob
from .engine.spec import Spec
from .errors import GivewayError, InputError, RunError
from .jobs.job_file import read_jobs
from .links.faults import Faults
from .methods.policy import policy_method
from .runs.live.client import Client
from .runs.method_check import check_method
from .runs.replaying import replay
from .runs.resuming import resume, resumed
from .runs.running import Result, run, started
from .runs.serving import serve
from .runs.stored import read_run
from .runs.table_recovery import read_robots
from .worlds import World, load_world

__all__ = [
    "Client",
    "Faults",
    "GivewayError",
    "InputError",
    "ListedJob",
    "Result",
    "RunError",
    "Spec",
    "World",
    "check_method",
    "errors",
    "load_world",
    "planning",
    "policy_method",
    "read_jobs",
    "read_robots",
    "read_run",
    "replay",
    "reports",
    "resume",
    "resumed",
    "run",
    "serve",
    "started",
    "sweeps",
    "worlds",
]
