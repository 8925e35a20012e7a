"""A simulated person, who does at once what the operator or calibration would ask."""

import math

import numpy as np

from giveway.emulation.simulator.contacts import Floats
from giveway.emulation.simulator.room import Room
from giveway.fleet.driving.calibration import SPIN_DEGREES, Assistant
from giveway.fleet.driving.operator import Operator, Placements, instructions
from giveway.worlds import Position

_RULER_MM = 1.0
_PROTRACTOR_DEGREES = 1.5


def _elsewhere(robot: int) -> Position:
    """Return a place of a robot's own, far from the world."""
    return -100 * (1 + robot), 0


class SimulatedOperator(Operator):
    def __init__(self, room: Room) -> None:
        super().__init__(room.site)
        self._room = room

    def set_up(self, placements: Placements) -> None:
        for robot, (position, heading) in placements.items():
            self._room.put(robot, position, heading)

    def take_away(self, robot: int) -> None:
        self._room.put(robot, _elsewhere(robot), 0)

    def put(self, placements: Placements) -> None:
        self.notify(f"{instructions(placements)}\nThe simulated operator has done so.")
        self._room.obstacles.clear()
        self.set_up(placements)
        if self.is_stopped:  # That was a real person's doing, and is theirs to undo.
            self.wait()


class SimulatedAssistant(Assistant):
    """Measures a robot for calibration, in a place of its own far from the world."""

    def __init__(self, room: Room, robot: int) -> None:
        self._room, self._robot = room, robot
        self._prepared = room.poses[robot].copy()

    def prepare(self, instruction: str) -> None:
        self._room.put(self._robot, _elsewhere(self._robot), 0)
        self._prepared = self._room.poses[self._robot].copy()

    @property
    def _moved(self) -> Floats:
        return np.asarray(self._room.poses[self._robot] - self._prepared)

    def rolled_forwards(self, side: str) -> bool:
        return bool(self._moved[2] > 0) == (side == "right")

    def distance_mm(self) -> float:
        return self._read(math.hypot(*self._moved[:2]), _RULER_MM)

    def overshoot_degrees(self) -> float:
        return self._read(math.degrees(self._moved[2]) - SPIN_DEGREES, _PROTRACTOR_DEGREES)

    def sensors_ahead_mm(self, usual: float) -> float:
        return self._read(self._room.parameters[self._robot]["sensors_ahead_mm"], _RULER_MM)

    def _read(self, truth: float, spread: float) -> float:
        return round(self._room.random.normal(truth, spread))
