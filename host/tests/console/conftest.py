import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest
from playwright.sync_api import expect

from giveway import GivewayError, started
from giveway.console.headless import chromium
from giveway.emulation.fleets import emulated_fleet

TIMEOUT_S = 90
expect.set_options(timeout=1000 * TIMEOUT_S)


class AbandonedError(GivewayError):
    pass


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def visit(browser):
    """Opens a page. It must raise no error, and ask nothing of any other server."""

    @contextmanager
    def visit(url, width=1400, height=900, **options):
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.set_default_timeout(1000 * TIMEOUT_S)
        errors, asked = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: asked.append(request.url))
        page.goto(url)
        try:
            yield page
        finally:
            page.close()
        home = url if url.startswith("file:") else url.partition("?")[0]
        assert not errors
        assert [address for address in asked if not address.startswith((home, "data:"))] == []

    return visit


@pytest.fixture(scope="session")
def press():
    return lambda page, name: page.get_by_role("button", name=name, exact=True).click()


@pytest.fixture(scope="session")
def point_of():
    """Gives the place on the screen of a cell's centre."""
    script = """([x, y]) => {
      const floor = document.querySelector(".moving");
      const point = new DOMPoint(x, y).matrixTransform(floor.getScreenCTM());
      return [point.x, point.y];
    }"""
    return lambda page, x, y: page.evaluate(script, [x + 0.5, y + 0.5])


@pytest.fixture(scope="session")
def until():
    def until(condition):
        give_up = time.monotonic() + TIMEOUT_S
        while not (outcome := condition()):
            assert time.monotonic() < give_up
            time.sleep(0.02)
        return outcome

    return until


@pytest.fixture(scope="session")
def going():
    """Starts a run in a thread, paused. With `boards` it has emulated ones, as `run.emulators`."""

    @contextmanager
    def going(spec, boards=False, on="twin", **options):
        ready, runs, is_abandoned = threading.Event(), [], threading.Event()

        def end_if_abandoned(_run):
            if is_abandoned.is_set():
                raise AbandonedError("The test has ended.")

        def carry_out(on):
            try:
                with suppress(AbandonedError), started(spec, on, attachable=True, **options) as run:
                    run.control.pause()
                    run.ended = threading.Event()
                    runs.append(run)
                    ready.set()
                    run.result = run.finish(end_if_abandoned)
                run.ended.set()
            finally:
                ready.set()

        with ExitStack() as stack:
            fleet = boards and stack.enter_context(emulated_fleet(spec.robots))
            thread = threading.Thread(target=carry_out, args=(fleet.file if fleet else on,))
            thread.start()
            ready.wait()
            [run] = runs
            run.emulators = fleet and fleet.emulators
            try:
                yield run
            finally:
                is_abandoned.set()
                run.control.clear()
                run.control.resume()
                thread.join()

    return going
