"""`giveway monitor --text`, on a real terminal."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest
from rich.console import Console

from giveway import Spec, load_world, run
from giveway.console.source import Replay
from giveway.console.text_screen import screen_lines
from giveway.console.viewer import Viewer
from giveway.worlds import generate

termios = pytest.importorskip("termios")

COMMAND = [sys.executable, "-m", "giveway", "monitor", "--text"]


def test_keys_step_and_stop_a_fleet(going, until):
    world = replace(load_world("isr"), name="[bold]isr[/] :smile:")
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)
    settings, screen = termios.tcgetattr(theirs), bytearray()

    def shows(text):
        with suppress(BlockingIOError):
            screen.extend(os.read(ours, 2**16))
        return text.encode() in screen

    def press(key, text):
        until(lambda: termios.tcgetattr(theirs) != settings)  # Until it listens.
        screen.clear()
        os.write(ours, key)
        until(lambda: shows(text))

    size = {"COLUMNS": "100", "LINES": "30", "TERM": "xterm"}
    with going(Spec(world, "cq"), boards=True) as live:
        process = subprocess.Popen(COMMAND, stdin=theirs, stdout=theirs, env=os.environ | size)
        try:
            until(lambda: shows("cq on [bold]isr[/] :smile:") and shows("Round trip"))
            press(b"n", "tick 1")
            press(b"\x1b", "EMERGENCY STOP")
            assert (live.control.mode, live.trace_buffer.ticks) == ("stopped", 1)
            press(b"c", "Paused")
            press(b"q", "\x1b[?1049l")
            assert process.wait() == 0
        finally:
            process.kill()
    assert termios.tcgetattr(theirs) == settings
    os.close(ours), os.close(theirs)


def test_a_large_fleet_fits_a_small_screen_with_its_alarm_as_text(tmp_path):
    spec = Spec(generate.warehouse(120, 40, robots=12), episodes=1, max_ticks=5, plan=False)
    run(spec, out=tmp_path / "\x1b[2J.run")
    source = Replay(tmp_path / "\x1b[2J.run")
    source.run.facts["health"] = [{"robot": robot, "port": "\x1b[2J"} for robot in range(12)]
    source.run.facts["health"][11] |= {"is_stale": True, "fault": "\x1b]0;gone\x07"}
    lines = screen_lines(Viewer(source, robot=3), "", Console(width=80), 24)
    text = "\n".join(line.plain for line in lines)
    assert len(lines) == 24
    assert "\x1b" not in text
    assert "M STALE: ?]0;gone?. Check its power" in text
    assert "·D·" in text.replace("█", "·").replace("│", "·")
    assert lines[-1].plain.startswith("Esc STOP")
