"""What the manual says about methods is so."""

import re
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

from giveway import Spec, load_world, run
from giveway.methods import METHODS
from giveway.methods.registry import method_class

DOCS = Path(__file__).parents[3] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def examples(name):
    return re.findall(r"```python\n(.*?)```", page(name), re.DOTALL)


@pytest.mark.parametrize("method", [name for name in METHODS if not name.startswith("pcq")])
def test_every_setting_is_listed_with_its_default(method):
    text = page("methods.md")
    rows = {(name, cell.strip()) for name, cell in re.findall(r"^\| `(\w+)` \|(.*?)\|", text, re.M)}
    for name, field in method_class(method).settings_class.model_fields.items():
        is_exception = f"`{method}` uses {field.default}" in text
        assert (name, str(field.default)) in rows or is_exception


def test_the_example_of_a_new_method_learns(monkeypatch, tmp_path):
    [source] = examples("methods.md")
    (tmp_path / "wary.py").write_text(source, encoding="utf-8")
    found = spec_from_file_location("giveway.methods.wary", tmp_path / "wary.py")
    monkeypatch.setitem(sys.modules, found.name, module_from_spec(found))
    monkeypatch.setitem(METHODS, "wary", "wary")
    found.loader.exec_module(sys.modules[found.name])
    summary = run(Spec(load_world("tunnel-to-goal"), "wary", evaluate=10)).summary
    assert summary["conflicts"] == summary["unfinished"] == 0
