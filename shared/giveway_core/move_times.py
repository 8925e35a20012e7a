"""Learning how long it takes to leave each cell, by temporal differences.

A cell's word holds that time, as a multiple of the promised time, and a count of the moves behind
it. It does not depend on the robot's goal.
"""

from giveway_core.layout import ALPHA, CELLS, HALF, ONE, VERSION, WITH_TIMES, first_time
from giveway_core.messages import FLAGS, NOT_LEFT, REWARD
from giveway_core.viper import micropython, ptr16

PROMISED = 64  # The units in the time that a move should take.
MAX_TIME = 0xFFF
TIME_SHIFT = 4
MAX_MOVES = 0xF  # The count stops here. It is also the mask of the count's bits.
UNTRIED = PROMISED << TIME_SHIFT


@micropython.viper
def learn_time(state: ptr16, tick: ptr16, cell: int) -> None:
    """Move a cell's time towards that of the last try, plus its own if the robot is still there.

    The promise counts as a first sample. So the time is the mean of all moves, until the weight of
    a new one has fallen to alpha.
    """
    if state[VERSION] == WITH_TIMES and cell < state[CELLS]:
        at = int(first_time(state))
        at += cell
        time = state[at] >> TIME_SHIFT
        moves = state[at] & MAX_MOVES
        taken = tick[REWARD] if tick[REWARD] < MAX_TIME else MAX_TIME
        rate = state[ALPHA] if state[ALPHA] < HALF else HALF
        if moves < MAX_MOVES and (moves + 2) * rate < ONE:
            rate = ONE // (moves + 2)
        if tick[FLAGS] & NOT_LEFT:
            # The step that ends the move will shrink this one, so it is that much larger.
            time += (taken * rate) // (ONE - rate)
        else:
            time += ((taken - time) * rate + HALF) >> 15
            moves += int(moves < MAX_MOVES)
        state[at] = ((time if time < MAX_TIME else MAX_TIME) << TIME_SHIFT) | moves
