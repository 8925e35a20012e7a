"""Input past the limits is refused before it is parsed, with little time and memory to spare."""

import os
import re
import resource
import subprocess
import sys

import pytest

OVERSIZED = {
    "items.toml": lambda: "x = [" + "1," * 8_000_000 + "]",
    "keys.toml": lambda: "".join(f"a{n}" + ".a" * 30 + "=1\n" for n in range(190_000)),
    "depth.toml": lambda: "a" + ".a" * 500_000 + "=1",
    "cells.toml": lambda: 'map = """\n' + ("." * 2000 + "\n") * 2000 + '"""',
    "bytes.toml": lambda: "#" * (17 << 20),
    "side.map": lambda: "type octile\nheight 900000\nwidth 900000\nmap\n....",
    "values.yaml": lambda: "agents: [" + "1," * 8_000_000 + "]",
    "rows.yaml": lambda: "big: |\n" + " .\n" * 5_000_000,
    "bytes.json": lambda: "[" * (2 << 20),
    "depth.yaml": lambda: "[" * 30_000,
}


def under_caps():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize("name", OVERSIZED)
def test_it_is_refused_with_the_limit(name, tmp_path):
    (tmp_path / name).write_text(OVERSIZED[name]())
    command = [sys.executable, "-m", "giveway", "show", name]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread reserves memory.
        preexec_fn=under_caps,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert name in done.stderr
    assert re.search("limit|deep|nesting depth", done.stderr)
