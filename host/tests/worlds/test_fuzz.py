"""However a file is damaged, reading it gives a sound world or an InputError that names it."""

import io
import random
import re

import pytest
from PIL import Image

from giveway.errors import InputError
from giveway.worlds import load_world, parse_world
from giveway.worlds.drawing import draw

ROUNDS = 300


def image(kind):
    buffer = io.BytesIO()
    Image.new("L", (9, 6), 254).save(buffer, kind)
    return buffer.getvalue()


FILES = {
    "w.toml": b'''name = "w"
map = """
A..#b
- -
B...G
"""
walls = [[[1, 0], [2, 0]]]
parking = [[0, 1]]
[[robots]]
start = "random"
goal = "none"
[[robots]]
start = [1, 1]
route = [[2, 1], "dock"]
slip = 0.1
[[stations]]
name = "dock"
cell = [3, 1]
load_s = 2
[[zones]]
cells = [[1, 1]]
shared_slip = 0.5
episodes = [1, 4]
[[visitors]]
loop = [[0, 1], [4, 0]]
dawdle = 0.5
[[changes]]
episode = 3
close = [[2, 0]]
robot = "C"
present = true
[[changes]]
episode = 5
open = [[2, 0]]
robot = 0
goal = [1, 0]
[settings.cq]
alpha = 0.5
''',
    "w.map": b"type octile\nheight 2\nwidth 3\nmap\n.T.\n...\n",
    "w.scen": b"version 1\n0\tw.map\t3\t2\t0\t0\t2\t0\t4\n0\tw.map\t3\t2\t1\t1\t0\t1\t1\n",
    "w.yaml": b"image: w.pgm\nresolution: 0.1\nnegate: 0\nfree_thresh: 0.196\nmode: scale\n",
    "w.pgm": image("PPM"),
    "png.yaml": b"image: w.png\nresolution: 0.1\nfree_thresh: 0.196\n",
    "w.png": image("PNG"),
    "w.json": b'{"mapFile": "w.map", "agentFile": "w.agents", "taskFile": "w.tasks","teamSize":2}',
    "w.agents": b"# starts\n2\n0\n4\n",
    "w.tasks": b"3\n2,3\n5\n0,4,2\n",
    "cbs.yaml": b"""map:
  dimensions: [3, 2]
  obstacles:
  - [1, 0]
agents:
- {name: a, start: [0, 0], goal: [2, 0]}
""",
    "pogema.yaml": b"w: |-\n  @.#$\n  @!.$\n",
}
LOADED_THROUGH = {"w.scen": "w.map", "w.pgm": "w.yaml", "w.png": "png.yaml"}
LOADED_THROUGH |= {"w.agents": "w.json", "w.tasks": "w.json"}
SCRAPS = [
    *(scrap.encode() for scrap in "\n\r\t\0\x1b\x85 -#.=:,[]{}\"'\\&*!?AGaC012é²İ"),
    *b"-1 1e999 nan [] {} true 2020-01-01 0x7fffffffffffffffff \xff name start raw".split(),
    b"9" * 5000,
]


def damaged(data, generator):
    pieces = re.findall(rb"(?s)\w+|.", data)
    for _ in range(generator.randint(1, 2)):
        first = generator.randrange(len(pieces) + 1)
        scrap = generator.choice([b"", generator.choice(SCRAPS), generator.choice(pieces)])
        pieces[first : first + generator.choice([0, 1, 1, 1, 6])] = [scrap]
    return b"".join(pieces)


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"png.yaml"}))
def test_damaged_files(name, tmp_path):
    for file, data in FILES.items():
        (tmp_path / file).write_bytes(data)
    source = tmp_path / LOADED_THROUGH.get(name, name)
    scen = tmp_path / name if name == "w.scen" else None
    load_world(source, scen=scen)
    generator, messages = random.Random(name), []
    for _ in range(ROUNDS):
        (tmp_path / name).write_bytes(damaged(FILES[name], generator))
        try:
            world = load_world(source, scen=scen)
        except InputError as error:
            messages.append(str(error))
        else:
            assert parse_world(world.to_toml(), "stored") == world
            assert draw(world).plain
    assert 0 < len(messages) < ROUNDS
    assert all(text.startswith(str(tmp_path)) and text.isprintable() for text in messages)
