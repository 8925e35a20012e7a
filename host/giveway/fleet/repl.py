"""Stopping and starting the firmware by typing at a board's REPL."""

from giveway.fleet.firmware.build import MAIN
from giveway.links import deadlines
from giveway.links.channel import PROMPT, AtReplError, Channel, SilenceError

CTRL_A, CTRL_B, CTRL_C, CTRL_D = b"\x01", b"\x02", b"\x03", b"\x04"
START_UP_S = deadlines.START_UP_S

_RAW_BANNER = b"raw REPL; CTRL-B to exit"
_ATTEMPTS = 3


def restart_firmware(channel: Channel) -> None:
    """Start afresh from whatever the board is doing.

    A soft reset from the raw REPL skips main.py, which may be a program that drives the motors.
    """
    for _ in range(_ATTEMPTS):
        channel.type(CTRL_C + CTRL_C, PROMPT, deadlines.PROMPT_S)
        if _RAW_BANNER in channel.type(b"\r" + CTRL_A, _RAW_BANNER, deadlines.RAW_REPL_S):
            break
    else:
        raise SilenceError("neither the firmware nor a MicroPython REPL answers")
    if _RAW_BANNER not in channel.type(CTRL_D, b"soft reboot").partition(b"soft reboot")[2]:
        channel.type(b"", _RAW_BANNER, START_UP_S)
    channel.type(CTRL_B, PROMPT)
    launch(channel, "; ".join(filter(None, MAIN.splitlines())))


def launch(channel: Channel, statement: str) -> None:
    """Enter a statement that is meant to keep running."""
    line = statement.encode() + b"\r"
    if PROMPT in channel.type(line, line).partition(line)[2]:
        raise AtReplError("its firmware is not running")
