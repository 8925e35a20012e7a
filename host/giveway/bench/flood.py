"""What a flood of requests on loopback costs a served fleet: its ticks, and the time to stop."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from giveway.bench import DEFAULTS, Options
from giveway.errors import GivewayError
from giveway.runs.live.client import Client
from giveway.runs.live.registry import Endpoint, endpoints

PACE = 50.0


class Size(NamedTuple):
    jobs: int  # Enough to keep the robots busy throughout.
    clients: int
    seconds: float  # For counting ticks, and as long again for the stops.
    stops: int


FULL = Size(jobs=200, clients=32, seconds=4.0, stops=20)
QUICK = Size(jobs=12, clients=2, seconds=0.2, stops=2)
FLOODS = "none", "lists of jobs", "new connections"


def measure(options: Options = DEFAULTS) -> dict[str, Any]:
    # The flooding process imports this module too, and needs neither of these.
    from giveway.runs.serving import serve
    from giveway.worlds import generate

    size, world = QUICK if options.is_quick else FULL, generate.warehouse(robots=4)
    ends = world.positions[0], world.positions[-1]
    world = replace(world, tasks=tuple(replace(task, goal=None) for task in world.tasks))
    with (
        TemporaryDirectory(prefix="giveway-") as folder,
        serve(world, out=Path(folder, "flood.run"), pace=PACE) as client,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as flooder,
    ):
        [endpoint] = [each for each in endpoints() if each.url == client.url]
        client.wait(client.add_job(ends[0]).id)  # By then the planner's code is loaded.
        for _ in range(size.jobs):
            client.add_job(ends[1], pick=ends[0])
        runs = []
        for name in FLOODS:
            flooder.submit(_flood, endpoint, name, size._replace(seconds=0)).result()
            flooding = flooder.submit(_flood, endpoint, name, size)
            figures = _measure_run(client, endpoint, size)
            runs.append({"flood": name, **figures, "requests_per_second": flooding.result()})
            client.clear()
            client.resume()
    return {"pace": PACE, "clients": size.clients, "cores": os.cpu_count(), "runs": runs}


def describe(figures: dict[str, Any]) -> str:
    row = (
        "{flood:17}{requests_per_second:12.0f}{ticks_per_second:9.1f}"
        "{stop_ms_median:18.1f}{stop_ms_most:7.1f}"
    )
    return "\n".join(
        [
            "A served twin at {pace:g} ticks a second, flooded by {clients} clients, "
            "all on {cores} cores".format(**figures),
            f"{'Flood':17}{'Requests/s':>12}{'Ticks/s':>9}{'Stop, ms: median':>18}{'most':>7}",
            *(row.format(**run) for run in figures["runs"]),
        ]
    )


def _measure_run(client: Client, endpoint: Endpoint, size: Size) -> dict[str, float]:
    """Count the ticks, and then time stops that are sent as `giveway stop` sends them."""
    first, began = client.status().ticks, time.perf_counter()
    time.sleep(size.seconds)
    rate = (client.status().ticks - first) / (time.perf_counter() - began)
    stopper, stop_ms = endpoint.client(), []
    for _ in range(size.stops):
        began = time.perf_counter()
        stopper.stop("The benchmark")
        stop_ms.append(1000 * (time.perf_counter() - began))
        time.sleep(size.seconds / size.stops / 2)
    return {
        "ticks_per_second": rate,
        "stop_ms_median": median(stop_ms),
        "stop_ms_most": max(stop_ms),
    }


def _flood(endpoint: Endpoint, name: str, size: Size) -> float:
    """Send requests as fast as they are answered, and return how many that was in a second."""
    began = time.monotonic()

    def send(_number: int) -> int:
        count = 0
        with endpoint.client() as client:
            while name != "none" and time.monotonic() < began + 2 * size.seconds:
                with suppress(GivewayError):
                    if name == "lists of jobs":
                        client.transport.request("GET", "/jobs")
                    else:
                        client.robots()
                        client.close()
                count += 1
        return count

    with ThreadPoolExecutor(size.clients) as pool:
        return sum(pool.map(send, range(size.clients))) / (time.monotonic() - began)
