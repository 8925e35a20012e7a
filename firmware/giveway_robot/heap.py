"""Garbage collection on request, which is kept out of manoeuvres."""

import gc

is_moving = False  # A collection takes about 17 ms on an RP2040, and a control period 10.
_free_bytes = 0


def free_bytes() -> int:
    """Collect garbage and return the free heap. During a move, return the last such figure."""
    global _free_bytes
    if not is_moving:
        gc.collect()
        _free_bytes = gc.mem_free()
    return _free_bytes
