"""Sliding windows of samples with running sums, found by key in a table that grows on demand."""

from typing import Any, NamedTuple

import numpy as np

from giveway.engine.records import Ints, Record, Records, columns
from giveway.errors import RunError
from giveway.jit import compiled, kernel, prefetch, unsigned

MAX_BYTES = 4 * 2**30
_EMPTY = 0
GOLDEN = 0x1E3779B97F4A7C15  # Spreads keys over the buckets.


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


def require_memory(size: int, what: str) -> None:
    """End the run if the analyst's samples would take more than their limit."""
    if size > MAX_BYTES:
        raise RunError(
            f"The analyst's {what} would outgrow {MAX_BYTES >> 30} GiB.",
            "Use fewer robots or episodes, a smaller window, or the method pcq.",
        )


def doubled(array: Any) -> Any:
    """Return a copy of an array or of records, followed by as many zeros."""
    larger = np.zeros((2 * len(array), *array.shape[1:]), array.dtype)
    larger.view(np.uint8).ravel()[: array.nbytes] = np.asarray(array).view(np.uint8).ravel()
    return larger.view(type(array))


def grown(store: Windows) -> Windows:
    """Return a copy with twice the room."""
    count = len(store.windows)
    size = columns(store.windows).nbytes + store.samples.nbytes + store.buckets.nbytes
    require_memory(2 * size, f"{count:,} sample windows")
    buckets = np.zeros(4 * count, np.int32)
    larger = Windows(buckets, doubled(store.windows), doubled(store.samples), store.used)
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
    return unsigned(int(store.buckets[bucket]))


@kernel
def prefetch_bucket(store: Windows, key: int) -> None:
    """Begin to load what `prefetch_window` reads. Many such loads can be under way at once."""
    prefetch(store.buckets, _first_bucket(store, key))


@kernel
def prefetch_window(store: Windows, key: int) -> None:
    """Begin to load the window that most likely has this key, with its samples."""
    number = int(store.buckets[_first_bucket(store, key)])
    prefetch(store.windows, number)
    prefetch(store.samples, number)


@kernel
def add_sample(store: Windows, number: int, sample: int) -> bool:
    """Slide a sample in, and return whether the window is full."""
    window, size = store.windows[number], store.samples.shape[1]
    leaving = int(store.samples[number, unsigned(window.oldest)])
    store.samples[number, unsigned(window.oldest)] = sample
    window.oldest = window.oldest + 1 if window.oldest + 1 < size else 0
    window.count += window.count < size
    window.total += sample - leaving
    window.squares += sample * sample - leaving * leaving
    return bool(window.count == size)


@kernel
def is_constant(store: Windows, number: int) -> bool:
    """Return whether a window is full, and all its samples are equal."""
    window, size = store.windows[number], store.samples.shape[1]
    return bool((window.count == size) & (size * window.squares == window.total * window.total))


@kernel
def set_baseline(store: Windows, number: int) -> None:
    """Keep a window's sums as its baseline, and start it again."""
    window = store.windows[number]
    window.has_baseline = True
    window.baseline_total, window.baseline_squares = window.total, window.squares
    window.count = 0  # The old samples leave the sums as the new ones arrive.


@kernel
def _first_bucket(store: Windows, key: int) -> int:
    return unsigned(((key ^ key >> 29) * GOLDEN) >> 32 & len(store.buckets) - 1)


@kernel
def _bucket(store: Windows, key: int) -> int:
    bucket = _first_bucket(store, key)
    while store.buckets[bucket] != _EMPTY:
        if store.windows[unsigned(int(store.buckets[bucket]))].key == key:
            break
        bucket = unsigned(bucket + 1 & len(store.buckets) - 1)
    return bucket


@kernel
def _rehash(store: Windows) -> None:
    for number in range(1, store.used[0]):
        store.buckets[_bucket(store, store.windows[number].key)] = number
