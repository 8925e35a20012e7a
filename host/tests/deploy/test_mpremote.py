"""Installing and running code through mpremote, and what is said when that fails."""

import random
import zlib

import pytest
import serial

from giveway.deploy import mpremote
from giveway.deploy.probe import Probe
from giveway.emulation import EmulationUnavailable, emulated_boards
from giveway.errors import InputError, RunError


@pytest.fixture
def board():
    try:
        with emulated_boards(1, heap_bytes=64 * 1024) as (board,):
            yield board
    except EmulationUnavailable as reason:
        pytest.skip(str(reason))


def test_install_copies_a_tree_larger_than_the_heap_and_replaces_files(board, tmp_path):
    generator = random.Random(0)
    (tmp_path / "lib/it's").mkdir(parents=True)
    for sizes in [(5, 5, 5), (0, 1024, 100_000)]:
        files = {f"lib/it's/{i}.bin": generator.randbytes(size) for i, size in enumerate(sizes)}
        for name, data in files.items():
            (tmp_path / name).write_bytes(data)
        mpremote.install(board.port, tmp_path)
    check = f"""
import binascii, os
for name in {list(files)}:
    crc, file = 0, open(name, 'rb')
    while chunk := file.read(999):
        crc = binascii.crc32(chunk, crc)
    print(crc)
print(os.listdir())
"""
    expected = [*(str(zlib.crc32(data)) for data in files.values()), "['lib']"]
    assert mpremote.execute(board.port, check).split() == expected


def test_install_and_restart_run_main_and_execute_does_not(board, tmp_path):
    (tmp_path / "main.py").write_text("with open('runs', 'a') as file: file.write('x')")

    def runs():
        with serial.Serial(board.port, timeout=10) as line:
            line.write(b"6 * 7\r")  # The REPL answers only once main.py has ended.
            line.read_until(b"42")
        return mpremote.execute(board.port, "print(open('runs').read())")

    mpremote.install(board.port, tmp_path)
    assert runs() == runs() == "x\n"
    mpremote.restart(board.port)
    assert runs() == "xx\n"


@pytest.mark.parametrize(
    ("mpy", "march"),
    [(4870, "armv6m"), (7942, "armv7emsp"), (11014, "xtensawin"), (12038 | 1 << 16, "rv32imc")],
)
def test_architectures_are_named_as_mpy_cross_names_them(mpy, march):
    assert Probe("", (1, 29, 0), mpy, "").architecture() == march


@pytest.mark.parametrize(
    ("version", "mpy", "cause"),
    [
        ((1, 19, 1), 4102, "too old"),
        ((1, 22, 1), 4614, "too old"),
        ((1, 29, 0), 774, "native code"),
    ],
)
def test_unsuitable_boards_are_refused(version, mpy, cause):
    with pytest.raises(RunError, match=cause):
        Probe("", version, mpy, "").architecture()


def test_failures_name_the_port_and_the_cause(board, tmp_path):
    with pytest.raises(RunError, match=f"(?s){board.port}.*ZeroDivisionError"):
        mpremote.execute(board.port, "1 / 0")
    with pytest.raises(RunError, match=f"{board.port}.*did not finish within 1 s"):
        mpremote.execute(board.port, "import time; time.sleep(60)", deadline_s=1)
    with pytest.raises(InputError, match="not a folder"):
        mpremote.install(board.port, tmp_path / "absent")
    board.unplug()
    with pytest.raises(RunError, match=f"{board.port}.*plugged in"):
        mpremote.restart(board.port)
