"""The kinds of request and reply, and their bodies. Every body is a list of 16-bit words."""

PROTOCOL_VERSION = 1

ANYONE = 0xFF  # The address of a robot that has not been given one.
MESSAGE_WORDS = 520  # Room for a tick that shows 255 other robots.
ID_WORDS = 4

# Requests outside a session.
HELLO = 1  # -> id, session number, firmware version, firmware build (2), free bytes (2)
OPEN = 2  # id, session number, address, words per packet
ABOUT = 14  # -> role, state << 4 and channel << 8 of its link; MicroPython's version; chip
CHIP_BYTES = 16

# Requests in a session, each numbered one higher than the last.
PART = 3  # The leading words of a request that does not fit one packet.
NEXT = 4  # -> the next words of a reply that does not fit one packet
SHAPE = 5  # The first words of a state. Allocates it.
WRITE = 6  # offset (2), words
COMMIT = 7  # CRC-32 of the state (2). Checks the state, and lets ticks begin.
READ = 8  # offset (2), count -> words
STATUS = 9  # -> tables' CRC (2), state's CRC (2), free bytes (2), shape, entries
EDIT = 10  # list version, operations
TICK = 11  # flags, cell, reward, what the robot sees -> action, what it offers
# Kinds 12 and 13 save and restore the state: see `saving`.
# Kinds 16 to 28 drive and stop motors: see `driving`.

# Replies.
DONE = 29
MORE = 30  # Ask for the rest with NEXT.
REFUSED = 31  # reason, details

# Reasons for a refusal.
NO_SESSION = 1  # id. The robot has restarted.
STALE = 2  # The session number or list version is not the current one.
MALFORMED = 3
NO_TABLES = 4  # No state has been committed.
NO_MEMORY = 5  # bytes needed (2), bytes free (2)
BAD_STATE = 6  # Its checksum or its indices are wrong.

# A board's role, and the state of its link. Each wireless driver has one of the other roles.
ON_USB = 0
AS_GATEWAY = 4

LINK_UP = 0
LINK_BROKEN = 1  # Starting it raised an exception.
LINK_JOINING = 2
LINK_WRONG_PASSWORD = 3
LINK_NO_NETWORK = 4

# The words of a tick.
FLAGS = 0
CELL = 1
REWARD = 2
SEEN = 3  # From here on the meaning is the learner's: usually pairs of robot and cell.

TERMINATED = 1  # The last move ended the task: nothing follows to bootstrap from.
TRUNCATED = 2  # Time ran out: bootstrap as usual.
RESTING = 4  # Learn from the last move, but choose no new one.
FROZEN = 8  # Evaluation: no learning and no exploration.
TIMED = 64  # The reward is the time of a try to leave a cell, and the tick's last word that cell.
NOT_LEFT = 128  # That try failed.
PHASE_SHIFT = 8  # The high byte of the flags numbers the phases of one tick.

# The operations of an edit.
PUT = 1  # cell, entry
DROP = 2  # cell, other robot, its cell
SET_ROW = 3  # cell, local row
