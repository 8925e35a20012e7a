"""Queues of samples, one for each robot, own cell, other robot and cell of that robot.

In a crowd there are millions, and few of them ever fill. So a queue is at first only a slot in a
hash table, with a linked list of its samples. It gets a row of its own when it is about to be full.
Full queues that differ only in the other robot's cell are a family.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints, Record, Records
from giveway.jit import compiled, kernel
from giveway.methods.statistics.windows import GOLDEN, doubled, require_memory
from giveway_core.layout import NOWHERE

END = 0  # Of a linked list. No row or sample has this number.
SLOTS, SAMPLES, ROWS, PER_TICK, CHANGED = range(5)  # The indices of `Queues.counts`.

Short = Annotated[int, np.uint16]
Number = Annotated[int, np.uint32]  # Unsigned, which spares a test for negative indices.


class Slot(Record):
    """A queue's place in the hash table. With NOWHERE as the other's cell, it is a family's."""

    owner: Number  # The robot, the other robot and the robot's cell: see `queue_key`.
    other_cell: Short
    count: Short  # Of its samples, up to a full queue's. 0 in an empty slot.
    link: Number  # Its row if it has that many, and otherwise its latest sample.
    episode: Number  # In which it was last given a sample.


class Sample(Record):
    value: Annotated[int, np.int32]
    previous: Number


class Row(Record):
    """What belongs to a row of `Queues.values`. A spare row heads each family."""

    owner: Number
    other_cell: Short
    count: Short
    oldest: Short
    has_changed: bool  # Of a family: since its last test.
    family: Number
    next_changed: Number


class Queues(NamedTuple):
    slots: Records[Slot]  # With open addressing.
    samples: Records[Sample]
    rows: Records[Row]
    values: Ints
    siblings: NDArray[np.uint32]  # For each row: the next in its family.
    # What is in use of each, how many queues a tick can sample, and the family that changed last.
    counts: NDArray[np.int64]


def empty_queues(size: int, per_tick: int) -> Queues:
    """Return room for queues of `size` samples, of which a tick samples at most `per_tick`."""
    room = 1 << (8 * per_tick + 1024).bit_length()
    values, siblings = np.zeros((room, size), np.int32), np.zeros(room, np.uint32)
    counts = np.array([0, 1, 1, per_tick, END], np.int64)
    return Queues(Slot.zeros(room), Sample.zeros(room), Row.zeros(room), values, siblings, counts)


def grown_queues(queues: Queues) -> Queues:
    """Return the queues with twice the room in each array that the next tick could overfill."""
    is_full = {"slots": _are_slots_full(queues), "samples": _are_samples_full(queues)}
    is_full |= dict.fromkeys(("rows", "values", "siblings"), _are_rows_full(queues))
    arrays = {name: np.asarray(getattr(queues, name)) for name in is_full}
    size = sum(array.nbytes * (1 + is_full[name]) for name, array in arrays.items())
    require_memory(size, f"{queues.counts[SLOTS]:,} queues of samples")
    if is_full.pop("slots"):
        queues = with_slots(queues, queues.slots, 2 * len(queues.slots))
    larger = {name: doubled(getattr(queues, name)) for name in is_full if is_full[name]}
    return queues._replace(**larger)


def with_slots(queues: Queues, slots: Records[Slot], room: int) -> Queues:
    """Return the queues with a new hash table, which holds these slots."""
    table = Slot.zeros(room)
    compiled(_rehash)(slots, table)
    return queues._replace(slots=table)


@kernel
def are_queues_full(queues: Queues) -> bool:
    """Return whether the next tick could overfill an array."""
    return _are_slots_full(queues) | _are_samples_full(queues) | _are_rows_full(queues)


@kernel
def queue_key(robot: int, cell: int, other: int, other_cell: int) -> int:
    return ((robot << 8 | other) << 16 | cell) << 16 | other_cell


@kernel
def key_robot(key: int) -> int:
    return key >> 40


@kernel
def owner_parts(row: Row) -> tuple[int, int, int]:
    """Return a row's robot, its cell and the other robot."""
    owner = np.int64(row.owner)
    return int(owner >> 24), int(owner & 0xFFFF), int(owner >> 16 & 0xFF)


@kernel
def first_probe(slots: Records[Slot], key: int) -> int:
    """Return where the search for a key begins. A larger table keeps these in the same order."""
    return (key * GOLDEN >> 32 & 0xFFFF_FFFF) * len(slots) >> 32


