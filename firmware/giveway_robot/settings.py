"""Reading the settings that `giveway flash` has put on this robot."""

from typing import Any


def read_settings() -> "dict[str, Any]":
    """Return its link and its chassis. A robot on USB that cannot move has neither."""
    try:
        module = __import__("giveway_settings")
    except ImportError:
        return {}
    settings: dict[str, Any] = module.SETTINGS
    return settings
