"""ESP-NOW, for robots and for their gateway."""

import time
from typing import Any

import espnow  # type: ignore[import-not-found]
import machine
import network

from giveway_core.messages import LINK_UP
from giveway_robot.wireless import interface

_BUFFER_BYTES = 2048  # The default holds two full packets, and acknowledges those that it drops.
_MOST_PEERS = 20


class Radio(interface.Radio):
    def __init__(self, settings: "dict[str, Any]") -> None:
        wlan = self._wlan = network.WLAN(network.STA_IF)
        wlan.active(True)
        wlan.disconnect()  # An access point would choose the channel, and let the radio sleep.
        wlan.config(channel=settings["channel"])
        wlan.config(pm=wlan.PM_NONE)
        self._espnow = espnow.ESPNow()
        self._espnow.active(False)
        self._espnow.config(rxbuf=_BUFFER_BYTES)
        self._espnow.active(True)
        self._peers: list[bytes] = []
        super().__init__(self._espnow)

    def receive(self) -> "tuple[bytes, bytes] | None":
        try:
            peer, packet = self._espnow.irecv(0)
        except (MemoryError, OSError, ValueError):
            return None
        return (bytes(peer), bytes(packet)) if peer and packet else None

    def send(self, peer: bytes, packet: bytes) -> None:
        try:
            if peer not in self._peers:
                if len(self._peers) == _MOST_PEERS:
                    self._espnow.del_peer(self._peers.pop(0))
                self._espnow.add_peer(peer)
                self._peers.append(peer)
            self._espnow.send(peer, packet, False)
        except OSError:
            pass

    def address(self) -> bytes:
        return bytes(self._wlan.config("mac"))

    def wait(self, timeout_ms: int) -> None:
        # A poll with a timeout sleeps for a tick of 10 ms at a time, and ESP-NOW does not wake it.
        began = time.ticks_ms()
        while time.ticks_diff(time.ticks_ms(), began) < timeout_ms:
            for _ready in self.poller.ipoll(0):
                return
            machine.idle()  # On an ESP32 this only lets other threads run.

    def state(self) -> "tuple[int, int]":
        return LINK_UP, self._wlan.config("channel")
