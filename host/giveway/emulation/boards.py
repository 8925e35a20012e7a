"""The host's handle on emulated boards. The boards themselves live in the bridge process."""

import json
import secrets
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, get_args

from giveway.emulation import cortex_m, rp2040, unix
from giveway.errors import InputError, RunError
from giveway.links.driver import LinkDriver

Target = Literal["unix", "cortex-m0", "cortex-m4", "rp2040"]

MAX_BOARDS = 128
HEAP_BYTES = 128 * 1024
MIN_HEAP_BYTES = 16 * 1024
MAX_HEAP_BYTES = 2 * 1024 * 1024
WIFI_PASSWORD = "simulated-network"


class _Bridge:
    """The process that serves the ports. It ends, boards and all, when its input closes."""

    def __init__(
        self, target: Target, command: list[str], ids: dict[str, str], air: LinkDriver | None
    ) -> None:
        setup = json.dumps([target, command, ids, air and air.text])
        self._lock = threading.Lock()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "giveway.emulation.bridge", setup],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,  # Out of reach of the terminal's Ctrl-C.
        )

    def ask(self, action: str, *indices: int, arguments: Sequence[str] = ()) -> None:
        assert self._process.stdin
        assert self._process.stdout
        answer = b""
        with self._lock, suppress(BrokenPipeError, ValueError):
            self._process.stdin.write(json.dumps([action, indices, arguments]).encode() + b"\n")
            answer = self._process.stdout.readline()
        failure = json.loads(answer) if answer else "they have been shut down"
        if failure:
            raise RunError(f"Could not {action} emulated boards: {failure}.")

    def close(self) -> None:
        self._process.terminate()
        self._process.communicate()


class EmulatedBoard:
    """One MicroPython board behind `port`, which any process may open as a serial port."""

    def __init__(
        self, port: str, unique_id: str, target: Target, bridge: _Bridge, index: int
    ) -> None:
        self.port = port
        self.id = unique_id
        self.target = target
        self.folder = Path(port).with_suffix(".files")  # On unix, the root of its files.
        self._bridge = bridge
        self._index = index

    def __repr__(self) -> str:
        return f"<emulated {self.target} board at {self.port}>"

    def reset(self) -> None:
        """Press the reset button: RAM is lost, files stay, and the port stays open."""
        self._bridge.ask("reset", self._index)

    def unplug(self) -> None:
        """Pull the cable: the board dies and its port vanishes."""
        self._bridge.ask("unplug", self._index)

    def plug(self, port: str | None = None) -> None:
        """Bring an unplugged board back with its files, at the same port or at another path."""
        self.port = port or self.port
        self._bridge.ask("plug", self._index, arguments=[self.port])


@contextmanager
def emulated_boards(
    count: int,
    target: Target = "unix",
    heap_bytes: int = HEAP_BYTES,
    air: LinkDriver | None = None,
    image: Path | None = None,
) -> Iterator[list[EmulatedBoard]]:
    """Start `count` blank boards. Raises `EmulationUnavailable` if this machine cannot.

    Unix boards get simulated radios for the link `air`. An RP2040 boots the .uf2 file `image`,
    which decides the size of its heap.
    """
    if air and target != "unix":
        raise InputError(f"The emulated {target} has no radio.", "Use serial, or unix boards.")
    if target not in get_args(Target):
        raise InputError(
            f"No emulated target {target!r}.", f"Choose {', '.join(get_args(Target))}."
        )
    if (target == "rp2040") != (image is not None):
        raise InputError("Only the target rp2040 boots an image.", "Give both, or neither.")
    if not 1 <= count <= MAX_BOARDS:
        raise InputError(f"Cannot emulate {count} boards.", f"Ask for 1 to {MAX_BOARDS}.")
    if not MIN_HEAP_BYTES <= heap_bytes <= MAX_HEAP_BYTES:
        raise InputError(
            f"Cannot emulate a heap of {heap_bytes} bytes.",
            f"Ask for {MIN_HEAP_BYTES} to {MAX_HEAP_BYTES}.",
        )
    if image:
        command = rp2040.board_command(image)
    elif target == "unix":
        command = unix.board_command(heap_bytes)
    else:
        command = cortex_m.board_command(target, heap_bytes)
    with tempfile.TemporaryDirectory(prefix="giveway-") as folder:
        ids = {str(Path(folder, f"board{index}")): secrets.token_hex(8) for index in range(count)}
        bridge = _Bridge(target, command, ids, air)
        try:
            bridge.ask("plug", *range(count))
            yield [EmulatedBoard(port, ids[port], target, bridge, i) for i, port in enumerate(ids)]
        finally:
            bridge.close()
