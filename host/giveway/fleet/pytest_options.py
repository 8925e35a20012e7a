"""The options of the hardware-in-the-loop suite. It is a plugin, so they work anywhere."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("giveway", "giveway's hardware-in-the-loop suite")
    group.addoption("--fleet", metavar="FLEET.toml", help="Test these boards, not emulated ones.")
    group.addoption(
        "--motors",
        action="store_true",
        help="Let the --fleet's robots drive: the motion acceptance test. Add -s.",
    )
    group.addoption(
        "--emulate",
        choices=("unix", "cortex-m0", "cortex-m4", "rp2040"),
        help="Test only this emulated target.",
    )
    group.addoption("--uf2", metavar="FILE", help="The MicroPython image for --emulate rp2040.")
    group.addoption(
        "--fuzz-frames", type=int, metavar="N", help="Fuzz each board with so many frames."
    )
    group.addoption(
        "--planted-fault", metavar="NAME", help="Give emulated boards firmware with this fault."
    )
