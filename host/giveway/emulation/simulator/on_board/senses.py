"""The simulated sensors: line sensors, rangefinder, bumper and battery."""

from math import cos, sin, sqrt

from giveway.emulation.simulator.on_board.body import BODY, PARAMETERS, noise

# Drawn beforehand, so that the number of readings that an idle robot takes changes nothing.
_SAMPLES = 251
_NOISE = [noise(1) for _ in range(_SAMPLES)]
_TAPE_ERRORS = (0.3, -1.0, 0.8, 0.1, -0.6, 1.0, -0.2, -0.8, 0.5, 0.0, 0.7)  # Each line's error.
_BEAM = (-0.2, 0, 0.2)
ECHO_US_PER_MM = 5.82  # There and back.
_LINE_NOISE = [PARAMETERS["line_noise"] * sample for sample in _NOISE]
_AHEAD_MM, _SPOT_MM = PARAMETERS["sensors_ahead_mm"], PARAMETERS["spot_mm"]
_ON_TAPE_MM = (PARAMETERS["tape_mm"] - _SPOT_MM) / 2  # From a line, with the whole spot on it.
_OFF_TAPE_MM = _ON_TAPE_MM + _SPOT_MM
_SENSORS = PARAMETERS["sensors"]
_readings = [0.0] * len(_SENSORS)
_read_at = -1


def floor() -> "list[float]":
    """Each line sensor's reading: 0 would be a perfect white, and 1 is nothing reflected."""
    global _read_at
    body = BODY
    if body.mishap == "broken":
        raise OSError(5)
    if body.mishap == "lifted":
        return [1] * len(_SENSORS)
    if body.now_ms != _read_at:
        _read_at = salt = body.now_ms
        east, north = cos(body.angle), sin(body.angle)
        x, y = _off_line(body.x + _AHEAD_MM * east, 0), _off_line(body.y + _AHEAD_MM * north, 4)
        for index, (left, light, dark) in enumerate(_SENSORS):
            off = min(abs(x - left * north), abs(y + left * east))
            if off >= _OFF_TAPE_MM:
                reading = light
            elif off <= _ON_TAPE_MM:
                reading = dark
            else:
                reading = dark + (off - _ON_TAPE_MM) / _SPOT_MM * (light - dark)
            reading += _LINE_NOISE[(salt + 37 * index) % _SAMPLES]
            _readings[index] = reading if 0 < reading < 1 else float(reading > 0)
    return _readings


def clearance_mm() -> "float | None":
    x, y = _ahead(PARAMETERS["nose_mm"])
    hits = [hit for side in _BEAM for hit in _hits(x, y, BODY.angle + side) if hit > 0]
    if not hits or BODY.mishap == "lifted":
        return None
    return float(min(hits) + PARAMETERS["range_noise_mm"] * _NOISE[(BODY.now_ms + 82) % _SAMPLES])


def await_echo(timeout_us: int) -> "int | None":
    """Block for an ultrasonic reading, and return the echo's microseconds unless it times out."""
    BODY.access()
    clearance = clearance_mm()
    echo_us = timeout_us if clearance is None else int(max(20, clearance) * ECHO_US_PER_MM)
    BODY.block(PARAMETERS["ranging_ms"] + min(echo_us, timeout_us) // 1000)
    return echo_us if echo_us < timeout_us else None


def is_touching() -> bool:
    reach, x, y = PARAMETERS["radius_mm"], BODY.x, BODY.y
    for at_x, at_y, radius in BODY.circles:
        if abs(x - at_x) <= radius + reach + 1 and abs(y - at_y) <= radius + reach + 1:
            nose_x, nose_y = _ahead(1)
            if (nose_x - at_x) ** 2 + (nose_y - at_y) ** 2 < (radius + reach) ** 2:
                return True
    return False


def charge() -> float:
    return 0 if BODY.mishap == "flat" else 0.8


def battery_millivolts() -> int:
    return int(3900 + 1500 * charge())


def _ahead(distance: float) -> "tuple[float, float]":
    return BODY.x + distance * cos(BODY.angle), BODY.y + distance * sin(BODY.angle)


def _off_line(coordinate: float, salt: int) -> float:
    """Return how far a coordinate is beyond the nearest line."""
    cell = BODY.cell_mm
    line = round(coordinate / cell)
    laid = PARAMETERS["tape_error_mm"] * _TAPE_ERRORS[(line + salt) % len(_TAPE_ERRORS)]
    return float(coordinate - line * cell - laid)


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
