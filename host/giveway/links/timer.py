"""The retransmission timeout: long on a clean link, barely a round trip on a lossy one."""

from giveway.links import deadlines
from giveway.links.serial_device import POLL_S

_WASTE_S = 0.0002 * deadlines.SCALE  # What waiting for lost frames may add to the average exchange.
_LOSS_WINDOW = 32  # Tries over which the loss is averaged.
_RISE, _FALL = 1.1, 0.97  # These balance where a quarter of the round trips take longer.
_BACK_OFF = 1.3
_QUICK_S = 0.005  # No radio that would be clogged by copies answers this soon.
_LOSSY = 0.05


class RetryTimer:
    """Estimates loss and round-trip time. It follows a quantile, which a rare stall cannot move."""

    def __init__(self) -> None:
        self.round_trip_s = deadlines.FIRST_RETRY_S
        self.loss = 0.0

    @property
    def copies(self) -> int:
        """How many copies to send. On a quick, lossy link a second is cheaper than a timeout."""
        return 2 if self.round_trip_s < _QUICK_S and self.loss > _LOSSY else 1

    def timeout_s(self, attempt: int) -> float:
        needed = 1.5 * self.round_trip_s + POLL_S
        affordable = _WASTE_S / max(self.loss, _WASTE_S / deadlines.LONGEST_RETRY_S)
        # A few losses in a row are chance. More suggest that the robot is busy.
        timeout = max(needed, affordable) * _BACK_OFF ** min(max(attempt - 2, 0), 30)
        return max(needed, min(deadlines.LONGEST_RETRY_S, timeout))

    def missed(self) -> None:
        self.loss += (1 - self.loss) / _LOSS_WINDOW

    def answered(self, seconds: float, was_repeated: bool) -> None:
        self.loss -= self.loss / _LOSS_WINDOW
        if not was_repeated:  # Else nobody knows which try was answered.
            factor = _RISE if seconds > self.round_trip_s else _FALL
            self.round_trip_s = min(self.round_trip_s * factor, 8 * seconds + POLL_S)

    def answered_twice(self) -> None:
        """Note that a repeat was needless, so the link is slower than it seemed."""
        self.round_trip_s = min(self.round_trip_s * _RISE, deadlines.LONGEST_RETRY_S)
