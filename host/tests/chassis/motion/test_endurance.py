"""Eight robots in a warehouse never touch, however long they drive and whatever befalls them.

GIVEWAY_TEST_MOVES and GIVEWAY_TEST_MISHAPS set the size of each test.
"""

import os
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from giveway.engine.spec import Spec
from giveway.links.faults import Faults
from giveway.worlds import load_world

pytestmark = pytest.mark.long

MOVES = int(os.environ.get("GIVEWAY_TEST_MOVES", "300"))
MISHAPS = int(os.environ.get("GIVEWAY_TEST_MISHAPS", "10"))
WAREHOUSE = Spec(load_world(Path(__file__).parents[2] / "runs/worlds/wh8.toml"), minutes=1000)
RADIO = "radio?baud=1000000&air=1000000&latency_ms=1"  # The emulated air takes real time too.


def print_findings(run):
    findings, moves = run.fleet.findings(), run.simulation.executor.time_use.moves
    causes = Counter(incident["cause"] for incident in findings["incidents"])
    print(f"\n{moves} moves", findings | {"incidents": dict(causes)})


@pytest.mark.parametrize("kinds", ["xrp", "alvik", "pololu-3pi", "xrp,alvik,pololu-3pi"])
def test_a_long_drive(driving, finish_and_verify, kinds):
    run = driving(WAREHOUSE, kinds)
    while run.simulation.executor.time_use.moves < MOVES:
        run.advance(20)
    print_findings(run)
    run.simulation.order("end")
    summary = finish_and_verify(run)
    assert not summary["incidents"]
    assert summary["worst_offset_mm"] < 10


def cause_mishap(run, draw, has_range_sensors):
    room, robot = run.fleet.room, draw.randrange(WAREHOUSE.robots)
    mishaps = ["blocked", "lifted", "flat", "broken", "restart"] + ["obstacle"] * has_range_sensors
    match draw.choice(mishaps):
        case "restart":
            run.fleet.lab.emulators[robot].reset()
        case "obstacle":  # In an empty cell, beside no robot.
            place = room.site.middle_mm(draw.choice(room.site.positions))
            if np.linalg.norm(room.poses[:, :2] - place, axis=1).min() > 1.2 * room.site.cell_mm:
                room.obstacles.append((*place, 20))
        case mishap:
            room.befall(robot, mishap, draw.randrange(2500))


@pytest.mark.parametrize(
    ("kinds", "link"),
    [("pololu-3pi", "udp"), ("xrp,alvik", "udp"), pytest.param("pololu-3pi", RADIO, id="serial")],
)
def test_mishaps_at_random_moments_over_a_radio_that_loses_a_fifth(
    driving, finish_and_verify, kinds, link
):
    run, draw = driving(WAREHOUSE, kinds, link, Faults(loss=0.2)), random.Random(0)
    simulation, incidents = run.simulation, run.fleet.drivers.incidents
    while sum("link" not in incident.cause for incident in incidents) < MISHAPS:
        cause_mishap(run, draw, has_range_sensors="pololu" not in kinds)
        run.advance(draw.randint(1, 3))
        del run.fleet.room.obstacles[:-2]
        for robot in np.flatnonzero(simulation.state.robots["is_retired"]).tolist():
            simulation.order("restore", robot)  # Its battery was flat.
    print_findings(run)
    simulation.order("end")
    assert finish_and_verify(run)["moves"] > MISHAPS
