"""The file that `giveway doctor --report` writes, with no key or password in it."""

import os
import platform
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from platformdirs import user_config_path

from giveway.deploy.diagnosis import Examination, Finding
from giveway.errors import InputError
from giveway.files.text import printable
from giveway.fleet.firmware.build import build_number
from giveway.fleet.fleet_file import Board
from giveway.links import deadlines
from giveway.links.keys import read_secrets

_PACKAGES = "giveway", "mpremote", "mpy-cross", "pyserial", "numba", "numpy"
_WITHHELD = "[withheld]"
_FRAGMENT = 6  # So many characters of a secret count as the secret, since output gets cut.

# For secrets that only the board's owner knows, such as the Wi-Fi password in a boot.py.
_MAY_BE_SECRET = re.compile(
    r"pass|pwd|psk|secret|token|key(?!board|error)|credential|ssid|wi-?fi|wlan|connect|\w{24}",
    re.IGNORECASE,
)


def finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    """The findings as text, under their subjects."""
    subject = None
    for finding in findings:
        if finding.subject != subject:
            yield (subject := finding.subject)
        yield f"  {finding.level:8}{finding.check:12}{finding.text}"
        if finding.remedy:
            yield f"{'':22}{finding.remedy}"


def bug_report(examination: Examination, boards: Sequence[Board] = ()) -> str:
    """Versions, findings and the boards' last output."""
    secrets, are_all_known = _secrets(boards)
    lines = ["# Versions", f"{platform.platform()}, Python {platform.python_version()}"]
    lines += [", ".join(f"{name} {version(name)}" for name in _PACKAGES)]
    lines += [f"Firmware build {build_number():08x}, time scale {deadlines.SCALE:g}"]
    lines += ["", "# Findings", *finding_lines(examination.findings)]
    for port in examination.ports:
        lines += ["", f"# {port.port}"]
        lines += [f"{name}: {value}" for name, value in port.facts().items() if value]
        output = port.console.strip().splitlines()
        lines += ["Last output:" if output else "No output."]
        for line in output if are_all_known else ["[withheld: a key file could not be read]"]:
            lines += [f"  {_WITHHELD if _may_hold_secret(line, secrets) else line}"]
    text = "\n".join(map(printable, lines)) + "\n"
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, _WITHHELD)
    return text


def _secrets(boards: Sequence[Board]) -> tuple[set[str], bool]:
    """Every key and password on this computer, as a board may print it, and if none is missing."""
    secrets, are_all_known = {os.environ.get("GIVEWAY_WIFI_PASSWORD", "")}, True
    paths = {*user_config_path("giveway").glob("secrets/*.json")}
    paths |= {board.secrets for board in boards if board.origin}
    for path in filter(os.path.exists, paths):
        try:
            stored = read_secrets(path)
        except InputError:
            are_all_known = False
            continue
        key = bytes.fromhex(stored.key)
        secrets |= {stored.key, key.hex(" "), key.hex(":"), repr(key)[2:-1], repr([*key])[1:-1]}
        secrets |= {*stored.wifi.values()}
        secrets |= {repr(password.encode())[2:-1] for password in stored.wifi.values()}
    return secrets - {""}, are_all_known


def _may_hold_secret(line: str, secrets: set[str]) -> bool:
    return bool(_MAY_BE_SECRET.search(line)) or any(
        secret[start : start + _FRAGMENT].lower() in line.lower()
        for secret in secrets
        for start in range(max(1, len(secret) - _FRAGMENT + 1))
    )
