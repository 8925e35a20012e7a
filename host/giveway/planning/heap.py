"""A binary min-heap of integers for kernels. Place 0 of its array holds the size."""

from giveway.jit import kernel
from giveway.planning.graph import Longs


@kernel
def push(heap: Longs, key: int) -> None:
    """Add a key, unless the heap is full."""
    place = heap[0] + 1
    if place == len(heap):
        return
    heap[0] = place
    while place > 1 and heap[place >> 1] > key:
        heap[place] = heap[place >> 1]
        place >>= 1
    heap[place] = key


@kernel
def pop(heap: Longs) -> int:
    least, key, size = heap[1], heap[heap[0]], heap[0] - 1
    heap[0], place, child = size, 1, 2
    while child <= size:
        child += child < size and heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child
    heap[place] = key
    return int(least)
