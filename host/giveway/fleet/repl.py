"""Stopping and starting the firmware by typing at a board's REPL."""

import time

from giveway.fleet.firmware.build import MAIN
from giveway.links import deadlines
from giveway.links.channel import PROMPT, AtReplError, Channel, SilenceError

CTRL_A, CTRL_B, CTRL_C, CTRL_D = b"\x01", b"\x02", b"\x03", b"\x04"

_RAW_BANNER = b"raw REPL; CTRL-B to exit"
_REBOOT = b"soft reboot"
_ATTEMPTS = 20


def restart_firmware(channel: Channel) -> None:
    """Start the firmware afresh, whatever the board is doing."""
    soft_reset(channel, deadlines.START_UP_S)
    launch(channel, "; ".join(filter(None, MAIN.splitlines())))


def soft_reset(channel: Channel, boot_s: float) -> bool:
    """Interrupt the board, and soft-reset it. Return whether its boot.py ended.

    After `boot_s`, boot.py is interrupted too. A reset from the raw REPL skips main.py, which may
    be a program that drives the motors.
    """
    _interrupt(channel)
    printed = channel.type(CTRL_D, _REBOOT)
    give_up = time.monotonic() + boot_s
    while not (has_booted := _RAW_BANNER in printed.partition(_REBOOT)[2]):
        if time.monotonic() > give_up:
            _interrupt(channel)
            break
        printed += channel.type(b"", _RAW_BANNER, deadlines.PROMPT_S)
    channel.type(CTRL_B, PROMPT)
    return has_booted


def launch(channel: Channel, statement: str) -> None:
    """Enter a statement that is meant to keep running."""
    line = statement.encode() + b"\r"
    if PROMPT in channel.type(line, line).partition(line)[2]:
        raise AtReplError


def _interrupt(channel: Channel) -> None:
    """Enter the raw REPL. A Ctrl-C that lands in a timer's callback is lost, so it is repeated."""
    for _ in range(_ATTEMPTS):
        printed = channel.type(CTRL_C + CTRL_C, PROMPT, deadlines.PROMPT_S)
        printed += channel.type(b"\r" + CTRL_A, _RAW_BANNER, deadlines.RAW_REPL_S)
        if _RAW_BANNER in printed:  # On a slow board, it may answer the attempt before.
            return
    raise SilenceError("neither the firmware nor a MicroPython REPL answers.")
