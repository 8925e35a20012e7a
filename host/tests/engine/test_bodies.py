import numpy as np

from giveway.engine.bodies import Failure, Replay
from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.methods.registry import create_method
from giveway.worlds import load_world, parse_world

CROWD = Spec(load_world("grid-game-2", robots=5, seed=1), "independent", episodes=3, max_ticks=60)


class Clumsy:
    """Fails one move in five, and checks each order against where the bodies really are."""

    def __init__(self):
        self.random = np.random.default_rng(0)
        self.failures = []
        self.followed = 0

    def drive_to_state(self, state):
        self.cells = [int(robot.cell) for robot in state.robots]
        self.at_first = set(self.cells)

    def move(self, state, headings):
        targets = {robot: state.moves[self.cells[robot], way] for robot, way in headings.items()}
        assert len(set(targets.values()) - set(self.cells)) == len(targets)
        self.followed += len(self.at_first & set(targets.values()))
        failed = [robot for robot in headings if self.random.random() < 0.2]
        for robot in headings.keys() - failed:
            self.cells[robot] = targets[robot]
        clock = state.clock[0]
        self.failures += [Failure(clock.episode, clock.tick, robot) for robot in failed]
        return failed


def outcome(spec, bodies=None):
    simulation = Simulation(create_method(spec))
    simulation.advance(10_000, bodies=bodies)
    return [tables.checksum for tables in simulation.tables], simulation.collect().episodes.tolist()


def test_bodies_that_never_fail_change_nothing():
    assert outcome(CROWD, Replay([])) == outcome(CROWD)


def test_no_robot_is_sent_into_a_cell_before_it_is_empty_and_the_outcomes_replay():
    clumsy = Clumsy()
    driven = outcome(CROWD, clumsy)
    assert clumsy.followed > 5
    assert driven == outcome(CROWD, Replay(clumsy.failures)) != outcome(CROWD)


def test_a_failed_move_holds_its_follower_and_is_no_conflict():
    world = parse_world('map = """\nBA..ba\n"""', "queue")
    simulation = Simulation(create_method(Spec(world, "cq", episodes=0, evaluate=1)))
    simulation.advance(1, bodies=Replay([Failure(0, 1, 0)]), trace=True)
    moves = simulation.collect().moves
    assert moves["action"].tolist() == [1, 1]
    assert moves["cell"].tolist() == [1, 0]
    assert moves["is_held"].all()
    assert not moves["is_vetoed"].any()
    assert not moves["signal"].any()
