"""The layout of a learner's state, which is one buffer of unsigned 16-bit words.

    header | index of the entries by cell | local rows | augmented entries | move times

Values are stored as `ZERO + value * scale`, so that unsigned loads order them correctly.
"""

from giveway_core.viper import micropython, ptr16

# The versions of the layout. The second adds a word for each cell: see `move_times`.
WITHOUT_TIMES = 1
WITH_TIMES = 2

ZERO = 0x8000
WORD_MAX = 0xFFFF
NOWHERE = 0xFFFF
ONE = 0x8000  # Rates and probabilities have 15 fractional bits.
HALF = 0x4000
MAX_ACTIONS = 8
MAX_ENTRY_WIDTH = 25

# The shape, which fixes the buffer's size.
VERSION = 0
LEARNER = 1
CELLS = 2
ACTIONS = 3  # The width of a local row.
ENTRY_WORDS = 4
CAPACITY = 5
SHAPE_WORDS = 6

# Settings.
ALPHA = 6
GAMMA = 7
EPSILON = 8
INVERSE_TEMPERATURE = 9  # Boltzmann choice: 2^20 / temperature in value units. 0 is epsilon-greedy.
OPTIONS = 10  # Bits whose meaning belongs to the learner.
CONFIDENCE_GAIN = 11
CONFIDENCE_LOSS = 12

# What changes from tick to tick.
RANDOM = 13  # Two words.
LAST_CELL = 15  # The move that awaits its reward, or NOWHERE.
LAST_ACTION = 16
LIST_VERSION = 17
SCRATCH = 18  # A row of MAX_ACTIONS words.
OWN = 26  # Six words of settings or pending state that belong to the learner.
AUTOMATON = 32  # A learning automaton, which ends with its weights.

# What has been learned, and what `tables_crc` covers: the weights and all that follows.
TABLES = 41
INDEX = 47  # For each cell, and one more: how many entries belong to earlier cells.

# An augmented entry. Its own cell follows from the index.
TAG = 0  # The other robot, and the flags below.
OTHER_CELL = 1
CONFIDENCE = 2
ROW = 3

ROBOT_MASK = 0xFF
PLANNED = 0x100  # Came from planning, not from what happened on the floor.
IN_USE = 0x200  # Applied to the move that awaits its reward.


@micropython.viper
def local_row(state: ptr16, cell: int) -> int:
    """Return the offset of a cell's Q-values, which ignore the other robots."""
    return INDEX + 1 + state[CELLS] + cell * state[ACTIONS]


@micropython.viper
def first_entry(state: ptr16, cell: int) -> int:
    """Return the offset of a cell's entries. They end where those of the next cell begin."""
    entries = INDEX + 1 + state[CELLS] * (1 + state[ACTIONS])
    return entries + state[INDEX + cell] * state[ENTRY_WORDS]


@micropython.viper
def first_time(state: ptr16) -> int:
    """Return the offset at which the entries' room ends, and any move times begin."""
    return INDEX + 1 + state[CELLS] * (1 + state[ACTIONS]) + state[CAPACITY] * state[ENTRY_WORDS]


@micropython.viper
def state_words(shape: ptr16) -> int:
    """Return the size of a state with this shape, or 0 if no learner could have it."""
    actions = shape[ACTIONS]
    width = shape[ENTRY_WORDS] - ROW
    if shape[VERSION] != WITHOUT_TIMES and shape[VERSION] != WITH_TIMES:
        return 0
    if shape[CELLS] == 0 or shape[CELLS] == NOWHERE:
        return 0
    if actions == 0 or actions > MAX_ACTIONS or width < actions or width > MAX_ENTRY_WIDTH:
        return 0
    words = int(first_time(shape))
    return words + shape[CELLS] if shape[VERSION] == WITH_TIMES else words


@micropython.viper
def is_valid_state(state: ptr16) -> bool:
    """Check that every word that kernels use as an index stays inside the buffer."""
    cells = state[CELLS]
    for cell in range(cells):
        if state[INDEX + cell] > state[INDEX + cell + 1]:
            return False
    if state[INDEX] != 0 or state[INDEX + cells] > state[CAPACITY]:
        return False
    if state[LAST_CELL] >= cells and state[LAST_CELL] != NOWHERE:
        return False
    return state[LAST_ACTION] < state[ACTIONS]


@micropython.viper
def copy_words(target: ptr16, to: int, source: ptr16, start: int, count: int) -> None:
    end = start + count
    while start < end:
        target[to] = source[start]
        to += 1
        start += 1
