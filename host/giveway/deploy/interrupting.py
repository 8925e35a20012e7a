"""Stopping whatever program a board runs, even one that resists."""

import time
from contextlib import closing

from giveway.errors import RunError
from giveway.fleet.repl import CTRL_C, soft_reset
from giveway.links import deadlines
from giveway.links.channel import Channel, SilenceError
from giveway.links.link import LinkLostError, SerialLink
from giveway.links.urls import DEFAULT_BAUD

NO_REPL_REMEDY = (
    "Try again, and press its reset button meanwhile. If that fails, it has no MicroPython, or a "
    "program that turns Ctrl-C off: erase its flash, which deletes its files, and install "
    "MicroPython (docs/bring-up.md)."
)

# One of many may land just outside a program's `try`. They come second, because they could also
# cut short a program that is stopping its motors.
_FLOOD = CTRL_C * 256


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
        for keys in CTRL_C * 2, _FLOOD:
            try:
                return _across_resets(link, boot_s, keys)
            except SilenceError:
                continue
            except LinkLostError:
                raise BoardLostError(
                    port,
                    "its port keeps vanishing.",
                    "Check its cable and power. If its program resets it, erase its flash, which "
                    "deletes its files, and install MicroPython (docs/bring-up.md).",
                ) from None
    raise no_repl(port)


def unopened(port: str) -> BoardError:
    return BoardError(
        port,
        "cannot open the port.",
        "Check that the board is plugged in, that no other program is using it, and that you have "
        "permission (on Linux, the dialout group).",
    )


def no_repl(port: str) -> BoardError:
    return BoardError(port, "no MicroPython REPL answers.", NO_REPL_REMEDY)


def _across_resets(link: SerialLink, boot_s: float, keys: bytes) -> bool:
    """A program that resets the board at Ctrl-C takes a USB port away for a while."""
    give_up = time.monotonic() + deadlines.START_UP_S
    while True:
        try:
            return soft_reset(Channel(link), boot_s, keys)
        except LinkLostError:
            if time.monotonic() > give_up:
                raise
            link.reopen(deadlines.START_UP_S)
