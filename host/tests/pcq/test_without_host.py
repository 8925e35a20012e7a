"""Whatever `standalone.Policy` accepts drives to the goals with no host, and with no collision."""

import json
from itertools import cycle, pairwise

from giveway import run
from giveway.deploy import mpremote
from giveway.emulation.fleets import emulated_fleet

STEPS = (0, -1), (1, 0), (0, 1), (-1, 0), (0, 0)
# Small tables force plans into stages, and short runs leave learning unfinished.
TRAININGS = (
    {"episodes": 1, "settings": {"capacity": 32}},
    {"episodes": 1, "settings": {"capacity": 3}},
    {"episodes": 2, "settings": {"capacity": 32}, "stall": 20},
    {"episodes": 1, "settings": {"capacity": 32}, "plan": False},
    {"episodes": 30, "settings": {"capacity": 64}, "plan": False},
)

# One board loads each robot's save in turn, and then drives them all as the manual says.
DRIVE = f"""
import binascii, json
from giveway_robot import storage
from giveway_robot.standalone import Policy, cell_number

def drive(case):
    policies = []
    for state in case["states"]:
        storage.save(bytearray(binascii.unhexlify(state)), (0, 0, case["verdict"]))
        policies.append(Policy())
    path = [case["starts"]]
    while path[-1] != case["goals"] and len(path) < 300:
        cells = [cell_number(case["rows"], *at) for at in path[-1]]
        ahead = []
        for robot, (x, y) in enumerate(path[-1]):
            has_left = case["leaves"] and [x, y] == case["goals"][robot]
            action = 4 if has_left else policies[robot].act(cells[robot], dict(enumerate(cells)))
            dx, dy = {STEPS}[action]
            ahead.append([x + dx, y + dy])
        path.append(ahead)
    return path

for line in open("/cases"):
    try:
        print(json.dumps(drive(json.loads(line))))
    except ValueError as error:
        print(json.dumps(str(error)))
"""


def case_of(result):
    tasks = result.spec.world.tasks
    return {
        "rows": result.spec.world.rows,
        "starts": [list(task.start) for task in tasks],
        "goals": [list(task.goal) for task in tasks],
        "leaves": result.spec.arrival == "leave",
        "states": [tables.words.tobytes().hex() for tables in result.tables],
        "verdict": int(result.summary["runs_without_host"]),
    }


def assert_safe(case, path):
    assert path[-1] == case["goals"]
    for before, after in pairwise(path):
        moves = [
            (tuple(source), tuple(target))
            for source, target, goal in zip(before, after, case["goals"], strict=True)
            if not (case["leaves"] and source == goal)
        ]
        assert len({target for _, target in moves}) == len(moves)
        assert not any(a != b and (b, a) in moves for a, b in moves)


def test_accepted_tables_never_collide(solvable_spec, seeds):
    drawn = zip(seeds, cycle((2, 3, 4)), cycle(TRAININGS), strict=False)
    cases = [case_of(run(solvable_spec(seed, count, **how))) for seed, count, how in drawn]
    with emulated_fleet(1, files={"cases": "\n".join(map(json.dumps, cases)).encode()}) as lab:
        printed = mpremote.execute(lab.boards[0].port, DRIVE, deadline_s=600)
    for case, outcome in zip(cases, map(json.loads, printed.splitlines()), strict=True):
        if case["verdict"]:
            assert_safe(case, outcome)
        else:
            assert "need a host" in outcome
    accepted = sum(case["verdict"] for case in cases)
    print(f"{accepted} of {len(cases)} accepted")
    assert len(cases) / 2 < accepted < len(cases)
