"""The largest input that is accepted. docs/worlds.md states these figures."""

MAX_ROBOTS = 256  # In a run, since an entry names the other robot in one byte.
MAX_TASKS = 1_000  # In a world, which can be shown and converted without being run.
MAX_CELL_SIZE = 50  # Metres.
MAX_CELLS = 65_000
MAX_SIDE = 2_000
MAX_CHANGES = 1_000
MAX_STATIONS = 100  # On one route, and cells on one visitor's loop.
MAX_NAMED_STATIONS = 2_000
MAX_STATION_NAME_LENGTH = 40
MAX_LOAD_S = 3_600
MAX_ZONES = 1_000
MAX_VISITORS = 32
MAX_NAME_LENGTH = 120
MAX_WORLD_BYTES = 16 << 20
MAX_JSON_BYTES = 1 << 20
MAX_LISTED = 500_000  # Agents, or tasks, in a League of Robot Runners problem.
MAX_PIXELS = 64_000_000
