"""Where the robot believes it is: by dead reckoning, corrected against the tape."""

from math import cos, pi, sin

from giveway_core.driving import TAPE_MM
from giveway_robot.chassis.tape import Tape

# The distances over which the line corrects the sideways position, and the heading.
_SIDE_MM = 20
_HEADING_MM = 60
_CROSSING_WITHIN_MM = 45  # A dark band further than this from where it should be is a stain.


class Pose:
    """Millimetres `ahead` of its cell's middle and to its `left`, seen along `heading`."""

    def __init__(self, heading: int) -> None:
        self.heading = heading  # North, east, south or west: 0 to 3.
        self.ahead = self.left = self.angle = 0.0
        self.blind_mm = 0.0  # Driven since it last saw the line.
        self.has_crossed = False
        self._dark_from: float | None = None

    def face(self, heading: int) -> None:
        """Measure along another heading from now on. The robot has yet to turn."""
        quarters = (heading - self.heading) % 4
        for _ in range(quarters):
            self.ahead, self.left = -self.left, self.ahead
        self.angle = (self.angle + quarters * pi / 2 + pi) % (2 * pi) - pi
        self.heading = heading
        self.has_crossed, self._dark_from = False, None

    def enter_next_cell(self, cell_mm: int) -> None:
        """Measure from the middle of the cell ahead from now on."""
        self.ahead -= cell_mm
        self.has_crossed = False

    def advance(self, distance: float, turn: float) -> None:
        """Add one step of odometry."""
        midway = self.angle + turn / 2
        self.ahead += distance * cos(midway)
        self.left += distance * sin(midway)
        self.angle += turn

    def follow(self, tape: Tape, distance: float, reach: float, crossing: float) -> None:
        """Correct the pose from line sensors `reach` ahead of the axle, nearing a `crossing`."""
        sensors = self.ahead + reach
        edge = sensors - distance / 2  # Halfway back to the last reading, however long ago.
        if tape.is_all_dark:
            if self._dark_from is None:
                self._dark_from = edge
        elif self._dark_from is not None:
            error = crossing - (self._dark_from + edge) / 2
            self._dark_from = None
            if abs(error) < _CROSSING_WITHIN_MM and not self.has_crossed:
                self.ahead += error
                self.has_crossed = True
        elif tape.line_mm is None:
            self.blind_mm += distance
        elif abs(sensors - crossing) > TAPE_MM and distance > 0:
            self.blind_mm = 0
            error = -tape.line_mm - (self.left + reach * sin(self.angle))
            distance = min(distance, _SIDE_MM / 2)
            turn = error * distance / (_HEADING_MM * _HEADING_MM)
            self.angle += turn
            self.left += error * distance / _SIDE_MM - reach * turn
