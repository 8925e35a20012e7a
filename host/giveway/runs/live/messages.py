"""What the API says about the run itself. The server sends these, and the client returns them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Instruction:
    """What a person has to do, and then confirm by its number, before the robots drive on."""

    number: int
    lines: list[str]


@dataclass(frozen=True)
class RunStatus:
    """A run's mode: running, paused, stopped (with the stop's cause) or finished."""

    mode: str
    cause: str | None
    pace: float | None
    ticks: int
    floor_seconds: float
    last_event: int
    instruction: Instruction | None


@dataclass(frozen=True)
class Failure:
    """Why a request was refused, and what to do about it."""

    error: str
    cause: str
    remedy: str
