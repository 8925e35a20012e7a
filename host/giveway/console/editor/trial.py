"""Trying a drawn world in the twin. It runs in another process, so the console stays prompt."""

import asyncio
import atexit
import itertools
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from giveway.console.source import Replay
from giveway.errors import RunError
from giveway.worlds import World

MOST_EPISODES = 100_000
_numbers = itertools.count(1)


async def run_trial(world: World, method: str, episodes: int) -> Replay:
    """Learn on a world, and return the replay."""
    folder, name = _scratch_folder(), f"trial-{next(_numbers)}-{method}.run"
    (folder / f"{name}.toml").write_text(world.to_toml(), encoding="utf-8")
    options = ["--method", method, "--episodes", str(min(episodes, MOST_EPISODES)), "--out", name]
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "giveway", "run", f"{name}.toml", *options),
        cwd=folder,
        env=os.environ | {"GIVEWAY_LIVE": str(folder)},  # No console should attach to it.
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        _, errors = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise RunError(errors.decode(errors="replace").strip().removeprefix("Error: "))
    return await asyncio.to_thread(Replay, folder / name)


@cache
def _scratch_folder() -> Path:
    """Return a temporary folder that lasts as long as this process."""
    # Windows cannot delete a file that the console still has open.
    folder = TemporaryDirectory(prefix="giveway-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return Path(folder.name)
