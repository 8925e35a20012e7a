"""Q-learning over joint states, for the two baselines. Only the host learns.

Robots form teams, of one each or of all. A team has one table, with a row for each joint state and
a column for each combination of its members' actions. It earns the mean of their rewards, and that
of their goals only once all of them have arrived.
"""

import zlib
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

import numpy as np

from giveway.engine import streams
from giveway.engine.loop import Kernels
from giveway.engine.observations import tell
from giveway.engine.records import Record, Records, Words
from giveway.engine.spec import Spec, Trained
from giveway.engine.state import State
from giveway.engine.tables import Tables
from giveway.errors import InputError, option
from giveway.jit import kernel
from giveway.methods.base import start_error
from giveway.methods.policy import echo_action
from giveway.methods.q_learning import QLearning
from giveway.methods.settings import QSettings
from giveway.methods.statistics.returns import step_penalty
from giveway_core.choice import choose
from giveway_core.layout import ACTIONS, INDEX, RANDOM, ZERO
from giveway_core.values import best_value, learn, td_target
from giveway_core.viper import ptr16

MAX_BYTES = 2**30


class Team(Record):
    pending: int  # Where the value of the move that awaits its reward lies, or 0.
    joint_action: int  # A digit for each member, the first's lowest.


class Memory(NamedTuple):
    teams: Records[Team]
    tables: Words  # For each team: a learner's header, and then the rows.
    size: int  # Of a team.


@kernel
def sense(state: State, memory: Memory, index: int) -> None:
    """Send a robot its action. The first of a team to ask makes the team learn and choose."""
    number = index // memory.size
    is_first = True
    place_value = 1
    actions = int(state.learners[index, ACTIONS])
    for member in range(number * memory.size, index):
        is_first &= state.robots[member].request_words == 0
        place_value *= actions
    if is_first:
        _decide(state, memory, number)
    tell(state, index, memory.teams[number].joint_action // place_value % actions)
    state.robots[index].has_looked = True


@kernel
def _decide(state: State, memory: Memory, number: int) -> None:
    """Update a team's value for its last move, and choose its next joint action."""
    clock, team, table = state.clock[0], memory.teams[number], ptr16(memory.tables[number])
    joint_state = 0
    for index in range(len(state.robots)):
        joint_state = joint_state * len(state.moves) + state.robots[index].cell
    row = INDEX + joint_state * table[ACTIONS]

    penalties = goals = present = 0
    is_done, is_deciding = True, False
    for index in range(number * memory.size, (number + 1) * memory.size):
        robot = state.robots[index]
        if robot.is_present:
            present += 1
            penalties += step_penalty(state, robot)
            goals += robot.goal_worth * state.rules[0].scale
            is_done &= robot.is_done
            is_deciding |= robot.is_deciding

    if team.pending and not clock.is_frozen:
        reward = ZERO + (penalties + goals * is_done) // present
        future = ZERO if is_done else best_value(table, row)
        learn(table, team.pending, td_target(table, reward, future))
    team.pending = 0
    if is_deciding and not clock.is_closing:
        team.joint_action = choose(table, row, int(not clock.is_frozen))
        team.pending = row + team.joint_action


class Joint(QLearning[QSettings]):
    settings_class = QSettings
    kernels = Kernels(echo_action, sense)
    is_twin_only = True
    renamed_memory: ClassVar = {"orders": "joint_action"}

    def __init__(self, spec: Spec, team_size: int) -> None:
        super().__init__(spec)
        teams, actions = spec.robots // team_size, spec.actions**team_size
        self.joint_states = len(spec.world.positions) ** spec.robots
        values = self.joint_states * actions
        _check_size(spec, teams * values)
        # A game's first value is that of a team's summed rewards, and we learn their mean.
        first_value = ZERO + round(self.game.first_value * self.scale / team_size)
        tables = np.full((teams, INDEX + values), first_value, np.uint16)
        tables[:, :INDEX] = self.initial_tables(0).words[:INDEX]
        tables[:, ACTIONS] = actions
        for number, table in enumerate(tables):
            table[RANDOM : RANDOM + 2] = streams.seed_words(spec.seed, streams.ROBOT, number)
        self.memory = Memory(Team.zeros(teams), tables, team_size)

    def inherited_tables(self, robot: int, start: Trained) -> Tables:
        raise start_error(
            start,
            f"{self.spec.method} cannot start from a run, as run files hold no joint tables.",
            f"Leave out {option('start')}, and use {option('evaluate')} to judge what it learns.",
        )

    def findings(self, tables: list[Tables]) -> dict[str, Any]:
        checksum = 0
        for table in self.memory.tables:
            checksum = zlib.crc32(table[INDEX:].data, checksum)
        return {"joint_states": self.joint_states, "tables_crc": f"{checksum:08x}"}


def _check_size(spec: Spec, values: int) -> None:
    if 2 * values > MAX_BYTES:
        raise InputError(
            f"{option('method', spec.method)}: {spec.robots} robots on "
            f"{len(spec.world.positions):,} cells need {Decimal(values):.3g} values, or "
            f"{Decimal(2 * values) / 2**30:.3g} GiB, and the limit is {MAX_BYTES >> 30} GiB.",
            f"Use fewer robots, a smaller world, or {option('method', 'cq')}.",
        )
