"""One emulated board inside the bridge: a pty, and the process that emulates the chip."""

import asyncio
import ctypes
import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Literal

from giveway.emulation.cortex_m import identity_arguments
from giveway.emulation.pty_port import open_pty
from giveway.emulation.radio_simulator import RadioMedium, Transceiver
from giveway.emulation.relay import Relay

# "raw" is a soft reset from the raw REPL, which skips main.py.
ResetCause = Literal["hard", "soft", "raw"]

_RADIOS = Path(__file__).with_name("unix_radios.py")
_BANNER = b"MPY: "
_REMEMBERED_BYTES = 512
_CTRL_A = b"\x01"
_CTRL_C = b"\x03"
_PR_SET_PDEATHSIG = 1
_FAULT_PAUSE_S = 1.0  # Keeps a board that faults as it boots from taking a whole core.
_libc = ctypes.CDLL(None)


class Device:
    """A board whose process has the serial line as its standard input and output."""

    reset_status: int
    """How the process ends when the board calls `machine.reset()`."""

    def __init__(
        self, command: list[str], port: Path, identity: str, medium: RadioMedium | None
    ) -> None:
        self._boot_is_over = asyncio.Event()
        self._boot_failure = ""
        self._command = command
        self._port = port
        self._identity = identity
        self._medium = medium
        self._transceiver: Transceiver | None = None
        self._files = port.with_suffix(".files")
        self._files.mkdir()
        self._plugged = False
        self._relays: list[Relay] = []
        self._reboot: asyncio.TimerHandle | None = None

    def plug(self, port: str | None = None) -> None:
        if self._plugged:
            return
        self._port = Path(port or self._port)
        self._line, self._far_end = open_pty(self._port)
        self._start("hard")
        self._plugged = True

    def unplug(self) -> None:
        if self._plugged:
            self._plugged = False
            self._stop()
            self._port.unlink(missing_ok=True)
            os.close(self._line)
            os.close(self._far_end)
        self._boot_is_over.set()

    def reset(self) -> None:
        if self._plugged:
            self._stop()
            self._start("hard")

    async def booted(self) -> None:
        await self._boot_is_over.wait()
        if self._plugged and self._boot_failure:
            raise ChildProcessError(self._boot_failure)

    def _arguments(self, cause: ResetCause) -> list[str]:
        raise NotImplementedError

    def _start(self, cause: ResetCause) -> None:
        self._transceiver = (
            self._medium.attach(bytes.fromhex(self._identity)[:6]) if self._medium else None
        )
        self._process = subprocess.Popen(
            [*self._command, *self._arguments(cause)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self._files,
            env={},
            pass_fds=[self._transceiver.far.fileno()] if self._transceiver else [],
            preexec_fn=lambda: _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
        )
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        if cause == "raw":
            os.write(self._input.fileno(), _CTRL_A)
        self._boot_is_over.clear()
        self._boot_failure = ""
        self._last_output = b""
        self._to_host = Relay(self._output.fileno(), self._line, self._from_board)
        self._relays = [self._to_host]

    def _stop(self) -> None:
        if self._reboot:
            self._reboot.cancel()
        while self._relays:
            self._relays.pop().close()
        if self._transceiver:
            self._transceiver.close()
        self._process.kill()
        self._process.wait()
        self._input.close()
        self._output.close()

    def _from_board(self, data: bytes) -> None:
        if not data:
            self._exited(self._process.wait())
            return
        self._last_output = self._last_output[-_REMEMBERED_BYTES:] + data
        if not self._boot_is_over.is_set() and _BANNER in self._last_output:
            # The host's bytes have waited in the pty until now, so that no Ctrl-C is missed.
            self._to_board = Relay(self._line, self._input.fileno(), self._from_host)
            self._relays.append(self._to_board)
            self._boot_is_over.set()
        self._to_host.send(data)

    def _from_host(self, data: bytes) -> None:
        self._to_board.send(data)

    def _exited(self, status: int) -> None:
        if self._boot_is_over.is_set():
            self._restart_after(status)
            return
        self._stop()
        said = self._last_output.decode(errors="replace").strip()
        self._boot_failure = f"{self._command[0]} ended with status {status}, saying {said!r}"
        self._boot_is_over.set()

    def _restart_after(self, status: int) -> None:
        if status == self.reset_status:
            self.reset()
            return
        reason = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        self._to_host.send(f"\r\nFAULT: the board stopped ({reason})\r\n".encode())
        self._stop()
        self._reboot = asyncio.get_running_loop().call_later(_FAULT_PAUSE_S, self.reset)


class UnixDevice(Device):
    """The unix port exits where a board would soft-reset, and knows Ctrl-C only as a signal."""

    reset_status = -signal.SIGUSR1

    def _arguments(self, cause: ResetCause) -> list[str]:
        radios = [str(self._transceiver.far.fileno()), str(_RADIOS)] if self._transceiver else []
        return [self._identity, cause, *radios]

    def _restart_after(self, status: int) -> None:
        if status < 0 or b"FATAL: uncaught NLR" in self._last_output:
            super()._restart_after(status)
            return
        in_raw_repl = self._last_output.endswith((b"OK\r\n", b"\x04\x04"))
        self._stop()
        self._start("raw" if in_raw_repl else "soft")

    def _from_host(self, data: bytes) -> None:
        while _CTRL_C in data:
            before, _, data = data.partition(_CTRL_C)
            self._to_board.send(before)
            if not self._interrupt():
                self._to_board.send(_CTRL_C)
        self._to_board.send(data)

    def _interrupt(self) -> bool:
        """Raise KeyboardInterrupt if the board is running code that allows it."""
        # MicroPython catches SIGINT exactly then, and dies of it otherwise: freeze it to look.
        pid = self._process.pid
        os.kill(pid, signal.SIGSTOP)
        os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        caught = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())
        interruptible = bool(caught and int(caught[1], 16) >> (signal.SIGINT - 1) & 1)
        if interruptible:
            _discard_input(pid)
            os.kill(pid, signal.SIGINT)
        os.kill(pid, signal.SIGCONT)
        return interruptible


def _discard_input(pid: int) -> None:
    """Drop what a board has not read yet, as MicroPython's USB serial does at Ctrl-C.

    The REPL would take it for keys, and most frames hold 0x04, which is a soft reset.
    """
    with suppress(FileNotFoundError), Path(f"/proc/{pid}/fd/0").open("rb", buffering=0) as unread:
        os.set_blocking(unread.fileno(), False)
        unread.read()


class CortexMDevice(Device):
    """The port handles Ctrl-C and soft resets itself, as a board does."""

    reset_status = 0

    def _arguments(self, cause: ResetCause) -> list[str]:
        return identity_arguments(self._identity)


class Rp2040Device(Device):
    """The image's own MicroPython handles Ctrl-C and soft resets."""

    reset_status = 0

    def _arguments(self, cause: ResetCause) -> list[str]:
        return [self._identity]


DEVICES: dict[str, type[Device]] = {
    "unix": UnixDevice,
    "cortex-m0": CortexMDevice,
    "cortex-m4": CortexMDevice,
    "rp2040": Rp2040Device,
}
