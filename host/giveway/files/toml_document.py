"""A TOML text checked against a pydantic model, with messages that point at the line."""

import re
import tomllib
from functools import cached_property
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from giveway.errors import InputError
from giveway.files.reading import MAX_NESTING, KeyPath, Location, pasted_symbol_hint
from giveway.files.text import quoted, suggestion

MAX_TOML_LINES = 200_000
MAX_TOML_SYMBOLS = 4_000_000  # Besides a map's . and #, which cost the parser little.

Model = TypeVar("Model", bound=BaseModel)

_KEY = r"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')"""
_DOTTED_KEY = rf"{_KEY}(?:[ \t]*+\.[ \t]*+{_KEY})*+"
_HEADER = re.compile(rf"\s*(\[\[?)\s*({_DOTTED_KEY})\s*\]\]?\s*(?:#.*)?")
_ASSIGNMENT = re.compile(rf"\s*({_DOTTED_KEY})\s*=")
# tomllib needs memory in the square of a dotted key's length.
_ENDLESS_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY}[ \t]*+){{{MAX_NESTING}}}")
_TOO_DEEP = f"this is nested more than {MAX_NESTING} deep.", "Is it the right file?"


class TomlDocument:
    """A TOML text that knows the line of each key. Keys are read in any letter case."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        symbols = len(self.text) - sum(map(self.text.count, ".# \n"))
        for count, limit, what in (
            (self.text.count("\n"), MAX_TOML_LINES, "lines"),
            (symbols, MAX_TOML_SYMBOLS, "characters besides spaces, . and #"),
        ):
            if count > limit:
                cause = f"the file is over the limit of {limit:,} {what}."
                raise Location(file).error(cause, "Is it the right one?")
        self.lines = self.text.split("\n")

    def read(self, model: type[Model]) -> Model:
        """Parse and validate the text. A field's description says what its value must be."""
        data = self._lower_keys(self._parse(), ())
        try:
            return model.model_validate(data)
        except ValidationError as error:
            # A misspelt key is also a missing one, and the spelling is the cause.
            fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            if fault["type"] == "value_error":
                raise self.locate(fault["loc"]).error(f"{fault['ctx']['error']}.") from None
            raise self._explain(model, fault["loc"], fault["type"]) from None

    def locate(self, subject: KeyPath) -> Location:
        """Where a key or table is written, or failing that, the nearest that holds it."""
        while subject and subject not in self._places:
            subject = subject[:-1]
        return self._places.get(subject, Location(self.file))

    def _parse(self) -> dict[str, Any]:
        if endless := _ENDLESS_KEY.search(self.text):
            raise Location(self.file, self.text.count("\n", 0, endless.start()) + 1).error(
                *_TOO_DEEP
            )
        try:
            return tomllib.loads(self.text)
        except RecursionError:
            raise Location(self.file).error(*_TOO_DEEP) from None
        except ValueError as error:
            cause, _, where = str(error).partition(" (at ")
            spot = [int(number) for number in re.findall(r"\d+", where)] or [len(self.lines)]
            raise Location(self.file, *spot[:2]).error(
                f"this is not valid TOML: {cause[:100]}.{pasted_symbol_hint(self.text, spot[0])}",
                "Check the quotes, brackets and commas; "
                'text goes in "quotes", a map between two """, and true and false are lower case.',
            ) from None

    def _lower_keys(self, value: object, path: KeyPath) -> object:
        if len(path) > MAX_NESTING:
            raise self.locate(path).error(*_TOO_DEEP)
        if isinstance(value, list):
            return [self._lower_keys(item, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        table = {}
        for key, item in value.items():
            subject = (*path, key.lower())
            if key.lower() in table:
                cause = f"{quoted(key)} is written in two letter cases."
                raise self.locate(subject).error(cause, "Spell it one way.")
            table[key.lower()] = self._lower_keys(item, subject)
        return table

    @cached_property
    def _places(self) -> dict[KeyPath, Location]:
        """The location of each header and key. tomllib keeps none, so the lines are scanned."""
        places: dict[KeyPath, Location] = {}
        counts: dict[KeyPath, int] = {}
        table: KeyPath = ()
        for number, line in enumerate(self.lines, 1):
            if header := _HEADER.fullmatch(line):
                table = _parts(header[2])
                if header[1] == "[[":
                    counts[table] = counts.get(table, -1) + 1
                    table = (*table, counts[table])
                subject, column = table, header.start(1)
            elif assignment := _ASSIGNMENT.match(line):
                subject, column = table + _parts(assignment[1]), assignment.start(1)
            else:
                continue
            for length in range(1, len(subject) + 1):
                places.setdefault(subject[:length], Location(self.file, number, column + 1))
        return places

    def _explain(self, root: type[BaseModel], subject: KeyPath, kind: str) -> InputError:
        model, key = _innermost(root, subject)
        place = self.locate(subject)
        if key not in model.model_fields:
            hint = suggestion(key, model.model_fields)
            remedy = f"The keys here are: {', '.join(model.model_fields)}."
            if not hint and key in root.model_fields:
                remedy = f"Move it above the first [table]. {remedy}"
            return place.error(f"unknown key {quoted(key)}.{hint}", remedy)
        expected = model.model_fields[key].description
        if kind == "missing" and subject[-1] == key:
            return place.error(f"{key} is missing.", f"Add it: {expected}.")
        return place.error(f"{key} must be {expected}.")


def _parts(dotted_key: str) -> KeyPath:
    return tuple(part.strip("\"'").lower() for part in re.findall(_KEY, dotted_key))


def _innermost(model: type[BaseModel], subject: KeyPath) -> tuple[type[BaseModel], str]:
    """The table and key that a path ends in, following tables and arrays of them."""
    key = str(subject[0])
    rest = subject[2:] if len(subject) > 1 and isinstance(subject[1], int) else subject[1:]
    if key in model.model_fields and rest:
        for inner in get_args(model.model_fields[key].annotation):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                return _innermost(inner, rest)
    return model, key
