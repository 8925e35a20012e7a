"""Bodies that run free: on the kinematic model, and on bodies that are slow and fail at random."""

import os
import random
from dataclasses import replace
from pathlib import Path

import pytest

import giveway
from giveway.engine import bodies
from giveway.engine.bodies import Progress, Report
from giveway.engine.replay import replay
from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY
from giveway.fleet.chassis import Chassis
from giveway.fleet.driving.layout import layout_of
from giveway.fleet.driving.site import Site
from giveway.methods.registry import create_method
from giveway.runs import checkpoint
from giveway.runs.summary import floor_figures
from giveway.worlds import load_world, parse_world

SEEDS = range(int(os.environ.get("GIVEWAY_TEST_WORLDS", "2")))
WAREHOUSE = load_world(Path(__file__).parents[1] / "runs/worlds/wh8.toml")
CROWD = Spec(load_world("grid-game-2", robots=5, seed=1), "independent", episodes=3, max_ticks=40)
CORRIDOR = parse_world('map = """\n#.....#\nG.A.B.C\n"""', "corridor")


def layout(spec, kinds=("pololu-3pi",)):
    chassis = [Chassis.of(kinds[robot % len(kinds)]) for robot in range(spec.robots)]
    return layout_of(Site(spec, chassis), chassis)


def started(spec, given=None, **options):
    simulation = Simulation(create_method(spec))
    simulation.attach(layout(spec, **options), given)
    return simulation


def finished(simulation, ticks=1000):
    while not simulation.is_finished:
        simulation.advance(ticks)
        simulation.collect()
    return outcome(simulation)


def outcome(simulation):
    checksums = [tables.checksum for tables in simulation.tables]
    return checksums, simulation.positions, floor_figures(simulation)


def shuttle(rest=""):
    task = "[[robots]]\nstart = [0, 0]\nroute = [[4, 0], [0, 0]]\n"
    return parse_world(f'map = "....."\n{task}{rest}', "shuttle")


class Clumsy:
    """Bodies that move in any order, and fail. They check each grant against where they are."""

    def __init__(self, spec, seed, failures):
        self.neighbours, self.random = layout(spec).neighbours, random.Random(seed)
        self.failures = failures
        self.cells = {}  # For each robot: the cells that its body may be in.
        self.failed, self.lost, self.reports = set(), set(), []
        self.events = []

    def place(self, poses):
        assert not self._driving()
        self.cells |= {robot: [cell] for robot, (cell, _) in poses.items()}
        self.lost -= poses.keys()
        self.failed -= poses.keys()
        self._check()

    def grant(self, headings):
        for robot, added in headings.items():
            assert robot not in self.failed | self.lost
            for heading in added:
                self.cells[robot].append(self.neighbours[self.cells[robot][-1]][heading])
                assert self.cells[robot][-1] != NOBODY
        self._check()

    def recover(self, robots):
        assert not self._driving()
        for robot in robots:
            del self.cells[robot][1:]
            self.failed.remove(robot)
            self.reports.append(Report(robot, bodies.RECOVERED))
        robot = self.random.choice(list(self.cells))
        if self.random.random() < 0.3 and robot not in self.lost and self.cells[robot] != [NOBODY]:
            self.failed.add(robot)  # It was picked up meanwhile.
            self.reports.append(Report(robot, bodies.FAILED))

    def wait(self, longest_ms, deadline):
        draw = self.random
        if deadline is not None and not self.reports and draw.random() < 0.05:
            return None
        if driving := self._driving():
            robot, event = draw.choice(driving), bodies.MOVED
            if draw.random() < 0.02 and self.failures:
                event = draw.choice(self.failures)
                event = bodies.FAILED if event == bodies.LOST and len(self.lost) > 1 else event
                (self.lost if event == bodies.LOST else self.failed).add(robot)
            else:
                del self.cells[robot][0]
            self.reports.append(Report(robot, event, 750))
            if robot not in self._driving() and event == bodies.MOVED:
                self.reports.append(Report(robot, bodies.STANDS))
        reports, self.reports = self.reports, []
        self.events += [report.event for report in reports]
        return Progress(min(longest_ms, draw.randrange(300)) if reports else longest_ms, reports)

    def unreported_ms(self):
        return 0

    def _driving(self):
        halted = self.failed | self.lost
        return [robot for robot, cells in self.cells.items() if cells[1:] and robot not in halted]

    def _check(self):
        held = [cell for cells in self.cells.values() for cell in set(cells) - {NOBODY}]
        assert len(held) == len(set(held))


