"""Serialising what a run sends to a console: JSON, with arrays in NumPy's format."""

import base64
import io
import json
from typing import Any

import numpy as np

_ARRAY = "npy"


def packed(message: object) -> bytes:
    return json.dumps(message, default=_plain).encode()


def unpacked(data: bytes) -> Any:
    return json.loads(data, object_hook=_restored)


def _plain(value: np.generic | np.ndarray[Any, Any]) -> object:
    if isinstance(value, np.generic):
        return value.item()
    file = io.BytesIO()
    np.save(file, value, allow_pickle=False)
    return {_ARRAY: base64.b64encode(file.getbuffer()).decode()}


def _restored(fields: dict[str, Any]) -> Any:
    if fields.keys() != {_ARRAY}:
        return fields
    return np.load(io.BytesIO(base64.b64decode(fields[_ARRAY])), allow_pickle=False)
