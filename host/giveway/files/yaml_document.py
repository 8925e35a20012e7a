"""Reading YAML as a tree of nodes that know their lines. No tag is run, and no alias copied."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from giveway.files.reading import MAX_NESTING, Location, pasted_symbol_hint, read_text

MAX_YAML_VALUES = 300_000


@dataclass(frozen=True)
class YamlNode:
    """A scalar, list or mapping in a YAML file. Scalars stay text, whatever they look like."""

    file: str
    node: yaml.Node | None  # None in an empty file.

    @property
    def location(self) -> Location:
        return _location(self.file, self.node and self.node.start_mark)

    @property
    def text(self) -> str | None:
        """A scalar's text, or None for anything else."""
        return self.node.value if isinstance(self.node, yaml.ScalarNode) else None

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def items(self) -> Iterator["YamlNode"]:
        """Yield a list's items, or nothing for anything else."""
        if isinstance(self.node, yaml.SequenceNode):
            yield from (YamlNode(self.file, item) for item in self.node.value)

    def pairs(self) -> Iterator[tuple[str, Location, "YamlNode"]]:
        """Yield a mapping's keys with their locations and values, or nothing for anything else."""
        if isinstance(self.node, yaml.MappingNode):
            for key_node, value in self.node.value:
                key = YamlNode(self.file, key_node)
                yield key.text or "", key.location, YamlNode(self.file, value)


def read_yaml(path: Path, limit: int) -> YamlNode:
    """Return the root of a YAML file of at most `limit` bytes."""
    # YAML forbids tabs in places where the C++ reader of most robotics tools takes them for spaces.
    text = read_text(path, limit).replace("\t", " ")
    # OpenCV begins its files with this, which is no valid directive.
    text = re.sub(r"(?m)^( *)%YAML:", r"\1#", text, count=1)
    try:
        _check_size(str(path), text)
        return YamlNode(str(path), yaml.compose(text, yaml.CSafeLoader))
    except (yaml.YAMLError, ValueError) as error:
        problem = getattr(error, "problem", "it holds an invalid character")
        location = _location(str(path), getattr(error, "problem_mark", None))
        line = location.line
        hint = pasted_symbol_hint(text, line) or pasted_symbol_hint(text, line - 1)
        raise location.error(
            f"this is not valid YAML: {problem}.{hint}",
            "Check the indentation and the brackets, and write a space after each colon.",
        ) from None


def _check_size(file: str, text: str) -> None:
    """Refuse a tree that is too deep or too large, without building it."""
    depth = values = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        values += isinstance(event, yaml.NodeEvent)
        if depth > MAX_NESTING:
            cause = f"this is nested more than {MAX_NESTING} deep."
            raise _location(file, event.start_mark).error(cause, "Is it the right file?")
        if values > MAX_YAML_VALUES:
            cause = f"the file is over the limit of {MAX_YAML_VALUES:,} values."
            raise Location(file).error(cause, "Is it the right one?")


def _location(file: str, mark: Any) -> Location:
    return Location(file, mark.line + 1, mark.column + 1) if mark else Location(file)
