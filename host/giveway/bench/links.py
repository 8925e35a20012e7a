"""What a settled tick costs on each link, and so how large and how quick a fleet it can serve."""

import time
from typing import Any

from giveway.bench import DEFAULTS, Options
from giveway.bench.ticks.traffic import Traffic, settled, sign_cost
from giveway.emulation.fleets import emulated_fleet
from giveway.engine import DEFAULT_METHOD
from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.fleet.opening import open_fleet
from giveway.links.drivers.radio import MODULES
from giveway.links.urls import parse_url
from giveway.runs.running import started
from giveway.worlds import load_world

SIZES = 2, 8, 32
_MEASURED = {"serial": (8, 32), "udp": (8, 32), "espnow": (8, 32), "radio": (8,)}
_SECONDS = 3.0


def measure(options: Options = DEFAULTS) -> dict[str, Any]:
    method = options.method or DEFAULT_METHOD
    runs = [
        run(link, settled(method, robots), 0 if options.is_quick else _SECONDS)
        for link, sizes in _MEASURED.items()
        for robots in ((2,) if options.is_quick else sizes)
    ]
    radio = next(each for each in runs if each["link"] == "radio")
    return {
        "method": method,
        "emulated": runs,
        "radio_bytes": radio["bytes"],
        "radio_bytes_with_chassis": driven_bytes(),
        "calculated": [_calculated(name, radio["bytes"], radio["exchanges"]) for name in MODULES],
        **sign_cost(),
    }


def run(link: str, simulation: Simulation, seconds: float) -> dict[str, Any]:
    """Play whole episodes for at least so long, and check the robots against their shadows."""
    robots = simulation.spec.robots
    with emulated_fleet(robots, link) as lab, open_fleet(lab.boards) as fleet:
        fleet.load(simulation.state)
        traffic, began = Traffic(fleet), time.perf_counter()
        ticks = 0
        while not ticks or time.perf_counter() < began + seconds:
            simulation.advance(10**6, fleet, cut=simulation.episode + 1)
            ticks += simulation.collect().ticks
        elapsed = time.perf_counter() - began
        moved, exchanges = traffic.bytes, traffic.exchanges
        fleet.verify(simulation.state)
    return {
        "link": link,
        "robots": robots,
        "ticks_per_s": round(ticks / elapsed, 1),
        "robot_ticks_per_s": int(traffic.ticks / elapsed),
        "bytes": round(moved / traffic.ticks, 1),
        "exchanges": round(exchanges / traffic.ticks, 2),
    }


def driven_bytes() -> float:
    """Return the radio's bytes for a robot's tick, with its move and its heartbeats."""
    spec = Spec(load_world("tunnel-to-goal"), episodes=1)
    with started(spec, "emulated", link="radio", chassis="xrp") as running:
        assert running.fleet
        traffic = Traffic(running.fleet)
        running.finish()
        return round(traffic.bytes / traffic.ticks, 1)


def _calculated(module: str, moved: float, exchanges: float) -> dict[str, Any]:
    """Calculate a radio module's tick rates. Robots take turns, so their times add up."""
    url = parse_url(f"radio://port?module={module}")
    seconds = url.transit_s(round(moved)) + (2 * exchanges - 1) * url.transit_s(0)
    rates = {str(robots): round(1 / (robots * seconds), 2) for robots in SIZES}
    return {"module": module, "ticks_per_s": rates, "robots_at_1_tick_per_s": int(1 / seconds)}


def describe(figures: dict[str, Any]) -> str:
    lines = [
        f"Emulated boards on simulated media, {figures['method']} after it has settled",
        "Link     Robots  Ticks/s  Bytes a robot and tick  Robot-ticks/s",
    ]
    lines += [
        "{link:9}{robots:6}{ticks_per_s:9}{bytes:24}{robot_ticks_per_s:15}".format(**each)
        for each in figures["emulated"]
    ]
    lines += [
        "Robots leave as they arrive. N that all stay get at least robot-ticks/s over N.",
        "ESP-NOW's bytes are those on the gateway's cable.",
        "Calculated for serial radios as they leave the factory, with all robots on the floor",
        "Module   " + "".join(f"Ticks/s of {n:<4}" for n in SIZES) + "Robots at 1 tick/s",
    ]
    for each in figures["calculated"]:
        rates = "".join(f"{rate:<15}" for rate in each["ticks_per_s"].values())
        lines.append(f"{each['module']:9}{rates}{each['robots_at_1_tick_per_s']}")
    lines.append(
        "A robot's tick takes {radio_bytes} bytes on the radio, "
        "and {radio_bytes_with_chassis} with a chassis.\n"
        "Checking a tick and signing its reply take {sha256_blocks} SHA-256 blocks, and allocate "
        "{signing_allocated_bytes:,} bytes\non the 64-bit unix port.".format(**figures)
    )
    return "\n".join(lines)
