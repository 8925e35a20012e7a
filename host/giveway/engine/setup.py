"""Turning a run's specification into the arrays that the loop works on, and changing them."""

import math
from collections.abc import Iterable

import numpy as np

from giveway.engine import streams
from giveway.engine.hidden import zones_of
from giveway.engine.journal import EDITS_PER_TICK
from giveway.engine.records import Ints, Words, columns
from giveway.engine.service import begin_trip, starvation_limits
from giveway.engine.spec import Spec
from giveway.engine.state import (
    BLOCKED,
    NEVER,
    NOBODY,
    WAIT,
    Body,
    Clock,
    Edit,
    Episode,
    Robot,
    Rules,
    Service,
    State,
    TracedEntry,
    TracedMove,
    TracedVisitor,
)
from giveway.engine.visitors import new_visitors
from giveway.worlds import Position, World
from giveway_core.layout import RANDOM
from giveway_core.messages import MESSAGE_WORDS

EPISODES_PER_SLICE = 16_384
TRACED_PER_SLICE = 2048


def move_table(world: World, closed: Iterable[Position] = ()) -> Ints:
    """Return the cell that each action leads to from each cell, or BLOCKED. Waiting is included."""
    moves = np.column_stack([world.neighbours, np.arange(len(world.positions), dtype=np.int32)])
    moves[:, :WAIT][np.isin(world.neighbours, [world.cell(at) for at in closed])] = BLOCKED
    return moves


def goal_cell(world: World, robot: int) -> int:
    return _cell(world, world.tasks[robot].goal)


def initial_state(spec: Spec, learners: Words, scale: int) -> State:
    """Return the state before the first episode, and seed the learners' random numbers."""
    world, cells = spec.world, len(spec.world.positions)
    for robot, learner in enumerate(learners):
        learner[RANDOM : RANDOM + 2] = streams.seed_words(spec.seed, streams.ROBOT, robot)
    zones, zone_cells = zones_of(world)
    visitors, loops = new_visitors(world)
    state = State(
        rules=Rules.zeros(1),
        clock=Clock.zeros(1),
        robots=Robot.zeros(spec.robots),
        bodies=Body.zeros(spec.robots),
        service=Service.zeros(spec.robots),
        moves=move_table(world),
        regions=world.regions(),
        order=np.array(spec.order or range(spec.robots), np.int32),
        routes=np.zeros((spec.robots, max(len(task.route) for task in world.tasks)), np.int32),
        load_ms=np.zeros(cells, np.int32),
        closures=np.zeros(cells, np.int32),
        zones=zones,
        zone_cells=zone_cells,
        visitors=visitors,
        loops=loops,
        occupants=np.full(cells, NOBODY, np.int32),
        claims=np.full(cells, NOBODY, np.int32),
        stream=streams.world_stream(spec.seed),
        learners=learners,
        requests=np.zeros((spec.robots, MESSAGE_WORDS), np.uint16),
        replies=np.zeros((spec.robots, MESSAGE_WORDS), np.uint16),
        episodes=Episode.zeros(EPISODES_PER_SLICE),
        edits=Edit.zeros(4 * EDITS_PER_TICK),
        traced_moves=TracedMove.zeros(TRACED_PER_SLICE),
        traced_entries=TracedEntry.zeros(
            TRACED_PER_SLICE + spec.robots * (spec.robots + len(visitors))
        ),
        traced_visitors=TracedVisitor.zeros(TRACED_PER_SLICE // spec.robots * len(visitors)),
    )
    rules = state.rules[0]
    rules.max_ticks, rules.slip, rules.scale = spec.tick_limit, spec.slip, scale
    rules.may_exchange, rules.may_wait = spec.may_exchange, spec.may_wait
    rules.has_hidden_slip = bool(world.zones) or any(task.slip for task in world.tasks)
    rules.is_ordered = spec.order is not None
    rules.is_continuous = spec.is_continuous
    rules.stall_ticks, rules.stall_window = spec.stall, max(1, int(world.lower_bound or 0))
    rules.episodes, rules.learning_episodes = spec.episodes + spec.evaluate, spec.episodes
    rules.end_ms = NEVER if spec.minutes is None else math.ceil(60_000 * spec.minutes)
    rules.first_summarised_episode = spec.summarised_episodes.start
    rules.longest_tolerated_wait, rules.shortest_serving_episode = starvation_limits(spec)
    state.clock[0].wants_dispatch, state.clock[0].dispatch_ms = spec.takes_jobs, NEVER
    for station in world.stations:
        state.load_ms[world.cell(station.cell)] = round(1000 * station.load_s)
    columns(state.bodies)["timed_cell"] = NOBODY
    robots = columns(state.robots)
    robots["slip"] = [task.slip for task in world.tasks]
    robots["takes_jobs"] = [spec.takes_jobs and not task.route for task in world.tasks]
    robots["start"] = [_cell(world, task.start) for task in world.tasks]
    robots["goal"] = [_cell(world, task.goal) for task in world.tasks]
    robots["stations"] = [len(task.route) for task in world.tasks]
    for stations, task in zip(state.routes, world.tasks, strict=True):
        stations[: len(task.route)] = [world.cell(position) for position in task.route]
    robots["is_present"] = world.present_at_first
    robots["stays"] = spec.stays(robots["goal"].tolist())
    return state


def closed_cells(world: World, episode: int) -> set[Position]:
    """Return the cells that the world's changes keep closed during an episode."""
    closed: set[Position] = set()
    for change in world.changes:
        if change.episode <= episode:
            closed = (closed | set(change.close)) - set(change.open)
    return closed


def apply_changes(spec: Spec, state: State) -> None:
    """Make the changes that the world schedules for the episode about to begin."""
    world, episode = spec.world, state.clock[0].episode
    for change in world.changes:
        if change.episode == episode and change.robot is not None:
            robot = state.robots[change.robot]
            robot.goal = robot.goal if change.goal is None else world.cell(change.goal)
            robot.is_present = robot.is_present if change.present is None else change.present
            begin_trip(state.service[change.robot])
    robots = columns(state.robots)
    robots["stays"] = spec.stays(robots["goal"].tolist())
    update_moves(world, state)


def update_moves(world: World, state: State) -> None:
    """Block the moves into cells that a change of the world, or an order, has closed."""
    closed = closed_cells(world, state.clock[0].episode)
    closed |= {world.positions[cell] for cell in np.flatnonzero(state.closures)}
    state.moves[:] = move_table(world, closed)
    state.regions[:] = world.regions(closed)


def _cell(world: World, position: Position | None) -> int:
    return NOBODY if position is None else world.cell(position)
