"""Driving a permission: through straight cells without stopping, along the tape."""

from collections.abc import Iterator
from math import degrees
from typing import Any

from giveway_core.driving import BUMPED, LIFTED, LOST, OBSTRUCTED, REACHED_MM
from giveway_robot.chassis.adapter import Adapter
from giveway_robot.chassis.calibration import Calibration
from giveway_robot.chassis.clock import collect_garbage
from giveway_robot.chassis.motion import (
    BEYOND_MM,
    RAMP_S,
    SETTLE_S,
    TOLERANCE_MM,
    Motion,
    MoveError,
)
from giveway_robot.chassis.permission import Permission

_BRAKING_S = 0.13  # At cruising speed, the way over which it brakes and a few control steps.
_COLLECTING_S = 0.25  # So long before a cell's middle. The heap then lasts until it has stopped.
_BLIND_MM = 80
_TURNING_DEGREES = 15


class RollingMotion(Motion):
    """The motion controller, with the moves from cell to cell."""

    def __init__(
        self, adapter: Adapter, settings: "dict[str, Any]", calibration: Calibration
    ) -> None:
        super().__init__(adapter, settings, calibration)
        self.permission = Permission()
        self.cell_mm = 0
        # Of the current move: the way so far, and the way that the wheels were told to go.
        self._driven_mm = self._commanded_mm = 0.0

    def go(self) -> "Iterator[None]":
        """Drive the permitted moves, with any that are added meanwhile, and then stand."""
        headings = self.permission.headings
        self._begin()
        self._driven_mm = self._commanded_mm = 0
        while headings:
            self.pose.face(headings[0])
            yield from self._turn(self.speed)
            yield from self._roll()
            if not headings:
                for _ in self._wait(SETTLE_S):
                    yield
                    if headings:
                        self._sense()
                        break
        self._require_floor()

    def coast(self) -> "Iterator[None]":
        """Come to rest. A move that has carried it past the next middle is finished after all."""
        yield from super().coast()
        is_past = self._straight_moves() and self.pose.ahead > self.cell_mm
        if is_past and not self.is_all_dark() and (self.pose.has_crossed or not self.tape):
            self._finish()

    def firm_moves(self) -> int:
        """Return how many moves can no longer be taken back."""
        can_brake = self.cell_mm - self.pose.ahead > REACHED_MM + self.speed * _BRAKING_S
        return 1 if can_brake else max(1, self._straight_moves())

    def time_left_s(self) -> float:
        """Estimate how soon the current move is finished, if the floor stays as it has been."""
        if not self._straight_moves():
            return self.time_s(self.cell_mm, 90) + 2 * RAMP_S
        turn_degrees = abs(degrees(self.pose.angle))
        remaining = self.cell_mm - REACHED_MM - self.pose.ahead
        if turn_degrees > _TURNING_DEGREES:
            return self.time_s(remaining, turn_degrees) + RAMP_S
        return self.time_s(remaining, 0) * self._slowness()

    def _roll(self) -> "Iterator[None]":
        """Follow the tape for as many cells as are permitted straight ahead, and brake in time."""
        pose, tape, cell_mm = self.pose, self.tape, self.cell_mm
        reach, speed = self.calibration.sensors_ahead_mm, 0.0
        has_collected = is_next_obstructed = False
        self._begin_ranging()
        while True:
            moves = 1 if is_next_obstructed else self._straight_moves()
            remaining = moves * cell_mm - pose.ahead
            if remaining <= TOLERANCE_MM and not moves:
                break
            speed = self._steer(speed, 1, max(0, remaining))
            # These block, so they come after the command and take the place of the wait.
            if not has_collected and cell_mm - pose.ahead < _COLLECTING_S * self.speed:
                has_collected = True
                collect_garbage()
            elif (clearance := self._obstacle_mm(remaining)) is not None:
                if not moves or clearance < cell_mm - pose.ahead + BEYOND_MM:
                    raise MoveError(OBSTRUCTED)
                is_next_obstructed = True  # It finishes this move, so that the right one fails.
            yield
            distance = self._sense()
            if self._adapter.is_bumped():
                raise MoveError(BUMPED)
            self._driven_mm += distance
            self._commanded_mm += speed * self.seconds
            if tape:
                pose.follow(tape, distance, reach, cell_mm)
                if pose.blind_mm > _BLIND_MM:
                    raise MoveError(LOST)
            if moves and cell_mm - pose.ahead <= REACHED_MM and self._does_tape_agree():
                self._finish()
                if is_next_obstructed and self._straight_moves():
                    raise MoveError(OBSTRUCTED)
                has_collected = is_next_obstructed = False
        self._driven_mm = self._commanded_mm = 0

    def _straight_moves(self) -> int:
        """Return how many of the next two moves keep its heading. It brakes within one cell."""
        headings, heading = self.permission.headings, self.pose.heading
        if not headings or headings[0] != heading:
            return 0
        return 2 if len(headings) > 1 and headings[1] == heading else 1

    def _does_tape_agree(self) -> bool:
        """Return whether it has passed the next cell's crossing. At that cell's middle it must."""
        tape = self.tape
        if not tape or (self.pose.has_crossed and not tape.is_all_dark):
            return True
        if self.cell_mm - self.pose.ahead <= TOLERANCE_MM:
            raise MoveError(LIFTED if tape.is_all_dark else LOST)
        return False

    def _slowness(self) -> float:
        return self._commanded_mm / self._driven_mm if self._driven_mm > REACHED_MM else 1

    def _finish(self) -> None:
        self.permission.finish(1000 * self.time_s(self.cell_mm, 0) * self._slowness())
        self.pose.enter_next_cell(self.cell_mm)
        self._driven_mm = self._commanded_mm = 0
