"""Reading the tape. Lines run through the middles of cells, and cross at each."""

from collections.abc import Sequence

_CROSSING = 0.7  # The darkness of every sensor over a crossing line, or with no floor beneath.
_SEEN = 0.1
_MARGIN = 0.1  # Of the range between floor and tape: nearer to either than this is noise.


class Tape:
    """Finds the line under the sensors, from their calibrated readings for floor and tape."""

    def __init__(
        self, offsets: "Sequence[float]", floor_and_tape: "Sequence[tuple[int, int]]"
    ) -> None:
        self._sensors = []
        for at, (light, dark) in enumerate(floor_and_tape):
            margin = _MARGIN * (dark - light)
            self._sensors.append((at, offsets[at], light + margin, dark - light - 2 * margin))
        self.is_all_dark = False
        self.line_mm: float | None = None  # How far the line is to the left of the sensors' middle.

    def read(self, readings: "Sequence[int]") -> None:
        total = moment = 0.0
        is_all_dark = True
        for at, offset, light, span in self._sensors:
            darkness = (readings[at] - light) / span
            if darkness < _CROSSING:
                is_all_dark = False
            if darkness > 0:
                darkness = min(darkness, 1)
                total += darkness
                moment += darkness * offset
        self.is_all_dark = is_all_dark
        self.line_mm = moment / max(total, 1) if total > _SEEN else None
