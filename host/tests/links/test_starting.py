"""The host gets a board's firmware going, however the board behaves as it starts."""

import os

import pytest

import giveway
from giveway import Faults, Spec, load_world
from giveway.emulation.fleets import emulated_fleet
from giveway.fleet.opening import open_client

# As a vendor's timers do, when Ctrl-C lands in one of their callbacks.
LOSES_CTRL_C = b"""
import time
lost = 0
print("busy")
while lost < 10:
    try:
        time.sleep(100)
    except KeyboardInterrupt:
        lost += 1
time.sleep(100)
"""

# As when a damaged byte of a frame arrives as Ctrl-C, twice.
INTERRUPTED_AS_IT_STARTS = b"""
import os
from giveway_robot import robot

def run(plain=robot.run):
    starts = sum(name.startswith("start") for name in os.listdir())
    open("start%d" % starts, "w").close()
    if starts < 2:
        raise KeyboardInterrupt
    plain()
robot.run = run
"""


@pytest.mark.parametrize(
    "files",
    [{"main.py": LOSES_CTRL_C}, {"boot.py": INTERRUPTED_AS_IT_STARTS}],
    ids=["loses-ctrl-c", "interrupted"],
)
def test_the_firmware_is_started(files):
    with emulated_fleet(1, files=files) as lab, open_client(lab.boards[0]) as client:
        assert client.identify().id == lab.boards[0].id


@pytest.mark.long
def test_a_robot_on_a_radio_has_time_to_start_after_pololu_s_menu():
    files = {"boot.py": b"import time; time.sleep(6.7 + 5)"}
    with emulated_fleet(1, "udp", files=files) as lab, open_client(lab.boards[0]) as client:
        assert client.identify().id == lab.boards[0].id


@pytest.mark.long
@pytest.mark.parametrize("seed", range(int(os.environ.get("GIVEWAY_FLEET_STARTS", 10))))
def test_an_emulated_fleet_starts_every_time_on_a_faulty_link(seed):
    spec = Spec(load_world("bottleneck"), "cq", episodes=1, max_ticks=10, seed=seed)
    faults = Faults(0.2, 0.2, 0.1, 0.05, 0.05, 0.05, 0.05)
    summary = giveway.run(spec, "emulated", faults=faults).summary
    assert summary["tables_crc"] == giveway.run(spec).summary["tables_crc"]
