"""Finding a method: a built-in one, an entry point, a module, a file, a class or a policy."""

import inspect
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from giveway.engine.method_name import BoundName, MethodChoice, RecordedName, bound, method_name
from giveway.engine.spec import Spec
from giveway.errors import InputError, RunError, option
from giveway.files.text import quoted, suggestion
from giveway.methods import METHODS
from giveway.methods.base import Method
from giveway.methods.diagnosis import definition_place, diagnosed
from giveway.methods.policy import policy_method
from giveway.methods.sources import (
    DEFAULT_ATTRIBUTE,
    Source,
    installed_methods,
    module_checksum,
    user_checksums,
)


def method_class(name: str) -> type[Method[Any]]:
    """Return the class that a `Spec`'s method stands for. A policy gets one."""
    name = pinned(name)
    code = _definition(name)
    if callable(code) and not inspect.isclass(code):
        return policy_method(code)
    if not (inspect.isclass(code) and issubclass(code, Method)):
        raise InputError(
            f"{definition_place(name)}: {quoted(code)} is no method.",
            "Give a subclass of giveway.methods.base.Method, or a policy function.",
        )
    missing = {part for part in ("kernels", "settings_class") if not hasattr(code, part)}
    if missing := missing | code.__abstractmethods__:
        raise InputError(
            f"{definition_place(name)}: {code.__name__} lacks {', '.join(sorted(missing))}.",
            "Add that to the class.",
        )
    return code


def create_method(spec: Spec) -> Method[Any]:
    """Set up the spec's method for one run."""
    spec = with_pinned_method(spec)
    with diagnosed(spec.method, InputError):
        return method_class(spec.method)(spec)


def pinned(method: MethodChoice) -> str:
    """Load a user's method, and bind its name to the code as it is now, wherever the name goes."""
    name = method_name(method)
    if isinstance(name, BoundName) or name in METHODS:
        return name
    source = _source(name)
    _definition(bound(name, source))
    return bound(name, replace(source, checksums=user_checksums(source)))


def with_pinned_method(spec: Spec) -> Spec:
    name = pinned(spec.method)
    return spec if name is spec.method else replace(spec, method=name)


class Identity(NamedTuple):
    """What tells one method, and one version of a user's, from another."""

    name: str  # A built-in method's, or that of the class or the policy.
    checksum: str | None = None  # Of its own file.
    imported: Mapping[str, str] = {}  # Those of the user's other modules, by name.

    def matches(self, other: "Identity") -> bool:
        """Compare two, but for the modules that only one process had imported."""
        shared = self.imported.keys() & other.imported.keys()
        return self[:2] == other[:2] and all(self.imported[m] == other.imported[m] for m in shared)


def method_identity(name: str) -> Identity:
    name = pinned(name)
    if not isinstance(name, BoundName):
        return Identity(name)
    code = _definition(name)
    if isinstance(name.code, Source):
        return Identity(method_name(code), name.code.checksum(), name.code.checksums)
    module = inspect.getmodule(code)
    if module is None or module.__name__ == "__main__":  # A script is edited in order to resume.
        return Identity(method_name(code))
    return Identity(method_name(code), module_checksum(module))


def _definition(name: str) -> Any:
    """Return the class or the policy that a name stands for, and load it if need be."""
    source = name.code if isinstance(name, BoundName) else _source(name)
    if not isinstance(source, Source):
        return source
    with diagnosed(name, InputError):
        try:
            module = source.load()
        except ModuleNotFoundError as error:
            if f"{source.location}.".startswith(f"{error.name}."):
                raise _unknown(name) from None
            raise
    for other, checksum in source.checksums.items():
        if other in sys.modules and module_checksum(sys.modules[other]) != checksum:
            raise RunError(
                f"{name}: a worker has another version of the module {other}.",
                "Restart Python and the workers. On a cluster, install it on each.",
            )
    if not hasattr(module, source.attribute):
        raise InputError(
            f"{option('method', name)}: it defines no {source.attribute}.",
            f"End it with {source.attribute} = YourClass, or add :YourClass to this name.",
        )
    return getattr(module, source.attribute)


def _source(name: str) -> Source:
    """Say where a name's code is, without running any."""
    if name in METHODS:
        return Source(f"{__package__}.{METHODS[name]}", DEFAULT_ATTRIBUTE)
    if isinstance(name, RecordedName):
        raise InputError(
            f"That run was made with the method {name}, and a run file cannot load code.",
            f"If you trust the method, name it yourself with {option('method')}.",
        )
    installed = installed_methods()
    location, attribute = _split(installed.get(name, name))
    if location.lower().endswith(".py") and name not in installed:
        path = Path(location).expanduser()
        try:
            return Source(str(path.resolve()), attribute, path.read_bytes())
        except OSError as error:
            raise InputError(
                f"{option('method', name)}: {error.strerror}.", "Check the file's path."
            ) from None
    parts = location.split(".")
    if not all(map(str.isidentifier, parts)) or not (
        parts[0] in sys.modules or find_spec(parts[0])
    ):
        raise _unknown(name)
    return Source(location, attribute)


def _split(reference: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.+):(\w+)", reference)
    return (found[1], found[2]) if found else (reference, DEFAULT_ATTRIBUTE)


def _unknown(name: str) -> InputError:
    names = [*METHODS, *installed_methods()]
    hint = suggestion(name.lower(), [*names, *(file.name for file in Path().glob("*.py"))])
    return InputError(
        f"{option('method', name)}: no such method.{hint}",
        f"Choose {', '.join(names)}; or give a .py file, or an installed module.",
    )
