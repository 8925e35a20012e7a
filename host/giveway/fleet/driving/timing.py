"""Asking a robot how well its control loop has kept time."""

from giveway.errors import RunError
from giveway.fleet.client import Client
from giveway_core.driving import CONTROL_PERIOD


def longest_control_period_ms(client: Client) -> int | None:
    """Return the longest time between two control steps with the motors on, since start-up.

    It is None until the robot has driven. No session is needed. A robot without a chassis does not
    answer, which raises `SilenceError`.
    """
    match client.call(CONTROL_PERIOD):
        case [period_ms]:
            return period_ms or None
    raise RunError("its reply has the wrong length.", "Flash the firmware again.")
