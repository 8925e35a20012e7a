"""The firmware for methods that bring their own update rule."""

import inspect
from collections.abc import Iterable
from types import FunctionType
from typing import Any, cast

from giveway.deploy.firmware import firmware_files
from giveway.engine.method_name import method_name
from giveway.errors import InputError, RunError
from giveway.fleet.firmware.build import Sources, linked_sources
from giveway.fleet.firmware.linker import CORE, link_kernels
from giveway.methods.base import Method
from giveway.methods.diagnosis import definition_place, diagnosed
from giveway.methods.registry import method_class, pinned
from giveway_core import learners
from giveway_core.layout import WORD_MAX


def firmware_sources(methods: Iterable[str]) -> Sources:
    """Return the firmware's modules, and one for each of these methods' own update rules."""
    sources = dict(linked_sources())
    for name in map(pinned, methods):
        method = method_class(name)
        if method.is_twin_only or method.kernels.step.__module__.startswith(learners.__name__):
            continue
        module, text = _learner_module(name, method)
        if sources.setdefault(module, text) != text:
            raise InputError(
                f"{definition_place(name)}: another update rule has its number.",
                f"Set `learner` to an unused number from 100 to {WORD_MAX:,}.",
            )
    return sources


def _learner_module(name: str, method: type[Method[Any]]) -> tuple[str, str]:
    step, code = cast("FunctionType", method.kernels.step), getattr(method, "learner", None)
    if not isinstance(code, int) or not 0 <= code <= WORD_MAX:
        raise InputError(
            f"{definition_place(name)}: its update rule has no number.",
            f"Set `learner` to one from 100 to {WORD_MAX:,}.",
        )
    module, place = f"{CORE}/learner{code}", definition_place(method_name(step))
    with diagnosed(name, InputError):
        is_viper = "@micropython.viper" in inspect.getsource(step)
        text = f"{link_kernels([step])}step = {step.__name__}\n"
    if not is_viper:
        raise InputError(
            f"{place}: robots cannot run {step.__name__}.",
            "Mark it with @micropython.viper, from giveway_core.viper.",
        )
    try:
        firmware_files("armv6m", {module: text})
    except RunError as error:
        raise InputError(
            f"{place}: MicroPython refuses {step.__name__}. With its callees inlined, {error}",
            "Use only integers, import what it uses by name, and wrap calls in int().",
        ) from None
    return module, text
