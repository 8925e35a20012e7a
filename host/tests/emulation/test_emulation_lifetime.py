"""Emulation cleans up after itself however the host ends, and says why it cannot start."""

import os
import platform
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from giveway.emulation import EmulationUnavailable, emulated_boards, micropython_executable
from giveway.errors import InputError, RunError

HOST = """
import signal, sys
from giveway.deploy.mpremote import execute
from giveway.emulation import emulated_boards
signal.signal(signal.SIGINT, signal.default_int_handler)
with emulated_boards(2, sys.argv[1]) as boards:
    with open(boards[0].port, "wb") as line:
        line.write(b"for _ in iter(int, 1): pass\\r\\r")
    try:
        print(boards[0].port, flush=True)
        sys.stdin.read()
    except KeyboardInterrupt:
        print(execute(boards[1].port, "print('still here')"), end="")
"""


def require(target):
    try:
        with emulated_boards(1, target):
            pass
    except EmulationUnavailable as reason:
        pytest.skip(str(reason))


def process_table():
    """The parent of every live process."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text(errors="replace").rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if state != "Z":
            parents[int(stat.parent.name)] = int(parent)
    return parents


def children(pid):
    return [child for child, parent in process_table().items() if parent == pid]


@pytest.mark.parametrize("target", ["unix", "cortex-m0"])
@pytest.mark.parametrize("ending", ["exit", "ctrl-c", "host killed", "bridge killed"])
def test_nothing_outlives_the_host(target, ending):
    require(target)
    with subprocess.Popen(
        [sys.executable, "-c", HOST, target],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as host:
        folder = Path(host.stdout.readline()).parent
        (bridge,) = children(host.pid)
        started = {bridge, *children(bridge)}
        assert len(started) == 3
        assert folder.is_dir()
        if ending == "ctrl-c":
            os.killpg(host.pid, signal.SIGINT)
            assert host.stdout.readline() == "still here\n"
        elif ending != "exit":
            os.kill(host.pid if ending == "host killed" else bridge, signal.SIGKILL)
    deadline = time.monotonic() + 10
    while started & process_table().keys():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert not folder.exists()


def test_the_port_of_a_killed_fleet_never_leads_to_another_s_board():
    require("unix")
    others = set(children(os.getpid()))
    with emulated_boards(1) as (killed,):
        (bridge,) = set(children(os.getpid())) - others
        os.kill(bridge, signal.SIGKILL)
        os.waitid(os.P_PID, bridge, os.WEXITED | os.WNOWAIT)
        with emulated_boards(2):
            assert not Path(killed.port).exists()


def test_a_board_cannot_be_used_after_its_block():
    require("unix")
    with emulated_boards(1) as (board,):
        pass
    with pytest.raises(RunError, match="shut down"):
        board.reset()


@pytest.mark.parametrize("arguments", [(0,), (1000,), (1, "avr"), (1, "unix", 100)])
def test_impossible_requests_are_refused(arguments):
    with pytest.raises(InputError), emulated_boards(*arguments):
        pass


@pytest.mark.parametrize("target", ["unix", "cortex-m0"])
def test_other_systems_are_told_why(target, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    with pytest.raises(EmulationUnavailable, match="Windows"), emulated_boards(1, target):
        pass


def test_missing_tools_name_their_packages(monkeypatch, tmp_path):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EmulationUnavailable, match="libnewlib"), emulated_boards(1, "cortex-m0"):
        pass


def test_a_micropython_on_the_path_is_used_only_if_suitable(monkeypatch, tmp_path):
    require("unix")
    suitable = micropython_executable()
    on_path = tmp_path / "micropython"
    monkeypatch.setenv("PATH", str(tmp_path))
    on_path.symlink_to(suitable)
    assert micropython_executable() == on_path

    on_path.unlink()
    on_path.symlink_to("/bin/true")
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    with pytest.raises(EmulationUnavailable, match="no viper emitter for aarch64"):
        micropython_executable()


def test_an_emulator_that_cannot_start_is_quoted(monkeypatch, tmp_path):
    require("cortex-m0")
    broken = tmp_path / "qemu-system-arm"
    broken.write_text("#!/bin/sh\necho unsupported machine type >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RunError, match="unsupported machine"), emulated_boards(1, "cortex-m0"):
        pass
