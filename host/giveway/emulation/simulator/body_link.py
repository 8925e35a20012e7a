"""The room's connection to the physics on one board. `on_board.clock` is the other end."""

import json
import socket
from pathlib import Path
from typing import Any

from giveway.errors import RunError
from giveway.links import deadlines


class BodyLink:
    """A board is connected while its firmware runs. Without that, its body stays where it is."""

    def __init__(self, address: Path) -> None:
        self.address = str(address)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.address)
        self._listener.listen()
        self._listener.setblocking(False)
        self._board: socket.socket | None = None
        self.is_answer_due = False

    def accept(self) -> bool:
        """Connect to firmware that has started since the last call, and return whether any has."""
        is_new = False
        while True:
            try:
                board, _ = self._listener.accept()
            except BlockingIOError:
                return is_new
            self._disconnect()
            self._board, is_new = board, True
            board.settimeout(deadlines.COMMAND_S)

    def send(self, message: list[Any]) -> None:
        if self._board:
            try:
                self._board.sendall(json.dumps(message).encode() + b"\n")
                self.is_answer_due = True
            except ConnectionError:
                self._disconnect()

    def receive(self) -> list[Any] | None:
        """Wait for the answer to the last message. There is none if the firmware has ended."""
        line = b""
        while self._board and self.is_answer_due and not line.endswith(b"\n"):
            try:
                chunk = self._board.recv(65536)
            except ConnectionError:
                chunk = b""
            except TimeoutError:
                raise RunError("A simulated body has stopped answering.") from None
            line += chunk
            if not chunk:
                self._disconnect()
        self.is_answer_due = False
        return json.loads(line) if line.endswith(b"\n") else None

    def close(self) -> None:
        self._disconnect()
        self._listener.close()

    def _disconnect(self) -> None:
        if self._board:
            self._board.close()
        self._board, self.is_answer_due = None, False