@kernel
def find_slot(slots: Records[Slot], key: int) -> int:
    """Return the index of the slot with this key, or of the empty one where it belongs."""
    at = first_probe(slots, key)
    while slots[at].count and _key(slots[at]) != key:
        at = at + 1 if at + 1 < len(slots) else 0
    return at


@kernel
def reserve(queues: Queues, slot: Slot, key: int) -> int:
    """Make room for a queue's next sample, and return the place to give to `record`."""
    size = queues.values.shape[1]
    if slot.count == size:
        return int(np.int64(slot.link))
    if slot.count == 0:
        _claim(queues, slot, key)
    slot.count += 1
    if slot.count == size:
        slot.link = row = _move_to_row(queues, slot, key)
        return row
    number = queues.counts[SAMPLES]
    queues.counts[SAMPLES] += 1
    queues.samples[number].previous, slot.link = slot.link, number
    return -int(number)


@kernel
def record(queues: Queues, place: int, sample: int) -> None:
    """Put a sample in its place. If that changes a full queue, its family is due for a test."""
    if place < 0:
        queues.samples[-place].value = sample
        return
    row, size = queues.rows[place], queues.values.shape[1]
    is_news = queues.values[place, row.oldest] != sample
    queues.values[place, row.oldest] = sample
    row.oldest = row.oldest + 1 if row.oldest + 1 < size else 0
    if row.count < size:
        row.count += 1
        is_news = row.count == size
        if is_news:
            queues.siblings[place] = queues.siblings[row.family]
            queues.siblings[row.family] = place
    family = queues.rows[row.family]
    if is_news and not family.has_changed:
        family.has_changed, family.next_changed = True, queues.counts[CHANGED]
        queues.counts[CHANGED] = row.family


@kernel
def pop_changed_family(queues: Queues, members: NDArray[np.uint32]) -> int:
    """List the rows of the family that changed last, and count them."""
    number, count = queues.counts[CHANGED], 0
    family, member = queues.rows[number], queues.siblings[number]
    family.has_changed, queues.counts[CHANGED] = False, family.next_changed
    while member != END:
        members[count] = member
        count += 1
        member = queues.siblings[member]
    return count


@kernel
def _key(slot: Slot) -> int:
    return int(np.int64(slot.owner) << 16 | np.int64(slot.other_cell))


@kernel
def _claim(queues: Queues, slot: Slot, key: int) -> None:
    slot.owner, slot.other_cell = key >> 16, key & 0xFFFF
    queues.counts[SLOTS] += 1


@kernel
def _new_row(queues: Queues) -> int:
    queues.counts[ROWS] += 1
    return int(queues.counts[ROWS] - 1)


@kernel
def _move_to_row(queues: Queues, slot: Slot, key: int) -> int:
    """Give a row to a queue that lacks one sample, and to its family if it has none."""
    head = queues.slots[find_slot(queues.slots, key | NOWHERE)]
    if head.count == 0:
        _claim(queues, head, key | NOWHERE)
        head.count, head.link = slot.count, _new_row(queues)
    number, earlier = _new_row(queues), slot.link
    row = queues.rows[number]
    row.owner, row.other_cell, row.family = slot.owner, slot.other_cell, head.link
    row.count = row.oldest = last = queues.values.shape[1] - 1
    for column in range(last - 1, -1, -1):
        queues.values[number, column] = queues.samples[earlier].value
        earlier = queues.samples[earlier].previous
    return number


@kernel
def _are_slots_full(queues: Queues) -> bool:
    return bool(4 * (queues.counts[SLOTS] + 2 * queues.counts[PER_TICK]) > 3 * len(queues.slots))


@kernel
def _are_samples_full(queues: Queues) -> bool:
    return bool(queues.counts[SAMPLES] + queues.counts[PER_TICK] > len(queues.samples))


@kernel
def _are_rows_full(queues: Queues) -> bool:
    return bool(queues.counts[ROWS] + 2 * queues.counts[PER_TICK] > len(queues.rows))


@kernel
def _rehash(slots: Records[Slot], table: Records[Slot]) -> None:
    for index in range(len(slots)):
        old = slots[index]
        if old.count:
            new = table[find_slot(table, _key(old))]
            new.owner, new.other_cell, new.count = old.owner, old.other_cell, old.count
            new.link, new.episode = old.link, old.episode
