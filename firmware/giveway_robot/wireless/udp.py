"""UDP over Wi-Fi. A robot answers whoever asked, so it needs to know no address."""

import socket
import time
from typing import Any

import network

from giveway_core.frames import WIRE_BYTES
from giveway_core.messages import LINK_JOINING, LINK_NO_NETWORK, LINK_UP, LINK_WRONG_PASSWORD
from giveway_robot.wireless import interface

_REJOIN_MS = 15_000


class Radio(interface.Radio):
    def __init__(self, settings: "dict[str, Any]") -> None:
        self._network = settings["wifi"], settings["password"]
        self._wlan = network.WLAN(network.STA_IF)
        self._wlan.active(True)
        self._wlan.config(pm=self._wlan.PM_NONE)  # Asleep, it would answer 200 ms late.
        self._join()
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(socket.getaddrinfo("0.0.0.0", settings["port"])[0][-1])
        self._socket.setblocking(False)
        super().__init__(self._socket)

    def receive(self) -> "tuple[Any, bytes] | None":
        try:
            packet, peer = self._socket.recvfrom(WIRE_BYTES)
        except OSError:
            # The clock wraps, so a time long ago can look like the future.
            if not 0 <= time.ticks_diff(time.ticks_ms(), self._checked) < _REJOIN_MS:
                self._join()
            return None
        return peer, packet

    def send(self, peer: Any, packet: bytes) -> None:
        try:
            self._socket.sendto(packet, peer)
        except OSError:
            pass

    def address(self) -> bytes:
        address: str = self._wlan.ifconfig()[0]
        return address.encode()

    def state(self) -> "tuple[int, int]":
        if self._wlan.isconnected():
            return LINK_UP, self._wlan.config("channel")
        faults = {
            network.STAT_WRONG_PASSWORD: LINK_WRONG_PASSWORD,
            network.STAT_NO_AP_FOUND: LINK_NO_NETWORK,
        }
        return faults.get(self._wlan.status(), LINK_JOINING), 0

    def _join(self) -> None:
        self._checked = time.ticks_ms()
        if not self._wlan.isconnected():
            try:
                self._wlan.connect(*self._network)
            except OSError:  # An ESP32 refuses while it is trying by itself.
                pass
