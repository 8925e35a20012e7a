"""The ways in which a job or an order is refused. Nothing has changed when one is raised."""

from giveway.errors import InputError


class InvalidRequestError(InputError):
    """The request could never be carried out in this world."""


class NotFoundError(InputError):
    """There is no such job, robot or visitor."""


class ConflictError(InputError):
    """The request does not suit the present state of the job, the robot or the run."""


class QueueFullError(InputError):
    """Too many jobs are open."""


class EventsExpiredError(InputError):
    """The events that were asked for are no longer kept."""
