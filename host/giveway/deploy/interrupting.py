"""Stopping whatever program a board runs, even one that resists."""

import time
from contextlib import closing, suppress

from giveway.errors import RunError
from giveway.fleet.repl import CTRL_C, soft_reset
from giveway.links import deadlines
from giveway.links.channel import PROMPT, Channel, SilenceError
from giveway.links.driver import DEFAULT_BAUD
from giveway.links.link import LinkLostError, SerialLink
from giveway.links.serial_device import POLL_S

NO_REPL_REMEDY = (
    "Try again, and press its reset button meanwhile. If that fails, it has no MicroPython, or a "
    "program that turns Ctrl-C off or resets at it: erase its flash, which deletes its files, and "
    "install MicroPython (docs/bring-up.md)."
)


class BoardError(RunError):
    """A failure at one port. `fault` is the cause without the port's name."""

    def __init__(self, port: str, fault: str, remedy: str = "") -> None:
        super().__init__(f"{port}: {fault}", remedy)
        self.fault = fault


class BoardLostError(BoardError):
    """The board stopped answering in the middle of a command."""


def stop_program(port: str, boot_s: float, baud: int = DEFAULT_BAUD) -> bool:
    """Leave the board at its REPL, after a soft reset. Return whether boot.py ended in `boot_s`."""
    try:
        link = SerialLink(port, baud)
    except LinkLostError:
        raise unopened(port) from None
    with closing(link):
        with suppress(SilenceError, LinkLostError):
            return soft_reset(Channel(link), boot_s)
        try:
            _flood(link)
            return soft_reset(Channel(link), boot_s)
        except SilenceError:
            raise no_repl(port) from None
        except LinkLostError as error:
            raise BoardLostError(port, error.cause, error.remedy) from None


def unopened(port: str) -> BoardError:
    return BoardError(
        port,
        "cannot open the port.",
        "Check that the board is plugged in, that no other program is using it, and that you have "
        "permission (on Linux, the dialout group).",
    )


def no_repl(port: str) -> BoardError:
    return BoardError(port, "no MicroPython REPL answers.", NO_REPL_REMEDY)


def _flood(link: SerialLink) -> None:
    """Stream Ctrl-C until a prompt appears, to catch a program outside its `try`, or as it starts.

    This is the last resort, because it could also cut short a program that is stopping its motors.
    """
    channel, give_up = Channel(link), time.monotonic() + deadlines.START_UP_S
    while PROMPT.decode() not in channel.console:
        if time.monotonic() > give_up:
            raise SilenceError
        try:
            channel.type(CTRL_C * 16, PROMPT, POLL_S)
        except LinkLostError:  # A reset takes a USB port away for a while.
            link.reopen(deadlines.START_UP_S)
