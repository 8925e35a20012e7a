"""Reading a list of jobs from a CSV file, as people type them and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from giveway.engine.listed_job import ListedJob
from giveway.errors import InputError
from giveway.files.reading import read_text
from giveway.files.text import quoted, suggestion
from giveway.jobs.models import Place
from giveway.jobs.requests import Resolver
from giveway.jobs.time_column import TimeColumn
from giveway.worlds import World

MAX_BYTES = 16 << 20
MAX_JOBS = 100_000
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20  # Rows.
_COLUMNS = "time", "pick", "drop", "robot", "priority", "id"
_SPELLINGS = {
    **{name: name for name in (*_COLUMNS, "pick_x", "pick_y", "drop_x", "drop_y")},
    **dict.fromkeys(["time_s", "seconds", "at", "arrival", "arrival_s", "arrival_time"], "time"),
    **dict.fromkeys(["t", "when", "date", "timestamp", "start", "release", "tick"], "time"),
    **dict.fromkeys(["from", "pickup", "pick_up"], "pick"),
    **dict.fromkeys(["to", "dropoff", "drop_off"], "drop"),
    **dict.fromkeys(["job", "job_id"], "id"),
}
_CELL = re.compile(r"[\[(]?\s*(-?\d{1,9})\s*[,;\s]\s*(-?\d{1,9})\s*[\])]?")

Row = tuple[int, list[str]]  # With its number, as a spreadsheet shows it.


def read_jobs(path: str | Path, world: World) -> tuple[ListedJob, ...]:
    """Read and check a file of jobs, for a `Spec`. A job without an id is named after its row."""
    delimiter, (number, header), rows = _table(Path(path))
    resolver, times = Resolver(world), TimeColumn(has_decimal_commas=delimiter == ";")
    jobs: dict[str | None, ListedJob] = {}
    place = f"{path}, row {number}"
    try:
        columns = _columns(header)
        for number, texts in rows:
            place = f"{path}, row {number}"
            if texts == header:
                continue
            if any(texts[len(header) :]):
                raise InputError(
                    f"it has {len(texts)} fields, and the header {len(header)}.",
                    'Put quotes round a cell or a number with a comma, as in "3,0".',
                )
            fields = {name: "".join(texts[at : at + 1]) for name, at in columns.items()}
            job = _job(fields, world, f"row-{number}")
            times.add(fields.get("time", "0"))
            resolver.listed_job(job, 0, 0)
            if jobs.setdefault(job.id, job) is not job:
                raise InputError(f"the id {quoted(job.id)} is used twice.", "Give each its own.")
        place = str(path)
        if not jobs:
            raise InputError("it lists no job.", "Add a row for each, below the header.")
        timed = zip(jobs.values(), times.seconds(), strict=True)
    except InputError as error:
        cause = re.sub("^The", "the", error.cause)
        raise InputError(f"{place}: {cause}", error.remedy) from None
    return tuple(job._replace(time_s=time_s) for job, time_s in timed)


def _table(path: Path) -> tuple[str, Row, list[Row]]:
    """Return the separator that shows a header, that header, and the rows below it."""
    text = read_text(path, MAX_BYTES)
    try:
        for delimiter in _DELIMITERS:
            rows = _rows(text, delimiter)
            for row in islice(rows, _HEADER_WITHIN):
                if {"drop", "drop_x"} & {_SPELLINGS.get(_key(name)) for name in row[1]}:
                    if len(below := list(islice(rows, MAX_JOBS + 1))) > MAX_JOBS:
                        cause = f"{path} has more than {MAX_JOBS:,} jobs, which is the limit."
                        raise InputError(cause, "Split it.")
                    return delimiter, row, below
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV ({error}).", "Check its quotes.") from None
    raise InputError(
        f"{path} has no header with a column named drop.",
        "Begin with a row such as time,pick,drop, and save it as CSV.",
    )


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for number, row in enumerate(reader, 1):
        texts = [each.strip() for each in row]
        if any(texts) and not texts[0].startswith("# "):
            yield number, texts


def _key(heading: str) -> str:
    return "_".join(re.findall(r"\w+", heading.casefold()))


def _columns(header: list[str]) -> dict[str, int]:
    """Return where each column is. Others are ignored, unless they look like a slip of the pen."""
    columns: dict[str, int] = {}
    for at, heading in enumerate(header):
        if (name := _SPELLINGS.get(_key(heading))) and columns.setdefault(name, at) != at:
            raise InputError(f"two columns mean {name}.", "Remove or rename one.")
    missing = [name for name in _COLUMNS if not {name, f"{name}_x"} & columns.keys()]
    for heading in header:
        if (key := _key(heading)) not in _SPELLINGS:
            named = [name for name in missing if name != "id" and name in key]
            if hint := suggestion(named[0] if named else key, missing):
                remedy = f"{hint.strip()} Rename it, or remove it. Times are in seconds."
                raise InputError(f"the column {quoted(heading)} is not known.", remedy)
    for place in "pick", "drop":
        given = {name for name in columns if name.startswith(place)}
        if given not in (set(), {place}, {f"{place}_x", f"{place}_y"}):
            remedy = f"Give either {place}, or both {place}_x and {place}_y."
            raise InputError(f"the columns for {place} do not go together.", remedy)
    return columns


def _job(fields: dict[str, str], world: World, row_id: str) -> ListedJob:
    drop = _place(fields, "drop", world)
    if drop is None:
        raise InputError("drop is empty.", "Give a station's name or a cell, or delete the row.")
    return ListedJob(
        time_s=0,
        drop=drop,
        pick=_place(fields, "pick", world),
        robot=fields.get("robot") or None,
        priority=_whole("priority", fields.get("priority") or "0"),
        id=fields.get("id") or row_id,
    )


def _place(fields: dict[str, str], name: str, world: World) -> Place | None:
    x, y = (fields.get(f"{name}_{axis}", "") for axis in "xy")
    if x or y:
        return _whole(f"{name}_x", x), _whole(f"{name}_y", y)
    text = fields.get(name, "")
    if not world.station(text):
        if cell := _CELL.fullmatch(text):
            return int(cell[1]), int(cell[2])
        if re.fullmatch(r"[-\d.\[\]()]+", text):
            raise InputError(
                f"{name} {quoted(text)} is neither a cell nor a station.",
                'Write a cell as "[3, 0]", with the quotes, or as 3 0.',
            )
    return text or None


def _whole(name: str, text: str) -> int:
    if number := re.fullmatch(r"([-+]?\d{1,9})(?:[.,]0{1,2})?", text.replace("\u2212", "-")):
        return int(number[1])
    raise InputError(f"{name} {quoted(text)} is not a whole number.", "Write one, such as 2.")