def assert_replays(simulation):
    twin = Simulation(create_method(simulation.method.spec))
    replay(twin, [page for _, page in simulation.inputs.pages()])
    assert outcome(twin) == outcome(simulation)


def test_a_robot_alone_takes_the_promised_times_and_stops_to_load():
    world = shuttle('[[stations]]\nname = "end"\ncell = [4, 0]\nload_s = 5')
    summary = giveway.run(Spec(world, minutes=20), chassis="xrp").summary
    cell_ms, stop_ms, _, about_turn_ms = layout(Spec(world), ["xrp"]).times[0]
    lap_ms = 2 * (4 * cell_ms + stop_ms + about_turn_ms) + 5000
    assert summary["deliveries_alone_per_hour"] == pytest.approx(2 * 3_600_000 / lap_ms, rel=0.02)
    assert summary["deliveries_per_hour"] == pytest.approx(2 * 3_600_000 / lap_ms, rel=0.02)
    assert 1200 <= summary["floor_seconds"] < 1210
    [seconds] = summary["time_by_robot"]
    assert (seconds["waiting"], seconds["idle"]) == (0, 0)
    assert seconds["loading"] == pytest.approx(1200 * 5000 / lap_ms, rel=0.03)


def test_a_delivery_counts_when_the_body_is_there():
    simulation = started(Spec(shuttle(), minutes=1))
    robot = simulation.state.robots[0]
    while robot.cell != 4:
        simulation.advance(1)
    [pose] = simulation.executor.poses()
    assert (robot.deliveries, pose.x < 4) == (0, True)
    simulation.order("settle")
    assert (robot.deliveries, simulation.executor.poses()[0].x) == (1, 4)


def test_a_slow_robot_holds_up_only_those_behind_it():
    lanes = "{ start = [0, 0], route = [[5, 0], [0, 0]] }, "
    lanes += "{ start = [0, 2], route = [[5, 2], [0, 2]]"
    rows = 'map = """\n......\n.#####\n......\n"""'
    runs = [
        giveway.run(Spec(world, minutes=5), chassis="xrp").summary["deliveries"]
        for slip in (0, 0.75)
        for world in [parse_world(f"{rows}\nrobots = [{lanes}, slip = {slip} }}]", "lanes")]
    ]
    assert abs(runs[0][0] - runs[1][0]) <= 1
    assert runs[1][1] == pytest.approx(runs[0][1] / 4, abs=1)


def test_a_warehouse_makes_most_of_what_its_robots_would_alone():
    summary = giveway.run(Spec(WAREHOUSE, minutes=3), chassis="pololu-3pi").summary
    assert 0.7 < summary["deliveries_per_hour"] / summary["deliveries_alone_per_hour"] < 1
    for seconds in summary["time_by_robot"]:
        waits = seconds.pop("waiting_for")
        assert sum(seconds.values()) == pytest.approx(summary["floor_seconds"], abs=0.01)
        assert sum(waits.values()) > 0.5 * seconds["waiting"] > 0


