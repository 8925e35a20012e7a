"""How far the page lags a fleet, what it costs the fleet, and how soon a long run opens."""

import os
import time
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from giveway.bench import DEFAULTS, Options
from giveway.console.headless import chromium, running_console
from giveway.engine import DEFAULT_METHOD
from giveway.engine.spec import MAX_EPISODES, Spec
from giveway.runs.running import Run, run, started
from giveway.sweeps.intervals import margin_factor
from giveway.worlds import generate, load_world

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page


class Size(NamedTuple):
    robots: int
    rounds: int  # With the page open and closed in turn, so that other load falls on both.
    window_s: float
    long_episodes: int
    openings: int


FULL = Size(robots=32, rounds=14, window_s=3.0, long_episodes=100_000, openings=3)
QUICK = Size(robots=2, rounds=2, window_s=0.3, long_episodes=1000, openings=1)

# Notes how many of the run's ticks each frame showed, once the browser has drawn it.
_FRAME_LOG = """() => {
  const floor = document.querySelector(".floor-frame");
  window.frames_shown = [];
  new MutationObserver(() => {
    const ticks = Number(floor.dataset.ticks);
    requestAnimationFrame(() => setTimeout(() => frames_shown.push([ticks, Date.now() / 1000])));
  }).observe(floor, { attributeFilter: ["data-ticks"] });
}"""


def measure(options: Options = DEFAULTS) -> dict[str, Any]:
    method, size = options.method or DEFAULT_METHOD, QUICK if options.is_quick else FULL
    with TemporaryDirectory(prefix="giveway-") as folder, chromium() as browser:
        figures = _measure_live_run(browser, method, size, Path(folder, "live.run"))
        figures |= _measure_opening(browser, method, size, Path(folder, "long.run"))
    return {"method": method, "robots": size.robots, "cores": os.cpu_count(), **figures}


def describe(figures: dict[str, Any]) -> str:
    return (
        "The console: {method} on {robots} emulated boards, in Chromium, all on {cores} cores\n"
        "Page behind the fleet   {lag_ms_median} ms (median), {lag_ms_p99} ms (99th percentile), "
        "{lag_ms_most} ms (most)\n"
        "Ticks a second          {ticks_per_second_unwatched} unwatched, "
        "{ticks_per_second_watched} watched: a cost of {cost:.1%} ± {cost_margin:.1%}\n"
        "A run of {long_episodes:,} episodes, {long_bytes:,} bytes, is on the screen "
        "{open_seconds:.2f} s after the command"
    ).format(**figures)


def _measure_live_run(browser: "Browser", method: str, size: Size, file: Path) -> dict[str, Any]:
    spec = Spec(generate.warehouse(robots=size.robots), method, episodes=MAX_EPISODES)
    watched, unwatched, lags, settling_s = [], [], [], size.window_s / 3
    with (
        started(spec, "emulated", out=file, attachable=True) as running,
        running_console(file) as url,
    ):
        for _ in range(size.rounds):
            page = _open_page(browser, url)
            page.evaluate(_FRAME_LOG)
            _advance_for(running, settling_s)
            rate, slices = _advance_for(running, size.window_s)
            _advance_for(running, 0.5)
            page.wait_for_function("n => frames_shown.at(-1)?.[0] >= n", arg=slices[-1][0])
            ticks, times = np.array(page.evaluate("frames_shown")).T
            lags += [times[np.searchsorted(ticks, end)] - began for end, began in slices]
            watched.append(rate)
            page.close()
            _advance_for(running, settling_s)
            unwatched.append(_advance_for(running, size.window_s)[0])
    costs = 1 - np.divide(watched, unwatched)
    middle, high, most = (round(1000 * lag) for lag in np.percentile(lags, [50, 99, 100]))
    return {
        "lag_ms_median": middle,
        "lag_ms_p99": high,
        "lag_ms_most": most,
        "ticks_per_second_unwatched": round(fmean(unwatched)),
        "ticks_per_second_watched": round(fmean(watched)),
        "cost": float(costs.mean()),
        "cost_margin": float(costs.std(ddof=1) * margin_factor(size.rounds)),
    }


def _advance_for(running: Run, seconds: float) -> tuple[float, list[tuple[int, float]]]:
    """Return the tick rate and, for each slice, its last tick and the time that it began."""
    first, began, slices = running.trace_buffer.ticks, time.time(), []
    while (now := time.time()) < began + seconds:
        if len(running.advance().moves):
            slices.append((running.trace_buffer.ticks, now))
    return (running.trace_buffer.ticks - first) / (now - began), slices


def _measure_opening(browser: "Browser", method: str, size: Size, file: Path) -> dict[str, Any]:
    run(Spec(load_world("isr"), method, episodes=size.long_episodes), out=file)
    seconds = []
    for _ in range(size.openings):
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        began = time.perf_counter()
        with running_console(file) as url:
            page.goto(url, wait_until="commit")
            page.wait_for_function("document.querySelector('.tiles')")
            seconds.append(time.perf_counter() - began)
            page.close()
    return {
        "long_episodes": size.long_episodes,
        "long_bytes": file.stat().st_size,
        "open_seconds": median(seconds),
    }


def _open_page(browser: "Browser", url: str) -> "Page":
    page = browser.new_page(viewport={"width": 1600, "height": 900})
    page.goto(url)
    page.wait_for_selector(".tiles")
    return page
