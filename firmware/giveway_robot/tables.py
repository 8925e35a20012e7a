"""The robot's learner and the one buffer that holds its state."""

import gc
from array import array
from binascii import crc32
from collections.abc import Callable
from typing import TYPE_CHECKING

from giveway_core.edits import apply_edit
from giveway_core.layout import (
    CELLS,
    INDEX,
    LEARNER,
    SHAPE_WORDS,
    TABLES,
    copy_words,
    is_valid_state,
    state_words,
)
from giveway_core.messages import (
    BAD_STATE,
    COMMIT,
    EDIT,
    MALFORMED,
    MESSAGE_WORDS,
    NO_MEMORY,
    NO_TABLES,
    READ,
    SHAPE,
    STATUS,
    WRITE,
)
from giveway_core.saving import NOT_SAVED, NOTHING_SAVED, REASON_WORDS, RESTORE, SAVE
from giveway_robot.heap import free_bytes

if TYPE_CHECKING:
    Step = Callable[[bytearray, array[int], int, array[int]], int]


class RefusalError(Exception):
    """A request is refused. The arguments are the words of the reply."""


def halves(number: int) -> "tuple[int, int]":
    return number & 0xFFFF, number >> 16


def learner_step(code: int) -> "Step":
    """Import a learner's step, so that only those in use take up memory."""
    step: Step = __import__("giveway_core.learner" + str(code), None, None, ("step",)).step
    return step


class Tables:
    """The state buffer, and the requests about it. Each handler returns its reply's length."""

    def __init__(self, request: "array[int]", reply: "array[int]") -> None:
        self._request = request
        self._reply = reply
        self.spare_bytes = 4096  # Ports and radios fail silently when the heap is nearly full.
        self.clear()

    def services(self) -> "dict[int, Callable[[int], int]]":
        return {
            SHAPE: self.shape,
            WRITE: self.write,
            COMMIT: self.commit,
            READ: self.read,
            STATUS: self.status,
            EDIT: self.edit,
            SAVE: self.save,
            RESTORE: self.restore,
        }

    def clear(self) -> None:
        self.state = bytearray()
        self.cells = 0  # Until a state is committed.

    def shape(self, words: int) -> int:
        shape = self._request
        size = 2 * state_words(shape)
        if words != SHAPE_WORDS or size == 0:
            raise RefusalError(MALFORMED)
        self.clear()
        gc.collect()
        try:
            self.step = learner_step(shape[LEARNER])
            if size + self.spare_bytes > free_bytes():
                raise MemoryError
            self.state = bytearray(size)
        except ImportError:
            refusal: tuple[int, ...] = (MALFORMED,)
        except MemoryError:
            refusal = (NO_MEMORY,) + halves(size + self.spare_bytes) + halves(free_bytes())
        if not self.state:
            raise RefusalError(*refusal)
        copy_words(self.state, 0, shape, 0, SHAPE_WORDS)
        return 0

    def write(self, words: int) -> int:
        offset = self._span(words - 2)
        if offset < SHAPE_WORDS:
            raise RefusalError(MALFORMED)
        self.cells = 0
        copy_words(self.state, offset, self._request, 2, words - 2)
        return 0

    def commit(self, words: int) -> int:
        self._require(len(self.state))
        checksum = self._request[0], self._request[1]
        if words != 2 or checksum != halves(crc32(self.state)) or not is_valid_state(self.state):
            raise RefusalError(BAD_STATE)
        self.cells = self.word(CELLS)
        return 0

    def read(self, words: int) -> int:
        count = self._request[2] if words == 3 else -1
        copy_words(self._reply, 0, self.state, self._span(count), count)
        return count

    def status(self, _words: int) -> int:
        self._require(len(self.state))
        tables = crc32(memoryview(self.state)[2 * TABLES :])
        count = self._answer(halves(tables) + halves(crc32(self.state)) + halves(free_bytes()))
        copy_words(self._reply, count, self.state, 0, SHAPE_WORDS)
        self._reply[count + SHAPE_WORDS] = self.word(INDEX + self.word(CELLS))
        return count + SHAPE_WORDS + 1

    def edit(self, words: int) -> int:
        self._require(self.cells)
        reason = apply_edit(self.state, self._request, words)
        if reason:
            raise RefusalError(reason)
        return 0

    def save(self, words: int) -> int:
        from giveway_robot import storage

        self._require(self.cells)
        if not 2 <= words <= 3 + REASON_WORDS:
            raise RefusalError(MALFORMED)
        try:
            return self._answer(halves(storage.save(self.state, tuple(self._request[:words]))))
        except OSError as error:
            raise RefusalError(NOT_SAVED, abs(error.args[0])) from None

    def restore(self, _words: int) -> int:
        from giveway_robot import storage

        save = storage.newest()
        if not save:
            raise RefusalError(NOTHING_SAVED)
        shape = bytearray(2 * SHAPE_WORDS)
        save.read_into(shape)
        copy_words(self._request, 0, shape, 0, SHAPE_WORDS)
        self.shape(SHAPE_WORDS)
        save.read_into(self.state)
        self._request[0], self._request[1] = halves(save.state_crc)
        self.commit(2)
        return self._answer(save.label + halves(save.number) + halves(save.size // 2))

    def _answer(self, figures: "tuple[int, ...]") -> int:
        copy_words(self._reply, 0, array("H", figures), 0, len(figures))
        return len(figures)

    def _span(self, count: int) -> int:
        """Return the request's offset, if so many words from there lie inside the state."""
        self._require(len(self.state))
        offset = self._request[0] | (self._request[1] << 16)
        if not 0 <= count <= MESSAGE_WORDS or 2 * (offset + count) > len(self.state):
            raise RefusalError(MALFORMED)
        return offset

    def word(self, at: int) -> int:
        return self.state[2 * at] | (self.state[2 * at + 1] << 8)

    def _require(self, present: int) -> None:
        if not present:
            raise RefusalError(NO_TABLES)
