"""The board's boot.py: it puts the body's time, and any pins, where the firmware will look."""

import sys

from giveway_settings import SETTINGS  # type: ignore[import-not-found]

from giveway.emulation.simulator.on_board.body import BODY

sys.modules["giveway_robot.chassis.clock"] = BODY  # type: ignore[assignment]
if SETTINGS["chassis"]["kind"] == "pins":
    from giveway.emulation.simulator.on_board import pins

    for name in "Pin", "PWM", "ADC":
        setattr(sys.modules["machine"], name, getattr(pins, name))
