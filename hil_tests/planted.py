"""Faults to plant in a copy of the firmware. As a command, this checks that the suite finds each.

python -m hil_tests.planted [NAME ...]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from typing import NamedTuple

import giveway_core
import giveway_robot


class Fault(NamedTuple):
    file: str
    changes: dict[str, str]
    tests: str = ""  # By default, any test may find it.


FAULTS = {
    "wrong-rounding": Fault("giveway_core/values.py", {"state[ALPHA] + HALF)": "state[ALPHA])"}),
    "overflow": Fault(  # Harmless with 64 bits.
        "giveway_core/values.py",
        {"(future - ZERO) * state[GAMMA]": "((future - ZERO) * state[GAMMA] * 4) >> 2"},
    ),
    "repeat-applied-twice": Fault(
        "giveway_core/sequencing.py", {"return REPEATED": "session[SEQUENCE] -= 1"}
    ),
    "half-applied-edit": Fault(
        "giveway_core/edits.py",
        {
            "    at = 1\n    while at + 1": "    at = 1\n    given = words\n    while at + 1",
            "return MALFORMED\n        at +=": "words = at\n            break\n        at +=",
            "edit[at]))\n    return 0": "edit[at]))\n    return 0 if words == given else MALFORMED",
        },
    ),
    "allocation": Fault(
        "giveway_robot/session.py",
        {"        tables = self.tables\n": "        tables = [self.tables][0]\n"},
    ),
    "skipped-checksum": Fault("giveway_core/frames.py", {"if crc == 0 and adds": "if adds"}),
    "stray-write": Fault(  # One word past the end of the table.
        "giveway_core/edits.py",
        {"for at in range(end - size, end):": "for at in range(end - size, end + 1):"},
        tests="survives_hostile",
    ),
}

_LINK = "import json, giveway.fleet.firmware.build as f; print(json.dumps(f.linked_sources()))"


def planted_sources(name):
    """The firmware, linked from a changed copy of its packages. The host's own stay as they are."""
    fault = FAULTS[name]
    with tempfile.TemporaryDirectory(prefix="giveway-") as folder:
        for package in giveway_core, giveway_robot:
            copy = Path(folder, package.__name__)
            shutil.copytree(package.__path__[0], copy, ignore=shutil.ignore_patterns("*.pyc"))
        file = Path(folder, fault.file)
        text = file.read_text(encoding="utf-8")
        for right, wrong in fault.changes.items():
            assert text.count(right) == 1, f"{name}: {fault.file} must hold {right!r} just once."
            text = text.replace(right, wrong)
        file.write_text(text, encoding="utf-8")
        environment = os.environ | {"PYTHONPATH": folder}
        return json.loads(subprocess.check_output([sys.executable, "-c", _LINK], env=environment))


def first_failure(name):
    """The test that finds the fault, and what it says. An error in setting up does not count."""
    with tempfile.TemporaryDirectory(prefix="giveway-") as folder:
        results = Path(folder, "results.xml")
        command = [sys.executable, "-m", "pytest", Path(__file__).parent, "--exitfirst"]
        command += ["--emulate=cortex-m0", f"--planted-fault={name}", f"--junitxml={results}"]
        command += ["-k", FAULTS[name].tests]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"CI": "1"})
        for case in ElementTree.parse(results).iter("testcase") if results.exists() else ():
            failure = case.find("failure")
            if failure is not None and case.find(".//property[@name='board']") is not None:
                return f"{case.get('name')}\n    {failure.get('message').splitlines()[0][:300]}"
    print(done.stdout[-2000:], done.stderr[-2000:], file=sys.stderr)
    return None


def main(names):
    if unknown := set(names) - FAULTS.keys():
        return f"No such fault: {', '.join(sorted(unknown))}. Choose {', '.join(FAULTS)}."
    missed = []
    for name in names or FAULTS:
        found = first_failure(name)
        print(f"{name}: " + (f"caught by {found}" if found else "NOT CAUGHT"), flush=True)
        missed += [] if found else [name]
    return f"Not caught: {', '.join(missed)}" if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
