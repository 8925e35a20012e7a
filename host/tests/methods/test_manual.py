"""What the manual says about methods is so."""

import re
from pathlib import Path

import pytest

from giveway.methods import METHODS
from giveway.methods.registry import method_class

DOCS = Path(__file__).parents[3] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("method", [name for name in METHODS if not name.startswith("pcq")])
def test_every_setting_is_listed_with_its_default(method):
    text = page("methods.md")
    rows = {(name, cell.strip()) for name, cell in re.findall(r"^\| `(\w+)` \|(.*?)\|", text, re.M)}
    for name, field in method_class(method).settings_class.model_fields.items():
        is_exception = f"`{method}` uses {field.default}" in text
        assert (name, str(field.default)) in rows or is_exception