def test_minutes_end_a_run_of_episodes_whose_returns_take_no_floor_time(tmp_path):
    spec = Spec(load_world("bottleneck"), minutes=1)
    result = giveway.run(spec, chassis="pololu-3pi", out=tmp_path / "short.run")
    summary, episodes = result.summary, len(result.episodes)
    assert summary["episodes"] == result.spec.episodes == episodes < 10
    assert summary["floor_seconds"] * (episodes - 1) / episodes < 60 <= summary["floor_seconds"]
    assert summary["steps"] >= summary["optimum"]
    assert giveway.resume(tmp_path / "short.run").summary == summary


def test_robots_with_no_way_home_are_carried(caplog):
    changes = '{ episode = 1, robot = "A", goal = [1, 0] }, { episode = 1, close = [2, 0] }'
    spec = Spec(parse_world(f'map = "A...a"\nchanges = [{changes}]', "split"), episodes=2)
    clumsy = Clumsy(spec, 0, [])
    finished(started(spec, clumsy))
    assert (clumsy.events.count(bodies.MOVED), clumsy.cells[0]) == (4 + 1, [1])
    assert "have to be carried" in caplog.text


@pytest.mark.parametrize("spec", [Spec(WAREHOUSE, minutes=0.5), CROWD], ids=["routes", "episodes"])
def test_the_model_goes_on_from_any_checkpoint_as_it_would_have(spec):
    kinds = "xrp", "alvik"
    simulation = started(spec, kinds=kinds)
    while not simulation.is_finished:
        simulation.advance(7)
        simulation.collect()
        archive, simulation = checkpoint.capture(simulation), Simulation(create_method(spec))
        checkpoint.restore(simulation, archive)
        simulation.attach(layout(spec, kinds))
    assert outcome(simulation) == finished(started(spec, kinds=kinds))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_papers_methods_learn_the_same_however_their_bodies_fare(seed):
    spec = replace(CROWD, seed=seed)
    clumsy = Clumsy(spec, seed, [bodies.FAILED, bodies.OBSTRUCTED])
    simulation = started(spec, clumsy)
    assert finished(simulation)[:2] == finished(Simulation(create_method(spec)))[:2]
    assert bodies.RECOVERED in clumsy.events
    assert_replays(simulation)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("world", [CORRIDOR, load_world("bottleneck")], ids=["bays", "bottleneck"])
def test_episodes_are_finished_whatever_fails(world, seed):
    spec = Spec(world, episodes=8, seed=seed)
    clumsy = Clumsy(spec, seed, [bodies.OBSTRUCTED])
    simulation = started(spec, clumsy)
    finished(simulation)
    assert not any(service.unfinished_episodes for service in simulation.state.service)
    for robot, [cell] in zip(simulation.state.robots, clumsy.cells.values(), strict=True):
        assert cell == robot.goal if robot.stays else cell >= len(world.positions)
    assert_replays(simulation)


@pytest.mark.parametrize("seed", SEEDS)
def test_robots_come_and_go_on_routes_and_none_enters_a_cell_that_another_may_be_in(seed):
    spec, draw = Spec(WAREHOUSE, minutes=1.5, seed=seed), random.Random(seed)
    clumsy = Clumsy(spec, seed, [bodies.FAILED, bodies.OBSTRUCTED, bodies.LOST])
    simulation = started(spec, clumsy)
    state = simulation.state
    while not simulation.is_finished:
        simulation.advance(draw.randrange(10), seconds=1000)
        simulation.collect()
        if simulation.is_finished:
            break
        robot = draw.randrange(spec.robots)
        if not state.robots[robot].is_retired:
            if draw.random() < 0.05:
                simulation.order("retire", robot)
        elif state.robots[robot].is_on_floor:
            simulation.order(draw.choice(["remove", "restore"]), robot)
        else:
            simulation.order("stand_still")
            free = ((state.occupants == NOBODY) & (state.closures == 0)).nonzero()[0]
            simulation.order("restore", robot, draw.choice(free.tolist()))
    assert (
        simulation.executor.time_use.deliveries == sum(own.deliveries for own in state.service) > 8
    )
    assert_replays(simulation)
