"""Seeding and drawing from the random streams. The world and each robot have their own."""

import numpy as np

from giveway.engine.records import Words
from giveway.jit import kernel
from giveway_core.arithmetic import next_random
from giveway_core.layout import RANDOM
from giveway_core.viper import ptr16

WORLD, ROBOT, FAULTS, HOST = range(4)


def generator(seed: int, *purpose: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))


def seed_words(seed: int, *purpose: int) -> Words:
    """Return a state for the core's generator, which must not be all zero."""
    words = np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1).astype("<u4")
    return np.frombuffer(np.maximum(words, 1).tobytes(), "<u2")


def world_stream(seed: int) -> Words:
    stream = np.zeros(RANDOM + 2, np.uint16)
    stream[RANDOM:] = seed_words(seed, WORLD)
    return stream


@kernel
def uniform(stream: Words) -> float:
    """Draw a number from 0 up to, but not including, 1."""
    high = next_random(ptr16(stream))
    return ((high << 16) | next_random(ptr16(stream))) / 2.0**32


@kernel
def below(stream: Words, limit: int) -> int:
    """Draw a whole number from 0 up to, but not including, `limit`."""
    return int(uniform(stream) * limit)
