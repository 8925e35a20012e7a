"""A method's name, which remembers where it came from. It is a string for every other purpose."""

from collections.abc import Callable
from typing import Any

MethodChoice = str | Callable[..., Any]  # A name, a method's class or a policy.


class RecordedName(str):
    """A name that was read from a run file. No code is ever loaded on its word alone."""


class BoundName(str):
    """A name that carries its code: a class, a policy, or a source to load one from."""

    code: Any


def bound(name: str, code: object) -> BoundName:
    result = BoundName(name)
    result.code = code
    return result


def is_method_choice(value: object) -> bool:
    if isinstance(value, type):
        return hasattr(value, "initial_tables")
    return isinstance(value, str) or callable(value)


def method_name(method: MethodChoice) -> str:
    """Return a name as it is. A class or a policy goes by its own."""
    if isinstance(method, str):
        return method
    return bound(getattr(method, "__name__", type(method).__name__), method)
