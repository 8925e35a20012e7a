"""Jobs, robots and events, as programs send and receive them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt, StrictStr

MAX_ID_LENGTH = 100
MAX_PRIORITY = 100

Cell = tuple[StrictInt, StrictInt]
Place = Cell | StrictStr
JobState = Literal["queued", "assigned", "carrying", "done", "cancelled", "failed"]
Service = Literal["working", "retired", "removed"]

OPEN_STATES: tuple[JobState, ...] = "queued", "assigned", "carrying"


def _checked_id(text: str) -> str:
    if not text.isprintable() or "/" in text or text != text.strip() or not text.strip("."):
        raise ValueError("it must be printable, without a slash or outer spaces, and not only dots")
    return text


JobId = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH), AfterValidator(_checked_id)]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class JobRequest(_Model):
    """A job to do. A place is a cell, as [x, y], or a station's name."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: JobId | None = None
    """Your name for the job. The same id and body again is the same job."""
    pick: Place | None = None
    """Where to load. Without it, the robot only goes to `drop`."""
    drop: Place
    robot: str | None = None
    """The letter of the robot that must do it. By default, the one that would be quickest."""
    priority: StrictInt = Field(0, ge=-MAX_PRIORITY, le=MAX_PRIORITY)
    """Higher goes first. Each minute of waiting counts as one more."""


class Job(_Model):
    """A job as it stands. Times that end in `_s` are floor time, in seconds since the run began."""

    number: int
    """Counts the run's jobs from 1, in order of arrival."""
    id: str
    state: JobState = "queued"
    robot: str | None = None
    """The robot that has it, or that had it last."""
    reason: str | None = None
    """Why it cannot go on at present, or why it did not end as done."""
    is_loaded: bool = False
    """Whether the load is on the robot. A robot takes that of an abandoned job back to `pick`."""
    pick: Place | None
    drop: Place
    pick_cell: Cell | None
    drop_cell: Cell
    for_robot: str | None
    """The robot that the request named."""
    priority: int
    posted_s: float
    assigned_s: float | None = None
    picked_s: float | None = None
    ended_s: float | None = None
    posted_at: float | None = None
    """By the host's clock, in seconds since 1970."""
    updated_at: float | None = None

    @property
    def has_ended(self) -> bool:
        return self.state not in OPEN_STATES

    @property
    def is_open(self) -> bool:
        """Whether a robot still has something to do for it."""
        return self.is_loaded or not self.has_ended

    def after(self, now_s: float) -> float:
        """Return this floor time, or the job's latest if a resumed run is not there again yet."""
        return max(now_s, self.picked_s or self.assigned_s or self.posted_s)

    @property
    def next_place(self) -> Place:
        """Where its robot has to go next."""
        return self.drop if self.state == "carrying" else self.pick or self.drop

    @property
    def next_cell(self) -> Cell:
        return self.drop_cell if self.state == "carrying" else self.pick_cell or self.drop_cell


class RobotStatus(_Model):
    """A robot as the host last knew it."""

    letter: str
    cell: Cell | None
    """None while it is off the floor."""
    heading: Literal["north", "east", "south", "west"] | None
    """None for a robot without a chassis."""
    job: str | None
    battery: float | None
    fault: str | None
    service: Service
    """A retired robot keeps its cell, until it is confirmed to have been removed from the floor."""
    reason: str | None
    """Why it is out of service."""


class Event(_Model):
    """A change. The field that `kind` names holds the new state."""

    number: int
    kind: Literal["job", "robot", "cells"]
    job: Job | None = None
    robot: RobotStatus | None = None
    cells: list[Cell] | None = None
    """All the cells that are closed by request."""
