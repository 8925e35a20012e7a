"""The simulated sensors: line sensors, rangefinder, bumper and battery."""

from math import cos, sin, sqrt

from giveway.emulation.simulator.on_board.body import BODY, PARAMETERS, noise

# Drawn beforehand, so that the number of readings that an idle robot takes changes nothing.
_NOISE = [noise(1) for _ in range(251)]
_TAPE_ERRORS = (0.3, -1.0, 0.8, 0.1, -0.6, 1.0, -0.2, -0.8, 0.5, 0.0, 0.7)  # Each line's error.
_BEAM = (-0.2, 0, 0.2)
ECHO_US_PER_MM = 5.82  # There and back.


def floor() -> "list[float]":
    """Each line sensor's reading: 0 would be a perfect white, and 1 is nothing reflected."""
    if BODY.mishap == "broken":
        raise OSError(5)
    east, north = cos(BODY.angle), sin(BODY.angle)
    x, y = (
        BODY.x + PARAMETERS["sensors_ahead_mm"] * east,
        BODY.y + PARAMETERS["sensors_ahead_mm"] * north,
    )
    readings = []
    for index, (left, light, dark) in enumerate(PARAMETERS["sensors"]):
        off = min(_off_line(x - left * north, 0), _off_line(y + left * east, 4))
        cover = max(0, min(1, 0.5 + (PARAMETERS["tape_mm"] / 2 - off) / PARAMETERS["spot_mm"]))
        reading = light + cover * (dark - light) + PARAMETERS["line_noise"] * _noise(index)
        readings.append(1 if BODY.mishap == "lifted" else max(0, min(1, reading)))
    return readings


def clearance_mm() -> "float | None":
    x, y = _ahead(PARAMETERS["nose_mm"])
    hits = [hit for side in _BEAM for hit in _hits(x, y, BODY.angle + side) if hit > 0]
    if not hits or BODY.mishap == "lifted":
        return None
    return float(min(hits) + PARAMETERS["range_noise_mm"] * _noise(9))


def await_echo(timeout_us: int) -> "int | None":
    """Block for an ultrasonic reading, and return the echo's microseconds unless it times out."""
    BODY.access()
    clearance = clearance_mm()
    echo_us = timeout_us if clearance is None else int(max(20, clearance) * ECHO_US_PER_MM)
    BODY.block(PARAMETERS["ranging_ms"] + min(echo_us, timeout_us) // 1000)
    return echo_us if echo_us < timeout_us else None


def is_touching() -> bool:
    x, y = _ahead(1)
    return any(
        (x - at_x) ** 2 + (y - at_y) ** 2 < (radius + PARAMETERS["radius_mm"]) ** 2
        for at_x, at_y, radius in BODY.circles
    )


def charge() -> float:
    return 0 if BODY.mishap == "flat" else 0.8


def battery_millivolts() -> int:
    return int(3900 + 1500 * charge())


def _ahead(distance: float) -> "tuple[float, float]":
    return BODY.x + distance * cos(BODY.angle), BODY.y + distance * sin(BODY.angle)


def _noise(salt: int) -> float:
    return _NOISE[(BODY.now_ms + 37 * salt) % len(_NOISE)]


def _off_line(coordinate: float, salt: int) -> float:
    cell = BODY.cell_mm
    line = round(coordinate / cell)
    laid = PARAMETERS["tape_error_mm"] * _TAPE_ERRORS[(line + salt) % len(_TAPE_ERRORS)]
    return float(abs(coordinate - line * cell - laid))


def _hits(x: float, y: float, angle: float) -> "list[float]":
    east, north = cos(angle), sin(angle)
    hits = []
    for at_x, at_y, radius in BODY.circles:
        beside = (at_x - x) * north - (at_y - y) * east
        if abs(beside) < radius:
            hits.append((at_x - x) * east + (at_y - y) * north - sqrt(radius**2 - beside**2))
    for west, south, far_east, far_north in BODY.walls:
        if west == far_east and east and south <= y + (west - x) / east * north <= far_north:
            hits.append((west - x) / east)
        elif south == far_north and north and west <= x + (south - y) / north * east <= far_east:
            hits.append((south - y) / north)
    return hits
