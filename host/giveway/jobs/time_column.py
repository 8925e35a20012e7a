"""Reading a spreadsheet's column of arrival times, and refusing those that have two meanings."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product

from giveway.errors import InputError
from giveway.files.text import quoted

MAX_TIME_S = 366 * 86_400
_SECONDS = "seconds"
_REMEDY = "Give seconds from the start, such as 90.5, or 0:01:30, or 2030-01-31 08:00:00."
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_NUMBER = re.compile(r"(\+?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?)(?:\s?s)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:\s\d{3})+(?:[.,]\d+)?|(,|\.)\d{3}(?!\1)[.,]\d+)")
_DAYS = "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y"
_HOURS = "%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p"
_SERIAL_DATES = 36_526, 73_051  # The years 2000 to 2100, in a spreadsheet's count of days.


class TimeColumn:
    """Keeps every way of reading the column that suits all its rows so far."""

    def __init__(self, has_decimal_commas: bool) -> None:
        marks = "[.,]" if has_decimal_commas else ","
        self._ambiguous = re.compile(rf"[1-9]\d{{0,2}}({marks}\d{{3}})+|\d+:\d\d")
        self._readings: dict[str, list[float]] = {}
        self._may_be_serial_dates = True

    def add(self, text: str) -> None:
        if self._ambiguous.fullmatch(text):
            raise InputError(f"the time {quoted(text)} can be read in two ways.", _REMEDY)
        found = _seconds(text) or _dates(text, tuple(self._readings)) or _dates(text, _DAYS)
        if not found:
            raise InputError(f"the time {quoted(text)} is not valid.", _REMEDY)
        earlier = self._readings or {kind: [] for kind in found}
        self._readings = {kind: times for kind, times in earlier.items() if kind in found}
        if not self._readings:
            cause = f"the time {quoted(text)} is not of the same kind as those above it."
            raise InputError(cause, "Write all times in one way.")
        for kind, times in self._readings.items():
            times.append(found[kind])
        is_serial = _SERIAL_DATES[0] <= found.get(_SECONDS, 0) <= _SERIAL_DATES[1]
        self._may_be_serial_dates &= is_serial and not re.search("[:s]", text)

    def seconds(self) -> list[float]:
        """Return each row's time from the start. With dates, the earliest is the start."""
        readings = set()
        for kind, times in self._readings.items():
            first = 0 if kind == _SECONDS else min(times)
            readings.add(tuple(round(time - first, 3) for time in times))
        if len(readings) > 1:
            raise InputError("its dates do not show whether the day comes first.", _REMEDY)
        [seconds] = readings
        if self._may_be_serial_dates:
            raise InputError(
                f"its times, such as {seconds[0]}, may be a spreadsheet's numbers for dates.",
                "Format them as dates, or put an s after each if they are seconds.",
            )
        if max(seconds) > MAX_TIME_S:
            raise InputError("its last job is over a year from the start.", _REMEDY)
        return list(seconds)


def _seconds(text: str) -> dict[str, float]:
    if grouped := _GROUPED.fullmatch(text):
        text = re.sub(r"\s", "", text).replace(grouped[1] or " ", "")
    if clock := _CLOCK.fullmatch(text):
        minutes = 60 * int(clock[1]) + int(clock[2])
        return {_SECONDS: 60 * minutes + float(clock[3].replace(",", "."))}
    number = _NUMBER.fullmatch(text)
    return {_SECONDS: float(number[1].replace(",", "."))} if number else {}


def _dates(text: str, days: tuple[str, ...]) -> dict[str, float]:
    """Return the seconds since 1970 that a date could mean, by its format."""
    dates = {}
    if re.match(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            date = datetime.fromisoformat(text)
            dates["zoned" if date.tzinfo else "local"] = date
    else:
        for day, hour in product(set(days) & set(_DAYS), _HOURS):
            with suppress(ValueError):
                dates[day] = dates.get(day) or datetime.strptime(text, f"{day} {hour}")
    return {kind: at.replace(tzinfo=at.tzinfo or UTC).timestamp() for kind, at in dates.items()}
