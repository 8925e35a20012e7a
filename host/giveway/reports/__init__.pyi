from .document import html
from .figures import conflict_map, learning_curves, lookout_map, policy_map, time_map
from .repeat import command
from .tidy import table, write_csv

TABLES: tuple[str, ...]

__all__ = [
    "TABLES",
    "command",
    "conflict_map",
    "html",
    "learning_curves",
    "lookout_map",
    "policy_map",
    "table",
    "time_map",
    "write_csv",
]
