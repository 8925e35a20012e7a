"""The air between emulated boards, inside the bridge. `unix_radios` is the boards' side of it."""

import asyncio
import os
import socket
import tty
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from giveway.emulation.boards import WIFI_PASSWORD
from giveway.links.urls import ESPNOW, RADIO, UDP, LinkUrl

_BROADCAST = b"\xff" * 6
_CHUNK_BYTES = 4096


class Antenna:
    """A board's end of the air, from one reset to the next. They talk in lines of three words."""

    def __init__(self, ether: "Ether", mac: bytes) -> None:
        self.mac = mac
        self.settings: dict[str, bytes] = {}
        self._ether = ether
        self._partial = b""
        self._near, self.far = socket.socketpair()
        self._near.setblocking(False)
        self.far.setblocking(False)
        ether.loop.add_reader(self._near, self._read)

    def tell(self, kind: str, peer: bytes, data: bytes) -> None:
        with suppress(OSError):  # The board is off, or has not listened for a long time.
            self._near.send(f"{kind} {peer.hex()} {data.hex()}\n".encode())

    def close(self) -> None:
        if self in self._ether.antennas:
            self._ether.detach(self)
            self._ether.loop.remove_reader(self._near)
            self._near.close()
            self.far.close()

    def _read(self) -> None:
        *lines, self._partial = (self._partial + self._near.recv(_CHUNK_BYTES)).split(b"\n")
        for line in lines:
            kind, peer, data = line.decode().split(" ")
            self._ether.hear(self, kind, bytes.fromhex(peer), bytes.fromhex(data))


class Ether:
    def __init__(self, url: LinkUrl, folder: Path) -> None:
        self.url = url
        self.loop = asyncio.get_running_loop()
        self.antennas: list[Antenna] = []
        self._free_at = 0.0

    def attach(self, mac: bytes) -> Antenna:
        self.antennas.append(Antenna(self, mac))
        return self.antennas[-1]

    def detach(self, antenna: Antenna) -> None:
        self.antennas.remove(antenna)

    def hear(self, antenna: Antenna, kind: str, peer: bytes, data: bytes) -> None:
        if kind == self.url.kind:
            self.transmit(antenna, peer, data)
        elif kind == "join":
            is_known = peer.decode() == self.url.wifi
            is_right = is_known and data == WIFI_PASSWORD.encode()
            antenna.settings["joined"] = b"1" * is_right
            antenna.tell("join", b"", b"up" if is_right else b"refused" if is_known else b"absent")
        else:
            antenna.settings[kind] = data

    def transmit(self, antenna: Antenna, peer: bytes, data: bytes) -> None:
        raise NotImplementedError

    def _after_turn(self, seconds: float) -> float:
        """When a packet ends, if senders listen first and so never collide."""
        self._free_at = max(self._free_at, self.loop.time()) + seconds
        return self._free_at


@dataclass
class _Module:
    """When each part of one serial radio is next free."""

    input_at: float = 0
    air_at: float = 0
    output_at: float = 0


class SerialEther(Ether):
    """Half duplex, with no listening first: packets that overlap are lost."""

    BUFFER_BYTES = 400

    def __init__(self, url: LinkUrl, folder: Path) -> None:
        super().__init__(url, folder)
        self._modules: dict[Antenna | None, _Module] = {None: _Module()}  # None is the host's.
        self._on_air: list[tuple[float, float, Antenna | None]] = []
        self._line, self._far_end = os.openpty()
        tty.setraw(self._far_end)
        os.set_blocking(self._line, False)
        (folder / RADIO).symlink_to(os.ttyname(self._far_end))
        self.loop.add_reader(self._line, self._from_host)

    def transmit(self, antenna: Antenna | None, peer: bytes, data: bytes) -> None:
        url, now = self.url, self.loop.time()
        module = self._modules.setdefault(antenna, _Module())
        self._on_air = [span for span in self._on_air if span[1] > now - 1]
        for at in range(0, len(data) if self._is_tuned(antenna) else 0, url.packet_bytes):
            packet = data[at : at + url.packet_bytes]
            module.input_at = max(module.input_at, now) + self._serial_s(packet)
            ready = module.input_at + url.latency_ms / 1000
            if (module.air_at - ready) * url.air / 8 + len(packet) <= self.BUFFER_BYTES:
                start = max(ready, module.air_at)
                module.air_at = start + 8 * len(packet) / url.air
                self._on_air.append((start, module.air_at, antenna))
                self.loop.call_at(module.air_at, self._land, self._on_air[-1], packet)

    def _from_host(self) -> None:
        self.transmit(None, b"", os.read(self._line, _CHUNK_BYTES))

    def _land(self, span: tuple[float, float, Antenna | None], packet: bytes) -> None:
        start, end, sender = span
        if any(a < end and start < b and other is not sender for a, b, other in self._on_air):
            return
        for antenna in (None, *self.antennas):
            if antenna is not sender and self._is_tuned(antenna):
                module = self._modules.setdefault(antenna, _Module())
                module.output_at = max(module.output_at, end) + self._serial_s(packet)
                self.loop.call_at(module.output_at, self._hand_over, antenna, packet)

    def _hand_over(self, antenna: Antenna | None, packet: bytes) -> None:
        if antenna:
            antenna.tell(RADIO, b"", packet)
        else:
            with suppress(BlockingIOError):
                os.write(self._line, packet)

    def _is_tuned(self, antenna: Antenna | None) -> bool:
        return not antenna or antenna.settings.get("baud") == b"%d" % self.url.baud

    def _serial_s(self, packet: bytes) -> float:
        return 10 * len(packet) / self.url.baud


