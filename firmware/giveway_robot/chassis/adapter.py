"""The interface between the motion layer and a chassis. Only the constructor may block."""

from collections.abc import Sequence


class Adapter:
    """A chassis. The first three methods are required; calibration finds signs and scales."""

    def drive(self, left: float, right: float) -> None:
        """Set each motor's power, from -1 to 1."""
        raise NotImplementedError

    def halt(self) -> None:
        raise NotImplementedError

    def wheels(self) -> "tuple[float, float]":
        """How many turns each wheel has made, left first."""
        raise NotImplementedError

    def turned(self, seconds: float) -> float:
        """The gyro's degrees since the last call, which was so many seconds ago."""
        return 0

    def floor(self) -> "Sequence[int]":
        """The line sensors, left first: from 0 to 65,535 at most, and higher for darker."""
        return ()

    def clearance_mm(self) -> "float | None":
        """The distance to whatever is ahead."""
        return None

    def is_bumped(self) -> bool:
        return False

    def battery(self) -> "float | None":
        """From 0, too flat to drive, to 1."""
        return None
