"""`giveway calibrate`: measure robots, and store the figures on them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from giveway.cli import options


def calibrate(
    fleet: Annotated[Path, typer.Argument(metavar="FLEET.toml", help="The fleet file.")] = Path(
        "fleet.toml"
    ),
    robots: Annotated[
        list[str] | None,
        typer.Option("--robot", metavar="A", help="Only this one. The file's first is A."),
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Find each robot's motor directions, wheel size, track and line thresholds. It drives them.

    Example: giveway calibrate lab.toml --robot A
    """
    from giveway.fleet.driving.terminal_calibration import calibrate_fleet

    results = {}
    for name, found in calibrate_fleet(fleet, robots or ()):
        results[name] = asdict(found)
        if not as_json:
            signs = zip(("left", "right"), found.motor_signs, strict=True)
            notes = "".join(f", {side} motor reversed" for side, sign in signs if sign < 0)
            print(
                f"Stored on robot {name}: wheels {found.wheel_mm:.2f} mm, track "
                f"{found.track_mm:.1f} mm{notes}{'' if found.gyro_gain else ', no gyro'}."
            )
    if as_json:
        print(json.dumps({"robots": results}))
