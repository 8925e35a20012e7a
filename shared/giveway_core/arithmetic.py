"""Random numbers and fixed-point functions.

Every intermediate stays inside 31 bits, so 32-bit boards and 64-bit hosts agree bit for bit.
"""

from giveway_core.layout import ONE, RANDOM, WORD_MAX
from giveway_core.viper import micropython, ptr16

_LOG2_E = 23637  # With 14 fractional bits.
_NEGLIGIBLE = 2816  # e^-11 rounds to nothing.


@micropython.viper
def next_random(state: ptr16) -> int:
    """Return 16 bits from xoroshiro32++ (13, 5, 10, 9), whose period is 2^32 - 1."""
    low = state[RANDOM]
    high = state[RANDOM + 1]
    total = (low + high) & WORD_MAX
    high ^= low
    state[RANDOM] = ((low << 13) ^ (low >> 3) ^ high ^ (high << 5)) & WORD_MAX
    state[RANDOM + 1] = ((high << 10) | (high >> 6)) & WORD_MAX
    return (((total << 9) | (total >> 7)) + low) & WORD_MAX


@micropython.viper
def saturated(value: int) -> int:
    """Clamp a value to the range of a word."""
    if value < 0:
        value = 0
    elif value > WORD_MAX:
        value = WORD_MAX
    return value


@micropython.viper
def negative_exp(exponent: int) -> int:
    """Return e^-x with 15 fractional bits, for an x >= 0 that has 8."""
    result = 0
    if exponent < _NEGLIGIBLE:
        halvings = (exponent * _LOG2_E) >> 7
        fraction = halvings & (ONE - 1)
        # A cubic for 2^-f on [0, 1], exact at both ends.
        result = 7583 - ((1302 * fraction) >> 15)
        result = 22665 - ((result * fraction) >> 15)
        result = (ONE - ((result * fraction) >> 15)) >> (halvings >> 15)
    return result
