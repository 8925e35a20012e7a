"""Tables in flash. A save overwrites the older of two slots, so a power cut leaves the other.

Nothing relies on renaming, which FAT does in two steps. Each slot has its own folder and is
overwritten in place, so that on FAT the two share no sector that a save rewrites.
"""

import os
from array import array
from binascii import crc32

from giveway_core.saving import REASON_WORDS

FOLDER = "/giveway"
SLOTS = (FOLDER + "/a/tables", FOLDER + "/b/tables")

_FORMAT = 2
# A slot is a header of 16-bit words, the state, and a CRC-32 of both.
_MAGIC = (0x5747, 0x5354)  # "GWTS"
# The header is: magic (2), format, number (2), label (2), the state's bytes (2), and since format 2
# the verdict and its reason. Its size is fixed, as on FAT a file that grows is less safe.
_VERDICT = 9
_HEADER_WORDS = {1: _VERDICT, 2: _VERDICT + 1 + REASON_WORDS}
_CHUNK_BYTES = 256


class Save:
    """A slot that has been found whole."""

    def __init__(self, path: str, header: "array[int]", state_crc: int) -> None:
        self.path = path
        self.number = header[3] | header[4] << 16
        self.label = header[5], header[6]
        self.size = header[7] | header[8] << 16
        self.state_crc = state_crc
        self.verdict = header[_VERDICT:]  # Empty in format 1.
        self._header_bytes = 2 * len(header)

    def reason(self) -> str:
        """Return why these tables need a host, if the host said."""
        return bytes(self.verdict[1:]).rstrip(b"\0").decode()

    def read_into(self, state: bytearray) -> None:
        """Fill `state` with as much as it holds."""
        with open(self.path, "rb") as file:
            file.read(self._header_bytes)
            file.readinto(state)


def newest() -> "Save | None":
    """Return the latest save that is whole."""
    found = None
    for path in SLOTS:
        save = _examined(path)
        if save and not (found and found.number > save.number):
            found = save
    return found


def save(state: bytearray, request: "tuple[int, ...]") -> int:
    """Write the state with the words of a SAVE request, read it back, and return its number.

    Raises `OSError`.
    """
    label, verdict = request[:2], array("H", request[2:])
    verdict.extend(array("H", bytes(2 * (1 + REASON_WORDS - len(verdict)))))
    last, state_crc = newest(), crc32(state)
    is_same = last and (last.label, last.size, last.state_crc) == (label, len(state), state_crc)
    if last and is_same and bytes(last.verdict) == bytes(verdict):
        return last.number
    number = last.number + 1 if last else 1
    path = SLOTS[1] if last and last.path == SLOTS[0] else SLOTS[0]
    header = bytes(array("H", _MAGIC + (_FORMAT,))) + number.to_bytes(4, "little")
    header += bytes(array("H", label)) + len(state).to_bytes(4, "little") + bytes(verdict)
    for folder in FOLDER, path[: path.rfind("/")]:
        if not _exists(folder):
            os.mkdir(folder)
    with open(path, "r+b") if _exists(path) else open(path, "wb") as file:
        file.write(header)
        file.write(state)
        file.write(crc32(header, state_crc).to_bytes(4, "little"))
    written = _examined(path)
    if not written or written.number != number:
        raise OSError(5)  # EIO. FAT may also report a full disk only by writing less.
    return number


def _examined(path: str) -> "Save | None":
    header, trailer = array("H", bytes(2 * _VERDICT)), bytearray(4)
    chunk, state_crc = memoryview(bytearray(_CHUNK_BYTES)), 0
    try:
        with open(path, "rb") as file:
            file.readinto(header)
            if tuple(header[:2]) != _MAGIC or header[2] not in _HEADER_WORDS:
                return None
            verdict = array("H", bytes(2 * (_HEADER_WORDS[header[2]] - _VERDICT)))
            file.readinto(verdict)
            header.extend(verdict)
            left = header[7] | header[8] << 16
            while left:
                count = file.readinto(chunk[: min(left, _CHUNK_BYTES)])
                if not count:
                    return None
                state_crc = crc32(chunk[:count], state_crc)
                left -= count
            file.readinto(trailer)
    except OSError:
        return None
    is_whole = int.from_bytes(trailer, "little") == crc32(header, state_crc)
    return Save(path, header, state_crc) if is_whole else None


def _exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True
