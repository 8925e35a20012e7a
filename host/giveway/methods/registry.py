"""Finding a method by its name."""

import importlib
from typing import Any, cast

from giveway.engine.spec import Spec
from giveway.errors import InputError, option
from giveway.files.text import suggestion
from giveway.methods import METHODS
from giveway.methods.base import Method


def method_class(name: str) -> type[Method[Any]]:
    if name not in METHODS:
        raise InputError(
            f"{option('method', name)}: no such method.{suggestion(name.lower(), METHODS)}",
            f"Choose {', '.join(METHODS)}.",
        )
    module = importlib.import_module(f"{__package__}.{METHODS[name]}")
    return cast("type[Method[Any]]", module.METHOD)


def create_method(spec: Spec) -> Method[Any]:
    """Set up the spec's method for one run."""
    return method_class(spec.method)(spec)
