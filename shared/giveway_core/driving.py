"""The messages that drive and stop motors. Signed words are two's complement."""

# Addressed to anyone, and answered by robots with or without a chassis.
STOP = 16  # cause -> id, the cause that is latched
CLEAR = 17  # -> id, 0

# Addressed to anyone, and answered by robots with a chassis.
CONTROL_PERIOD = 28  # -> the longest time between two control steps with the motors on (ms)

# In a session. Up to TRAVEL, the answer is a report.
PLACE = 18  # heading, cell (mm), the silence that ends a manoeuvre (ms; 0 for none)
GO = 19  # deadline, permission
RETREAT = 20  # deadline. Drives back to the cell in which a failed move began.
CORRECT = 22  # Where it really is: ahead and left (0.1 mm), and turned left (mrad).
PULSE = 23  # deadline, left and right power (thousandths, as wired)
TRAVEL = 24  # deadline, distance (mm), turn to the left (degrees). It ignores lines.
MEASUREMENTS = 25  # -> of the last pulse or travel: wheels (2), gyro, lightest and darkest readings
CALIBRATION = 26  # -> the stored calibration, if any, which is in use from now on
SET_CALIBRATION = 27  # whether to store it, and a calibration to use

# Why a robot is stopped. The first cause is kept until CLEAR.
NOT_STOPPED = 0
BY_COMMAND = 1
BY_CONSOLE = 2
BY_HOST = 3  # A run ended while robots were moving.
BY_EXCEPTION = 4  # In the robot's own motion layer.
BY_HANG = 5  # Its control steps ceased in mid-move.

# A permission is one word: a count of finished moves, how many follow those, and their headings.
# It replaces the last one, except for the moves that the robot has begun or cannot brake for.
COUNT_MASK = 7  # Both ends count finished moves, and wrap here.
MOVES_SHIFT = 3
HEADINGS_SHIFT = 6  # Two bits each, the first move lowest.
MOST_MOVES = 5
REACHED_MM = 10  # A move is finished this near to the next middle. The body is then in that cell.

# A report is two words of these fields and the robot's clock. The times of finished moves follow,
# in ms and the latest last, until a permission has counted them.
OUTCOME_MASK = 15
HEADING_SHIFT = 4
BATTERY_SHIFT = 6  # Per cent.
FINISHED_SHIFT = 13
CAUSE_SHIFT = 3  # In the second word, above the number of moves that it has yet to finish.
CAUSE_MASK = 7
DUE_SHIFT = 6  # How soon it expects to have more to report.
DUE_MASK = 0x3FF
DUE_STEP_MS = 10
REPORT_WORDS = 3
UNKNOWN_BATTERY = 127
FLAT_PERCENT = 5

# Outcomes. After any from OBSTRUCTED on, a robot takes no GO until it has retreated or is placed.
UNDER_WAY = 0
ARRIVED = 1  # It stands in the middle of a cell.
LATE = 2  # The order had expired, and was not begun.
OBSTRUCTED = 3
BUMPED = 4
SILENCED = 5
STOPPED = 6
STALLED = 7  # From here on it cannot retreat, and a person must put it back.
TIMED_OUT = 8
FLAT = 9
LIFTED = 10
LOST = 11
SKIDDED = 12
UNPLACED = 13

# An order's first word: the last moment at which to begin, on the robot's clock.
CLOCK_SHIFT = 6  # A step of that clock is 64 ms.
CLOCK_MASK = 0x3FFF
LONGEST_DEADLINE = 160  # A deadline further ahead than this is one long past.

# The words of a calibration. The lightest and darkest readings of each line sensor follow them.
MOTOR_SIGNS = 0  # Left and right, 1 or -1.
ENCODER_SIGNS = 2
WHEEL = 4  # 0.02 mm
TRACK = 5  # 0.02 mm
GYRO_GAIN = 6  # Ten-thousandths; negative if it is mounted upside down, 0 for none.
SENSORS_AHEAD = 7  # 0.02 mm
READINGS = 8
PER_MM = 50
MOST_SENSORS = 8

TAPE_MM = 20  # Its nominal width.
