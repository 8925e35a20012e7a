"""`giveway run --monitor` on a fleet file, operated from a tablet with no terminal input."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from giveway import Spec, read_run
from giveway.emulation.simulator.operator import SimulatedAssistant
from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.emulation.simulator.simulated_fleet import simulated_lab
from giveway.fleet.dialogue import HEADINGS
from giveway.fleet.driving.calibration import calibrate
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.opening import open_client
from giveway.worlds import parse_world

MAP = 'map = """\nA....a\n######\nB....b\n"""'
INSTRUCTION = re.compile(r"Put robot (\w) on \[(\d), (\d)], facing (\w+)")


@pytest.fixture
def lab():
    """Two calibrated robots in a fleet file, and the room that they stand in."""
    chassis = simulated_chassis("xrp", 2)
    with simulated_lab(Spec(parse_world(MAP, "lanes")), chassis) as (boards, room):
        for robot, board in enumerate(boards.boards):
            with open_client(board) as client:
                client.open(client.identify())
                calibrate(
                    DriveClient(client, chassis[robot], room), SimulatedAssistant(room, robot)
                )
        text = boards.file.read_text().replace("motors = false", "")
        table = '[[robots]]\nchassis = { kind = "xrp", silence_s = 30 }'
        boards.file.write_text(text.replace("[[robots]]", table))
        with real_time(room):
            yield boards, room


@contextmanager
def real_time(room):
    """Let the room's time pass by itself, since the run is in another process."""
    has_ended, room.pace = threading.Event(), 1

    def pass_time():
        while not has_ended.is_set():
            room.sleep(0.05)

    thread = threading.Thread(target=pass_time)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()


@contextmanager
def running(folder, fleet_file):
    """Start the command, and yield its process and its console's address."""
    (folder / "lanes.toml").write_text(MAP)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"lanes.toml --episodes 1 --out lab.run --monitor --host 127.0.0.1 --port {port}"
    with subprocess.Popen(
        [sys.executable, "-m", "giveway", "run", *options.split(), "--on", fleet_file],
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd=folder,
        env=os.environ | {"BROWSER": "true"},
        text=True,
    ) as process:
        try:
            url = next(line for line in process.stderr if "The console is at" in line).split()[-1]
            assert url.startswith(f"http://127.0.0.1:{port}/")
            yield process, url
        finally:
            process.terminate()


def place_as_told(page, room):
    """Put robots where the page says, check that it draws them there, and return its words."""
    told = INSTRUCTION.findall(page.locator(".request").inner_text())
    for name, x, y, facing in told:
        robot, heading = "AB".index(name), HEADINGS.index(facing)
        drawn = page.locator(f"[data-robot='{robot}']")
        expect(drawn).to_have_attribute("data-at", f"{x},{y}")
        expect(drawn.locator(".nose")).to_have_attribute("transform", f"rotate({90 * heading})")
        room.put(robot, (int(x), int(y)), heading)
    return [" ".join(each) for each in told]


def go(page):
    button = page.get_by_role("button", name="Go", exact=True)
    key = button.get_attribute("data-key")
    button.tap()
    expect(page.locator(f"[data-key='{key}']")).to_have_count(0)


@pytest.mark.long
def test_from_placing_through_a_blocked_wheel_a_stop_and_dead_boards_to_the_end(
    lab, tmp_path, visit, press, until
):
    boards, room = lab

    def switches():
        return [len(room.switch_times(robot)) for robot in range(2)]

    calibrated = switches()
    with (
        running(tmp_path, boards.file) as (process, url),
        visit(url, 820, 1180, has_touch=True) as page,
    ):
        request = page.locator(".request")
        expect(request).to_contain_text("Place 2 robots")
        assert place_as_told(page, room) == ["A 0 0 north", "B 0 2 north"]
        expect(page.get_by_role("button", name="Resume")).to_be_disabled()
        page.keyboard.press("n")
        expect(page.get_by_text("The run waits for you to place A, B.")).to_be_visible()
        room.befall(0, "blocked")
        assert switches() == calibrated
        go(page)

        expect(request).to_contain_text("Robot A at [0, 0]: a wheel is blocked.")
        expect(page.locator("[data-robot='1']")).to_have_attribute(
            "data-at", re.compile(r"[1-4],2")
        )
        [told] = place_as_told(page, room)
        assert told.startswith("A 0 0 ")
        before = switches()
        go(page)

        until(lambda: switches()[1] > before[1])
        press(page, "Emergency stop")
        expect(request).to_contain_text("it was stopped by the console")
        expect(page.get_by_role("button", name="Go", exact=True)).to_be_disabled()
        until(lambda: [count % 2 for count in switches()] == [0, 0])
        stopped = switches()
        press(page, "Clear the stop")
        expect(page.locator(".mode")).to_contain_text("Paused")

        for emulator in boards.emulators:
            emulator.unplug()
        expect(page.locator(".robot.stale")).to_have_count(2)
        for emulator in boards.emulators:
            emulator.plug()
        expect(page.locator(".robot.stale")).to_have_count(0)
        assert switches() == stopped
        go(page)

        placed = set()
        while placed != {"A", "B"}:  # Each has restarted, and forgotten its place.
            expect(request).to_contain_text("it has restarted")
            placed |= {told[0] for told in place_as_told(page, room)}
            go(page)
        assert process.wait(120) == 0

    summary = read_run(tmp_path / "lab.run").summary
    assert summary["incidents"][0]["cause"] == "a wheel is blocked"
    assert room.poses[:, :2].ravel() == pytest.approx(
        [*room.site.middle_mm((5, 0)), *room.site.middle_mm((5, 2))], abs=20
    )
