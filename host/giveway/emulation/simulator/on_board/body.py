"""One robot's physics: mm east and north, and radians anticlockwise from east."""

import random
import time
from collections.abc import Callable
from math import cos, degrees, exp, pi, sin
from typing import Any

from giveway_settings import SETTINGS  # type: ignore[import-not-found]

from giveway_core.driving import REACHED_MM

PARAMETERS: "dict[str, Any]" = SETTINGS["body"]
_STEP_MS = 10
_RTOS_TICK_MS = 10
_SAMPLE_MS = 40
_STILL_MM_S = 0.3
_DECAYS = [exp(-ms / 1000 / PARAMETERS["lag_s"]) for ms in range(_STEP_MS + 1)]
_COUNTS_PER_TURN: float = PARAMETERS["counts_per_turn"]
_ENCODER_SIGNS: "list[int]" = PARAMETERS["encoder_signs"]
_GYRO_GAIN: float = PARAMETERS["gyro_gain"]


def noise(spread: float) -> float:
    """Draw from a nearly normal distribution with this standard deviation."""
    return 2 * spread * (random.random() + random.random() + random.random() - 1.5)


random.seed(PARAMETERS["seed"])
_GYRO_NOISE = [noise(PARAMETERS["gyro_noise"]) for _ in range(504)]
_GYRO_NOISE += [-sample for sample in _GYRO_NOISE[::-1]] + [0]  # Repeating it adds no bias.


class _Wheel:
    def __init__(self, side: int) -> None:
        self.speed = self.wanted = 0.0  # Turns a second.
        self._round_mm: float = pi * PARAMETERS["wheel_mm"][side]
        self.mm_per_turn = self._round_mm
        self._friction: float = PARAMETERS["friction"][side]
        top: float = PARAMETERS["top_turns_s"][side] * PARAMETERS["motor_signs"][side]
        self._gain = top / (1 - self._friction)

    def power(self, power: float) -> None:
        friction = self._friction
        if power > friction:
            self.wanted = (power - friction) * self._gain
        else:
            self.wanted = (power + friction) * self._gain if power < -friction else 0

    def draw_slip(self) -> None:
        self.mm_per_turn = self._round_mm * (1 + noise(PARAMETERS["slip"]))


