"""The generator and the exponential, against plain references."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from giveway_core.arithmetic import negative_exp, next_random, saturated
from giveway_core.layout import ONE, RANDOM
from giveway_core.viper import ptr16


def rotated(word, bits):
    return (word << bits | word >> 16 - bits) % 2**16


def xoroshiro32_plus_plus(s0, s1):
    while True:
        yield (rotated((s0 + s1) % 2**16, 9) + s0) % 2**16
        s1 ^= s0
        s0, s1 = rotated(s0, 13) ^ s1 ^ (s1 << 5) % 2**16, rotated(s1, 10)


def seeded(seed):
    words = np.zeros(RANDOM + 2, np.uint16)
    words[RANDOM:] = seed % 2**16, seed >> 16
    return words


@given(st.integers(1, 2**32 - 1))
def test_the_generator_is_xoroshiro32(seed):
    state, reference = ptr16(seeded(seed)), xoroshiro32_plus_plus(seed % 2**16, seed >> 16)
    assert [next_random(state) for _ in range(50)] == [next(reference) for _ in range(50)]


def test_the_generator_has_the_full_period():
    """Its step is linear over GF(2), so the period is the order of a 32 x 32 matrix."""
    columns = []
    for bit in range(32):
        words = seeded(1 << bit)
        next_random(ptr16(words))
        columns.append(np.unpackbits(words[RANDOM:].view(np.uint8), bitorder="little"))

    def returns_after(steps):
        power, square = np.eye(32, dtype=int), np.array(columns, int)
        for bit in range(32):
            power = power @ square % 2 if steps >> bit & 1 else power
            square = square @ square % 2
        return (power == np.eye(32)).all()

    period = 2**32 - 1
    assert returns_after(period)
    assert not any(returns_after(period // prime) for prime in (3, 5, 17, 257, 65537))


def test_the_exponential_is_within_three_ten_thousandths_and_never_rises():
    values = [negative_exp(exponent) for exponent in range(4000)]
    assert max(abs(value / ONE - math.exp(-x / 256)) for x, value in enumerate(values)) < 3e-4
    assert values == sorted(values, reverse=True)
    assert (values[0], negative_exp(2**30)) == (ONE, 0)


@given(st.integers(-(2**30), 2**30))
def test_saturation_clips(value):
    assert saturated(value) == np.clip(value, 0, 0xFFFF)
