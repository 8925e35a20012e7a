"""The simulated radio channel between emulated boards. `unix_radios` is the boards' side of it."""

import asyncio
import os
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from giveway.emulation.boards import WIFI_PASSWORD
from giveway.emulation.pty_port import open_pty
from giveway.links.driver import LinkDriver
from giveway.links.drivers.radio import RadioDriver

_BROADCAST = b"\xff" * 6
_CHUNK_BYTES = 4096


class Transceiver:
    """A board's connection to the medium, until its next reset.

    Each message is a line: its kind, and then a peer's address and the data, in hexadecimal.
    """

    def __init__(self, medium: "RadioMedium", mac: bytes) -> None:
        self.mac = mac
        self.settings: dict[str, bytes] = {}
        self._medium = medium
        self._partial = b""
        self._near, self.far = socket.socketpair()
        self._near.setblocking(False)
        self.far.setblocking(False)
        medium.loop.add_reader(self._near, self._read)

    def send(self, kind: str, peer: bytes, data: bytes) -> None:
        with suppress(OSError):  # The board is off, or has not listened for a long time.
            self._near.send(f"{kind} {peer.hex()} {data.hex()}\n".encode())

    def close(self) -> None:
        if self in self._medium.transceivers:
            self._medium.detach(self)
            self._medium.loop.remove_reader(self._near)
            self._near.close()
            self.far.close()

    def _read(self) -> None:
        *lines, self._partial = (self._partial + self._near.recv(_CHUNK_BYTES)).split(b"\n")
        for line in lines:
            kind, peer, data = line.decode().split(" ")
            self._medium.receive(self, kind, bytes.fromhex(peer), bytes.fromhex(data))


class RadioMedium:
    """What all kinds of radio share: the attached boards, their settings, and joining Wi-Fi."""

    def __init__(self, driver: LinkDriver, folder: Path) -> None:
        self.driver = driver
        self.loop = asyncio.get_running_loop()
        self.transceivers: list[Transceiver] = []
        self._free_at = 0.0

    def attach(self, mac: bytes) -> Transceiver:
        self.transceivers.append(Transceiver(self, mac))
        return self.transceivers[-1]

    def detach(self, transceiver: Transceiver) -> None:
        self.transceivers.remove(transceiver)

    def receive(self, transceiver: Transceiver, kind: str, peer: bytes, data: bytes) -> None:
        if kind == self.driver.kind:
            self.transmit(transceiver, peer, data)
        elif kind == "join":
            is_known = peer.decode() == self.driver.wifi
            is_right = is_known and data == WIFI_PASSWORD.encode()
            transceiver.settings["joined"] = b"1" * is_right
            transceiver.send(
                "join", b"", b"up" if is_right else b"refused" if is_known else b"absent"
            )
        else:
            transceiver.settings[kind] = data

    def transmit(self, transceiver: Transceiver, peer: bytes, data: bytes) -> None:
        raise NotImplementedError

    def _after_turn(self, seconds: float) -> float:
        """Return when a packet ends, if senders sense the carrier and so never collide."""
        self._free_at = max(self._free_at, self.loop.time()) + seconds
        return self._free_at


@dataclass
class _Module:
    """When each part of one serial radio is next free."""

    input_at: float = 0
    air_at: float = 0
    output_at: float = 0


class SerialRadioMedium(RadioMedium):
    """Half-duplex serial radios without carrier sensing: packets that overlap are lost."""

    BUFFER_BYTES = 400
    driver: RadioDriver

    def __init__(self, driver: LinkDriver, folder: Path) -> None:
        super().__init__(driver, folder)
        self._modules: dict[Transceiver | None, _Module] = {None: _Module()}  # None is the host's.
        self._on_air: list[tuple[float, float, Transceiver | None]] = []
        self._line, self._far_end = open_pty(folder / "radio")
        os.set_blocking(self._line, False)
        self.loop.add_reader(self._line, self._from_host)

    def transmit(self, transceiver: Transceiver | None, peer: bytes, data: bytes) -> None:
        driver, now = self.driver, self.loop.time()
        module = self._modules.setdefault(transceiver, _Module())
        self._on_air = [span for span in self._on_air if span[1] > now - 1]
        for at in range(0, len(data) if self._is_tuned(transceiver) else 0, driver.packet_bytes):
            packet = data[at : at + driver.packet_bytes]
            module.input_at = max(module.input_at, now) + self._serial_s(packet)
            ready = module.input_at + driver.latency_ms / 1000
            if (module.air_at - ready) * driver.air / 8 + len(packet) <= self.BUFFER_BYTES:
                start = max(ready, module.air_at)
                module.air_at = start + 8 * len(packet) / driver.air
                self._on_air.append((start, module.air_at, transceiver))
                self.loop.call_at(module.air_at, self._arrive, self._on_air[-1], packet)

    def _from_host(self) -> None:
        self.transmit(None, b"", os.read(self._line, _CHUNK_BYTES))

    def _arrive(self, span: tuple[float, float, Transceiver | None], packet: bytes) -> None:
        start, end, sender = span
        if any(a < end and start < b and other is not sender for a, b, other in self._on_air):
            return
        for transceiver in (None, *self.transceivers):
            if transceiver is not sender and self._is_tuned(transceiver):
                module = self._modules.setdefault(transceiver, _Module())
                module.output_at = max(module.output_at, end) + self._serial_s(packet)
                self.loop.call_at(module.output_at, self._deliver, transceiver, packet)

    def _deliver(self, transceiver: Transceiver | None, packet: bytes) -> None:
        if transceiver:
            transceiver.send("radio", b"", packet)
        else:
            with suppress(BlockingIOError):
                os.write(self._line, packet)

    def _is_tuned(self, transceiver: Transceiver | None) -> bool:
        return not transceiver or transceiver.settings.get("baud") == b"%d" % self.driver.baud

    def _serial_s(self, packet: bytes) -> float:
        return 10 * len(packet) / self.driver.baud


