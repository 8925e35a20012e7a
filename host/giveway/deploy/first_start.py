"""Checking that newly installed firmware starts by itself, and saying why if it does not."""

import time
from contextlib import suppress

from giveway.deploy.remedies import LINK_FAULTS
from giveway.errors import RunError
from giveway.fleet.client import About, Client, Identity
from giveway.fleet.firmware.build import FIRMWARE
from giveway.fleet.repl import CTRL_B
from giveway.links import deadlines
from giveway.links.channel import SilenceError
from giveway_core.messages import LINK_BROKEN, LINK_UP


def await_firmware(client: Client) -> Identity:
    """Wait for the firmware's first answer after a hard reset."""
    give_up = time.monotonic() + client.start_up_s + deadlines.BOOT_S
    with suppress(SilenceError):
        while time.monotonic() < give_up:
            # Not hellos: they pile up while the board starts, and each costs it a collection.
            if client.ping() is not None:
                return client.hello()
            client.channel.link.send(CTRL_B + b"\r")  # A REPL answers, which ends the wait.
    # What it printed as it started was lost with the reset, so have it print that again.
    raise _why_silent(Client(client.channel.link, slot=client.slot))


def await_link(client: Client) -> About:
    """Wait for the radio. An ESP32 may report a wrong password, or no network, and then join."""
    give_up = time.monotonic() + deadlines.JOIN_WIFI_S
    while (about := client.about()).state != LINK_UP:
        if about.state == LINK_BROKEN or time.monotonic() > give_up:
            cause, remedy = LINK_FAULTS[about.state]
            raise RunError(f"the firmware answers, but {cause}{_output(client)}", remedy)
        time.sleep(0.2)
    return about


def _why_silent(client: Client) -> RunError:
    try:
        client.restart()
    except RunError:
        return RunError(
            f"the files were copied, but the firmware does not start.{_output(client)}",
            f"Check that no {FIRMWARE} outside /lib hides it. A chassis must be switched on, and "
            "may need a longer start_up_s.",
        )
    return RunError(
        "the files were copied, but the firmware starts only by hand: its boot.py, or its maker's "
        f"menu, does not go on to main.py.{_output(client)}",
        "Correct that file, or move it to this computer: mpremote cp :boot.py . + rm :boot.py",
    )


def _output(client: Client) -> str:
    console_excerpt = client.channel.console_excerpt
    return console_excerpt and f"{console_excerpt}\n"
