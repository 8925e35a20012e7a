"""The board's boot.py: it puts simulated time and hardware where the firmware will look."""

import builtins
import sys
from typing import Any

from giveway_settings import SETTINGS  # type: ignore[import-not-found]

from giveway.emulation.simulator.on_board.clock import CLOCK


def _wire(package: str, hardware: str) -> None:
    """Give one package the simulated modules. The links keep the real `time` and `machine`."""
    real_import = builtins.__import__
    modules = real_import(hardware, None, None, ("MODULES",)).MODULES

    def wired_import(name: str, importer: Any = None, *others: Any) -> Any:
        if name in modules and importer and importer["__name__"].startswith(package):
            return modules[name]
        return real_import(name, importer, *others)

    builtins.__import__ = wired_import  # type: ignore[assignment]


sys.modules["giveway_robot.chassis.clock"] = CLOCK  # type: ignore[assignment]
if SETTINGS["wiring"]:
    _wire(*SETTINGS["wiring"])
