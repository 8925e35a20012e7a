"""Turning a failure in a user's method into an error that names the file and the line."""

import inspect
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from giveway.engine.method_name import BoundName, method_name
from giveway.errors import GivewayError
from giveway.methods.sources import Source, is_library

_MAX_REASON = 300
_NUMBA_PLACE = re.compile(r'File "(.+)", line (\d+)')
_NUMBA_REASON = re.compile(r"Failed in nopython mode pipeline .*\n\s*(.+)")
_NUMBA_CALL = re.compile(r"Function\(<function (\w+)")
_PLAIN_WORDS = {
    r"No implementation of .*?<.*?function (\w+).*": r"The arguments of \1 do not fit it",
    r"( of type \w+)\(.*": r"\1",
    r"NRT required.*": "It allocates memory",
}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@contextmanager
def diagnosed(name: str, kind: type[GivewayError]) -> Iterator[None]:
    """Raise this `kind` of error for any failure of a user's method. Built-in ones are left be."""
    try:
        yield
    except Exception as error:
        if isinstance(error, GivewayError) or not isinstance(name, BoundName):
            raise
        raise kind(*_diagnosis(name, error)) from error


def definition_place(name: str) -> str:
    """Say where a method's class or policy is defined, or else give its name."""
    code: Any = getattr(name, "code", None)
    if isinstance(code, Source):
        code = getattr(sys.modules.get(code.module_name), code.attribute, None)
    try:
        code = getattr(code, "policy", code)
        return _place(inspect.getfile(code), inspect.getsourcelines(code)[1])
    except (OSError, TypeError):
        return name


def _diagnosis(name: BoundName, error: Exception) -> tuple[str, str]:
    module = name.code.module_name if isinstance(name.code, Source) else name.code.__module__
    if type(error).__module__.startswith("numba."):
        return _compiler_diagnosis(name, module, _COLOUR.sub("", str(error)))
    places = [_place(*each) for each in _locations(error) if _is_users(each[0], module)]
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places, message = [_place(error.filename, error.lineno)], error.msg
    reason = _sentence(f"{type(error).__name__}: {message}" if message else type(error).__name__)
    remedy = "Correct the method. Called from Python, giveway.run shows the whole traceback."
    if places:
        return f"{places[-1]}: {reason}", remedy
    return f"{definition_place(name)}: using this method raised {reason}", remedy


def _locations(error: Exception) -> Iterator[tuple[str, int]]:
    """Yield the file and line of each frame, and of any statement that Numba was compiling."""
    for frame, line in traceback.walk_tb(error.__traceback__):
        yield frame.f_code.co_filename, line
        if frame.f_globals.get("__name__", "").startswith("numba."):
            statement = getattr(frame.f_locals.get("self"), "loc", None)
            if statement and statement.line:
                yield statement.filename, statement.line


def _compiler_diagnosis(name: str, module: str, message: str) -> tuple[str, str]:
    """Pick the user's line, and the reason for it, from the pages that Numba writes."""
    places = (each for each in _NUMBA_PLACE.finditer(message) if _is_users(each[1], module))
    if found := next(places, None):
        place, message = _place(found[1], int(found[2])), message[: found.start()]
    else:  # Some errors name only the kernel.
        kernels = (getattr(sys.modules.get(module), n, None) for n in _NUMBA_CALL.findall(message))
        place = definition_place([name, *map(method_name, filter(None, kernels))][-1])
    reason = [message, *_NUMBA_REASON.findall(message)][-1]
    for pattern, plain in _PLAIN_WORDS.items():
        reason = re.sub(pattern, plain, reason)
    return (
        f"{place}: Numba cannot compile this. {_sentence(reason)}",
        "A kernel works on numbers and existing arrays, and calls only functions marked @kernel.",
    )


def _is_users(file: str, module: str) -> bool:
    """Say whether a file is in no library, or in the installed package that has this module."""
    package = re.escape(module.partition(".")[0])
    if package != "giveway" and re.search(rf"-packages[\\/]{package}\b", file):
        return True
    return not file.startswith("<frozen") and not is_library(str(Path(file).resolve()))


def _place(file: str, line: int) -> str:
    path = Path(file).resolve()
    return (
        f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}, line {line}"
    )


def _sentence(text: str) -> str:
    return f"{' '.join(text.split())[:_MAX_REASON].rstrip('.:')}."