class Body:
    """A differential drive, and the time in which it moves."""

    def __init__(self) -> None:
        self.now_ms = 0
        self.epoch_ms = 0  # When the room's clock read 0.
        self.x = self.y = self.angle = 0.0
        self.turns = [0.0, 0.0]
        self.powers = [0.0, 0.0]
        self.rate = 0.0  # What the gyro says, in degrees a second.
        self.yaw = 0.0  # Its integral.
        self.cell_mm = 1000
        self.circles: list[list[float]] = []  # Bodies and obstacles nearby: x, y and radius.
        self.walls: list[list[float]] = []
        self.mishap: str | None = None
        self.after_step: Callable[[int], None] | None = None  # Given the step's ms.
        self.timers: list[list[Any]] = []  # Each one's next moment, period and callback.
        self.is_gil_held = False
        self._pending_ms = 0  # The physics is this far behind the firmware's clock.
        self._collection_due = self._collections = self._accesses = 0
        self._left, self._right = _Wheel(0), _Wheel(1)
        self._is_on = self._is_rolling = False
        self._track: float = PARAMETERS["track_mm"]
        self._bias: float = PARAMETERS["gyro_bias"]
        self._coming_mishap, self._mishap_in_ms = "", 0
        self._cell = 0, 0  # The last whose middle it has reached.
        self._speed_shares: dict[str, float] = {}  # Of the slow cells nearby, by "x y".
        self._most_mm_s = 0.0  # The limit that its cell sets to the wheels, if any.
        self._path: list[float] = []  # The room's ms, x and y, again and again.
        self._sample_due = 0
        self._log_switch()  # A reset turns the motors off.

    def ticks_ms(self) -> int:
        return self.now_ms + self._pending_ms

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

    def wait(self, since: int, duration: int) -> None:
        """Yield the GIL until so long after a moment."""
        self._pending_ms = max(self._pending_ms, since + duration - self.now_ms)
        self._catch_up()

    def block(self, duration: int) -> None:
        """Let time pass while the main thread holds the GIL."""
        self._catch_up()
        self._pending_ms, self.is_gil_held = duration, True
        self._catch_up()
        self.is_gil_held = False

    def every(self, period_ms: float, callback: "Callable[[object], None]") -> "Callable[[], None]":
        """Start a periodic timer, and return the function that stops it."""
        timer = [self.now_ms + period_ms, period_ms, callback]
        self.timers.append(timer)
        return lambda: self.timers.remove(timer)

    def collect_garbage(self) -> None:
        self._collection_due = self.now_ms + PARAMETERS["collection_every_ms"]
        self.block(PARAMETERS["collection_ms"])

    def access(self) -> None:
        """Bring the physics up to date for the firmware, after any garbage collection that is due.

        Collections fall at different places in the control step.
        """
        if self._pending_ms:
            self._catch_up()
        if self.now_ms >= self._collection_due and self._is_on:
            self._accesses += 1
            if self._accesses > self._collections % 5:
                self._collections, self._accesses = self._collections + 1, 0
                self.collect_garbage()

    def power(self, left: float, right: float) -> None:
        """Set the motors, from -1 to 1 as wired. They stay so, whatever becomes of the program."""
        if left or right:
            self.access()
        self.powers = powers = [max(-1, min(1, left)), max(-1, min(1, right))]
        self._left.power(powers[0])
        self._right.power(powers[1])
        if bool(left or right) != self._is_on:
            self._switch()

    def counted_turns(self, wheel: int) -> float:
        """Return a wheel's turns, as its encoder counts them."""
        return self.counts(wheel) / _COUNTS_PER_TURN

    def counts(self, wheel: int) -> int:
        return _ENCODER_SIGNS[wheel] * int(self.turns[wheel] * _COUNTS_PER_TURN // 1)

    def change(self, changes: "dict[str, Any]") -> None:
        """Take what is new in the room."""
        self.walls = changes.get("walls", self.walls)
        self._speed_shares = changes.get("speed_shares", self._speed_shares)
        if "pose" in changes:
            self.x, self.y, self.angle = changes["pose"]
            self.cell_mm = changes["cell_mm"]
            self._cell = round(self.x / self.cell_mm), round(self.y / self.cell_mm)
            self.mishap, self._coming_mishap = None, ""
            self._left.speed = self._right.speed = 0
        if "mishap" in changes:
            self._coming_mishap, self._mishap_in_ms = changes["mishap"]
            self._count_down(0)
        self._limit_speed()

    def take_path(self) -> "list[float]":
        """Return the samples since the last call, one of this moment, and the angle."""
        self._sample()
        path, self._path = self._path, []
        path.append(self.angle)
        return path

    def _catch_up(self) -> None:
        while self._pending_ms:
            step = min(self._pending_ms, _STEP_MS)
            self._pending_ms -= step
            self.now_ms = now = self.now_ms + step
            rate = self._bias + _GYRO_NOISE[now % len(_GYRO_NOISE)]
            if self._is_rolling:
                rate += self._roll(step) * _GYRO_GAIN
            self.rate = rate
            self.yaw += rate * step / 1000
            if self.after_step:
                self.after_step(step)
            for timer in self.timers:
                while now >= timer[0]:
                    timer[0] += timer[1]
                    timer[2](None)

    def _switch(self) -> None:
        self._is_on = not self._is_on
        if not self._is_rolling:
            self._is_rolling = True
            self._sample()
            self._draw_noise()
        self._log_switch()

    def _log_switch(self) -> None:
        with open("/switches", "a") as file:  # noqa: PTH123
            print(int(self._is_on), time.time_ns(), self.now_ms - self.epoch_ms, file=file)

    def _draw_noise(self) -> None:
        self._left.draw_slip()
        self._right.draw_slip()
        self._track = PARAMETERS["track_mm"] * (1 + noise(PARAMETERS["scrub"]))
        self._bias += noise(PARAMETERS["gyro_drift"]) - (self._bias - PARAMETERS["gyro_bias"]) / 50

    def _roll(self, duration: int) -> float:
        """Advance the wheels and the body, and return its degrees a second."""
        left, right, seconds = self._left, self._right, duration / 1000
        if self._coming_mishap and self._is_on:
            self._count_down(duration)
        mishap, decay = self.mishap, _DECAYS[duration]
        left_wanted, right_wanted = (0.0, 0.0) if mishap == "flat" else (left.wanted, right.wanted)
        left.speed = left_wanted + (left.speed - left_wanted) * decay
        right.speed = right_wanted + (right.speed - right_wanted) * decay
        if mishap == "blocked":
            left.speed = 0
        left_mm_s, right_mm_s = left.speed * left.mm_per_turn, right.speed * right.mm_per_turn
        mean_mm_s = (abs(left_mm_s) + abs(right_mm_s)) / 2
        if 0 < self._most_mm_s < mean_mm_s:
            share = self._most_mm_s / mean_mm_s
            left.speed, right.speed = left.speed * share, right.speed * share
            left_mm_s, right_mm_s = left_mm_s * share, right_mm_s * share
        self.turns[0] += left.speed * seconds
        self.turns[1] += right.speed * seconds
        if mean_mm_s < _STILL_MM_S and not self._is_on:
            self._is_rolling, left.speed, right.speed = False, 0, 0
            self._sample()
        if mishap == "lifted":
            return 0
        rate, distance = (
            (right_mm_s - left_mm_s) / self._track,
            (left_mm_s + right_mm_s) * seconds / 2,
        )
        midway = self.angle + rate * seconds / 2
        self.x += distance * cos(midway)
        self.y += distance * sin(midway)
        self.angle += rate * seconds
        self._follow_cell()
        if self.now_ms >= self._sample_due:
            self._sample()
        return degrees(rate)

    def _follow_cell(self) -> None:
        east, north = self.x / self.cell_mm - self._cell[0], self.y / self.cell_mm - self._cell[1]
        if max(abs(east), abs(north)) >= 1 - REACHED_MM / self.cell_mm:
            self._cell = self._cell[0] + round(east), self._cell[1] + round(north)
            self._draw_noise()
            self._limit_speed()

    def _limit_speed(self) -> None:
        share = self._speed_shares.get(f"{self._cell[0]} {-self._cell[1]}", 0)
        self._most_mm_s = share * PARAMETERS["speed_mm_s"]

    def _count_down(self, duration: int) -> None:
        self._mishap_in_ms -= duration
        if self._mishap_in_ms <= 0:
            self.mishap, self._coming_mishap = self._coming_mishap, ""

    def _sample(self) -> None:
        self._path += self.now_ms - self.epoch_ms, self.x, self.y
        self._sample_due = self.now_ms + _SAMPLE_MS


BODY = Body()
