"""Linked kernels compute what their sources do, and need nothing from other modules."""

import pytest

from giveway.fleet.firmware.linker import link_kernels, link_module
from giveway_core.frames import encode
from giveway_core.viper import micropython, ptr16

STEP = 3


@micropython.viper
def counted_down(value: int) -> int:
    """It assigns to its parameter, and has a local that its caller has too."""
    total = 0
    while value > 0:
        total += value
        value -= STEP
    return total + 0


@micropython.viper
def sign(value: int) -> int:
    if value < 0:
        return -1
    return int(value > 0)


@micropython.viper
def small_factor(value: int) -> int:
    """It returns from inside two loops, one of which it also breaks."""
    for first in range(2, 5):
        for second in range(9):
            if second > value:
                break
            if first * second == value:
                return first
    return 0


@micropython.viper
def bump(cells: ptr16, at: int) -> None:
    if at == 1:
        return
    cells[at] += 1


@micropython.viper
def outer(cells: ptr16, value: int) -> int:
    total = 100
    first = int(counted_down(value))
    first = int(counted_down(first))
    bump(cells, int(sign(value)) + 1)
    for turn in range(2):
        factor = int(small_factor(value + turn))
        total += factor
    cells[STEP] = int(counted_down(value + 1))
    return int(counted_down(total + first + value))


def linked(source):
    scope = {"micropython": micropython, "ptr16": ptr16}
    exec(source, scope)
    return scope


@pytest.mark.parametrize("is_compact", [False, True])
@pytest.mark.parametrize("value", [-4, 0, 1, 6, 11, 40])
def test_a_linked_kernel_computes_the_same(value, is_compact):
    cells, expected = [0] * 4, [0] * 4
    assert linked(link_kernels([outer], is_compact))["outer"](cells, value) == outer(
        expected, value
    )
    assert cells == expected


def test_only_a_kernel_inside_an_expression_remains_a_call():
    source = link_kernels([outer])
    names = [line.split()[1].partition("(")[0] for line in source.splitlines() if line[:3] == "def"]
    assert names == ["outer", "test_linker_sign"]
    assert "STEP" not in source


def test_a_module_gets_literals_and_loses_what_only_mypy_needs():
    source, kernels = link_module(
        "from typing import TYPE_CHECKING\n"
        "from giveway_core.frames import BODY, encode\n"
        "if TYPE_CHECKING:\n    Word = int\n"
        "size = encode(BODY)\n"
    )
    assert source == "from giveway_core.kernels import encode\nsize = encode(2)\n"
    assert kernels == [encode]
