"""Running code on a board and copying files to it, with the stock mpremote command.

Every call has a deadline, and interrupts whatever the board is running. `install`, `copy` and
`restart` start `main.py` again; the others leave the board at its REPL.
"""

import base64
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from giveway.deploy.interrupting import BoardError, BoardLostError, no_repl, stop_program, unopened
from giveway.deploy.probe import PROBE, Probe, read_probe
from giveway.errors import InputError
from giveway.files.text import printable
from giveway.links import deadlines

_NO_REPL = "could not enter raw repl"
_ATTEMPTS = 2  # Opening the port reboots some boards, and their boot noise spoils the first try.
_CHUNK_BYTES = 1024
_STATEMENTS_PER_SCRIPT = 8  # A script is compiled whole, in the board's small heap.

# A file takes its name only once it has been read back intact, so none is ever half written.
_RECEIVER = """
import binascii, os
def folder(path):
    try:
        os.stat(path)
    except OSError:
        os.mkdir(path)
def begin():
    global part
    part = open('/.part', 'wb')
def add(text):
    part.write(binascii.a2b_base64(text))
def finish(path, expected):
    part.close()
    crc = 0
    with open('/.part', 'rb') as written:
        while chunk := written.read(512):
            crc = binascii.crc32(chunk, crc)
    if crc != expected:
        raise OSError(path + ' was damaged on its way to the board')
    os.rename('/.part', path)
"""


def architecture(port: str) -> str | None:
    """The `-march` with which mpy-cross must compile for this board; None if it needs source."""
    return required_probe(port, execute(port, PROBE)).architecture()


def required_probe(port: str, printed: str) -> Probe:
    """Read the board's answer to `PROBE`, or raise an error if there is none."""
    if not (probe := read_probe(printed)):
        raise BoardError(port, "this board does not answer as MicroPython does.", "Install that.")
    return probe


def install(port: str, folder: Path) -> None:
    """Copy the tree in `folder` onto the board's root, over any files there, and restart it."""
    if not folder.is_dir():
        raise InputError(
            f"{folder}: not a folder.", "Name the folder that holds the board's files."
        )
    # main.py goes last, so that it never starts without the files that it imports.
    paths = sorted(folder.rglob("*"), key=lambda path: (path == folder / "main.py", path))
    copy(port, {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()})


def copy(port: str, files: Mapping[str, bytes], first: str = "") -> None:
    """Run the code `first`, write the files in their order, and restart the board."""
    # `mpremote cp` waits for the board every 256 bytes; scripts that carry the files do not.
    statements = [*_copy_statements(files)]
    scripts = [
        "\n".join(statements[start : start + _STATEMENTS_PER_SCRIPT])
        for start in range(0, len(statements), _STATEMENTS_PER_SCRIPT)
    ]
    deadline_s = deadlines.COMMAND_S + sum(map(len, files.values())) * deadlines.COPY_BYTE_S
    stop_program(port, deadlines.START_UP_S)
    run_scripts(port, [first + _RECEIVER, *scripts], deadline_s, then_reset=True)


def execute(
    port: str, code: str, deadline_s: float = deadlines.COMMAND_S, then_reset: bool = False
) -> str:
    """Run `code` after a soft reset, and return what it printed."""
    stop_program(port, deadlines.START_UP_S)
    return run_scripts(port, [code], deadline_s, then_reset)


def restart(port: str) -> None:
    """Hard-reset the board. A native USB port then vanishes, and may take seconds to return."""
    execute(port, "pass", then_reset=True)


def _copy_statements(files: Mapping[str, bytes]) -> Iterator[str]:
    folders = {folder for name in files for folder in PurePosixPath(name).parents if folder.name}
    yield from (f"folder({'/' + str(folder)!r})" for folder in sorted(folders))
    for name, data in files.items():
        yield "begin()"
        for start in range(0, len(data), _CHUNK_BYTES):
            yield f"add({base64.b64encode(data[start : start + _CHUNK_BYTES])!r})"
        yield f"finish({'/' + name!r}, {zlib.crc32(data)})"


def run_scripts(
    port: str, scripts: Sequence[str], deadline_s: float, then_reset: bool = False
) -> str:
    """Run scripts on a board that is already at its REPL, and return what they printed."""
    with tempfile.TemporaryDirectory(prefix="giveway-") as scratch:
        commands = ["resume"]
        for index, script in enumerate(scripts):
            path = Path(scratch, f"{index}.py")
            path.write_bytes(script.encode())
            commands += ["run", str(path)]
        output = _mpremote(port, [*commands, "reset"] if then_reset else commands, deadline_s)
    if then_reset:
        time.sleep(deadlines.RESET_S)
    return output


def _mpremote(port: str, commands: Sequence[str], deadline_s: float) -> str:
    command = [sys.executable, "-P", "-X", "utf8", "-m", "mpremote", "connect", f"port:{port}"]
    command += commands
    for _ in range(_ATTEMPTS):
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, timeout=deadline_s
            )
        except subprocess.TimeoutExpired as late:
            said = f" Its last output was {_text(late.stdout)[-300:]!r}." if late.stdout else ""
            raise BoardLostError(
                port,
                f"the board did not finish within {deadline_s:g} s.{said}",
                "Reset it and try again.",
            ) from None
        if done.returncode == 0:
            return _text(done.stdout)
        if _NO_REPL not in _text(done.stderr):
            break
    raise _explained(port, _text(done.stdout), _text(done.stderr))


def _explained(port: str, output: str, complaint: str) -> BoardError:
    if "failed to access" in complaint:
        return unopened(port)
    if _NO_REPL in complaint:
        return no_repl(port)
    if complaint:
        return BoardLostError(
            port,
            f"lost the board ({complaint.strip().splitlines()[-1]}).",
            "Check its cable and power, and that its boot.py arms no watchdog. Then try again.",
        )
    lines = map(printable, output[-2000:].strip().splitlines())
    return BoardError(port, "\n".join(["the board raised an error:", *lines]))


def _text(output: bytes) -> str:
    return output.decode(errors="replace").replace("\r\n", "\n")
