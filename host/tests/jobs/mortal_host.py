"""Serves emulated boards with chassis on a lossy radio, and obeys lines on standard input.

A number reboots that robot's board. At any other line it prints the contacts, and is killed.
"""

import json
import os
import signal
import sys
import threading
from pathlib import Path

from giveway import Faults, load_world
from giveway.runs.serving import served


def obey(fleet):
    while (line := sys.stdin.readline().strip()).isdigit():
        fleet.lab.emulators[int(line)].reset()
    print(json.dumps([fleet.room.contacts, fleet.room.misplaced]), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


world, path = load_world(sys.argv[1]), Path(sys.argv[2])
place = {"chassis": "pololu-3pi", "link": "radio", "faults": Faults(loss=0.1)}
resume = path if path.exists() else None
with served(world, "emulated", out=path, resume=resume, pace=10**6, **place) as run:
    endpoint = run.start_server(preload=True)
    print(json.dumps([endpoint.url, endpoint.token]), flush=True)
    threading.Thread(target=obey, args=[run.fleet], daemon=True).start()
    run.finish()
