"""The part of `rp2` that both RP2 robots share. PIO programs are not run: each robot's module has
state machines that give the programs' results."""

from collections.abc import Callable
from typing import Any


class PIO:
    SHIFT_LEFT, SHIFT_RIGHT, OUT_HIGH, JOIN_RX = range(4)


class StateMachine:
    def active(self, is_on: int) -> None:
        pass

    def restart(self) -> None:
        pass

    def exec(self, instruction: Any) -> None:
        pass


class Rp2:
    PIO = PIO

    def __init__(self, state_machine: "Callable[..., StateMachine]") -> None:
        self.StateMachine = state_machine

    def asm_pio(self, **_options: Any) -> "Callable[[Any], Any]":
        return lambda program: program

    def asm_pio_encode(self, _instruction: str, _sideset_count: int) -> int:
        return 0
