"""Everything that a run has to remember between two ticks, as arrays."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints, Record, Records, Words
from giveway_core.layout import MAX_ACTIONS, MAX_ENTRY_WIDTH, ROW

NOBODY = -1
BLOCKED = -1
VISITOR = -2  # As a robot's `rival`.
WAIT = 4
NEVER = 2**62
MOST_GRANTED = 3  # The moves in a body's permission.
ACTION_NAMES = ("north", "east", "south", "west", "wait")


class Rules(Record):
    """The settings that hold for the whole run."""

    max_ticks: int
    may_exchange: bool
    may_wait: bool
    is_ordered: bool
    is_continuous: bool
    slip: float
    has_hidden_slip: bool  # In a zone, or of a single robot.
    stall_ticks: int
    stall_window: int  # A stall begins within so many ticks of the start.
    scale: int  # Value units in one point of reward.
    episodes: int  # In all. There are fewer if the time is up first.
    end_ms: int  # The floor time at which it is, or NEVER.
    learning_episodes: int  # Those after these are evaluation.
    first_summarised_episode: int
    longest_tolerated_wait: int  # These two define starvation: see `service.starvation_limits`.
    shortest_serving_episode: int


class Clock(Record):
    """Where the loop is: in the run, in the episode and in the present slice of ticks."""

    episode: int
    tick: int
    phase: int
    is_running: bool  # An episode has begun.
    is_closing: bool  # It is over, and the robots have yet to get their last reward.
    is_frozen: bool  # Learning and exploration are off.
    awaits_answers: bool
    has_bodies: bool  # Then their executor says when each tick is due.
    is_tick_due: bool
    floor_ms: int  # Since the run began.

    ticks_left: int  # In this slice.
    pause_episode: int  # The next at which the world changes, or learning or the run ends.
    cut_episode: int  # This slice does not begin it.
    wants_host: bool  # A kernel needs Python before the next tick.
    wants_dispatch: bool  # The dispatcher is due before the next tick.
    dispatch_ms: int  # The floor time at which it is due anyway, or NEVER.
    episodes_logged: int
    edits_logged: int
    edits_this_tick: int
    is_traced: bool
    moves_traced: int
    entries_traced: int

    is_in_order: bool
    stalled_robot: int
    stall_tick: int


class Robot(Record):
    """One robot's task, place and last move."""

    start: int  # A cell, or NOBODY for a random one.
    goal: int
    stays: bool
    is_present: bool
    stations: int  # On its route, if it has one.
    station: int  # The one that is its goal.
    takes_jobs: bool  # Its goals come from the dispatcher, and it is idle without one.
    slip: float  # Its own, which no learner may read.

    cell: int
    is_on_floor: bool
    is_deciding: bool
    is_busy: bool  # It holds its cell, and is neither asked nor moved in this tick.
    is_retired: bool
    is_loading: bool
    load_ms: int  # What is left of its loading, or what awaits it at a job's goal.
    awaits_reward: bool
    request_words: int
    answered_words: int  # Of the last request that it answered.
    reply_words: int
    has_looked: bool

    # The last move.
    has_acted: bool
    origin: int
    action: int
    target: int
    hit_wall: bool
    is_vetoed: bool
    is_held: bool  # Vetoed, or slipped, or behind one that slipped.
    rival: int  # Whom a vetoed move would have met.
    signal: int  # The reward that the learner gets, in value units.
    is_done: bool

    goal_worth: int  # 0 until the goal has paid.
    skipped_ticks: int  # Of this episode, while its body was busy. They are no steps.
    arrival_tick: int  # Without those.
    deliveries: int


class Body(Record):
    """A robot that drives. Its body may be some cells behind the robot's own."""

    # The times that its chassis promises: for a cell at cruising speed, and what the others add.
    cell_ms: int
    stop_ms: int
    turn_ms: int
    about_turn_ms: int

    cell: int  # The last that it has reached.
    heading: int  # After the moves in its queue.
    ready_ms: int  # The expected time until it has made those.

    # A finished move that the learners have not been told of.
    timed_cell: int  # Where it began, or NOBODY.
    timed_action: int
    timed_ms: int
    promised_ms: int


class Zone(Record):
    """A slippery part of the floor, which no learner may read."""

    slip: float
    shared_slip: float
    first_episode: int
    end_episode: int