class EspNowMedium(RadioMedium):
    """ESP-NOW: acknowledged packets between boards on one channel."""

    _BYTE_S = 8e-6  # The default rate, 1 Mbit/s.
    _PACKET_S = 0.0012  # Waiting for a gap, preamble, headers and acknowledgement at that rate.
    _AWAKE_SHARE = 0.2

    def transmit(self, transceiver: Transceiver, peer: bytes, data: bytes) -> None:
        end = self._after_turn(self._PACKET_S + len(data) * self._BYTE_S)
        self.loop.call_at(end, self._arrive, transceiver, peer, data)

    def _arrive(self, sender: Transceiver, peer: bytes, data: bytes) -> None:
        is_acknowledged = peer == _BROADCAST
        for transceiver in self.transceivers:
            settings = transceiver.settings
            is_asleep = settings.get("saving") and settings.get("joined")
            if (
                transceiver is not sender
                and peer in (transceiver.mac, _BROADCAST)
                and settings.get("channel") == sender.settings.get("channel")
                and not (is_asleep and self.loop.time() * 10 % 1 > self._AWAKE_SHARE)
            ):
                transceiver.send("espnow", sender.mac, data)
                is_acknowledged = True
        sender.send("sent", b"", b"1" * is_acknowledged)


class WifiMedium(RadioMedium):
    """An access point on loopback. One port stands for broadcasts, and one for each board."""

    _PACKET_S = 0.0003
    _LATENCY_S = 0.001
    _WAKES_EVERY_S = 0.2

    def __init__(self, driver: LinkDriver, folder: Path) -> None:
        super().__init__(driver, folder)
        self._sockets: dict[Transceiver | None, socket.socket] = {}
        self._port = b"%d" % self._open(None).getsockname()[1]
        (folder / "udp").write_bytes(self._port)

    def attach(self, mac: bytes) -> Transceiver:
        transceiver = super().attach(mac)
        self._open(transceiver)
        return transceiver

    def detach(self, transceiver: Transceiver) -> None:
        super().detach(transceiver)
        self.loop.remove_reader(self._sockets[transceiver])
        self._sockets.pop(transceiver).close()

    def transmit(self, transceiver: Transceiver, peer: bytes, data: bytes) -> None:
        if transceiver.settings.get("joined"):
            end = self._after_turn(self._PACKET_S) + self._LATENCY_S
            self.loop.call_at(end, self._to_host, self._sockets[transceiver], int(peer), data)

    def _open(self, transceiver: Transceiver | None) -> socket.socket:
        own = self._sockets[transceiver] = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        own.bind(("127.0.0.1", 0))
        self.loop.add_reader(own, self._from_host, transceiver)
        return own

    def _from_host(self, receiver: Transceiver | None) -> None:
        data, (_, port) = self._sockets[receiver].recvfrom(_CHUNK_BYTES)
        end = self._after_turn(self._PACKET_S) + self._LATENCY_S
        for transceiver in [receiver] if receiver else self.transceivers:
            if (
                transceiver.settings.get("joined")
                and transceiver.settings.get("port") == self._port
            ):
                asleep_s = -end % self._WAKES_EVERY_S if transceiver.settings.get("saving") else 0
                self.loop.call_at(end + asleep_s, transceiver.send, "udp", b"%d" % port, data)

    def _to_host(self, own: socket.socket, port: int, data: bytes) -> None:
        with suppress(OSError):
            own.sendto(data, ("127.0.0.1", port))


RADIO_MEDIA: dict[str, type[RadioMedium]] = {
    "radio": SerialRadioMedium,
    "espnow": EspNowMedium,
    "udp": WifiMedium,
}
