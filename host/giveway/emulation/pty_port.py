"""A pseudo-terminal that other processes open as a serial port."""

import os
import tty
from pathlib import Path


def open_pty(port: Path) -> tuple[int, int]:
    """Create the port at this path. Return our end, and the far end, which must stay open too.

    While the far end is open, clients can come and go without hanging up the line.
    """
    near_end, far_end = os.openpty()
    tty.setraw(far_end)
    # Not a link to /dev/pts/N: if this process is killed, another fleet would get that number.
    port.symlink_to(f"/proc/{os.getpid()}/fd/{far_end}")
    return near_end, far_end
