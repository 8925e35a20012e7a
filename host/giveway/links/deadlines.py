"""Every time that the host waits for a board, in seconds.

`GIVEWAY_TIME_SCALE=N` multiplies them all, for emulators that are slower than the chip.
"""

import math
import os

from giveway.errors import InputError


def _time_scale() -> float:
    text = os.environ.get("GIVEWAY_TIME_SCALE") or "1"
    try:
        scale = float(text)
    except ValueError:
        scale = math.nan
    if not 1 <= scale <= 1000:
        raise InputError(f"GIVEWAY_TIME_SCALE={text} is out of range.", "Give 1 to 1000.")
    return scale


SCALE = _time_scale()

# Frames.
ANSWER_S = 3.0 * SCALE  # For a request, with all its retries.
FIRST_RETRY_S = 0.02 * SCALE
LONGEST_RETRY_S = 0.5 * SCALE
HELLO_EVERY_S = 0.1 * SCALE
HELLO_S = 1.0 * SCALE  # For firmware that is already running.
SAVE_S = 2.0 * SCALE  # While an RP2 writes its flash, its UART loses what arrives.
STOP_S = 2.0 * SCALE
STOP_EVERY_S = 0.02 * SCALE
WRITE_S = 0.5 * SCALE  # For room in a serial port's buffer.

# Boards that start, or that have gone away.
START_UP_S = 17.0 * SCALE  # A Pololu robot's menu takes the first 6.7.
BOOT_S = 60.0 * SCALE  # What `flash` allows an owner's boot.py on top of that.
PORT_RETURN_S = 5.0 * SCALE  # A USB port stays away for a while after its board's reset.
SILENT_ROBOT_S = 30.0 * SCALE  # The fleet stands and waits for so long, unless it is paused.
LOST_ROBOT_S = 5.0 * SCALE  # Or for so long, where the run can go on without the robot.
IDLE_HELLO_EVERY_S = 2.0  # While the fleet stands still.

# The REPL, and flashing.
PROMPT_S = 0.1 * SCALE
RAW_REPL_S = 0.2 * SCALE
SCAN_S = 2.0 * SCALE
QUICK_COMMAND_S = 20.0 * SCALE
COMMAND_S = 60.0 * SCALE
COPY_BYTE_S = 0.0005 * SCALE
RESET_S = 0.25 * SCALE  # `mpremote reset` returns 100 ms before the board acts on it.
JOIN_WIFI_S = 20.0 * SCALE
SLOW_ROUND_TRIP_S = 0.1 * SCALE  # Beyond it, `doctor` warns.

# Driving.
ORDER_S = 1.0 * SCALE  # For an order to reach its robot, apart from the link's usual delay.
