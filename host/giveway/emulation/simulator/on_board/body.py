"""One robot's physics, in simulated time: mm east and north, and radians anticlockwise from east.

The host writes the scene to a file before each order, and reads back where the robot really went.
"""

import json
import random
import time
from collections.abc import Callable
from math import cos, degrees, exp, pi, sin
from typing import Any

from giveway_settings import SETTINGS  # type: ignore[import-not-found]

PARAMETERS: "dict[str, Any]" = SETTINGS["body"]
_STEP_MS = 10
_RTOS_TICK_MS = 10
_SAMPLE_MS = 40
_SAMPLES_PER_LINE = 16


def noise(spread: float) -> float:
    """Draw from a nearly normal distribution with this standard deviation."""
    return 2 * spread * (random.random() + random.random() + random.random() - 1.5)


class Body:
    """A differential drive and its clock. It also takes the place of the firmware's `clock`."""

    def __init__(self) -> None:
        random.seed(PARAMETERS["seed"])
        self.now_ms = 0
        self.x = self.y = self.angle = 0.0
        self.turns = [0.0, 0.0]
        self.rate = 0.0  # What the gyro says, in degrees a second.
        self.yaw = 0.0  # Its integral.
        self.scene: dict[str, Any] = {"placing": None, "cell_mm": 1000, "circles": [], "walls": []}
        self.mishap: str | None = None
        self.after_step: Callable[[int], None] | None = None  # Given the step's ms.
        self.timers: list[tuple[float, Callable[[object], None]]] = []
        self.is_gil_held = False
        self._pending_ms = 0  # The physics is this far behind the firmware's clock.
        self._collection_due = self._collections = self._accesses = 0
        self._text = ""
        self.powers = [0.0, 0.0]
        self._is_on = False
        self._speeds = [0.0, 0.0]  # Turns a second.
        self._traction = [1.0, 1.0]
        self._track: float = PARAMETERS["track_mm"]
        self._bias: float = PARAMETERS["gyro_bias"]
        self._on_at = 0
        self._path: list[tuple[int, float, float, float]] = []

    def ticks_ms(self) -> int:
        if not (self._is_on or self._pending_ms):
            self._read_scene()
        return self.now_ms + self._pending_ms

    def ticks_diff(self, later: int, earlier: int) -> int:
        return later - earlier

    def sleep_ms(self, duration: int) -> None:
        """Sleep as an ESP32 does: it holds the GIL for the last 10 ms, and a sleep of 0 yields it.

        One sleep of 0 stands for a millisecond of them.
        """
        if duration:
            self._pending_ms += max(0, duration - _RTOS_TICK_MS)
            self.block(min(duration, _RTOS_TICK_MS))
        else:
            self._pending_ms += 1
            if self._pending_ms >= _STEP_MS:
                self._catch_up()

    def block(self, duration: int) -> None:
        """Let time pass while the main thread holds the GIL."""
        self._catch_up()
        self._pending_ms, self.is_gil_held = duration, True
        self._catch_up()
        self.is_gil_held = False

    def every(self, period_ms: float, callback: "Callable[[object], None]") -> "Callable[[], None]":
        """Start a periodic timer, and return the function that stops it."""
        timer = period_ms, callback
        self.timers.append(timer)
        return lambda: self.timers.remove(timer)

    def access(self) -> None:
        """Bring the physics up to date for the firmware, after any garbage collection that is due.

        Collections fall at different places in the control step.
        """
        self._catch_up()
        if self._is_on and self.now_ms >= self._collection_due:
            self._accesses += 1
            if self._accesses > self._collections % 5:
                self._collections, self._accesses = self._collections + 1, 0
                self._collection_due = self.now_ms + PARAMETERS["collection_every_ms"]
                self.block(PARAMETERS["collection_ms"])

    def power(self, left: float, right: float) -> None:
        """Set the motors, from -1 to 1 as wired. They stay so, whatever becomes of the program."""
        self.access()
        self.powers = [max(-1, min(1, left)), max(-1, min(1, right))]
        if (left or right) and not self._is_on:
            self._start()
        elif self._is_on and not (left or right):
            self._come_to_rest()

    def counted_turns(self, wheel: int) -> float:
        """Return a wheel's turns, as its encoder counts them."""
        return float(self.counts(wheel) / PARAMETERS["counts_per_turn"])

    def counts(self, wheel: int) -> int:
        sign: int = PARAMETERS["encoder_signs"][wheel]
        return sign * int(self.turns[wheel] * PARAMETERS["counts_per_turn"] // 1)

    def _catch_up(self) -> None:
        while self._pending_ms:
            step = min(self._pending_ms, _STEP_MS)
            self._pending_ms -= step
            if self.scene.get("pace"):
                time.sleep(step / 1000 / self.scene["pace"])
            self._step(step)
            for period_ms, callback in self.timers:
                for _ in range(int(self.now_ms // period_ms - (self.now_ms - step) // period_ms)):
                    callback(None)

    def _read_scene(self) -> None:
        try:
            with open("/scene.json") as file:  # noqa: PTH123
                text = file.read()
        except OSError:
            return
        if text != self._text:
            self._text, placing, self.scene = text, self.scene["placing"], json.loads(text)
            if self.scene["placing"] != placing:
                self.x, self.y, self.angle = self.scene["pose"]
                self.mishap = None
            if self.scene["mishap"] and self.scene["mishap"][1] == 0:
                self.mishap = self.scene["mishap"][0]

    def _start(self) -> None:
        self._is_on, self._on_at = True, self.now_ms
        self._traction = [1 + noise(PARAMETERS["slip"]), 1 + noise(PARAMETERS["slip"])]
        self._track = PARAMETERS["track_mm"] * (1 + noise(PARAMETERS["scrub"]))
        self._bias += noise(PARAMETERS["gyro_drift"]) - (self._bias - PARAMETERS["gyro_bias"]) / 50
        self._collection_due = self.now_ms + PARAMETERS["collection_every_ms"]
        self._path = []
        self._log({"on": time.time_ns()})

    def _come_to_rest(self) -> None:
        """Coast to a standstill at once, so that the log is whole even if the program ends."""
        off_at, since_ms, yaw = time.time_ns(), self.now_ms, self.yaw
        while max(map(abs, self._speeds)) * PARAMETERS["wheel_mm"][0] > 0.1:
            self._step(_STEP_MS)
        if self.now_ms > since_ms:  # The firmware's next sample has to stand for all that time.
            self.rate = (self.yaw - yaw) * 1000 / (self.now_ms - since_ms)
        self._sample()
        self._is_on, self._speeds = False, [0.0, 0.0]
        self._log({"off": off_at, "path": self._path})

    def _step(self, duration: int) -> None:
        self.now_ms += duration
        seconds, turn = duration / 1000, 0.0
        if self._is_on:
            since = self.now_ms - self._on_at
            due = self.scene.get("mishap")
            if due and since >= due[1]:
                self.mishap = due[0]
            left, right = self._roll(0, seconds), self._roll(1, seconds)
            if self.mishap != "lifted":
                turn, distance = (right - left) / self._track, (left + right) / 2
                self.x += distance * cos(self.angle + turn / 2)
                self.y += distance * sin(self.angle + turn / 2)
                self.angle += turn
            if since % _SAMPLE_MS < duration:
                self._sample()
        true_rate = degrees(turn) / seconds
        self.rate = (
            true_rate * PARAMETERS["gyro_gain"] + self._bias + noise(PARAMETERS["gyro_noise"])
        )
        self.yaw += self.rate * seconds
        if self.after_step:
            self.after_step(duration)

    def _roll(self, wheel: int, seconds: float) -> float:
        """Advance one wheel, and return how far that takes it over the floor."""
        power = self.powers[wheel] * PARAMETERS["motor_signs"][wheel]
        friction = PARAMETERS["friction"][wheel]
        share = max(0, abs(power) - friction) / (1 - friction) if self.mishap != "flat" else 0
        wanted = (share if power > 0 else -share) * PARAMETERS["top_turns_s"][wheel]
        speed = wanted + (self._speeds[wheel] - wanted) * exp(-seconds / PARAMETERS["lag_s"])
        self._speeds[wheel] = speed = 0 if self.mishap == "blocked" and wheel == 0 else speed
        self.turns[wheel] += speed * seconds
        distance: float = (
            speed * seconds * pi * PARAMETERS["wheel_mm"][wheel] * self._traction[wheel]
        )
        return distance

    def _sample(self) -> None:
        self._path.append((self.now_ms - self._on_at, self.x, self.y, self.angle))
        if len(self._path) == _SAMPLES_PER_LINE:
            self._log({"path": self._path})
            self._path = []

    def _log(self, event: "dict[str, Any]") -> None:
        with open("/track.jsonl", "a") as file:  # noqa: PTH123
            file.write(json.dumps(event) + "\n")


BODY = Body()
