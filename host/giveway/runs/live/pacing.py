"""Making requests wait their turn, so that the API leaves the run its share of the interpreter."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from giveway.runs.live import limits

Outcome = TypeVar("Outcome")


class Pacer:
    """Limits the rate of requests, and the CPU time of the server's threads.

    Refusing requests would not do that: a client that retries at once costs as much as before.
    """

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._worker = ThreadPoolExecutor(1, "API worker")
        self._worker_cpu_s = 0.0
        self._cpu_s = 0.0
        self._free_at = 0.0

    async def wait_for_turn(self) -> None:
        async with self._queue:
            now, cpu_before_s = time.monotonic(), self._cpu_s
            self._cpu_s = time.thread_time() + self._worker_cpu_s
            used_s = (self._cpu_s - cpu_before_s) / limits.CPU_SHARE
            cost_s = max(used_s, 1 / limits.REQUESTS_PER_SECOND)
            self._free_at = max(self._free_at + cost_s, now - limits.BURST_S)
            await asyncio.sleep(self._free_at - now)

    async def in_worker(self, call: Callable[[], Outcome]) -> Outcome:
        """Make a call that may block. With one worker, the run waits behind one call at most."""

        def timed() -> Outcome:
            try:
                return call()
            finally:
                self._worker_cpu_s = time.thread_time()

        return await asyncio.wrap_future(self._worker.submit(timed))
