import re
import sys
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[3] / "docs/own-methods.md"


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    """Work in a folder that holds the manual's examples, and keep no comparison's results."""
    text = MANUAL.read_text(encoding="utf-8")
    for name, source in re.findall(r"```\w+ (\w+\.\w+)\n(.*?)```", text, re.DOTALL):
        (tmp_path / name).write_text(source, encoding="utf-8")
    (tmp_path / "kept").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("giveway.sweeps.result_cache.cache_folder", lambda _: tmp_path / "kept")
    yield
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def variant():
    """Write a method that differs from `independent` only in Python, so that nothing compiles."""

    def write(name, body="    pass", top=""):
        Path(name).write_text(
            f"from giveway.methods.independent import Independent\n{top}\n"
            f"class Own(Independent):\n{body}\nMETHOD = Own\n",
            encoding="utf-8",
        )
        return name

    return write
