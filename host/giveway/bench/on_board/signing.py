"""Prints the SHA-256 blocks and the bytes that one signed tick takes, beyond the tick itself."""

import gc
import hashlib
from typing import Any

from giveway_core.messages import TICK
from giveway_core.packets import COUNT_BYTES
from giveway_robot.session import Session
from giveway_robot.wireless import authenticator


class CountingSha256:
    blocks = 0

    def __init__(self, data: bytes) -> None:
        self.data = data

    def update(self, data: bytes) -> None:
        self.data += data

    def digest(self) -> Any:
        CountingSha256.blocks += (len(self.data) + 8) // 64 + 1
        return hashlib.sha256(self.data).digest()


class CountingHashlib:
    sha256 = CountingSha256


def one_tick(library: object) -> int:
    """Return the bytes allocated for a repeated request, which is signed like a new one."""
    session: Any = Session(b"")
    session._open(0, 0, 1)
    signer: Any = authenticator.Authenticator(session, b"any key")
    signer._number = session.number
    packet = bytes((0, TICK, 1)) + bytes(6)
    packet += signer._tag(signer._context + (1).to_bytes(COUNT_BYTES, "little"), packet)
    setattr(authenticator, "hashlib", library)  # noqa: B010
    gc.collect()
    gc.disable()
    before = gc.mem_alloc()
    assert signer.answer_in_session(packet)
    return gc.mem_alloc() - before


allocated = one_tick(hashlib)
one_tick(CountingHashlib)
print("@" * 2, (CountingSha256.blocks, allocated))
