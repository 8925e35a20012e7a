"""Runs on a simulated robot. It makes each of the adapter's calls, and prints pairs of what the
library said and what is true of the body."""

import json
from math import cos, degrees, sin

from giveway_body import senses
from giveway_body.body import BODY, PARAMETERS
from giveway_settings import SETTINGS

chassis = SETTINGS["chassis"]
BODY.change({"pose": (300, -12, 0), "cell_mm": 300})  # With the tape under its left side.
adapter = __import__(chassis["adapter"], None, None, ("Chassis",)).Chassis(chassis)
results = {"timers": len(BODY.timers)}


def wait(duration_ms):
    """Return the gyro's degrees meanwhile."""
    turned, end = 0, BODY.ticks_ms() + duration_ms
    while (began := BODY.ticks_ms()) < end:
        while BODY.ticks_ms() < began + 10:
            BODY.sleep_ms(0)
        turned += adapter.turned((BODY.ticks_ms() - began) / 1000)
    return turned


def put_obstacle(distance_mm):
    reach = distance_mm + 50
    BODY.circles = [(BODY.x + reach * cos(BODY.angle), BODY.y + reach * sin(BODY.angle), 50)]
    wait(150)


bias = wait(1000)
results["floor"] = list(adapter.floor()), list(senses.floor())
results["battery"] = adapter.battery()

start, angle = adapter.wheels(), BODY.angle
adapter.drive(0.6, -0.4)
turned = (wait(1000) - bias) / PARAMETERS["gyro_gain"]
results["gyro"] = turned, degrees(BODY.angle - angle)
results["power"] = BODY.powers
adapter.halt()
wait(700)
results["wheels"] = [now - start[at] for at, now in enumerate(adapter.wheels())], BODY.turns

put_obstacle(PARAMETERS["nose_mm"] + 100)
results["near"] = adapter.clearance_mm(), adapter.is_bumped()
BODY.now_ms += 600_000  # A chip's microseconds now seem to lie before that reading.
put_obstacle(PARAMETERS["nose_mm"] + 2000)
results["far"] = adapter.clearance_mm(), adapter.is_bumped()
put_obstacle(PARAMETERS["radius_mm"] - 1)
results["touching"] = adapter.is_bumped()
BODY.mishap = "flat"
wait(100)
results["flat"] = adapter.battery()
print("\n" + json.dumps(results))
