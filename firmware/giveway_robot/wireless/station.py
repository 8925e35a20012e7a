"""A robot's end of a wireless link, which answers the packets that its radio receives."""

from typing import Any

from giveway_robot.session import Session
from giveway_robot.wireless.authenticator import Authenticator, is_outside
from giveway_robot.wireless.interface import Radio

_PACKETS_AT_ONCE = 8  # On a shared radio, most are for others.
_SPARE_BYTES = 16384  # For hashing, and for the radio's driver, which fails silently without.


class Station:
    def __init__(self, session: Session, radio: Radio, key: bytes) -> None:
        self._radio = radio
        self._authenticator = Authenticator(session, key)
        session.tables.spare_bytes = _SPARE_BYTES

    def serve(self, timeout_ms: int) -> bool:
        """Wait at most so long, and answer what has come. Return whether the host was heard."""
        arrival = self._radio.receive()
        if not arrival:
            self._radio.wait(timeout_ms)
        for _ in range(_PACKETS_AT_ONCE):
            arrival = arrival or self._radio.receive()
            if not arrival:
                break
            if self._answer(arrival[0], arrival[1]):
                return True
            arrival = None
        return False

    def _answer(self, peer: Any, packet: bytes) -> bool:
        """Return whether the packet was of the session. No other may keep a motor running."""
        is_call = is_outside(packet)
        if is_call:
            reply = self._authenticator.answer_call(packet, self._radio.address)
        else:
            reply = self._authenticator.answer_in_session(packet)
        if reply:
            self._radio.send(peer, reply)
        return not is_call and reply is not None
