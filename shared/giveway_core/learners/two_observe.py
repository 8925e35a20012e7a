"""2Observe (thesis algorithm 6): an automaton decides from a distance whether to coordinate.

In the first phase the robot says what it intends, and whether it will coordinate. If it is then
asked to give way, a later phase lists the actions that would collide, and it takes the best other.
"""

from giveway_core.automaton import CONTEXT, INPUT_SCALE, decide, reinforce
from giveway_core.choice import greedy
from giveway_core.layout import (
    ACTIONS,
    LAST_ACTION,
    LAST_CELL,
    NOWHERE,
    SCRATCH,
    ZERO,
    local_row,
)
from giveway_core.learners.augmented import step as q_learning
from giveway_core.messages import FLAGS, FROZEN, PHASE_SHIFT, SEEN
from giveway_core.viper import micropython, ptr16

CODE = 1

# What the first phase sees, if anything.
FEEDBACK = SEEN  # On the automaton's last choice: 1 if right, 2 if wrong, else 0.
DISTANCE = SEEN + 1  # To the nearest robot in sight, or 0 if there is none.
RIGHT = 1
WRONG = 2

COLLIDING = SEEN  # What a later phase sees: a bit for each action that would collide.
COORDINATES = 1  # The word of the reply that says so.

CENTRE = 2  # With the raw distance as its input, the automaton nearly always coordinates.


@micropython.viper
def _give_way(state: ptr16, colliding: int) -> None:
    row = int(local_row(state, state[LAST_CELL]))
    for action in range(state[ACTIONS]):
        state[SCRATCH + action] = 0 if (colliding >> action) & 1 else state[row + action] | 1
    state[LAST_ACTION] = int(greedy(state, SCRATCH))


@micropython.viper
def step(state: ptr16, tick: ptr16, words: int, reply: ptr16) -> int:
    if tick[FLAGS] >> PHASE_SHIFT:
        if words > COLLIDING and state[LAST_CELL] != NOWHERE:
            _give_way(state, tick[COLLIDING])
        reply[0] = state[LAST_ACTION]
        return 1

    answer = int(q_learning(state, tick, SEEN, reply))
    if words <= DISTANCE:
        return answer
    learning = (tick[FLAGS] & FROZEN) ^ FROZEN
    if learning and tick[FEEDBACK]:
        reinforce(state, INPUT_SCALE if tick[FEEDBACK] == RIGHT else 0 - INPUT_SCALE)
    if answer == 0 or tick[DISTANCE] == 0:
        return answer
    state[CONTEXT] = ZERO + ((tick[DISTANCE] & 31) - CENTRE) * INPUT_SCALE
    reply[COORDINATES] = int(decide(state, learning))
    return 2
