"""The process that serves a fleet's ports. It takes the boards with it when the host goes."""

import asyncio
import json
import os
import shutil
import signal
import sys
from pathlib import Path

from giveway.emulation.device import DEVICES, Device
from giveway.emulation.radio_simulator import RADIO_MEDIA
from giveway.links.urls import parse_url

_BOOT_DEADLINE_S = 60


async def _answer_requests(devices: list[Device]) -> None:
    """Answer each request with null, or with why it failed, until the host closes the pipe."""
    requests = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(requests), sys.stdin
    )
    async for request in requests:
        action, indices, arguments = json.loads(request)
        failure = None
        try:
            for index in indices:
                getattr(devices[index], action)(*arguments)
            async with asyncio.timeout(_BOOT_DEADLINE_S):
                for index in indices:
                    await devices[index].booted()
        except TimeoutError:
            failure = f"a board did not boot within {_BOOT_DEADLINE_S} s"
        except OSError as error:
            failure = str(error)
        print(json.dumps(failure), flush=True)


async def _await_host_exit(host: int) -> None:
    """Wait for the host to die. A child that it has forked may keep the pipe open after that."""
    while os.getppid() == host:
        await asyncio.sleep(0.5)


async def _serve(target: str, command: list[str], ids: dict[str, str], air: str | None) -> None:
    folder = Path(next(iter(ids))).parent
    url = parse_url(air) if air else None
    medium = RADIO_MEDIA[url.kind](url, folder) if url else None
    devices = [DEVICES[target](command, Path(port), ids[port], medium) for port in ids]
    terminated = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminated.set)
    endings = [_answer_requests(devices), _await_host_exit(os.getppid()), terminated.wait()]
    try:
        await asyncio.wait(map(asyncio.create_task, endings), return_when=asyncio.FIRST_COMPLETED)
    finally:
        for device in devices:
            device.unplug()
        shutil.rmtree(folder, ignore_errors=True)  # A killed host cannot.


if __name__ == "__main__":
    asyncio.run(_serve(*json.loads(sys.argv[1])))
