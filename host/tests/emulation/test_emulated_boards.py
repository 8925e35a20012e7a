"""The unix and Cortex-M0 targets behave like a board behind a serial port."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import mpy_cross
import pytest
import serial

from giveway.deploy import mpremote
from giveway.emulation import EmulationUnavailable, emulated_boards
from giveway.errors import RunError

# Answers each byte with its complement, allocating nothing. A Ctrl-C cannot be sent, only received.
ECHO = """
import micropython, select, sys, time
def serve():
    poller = select.poll()
    poller.register(sys.stdin, select.POLLIN)
    poller.ipoll(0)
    buffer = bytearray(2)
    print("serving")
    micropython.heap_lock()
    try:
        while True:
            start = time.ticks_ms()
            for _ in poller.ipoll(100):
                sys.stdin.buffer.readinto(buffer, 1)
                buffer[1] = 255 - buffer[0]
                sys.stdout.buffer.write(buffer, 1)
                sys.stdout.buffer.write(buffer, 1, 1)
            assert time.ticks_diff(time.ticks_ms(), start) >= 0
    finally:
        micropython.heap_unlock()
serve()
"""


@pytest.fixture(params=["unix", "cortex-m0"])
def start(request):
    with contextlib.ExitStack() as stack:

        def start(count=1, **options):
            try:
                return stack.enter_context(emulated_boards(count, request.param, **options))
            except EmulationUnavailable as reason:
                pytest.skip(str(reason))

        yield start


@pytest.fixture
def board(start):
    return start()[0]


@pytest.fixture
def flash(tmp_path):
    def flash(board, **scripts):
        for name, code in scripts.items():
            (tmp_path / f"{name}.py").write_text(code)
        mpremote.install(board.port, tmp_path)

    return flash


def connect(board):
    return serial.Serial(board.port, timeout=10, write_timeout=10)


def expect(line, text):
    heard = line.read_until(text)
    assert heard.endswith(text), heard
    return heard


def await_echo(board, line):
    board.reset()
    line.write(b"!")
    expect(line, bytes([ord("!"), 255 - ord("!")]))


def stock_mpremote(board, *arguments):
    command = [sys.executable, "-m", "mpremote", "connect", board.port, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout


def test_every_byte_crosses_intact_and_ctrl_c_still_gets_in(board, flash):
    flash(board, main=ECHO)
    sent = bytes(byte for byte in range(256) if byte != 3) * 8
    with connect(board) as line:
        await_echo(board, line)
        line.write(sent)
        assert line.read(2 * len(sent)) == b"".join(bytes([byte, 255 - byte]) for byte in sent)
        line.write(b"\x03")
        assert b"KeyboardInterrupt" in expect(line, b">>> ")
        line.write(b"\x036 * 7\r")
        expect(line, b"42")


def test_ctrl_c_stops_a_busy_loop_and_is_data_once_disabled(board, flash):
    flash(board, main="print('busy')\nwhile True: pass")
    with connect(board) as line:
        board.reset()
        expect(line, b"busy")
        line.write(b"\x03")
        expect(line, b">>> ")
        line.write(b"import sys, micropython; micropython.kbd_intr(-1); print('o' + 'n'); ")
        line.write(b"print(list(sys.stdin.buffer.read(2)))\r")
        expect(line, b"\non")
        line.write(b"\x03\x04")
        expect(line, b"[3, 4]")


def test_each_kind_of_reset_runs_the_scripts_that_a_board_would(board, flash):
    flash(board, boot="print('ran boot')", main="print('ran main')")
    with connect(board) as line:
        for keys, prompt, banner, runs_main in [
            (b"\x04", b">>> ", b"soft reboot", True),
            (b"import machine; machine.reset()\r", b">>> ", b"hard reset", True),
            (b"\x01\x04", b"CTRL-B to exit\r\n>", b"soft reboot", False),
        ]:
            line.write(b"kept = 1\r" + keys)
            expect(line, banner)
            boot_log = expect(line, prompt)
            assert b"ran boot" in boot_log
            assert (b"ran main" in boot_log) == runs_main
        line.write(b"kept\x04")
        expect(line, b"NameError")


def test_identity_and_files_survive_reset_and_unplugging(start, flash):
    first, second = start(2)
    flash(first, notes="")
    describe = "import machine, os; print(machine.unique_id().hex(), os.listdir())"
    identity, files = mpremote.execute(first.port, describe).split()
    assert (len(identity), files) == (16, "['notes.py']")
    other_identity, other_files = mpremote.execute(second.port, describe).split()
    assert other_identity != identity
    assert other_files == "[]"

    with connect(first) as line:
        first.reset()
        expect(line, b"hard reset")
        first.unplug()
        with pytest.raises(serial.SerialException):
            line.read(10_000)
    assert not Path(first.port).is_symlink()
    first.plug()
    assert mpremote.execute(first.port, describe).split() == [identity, files]


def test_stock_mpremote_manages_files(board, tmp_path):
    (tmp_path / "a.txt").write_text("héllo\n")
    copy = ["mkdir", "lib", "+", "cp", tmp_path / "a.txt", ":lib/b.txt", "+"]
    shown = stock_mpremote(board, *copy, "ls", "lib", "+", "cat", "lib/b.txt")
    assert shown.endswith(" b.txt\nhéllo\n")
    assert stock_mpremote(board, "rm", "-r", "lib", "+", "ls").endswith("ls :\n")


def test_a_large_viper_function_imports_from_a_package(board, tmp_path):
    steps = range(1, 200)
    body = "".join(f"        if i < {n}:\n            data[i] = data[i] + {n}\n" for n in steps)
    source = tmp_path / "big.py"
    source.write_text(
        f"@micropython.viper\ndef add(data: ptr16, n: int):\n    for i in range(n):\n{body}"
    )
    compiled = tmp_path / "board/lib/package/big.mpy"
    compiled.parent.mkdir(parents=True)
    march = f"-march={mpremote.architecture(board.port)}"
    assert mpy_cross.run(march, "-o", str(compiled), str(source)).wait() == 0
    assert compiled.stat().st_size > 4096
    mpremote.install(board.port, tmp_path / "board")
    code = """
