"""Runs inside MicroPython's unix port, and does what a board does between reset and REPL."""

import binascii
import gc
import os
import sys


def _start(namespace: dict[str, object]) -> None:
    import vfs  # type: ignore[import-not-found]

    identity = binascii.unhexlify(sys.argv[1])
    cause = sys.argv[2]

    class Machine:
        PWRON_RESET, SOFT_RESET = 1, 5

        def reset_cause(self) -> int:
            return self.PWRON_RESET if cause == "hard" else self.SOFT_RESET

        def unique_id(self) -> bytes:
            return identity

        def reset(self) -> None:
            # Dying of a signal runs no `finally` clause, and neither does a real reset.
            os.system("kill -USR1 $PPID")

        def soft_reset(self) -> None:
            raise SystemExit

    sys.modules["machine"] = Machine()  # type: ignore[assignment]
    if sys.argv[3:]:
        radios: dict[str, Any] = {}  # type: ignore[name-defined]  # noqa: F821
        execfile(sys.argv[4], radios)  # type: ignore[name-defined]  # noqa: F821
        sys.modules.update(radios["modules"](int(sys.argv[3]), identity[:6]))
        Machine.UART = radios["UART"]  # type: ignore[attr-defined]
        Machine.idle = staticmethod(radios["idle"])  # type: ignore[attr-defined]
    files = vfs.VfsPosix(os.getcwd())  # noqa: PTH109
    vfs.umount("/")
    vfs.mount(files, "/")
    os.chdir("/")
    sys.path[:] = ["", ".frozen", "/lib"]
    sys.argv.clear()

    # The bridge holds back the host's bytes until it sees this line.
    print("MPY: hard reset" if cause == "hard" else "MPY: soft reboot", end="\r\n")
    for script in ("boot.py",) if cause == "raw" else ("boot.py", "main.py"):
        if script in os.listdir():  # noqa: PTH208
            gc.collect()
            execfile(script, namespace)  # type: ignore[name-defined]  # noqa: F821


_start(globals())
