"""Whether a board has the library that its chassis is driven through."""

from giveway.deploy import mpremote
from giveway.deploy.interrupting import BoardError
from giveway.fleet.chassis import Chassis
from giveway.fleet.chassis_models import MODELS

# It only looks: importing a vendor's library starts timers and calibrations.
_FIND = """
import os, sys
for folder in sys.path:
    for suffix in '', '.py', '.mpy':
        try:
            os.stat(folder + '/' + {name!r} + suffix)
            print('found')
        except OSError:
            pass
"""


def check_library(port: str, chassis: Chassis) -> None:
    """Raise an error if the board lacks the library. This interrupts its program."""
    model = MODELS[chassis.kind]
    name, remedy = model.library, model.remedy
    if chassis.adapter != model.adapter:
        name = chassis.adapter.partition(".")[0]
        remedy = f"Copy your adapter there: mpremote cp {name}.py :"
    if name and "found" not in mpremote.execute(port, _FIND.format(name=name)):
        raise BoardError(port, f"its chassis needs {name}, which is not on the board.", remedy)