class EspNowEther(Ether):
    _BYTE_S = 8e-6  # The default rate, 1 Mbit/s.
    _PACKET_S = 0.0012  # Waiting for a gap, preamble, headers and acknowledgement at that rate.
    _AWAKE_SHARE = 0.2

    def transmit(self, antenna: Antenna, peer: bytes, data: bytes) -> None:
        end = self._after_turn(self._PACKET_S + len(data) * self._BYTE_S)
        self.loop.call_at(end, self._land, antenna, peer, data)

    def _land(self, sender: Antenna, peer: bytes, data: bytes) -> None:
        is_acknowledged = peer == _BROADCAST
        for antenna in self.antennas:
            settings = antenna.settings
            is_dozing = settings.get("saving") and settings.get("joined")
            if (
                antenna is not sender
                and peer in (antenna.mac, _BROADCAST)
                and settings.get("channel") == sender.settings.get("channel")
                and not (is_dozing and self.loop.time() * 10 % 1 > self._AWAKE_SHARE)
            ):
                antenna.tell(ESPNOW, sender.mac, data)
                is_acknowledged = True
        sender.tell("sent", b"", b"1" * is_acknowledged)


class WifiEther(Ether):
    """An access point on loopback. One port stands for broadcasts, and one for each board."""

    _PACKET_S = 0.0003
    _LATENCY_S = 0.001
    _WAKES_EVERY_S = 0.2

    def __init__(self, url: LinkUrl, folder: Path) -> None:
        super().__init__(url, folder)
        self._sockets: dict[Antenna | None, socket.socket] = {}
        self._port = b"%d" % self._open(None).getsockname()[1]
        (folder / UDP).write_bytes(self._port)

    def attach(self, mac: bytes) -> Antenna:
        antenna = super().attach(mac)
        self._open(antenna)
        return antenna

    def detach(self, antenna: Antenna) -> None:
        super().detach(antenna)
        self.loop.remove_reader(self._sockets[antenna])
        self._sockets.pop(antenna).close()

    def transmit(self, antenna: Antenna, peer: bytes, data: bytes) -> None:
        if antenna.settings.get("joined"):
            end = self._after_turn(self._PACKET_S) + self._LATENCY_S
            self.loop.call_at(end, self._to_host, self._sockets[antenna], int(peer), data)

    def _open(self, antenna: Antenna | None) -> socket.socket:
        own = self._sockets[antenna] = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        own.bind(("127.0.0.1", 0))
        self.loop.add_reader(own, self._from_host, antenna)
        return own

    def _from_host(self, receiver: Antenna | None) -> None:
        data, (_, port) = self._sockets[receiver].recvfrom(_CHUNK_BYTES)
        end = self._after_turn(self._PACKET_S) + self._LATENCY_S
        for antenna in [receiver] if receiver else self.antennas:
            if antenna.settings.get("joined") and antenna.settings.get("port") == self._port:
                asleep_s = -end % self._WAKES_EVERY_S if antenna.settings.get("saving") else 0
                self.loop.call_at(end + asleep_s, antenna.tell, UDP, b"%d" % port, data)

    def _to_host(self, own: socket.socket, port: int, data: bytes) -> None:
        with suppress(OSError):
            own.sendto(data, ("127.0.0.1", port))


ETHERS: dict[str, type[Ether]] = {RADIO: SerialEther, ESPNOW: EspNowEther, UDP: WifiEther}