class Visitor(Record):
    """One visitor. Learners may read only `origin`, `cell` and, if it `is_held`, its `target`."""

    origin: int  # Where it began the last tick.
    cell: int  # NOBODY while it is off the floor.
    target: int
    is_held: bool
    dawdle: float
    first_place: int  # Of its loop, in `State.loops`.
    places: int  # 0 if it moves only when the host is told of it.
    place: int


class Service(Record):
    """How well one robot is being served. Legs and waits are counted only with routes."""

    wait: int  # Ticks since it was last on its station or goal. It runs on across episodes.
    has_arrived: bool
    last_leg: int  # The ticks to its latest station, or to its first arrival at a fixed goal.

    # In this episode.
    legs: int
    leg_ticks: int
    is_starved: bool

    # Over the episodes that the summary covers.
    deliveries: int
    longest_wait: int
    unfinished_episodes: int
    is_unserved: bool  # In the latest episode, or in any of evaluation.


class Episode(Record):
    """One episode's figures. `steps`, `reward` and `entries` are means over the robots."""

    steps: float
    makespan: int
    reward: float
    conflicts: int
    is_finished: bool
    is_in_order: bool
    decisions: int
    travelling_decisions: int  # By robots that were not on their goals.
    looks: int  # Those of them that looked at another robot.
    entries: float
    deliveries: int


class Edit(Record):
    """One operation on one robot's list, with the evidence for it."""

    episode: int
    tick: int
    robot: int
    test: int  # An index into the method's `tests`.
    statistic: float
    freedom: int
    mean: float
    expected: float
    length: int
    # As `apply_edit` takes them: the list's version, the operation, its cell and its operands.
    words: Annotated[Words, (np.uint16, 3 + ROW + MAX_ENTRY_WIDTH)]


class TracedMove(Record):
    """One robot in one tick."""

    episode: int
    tick: int
    is_on_floor: bool
    has_acted: bool
    has_looked: bool
    hit_wall: bool
    is_vetoed: bool
    is_held: bool
    origin: int
    goal: int
    action: int
    phase: int  # The last in which it was asked.
    row: Annotated[Words, (np.uint16, MAX_ACTIONS)]
    cell: int
    rival: int
    signal: int


class TracedEntry(Record):
    """An augmented entry that applied to a move."""

    episode: int
    tick: int
    robot: int
    words: Annotated[Words, (np.uint16, ROW + MAX_ENTRY_WIDTH)]


class TracedVisitor(Record):
    """One visitor in one tick."""

    origin: int
    cell: int
    is_held: bool


class TracedBody(Record):
    """One robot's body at the moment of one tick."""

    floor_ms: int
    x: Annotated[float, np.float32]
    y: Annotated[float, np.float32]
    heading: Annotated[int, np.int8]
    granted: Annotated[Ints, (np.int32, MOST_GRANTED)]  # Cells, and then NOBODY.


class State(NamedTuple):
    """The arrays that the tick loop works on."""

    rules: Records[Rules]
    clock: Records[Clock]
    robots: Records[Robot]
    bodies: Records[Body]  # In use if the clock says that there are any.
    service: Records[Service]
    moves: Ints  # For each cell and action: where it leads, or BLOCKED.
    regions: Ints  # Equal for cells that are connected.
    order: Ints  # The robots, in their required order of arrival.
    routes: Ints  # For each robot, the cells of its stations.
    load_ms: Ints  # For each cell: the time to load at its station.
    closures: Ints  # For each cell: a bit for each reason why it is known to be closed.
    zones: Records[Zone]
    zone_cells: NDArray[np.bool_]  # By zone and cell.
    visitors: Records[Visitor]
    loops: Ints  # The cells of the visitors' loops, end to end.
    occupants: Ints  # For each cell: its robot, or NOBODY.
    claims: Ints  # For each cell: who is heading there. All NOBODY between ticks.
    stream: Words  # The world's own random numbers.
    learners: Words  # A row for each robot: its state in the twin, its shadow in a fleet.
    requests: Words
    replies: Words
    episodes: Records[Episode]  # Those of this slice; the one after them is being filled in.
    edits: Records[Edit]
    traced_moves: Records[TracedMove]  # For each tick of this slice, one for every robot.
    traced_entries: Records[TracedEntry]
    traced_visitors: Records[TracedVisitor]  # For each tick of this slice, one for every visitor.
