"""What is known of each make of robot before it is calibrated.

Wheels and tracks are the vendors' figures. The rest are estimates, which a fleet file may replace.
"""

from typing import Any, NamedTuple


class Model(NamedTuple):
    """A kind of chassis: its adapter, default figures and library."""

    adapter: str
    figures: dict[str, Any]
    library: str | None = None  # The vendor's package.
    remedy: str = ""  # For a board that lacks it.


_ADAPTERS = "giveway_robot.chassis"
_SMALL_GEARMOTORS = {"top_speed_mm_s": 400, "speed_mm_s": 150, "friction": 0.15}

MODELS = {
    "xrp": Model(
        f"{_ADAPTERS}.xrp",
        {
            "wheel_mm": 60,
            "track_mm": 155,
            "radius_mm": 155,
            "sensors_ahead_mm": 100,
            "sensors_left_mm": [12, -12],
            "top_speed_mm_s": 350,
            "speed_mm_s": 180,
            "friction": 0.2,
        },
        "XRPLib",
        "Open the robot in SparkFun's XRP editor and accept its updates: they install the XRP "
        "build of MicroPython and XRPLib (github.com/Open-STEM/XRP_MicroPython).",
    ),
    "alvik": Model(
        f"{_ADAPTERS}.alvik",
        {
            "wheel_mm": 34,
            "track_mm": 89,
            "radius_mm": 78,
            "sensors_ahead_mm": 42,
            "sensors_left_mm": [16, 0, -16],
            "top_speed_mm_s": 124,
            "speed_mm_s": 85,
            "friction": 0,
            "start_up_s": 30,
        },
        "arduino_alvik",
        "Run: mpremote mip install github:arduino/arduino-alvik-mpy, and then update the "
        "robot's own firmware as that library's README says.",
    ),
    "pololu-3pi": Model(
        f"{_ADAPTERS}.pololu",
        {
            "wheel_mm": 32,
            "track_mm": 90,
            "radius_mm": 49,
            "sensors_ahead_mm": 36,
            "sensors_left_mm": [28, 10, 0, -10, -28],
            "top_speed_mm_s": 1500,
            "speed_mm_s": 200,
            "friction": 0.04,
            "counts_per_turn": 358.3,
        },
        "pololu_3pi_2040_robot",
        "Copy the folder micropython_demo/pololu_3pi_2040_robot from "
        "github.com/pololu/pololu-3pi-2040-robot onto the robot's drive. Keep MicroPython's own "
        "build POLOLU_3PI_2040_ROBOT on the robot: Pololu's image cannot run the firmware.",
    ),
    "pins": Model(f"{_ADAPTERS}.pins", _SMALL_GEARMOTORS),
    "custom": Model("", _SMALL_GEARMOTORS),
}
