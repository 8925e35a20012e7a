"""Sliding windows of samples with running sums, found by key in a table that grows on demand."""

from typing import NamedTuple

import numpy as np

from giveway.engine.records import Ints, Record, Records, columns
from giveway.errors import RunError
from giveway.jit import compiled, kernel

MAX_BYTES = 4 * 2**30
_EMPTY = 0
_GOLDEN = 0x1E3779B97F4A7C15  # Spreads keys over the buckets.


class Window(Record):
    key: int
    count: int
    oldest: int
    total: int
    squares: int
    # The sums of an earlier filling, set aside for comparison.
    has_baseline: bool
    baseline_total: int
    baseline_squares: int


class Windows(NamedTuple):
    """A hash table of windows, with open addressing. A window keeps its number for good."""

    buckets: Ints  # Indices into `windows`, where 0 is never used.
    windows: Records[Window]
    samples: Ints
    used: Ints  # How many windows exist, and how many one tick may add.


def empty_windows(size: int, per_tick: int) -> Windows:
    """Return a table for windows of `size` samples, of which a tick adds at most `per_tick`."""
    capacity = 1 << (4 * per_tick + 1024).bit_length()
    samples = np.zeros((capacity, size), np.int32)
    used = np.array([1, per_tick], np.int32)
    return Windows(np.zeros(2 * capacity, np.int32), Window.zeros(capacity), samples, used)


def grown(store: Windows, other_bytes: int = 0) -> Windows:
    """Return a copy with twice the room. `other_bytes` double with it, and count to the limit."""
    count = len(store.windows)
    size = columns(store.windows).nbytes + store.samples.nbytes + store.buckets.nbytes
    if 2 * (size + other_bytes) > MAX_BYTES:
        raise RunError(
            f"The analyst's {count:,} sample windows would outgrow {MAX_BYTES >> 30} GiB.",
            "Use fewer robots or episodes, a smaller window, or the method pcq.",
        )
    samples = np.zeros((2 * count, store.samples.shape[1]), np.int32)
    larger = Windows(np.zeros(4 * count, np.int32), Window.zeros(2 * count), samples, store.used)
    columns(larger.windows)[:count] = columns(store.windows)
    samples[:count] = store.samples
    compiled(_rehash)(larger)
    return larger


@kernel
def needs_room(store: Windows) -> bool:
    """Return whether the next tick could overfill the table."""
    return bool(store.used[0] + store.used[1] > len(store.windows))


@kernel
def local_key(robot: int, cell: int, action: int) -> int:
    return ((robot << 5 | action) << 16 | cell) << 25


@kernel
def pair_key(key: int, other: int, other_cell: int) -> int:
    """Narrow a local key to the times when another robot is on a given cell."""
    return key | (other + 1) << 16 | other_cell


@kernel
def find(store: Windows, key: int) -> int:
    """Return the number of the window with this key, making one if there is none."""
    bucket = _bucket(store, key)
    if store.buckets[bucket] == _EMPTY:
        store.buckets[bucket] = store.used[0]
        store.windows[store.used[0]].key = key
        store.used[0] += 1
    return int(store.buckets[bucket])


@kernel
def add_sample(store: Windows, number: int, sample: int) -> bool:
    """Slide a sample in, and return whether the window is full."""
    window, size = store.windows[number], store.samples.shape[1]
    leaving = int(store.samples[number, window.oldest])
    store.samples[number, window.oldest] = sample
    window.oldest = window.oldest + 1 if window.oldest + 1 < size else 0
    window.count += window.count < size
    window.total += sample - leaving
    window.squares += sample * sample - leaving * leaving
    return bool(window.count == size)


@kernel
def set_baseline(store: Windows, number: int) -> None:
    """Keep a window's sums as its baseline, and start it again."""
    window = store.windows[number]
    window.has_baseline = True
    window.baseline_total, window.baseline_squares = window.total, window.squares
    window.count = 0  # The old samples leave the sums as the new ones arrive.


@kernel
def _bucket(store: Windows, key: int) -> int:
    mask = len(store.buckets) - 1
    bucket = ((key ^ key >> 29) * _GOLDEN) >> 32 & mask
    while store.buckets[bucket] != _EMPTY and store.windows[store.buckets[bucket]].key != key:
        bucket = (bucket + 1) & mask
    return bucket


@kernel
def _rehash(store: Windows) -> None:
    for number in range(1, store.used[0]):
        store.buckets[_bucket(store, store.windows[number].key)] = number