import array, binascii
data = array.array('H', bytes(400))
__import__('package.big').big.add(data, 200)
print(list(data), binascii.crc32(b'6789', binascii.crc32(b'12345')))
"""
    sums = [sum(n for n in steps if i < n) for i in range(200)]
    assert mpremote.execute(board.port, code) == f"{sums} {0xCBF43926}\n"


def test_the_heap_has_the_size_asked_for(start):
    (board,) = start(heap_bytes=64 * 1024)
    total = mpremote.execute(board.port, "import gc; print(gc.mem_free() + gc.mem_alloc())")
    assert 60 * 1024 < int(total) <= 64 * 1024
    with pytest.raises(RunError, match="MemoryError"):
        mpremote.execute(board.port, "bytearray(70_000)")


def test_a_host_that_stops_reading_hangs_nothing(start):
    talker, other = start(2)
    flood = b"_ = [print('x' * 999) for _ in range(1000)]\r"
    with connect(talker) as line:
        line.write(flood + b"open('done', 'w').close()\r")
        assert mpremote.execute(other.port, "print(1)") == "1\n"
        deadline = time.monotonic() + 20
        files = Path(talker.port).with_suffix(".files")
        # Looking through the port would be reading. The Cortex-M0 numbers its files.
        while not {"done", "1"} & {file.name for file in files.iterdir()}:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert mpremote.execute(talker.port, "import os; print(os.listdir())") == "['done']\n"


def test_a_crash_is_reported_and_the_board_reboots(board):
    with connect(board) as line:
        line.write(b"\x01@micropython.viper\ndef f(): ptr8(0x30000000)[0] = 1\nf()\x04")
        expect(line, b"FAULT")
        expect(line, b"hard reset")


def test_a_program_that_ends_with_the_heap_locked_crashes_the_board(board, flash):
    flash(board, main="import micropython; micropython.heap_lock()")
    with connect(board) as line:
        board.reset()
        expect(line, b"FAULT: the board stopped")
