"""Makes Wine's serial ports behave as Windows' do. It is installed as `sitecustomize`."""

import ctypes
import sys
import tempfile
import types

from serial import serialwin32, win32

_ERROR_TIMEOUT = 1460
_ERROR_ACCESS_DENIED = 5
_OPEN_ALWAYS = 4

# Wine lacks the calls with which pyserial lists ports.
listing = types.ModuleType("serial.tools.list_ports_windows")
listing.comports = lambda include_links=False: []
sys.modules[listing.__name__] = listing


def overlapped_result(*arguments, plain=win32.GetOverlappedResult):
    """On Windows a read that times out succeeds, with fewer bytes. On Wine it fails."""
    return plain(*arguments) or win32.GetLastError() == _ERROR_TIMEOUT


def open_exclusively(port, plain=serialwin32.Serial.open):
    """Windows lets a port be opened once. Wine does that only for files, so one stands in."""
    path = f"{tempfile.gettempdir()}\\port-{port.name}"
    lock = win32.CreateFile(path, win32.GENERIC_WRITE, 0, None, _OPEN_ALWAYS, 0, 0)
    if lock == win32.INVALID_HANDLE_VALUE:
        reason = ctypes.WinError(_ERROR_ACCESS_DENIED)
        raise serialwin32.SerialException(f"could not open port {port.name!r}: {reason!r}")
    try:
        plain(port)
    except BaseException:
        win32.CloseHandle(lock)
        raise
    port.lock = lock


def close(port, plain=serialwin32.Serial.close):
    if port.is_open:
        plain(port)
        win32.CloseHandle(port.lock)


win32.GetOverlappedResult = overlapped_result
serialwin32.Serial.open = open_exclusively
serialwin32.Serial.close = close
