"""Writing what a method returns as JSON, though it may hold NumPy's numbers and arrays."""

import json
from typing import Any

import numpy as np


def to_json(value: object) -> str:
    return json.dumps(value, default=_plain)


def json_values(value: object) -> Any:
    """Return the value as it would be read back from a file."""
    return json.loads(to_json(value))


def _plain(value: object) -> object:
    if not isinstance(value, np.generic | np.ndarray):
        raise TypeError(f"a {type(value).__name__} cannot be stored as JSON")
    return value.tolist()
