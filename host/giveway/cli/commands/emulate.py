"""`giveway emulate`: blank boards that any other command can use, as if they were plugged in."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer


def emulate(
    robots: Annotated[int, typer.Argument(metavar="N", help="How many boards.")] = 2,
    link: Annotated[
        str, typer.Option(metavar="NAME", help="Link them by serial, radio, udp or espnow.")
    ] = "serial",
    out: Annotated[
        Path, typer.Option(metavar="FLEET.toml", help="Their fleet file, until they end.")
    ] = Path("emulated.toml"),
    image: Annotated[
        Path | None,
        typer.Option(metavar="FILE.uf2", help="Emulate RP2040 chips that boot this MicroPython."),
    ] = None,
) -> None:
    """Serve blank emulated boards until Ctrl-C, to try flash, doctor and run --on without hardware.

    Example: giveway emulate 3 --link espnow
    """
    from giveway.emulation.fleets import listed_blank_fleet

    with suppress(KeyboardInterrupt), listed_blank_fleet(out, robots, link, image) as fleet:
        for board in fleet.emulators:
            print(f"{board.port}: ID {board.id}")
        print(f"In another terminal, run: giveway flash {out}")
        if image:
            print("These boards are slow. There, first run: export GIVEWAY_TIME_SCALE=30")
        print("Press Ctrl-C to end them. Their files and saved tables go with them.", flush=True)
        signal.signal(signal.SIGHUP, signal.default_int_handler)
        signal.pause()
