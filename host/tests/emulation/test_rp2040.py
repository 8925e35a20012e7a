"""The stock commands, on emulated RP2040 chips that boot the XRP's own MicroPython."""

import json
import os
import subprocess
import sys
from pathlib import Path

import mpy_cross
import pytest
import serial

from giveway.deploy import mpremote
from giveway.deploy.installation import Installation, take_inventory
from giveway.emulation import emulated_boards
from giveway.errors import InputError

BETA_IMAGE = "beta-rp2040-1.25.uf2"
INSTALL = """
import pathlib, sys
from giveway.deploy import mpremote
mpremote.install(sys.argv[1], pathlib.Path(sys.argv[2]))
"""
NOT_IN_DEFAULTS = {"dashboard", "gamepad", "motor_group", "puppet", "resetbot"}
WITH_TIMERS = """
import time
from XRPLib.defaults import imu
while imu.is_connected():
    print('timers run')
    time.sleep_ms(20)
"""


@pytest.fixture
def xrp():
    if not os.environ.get("GIVEWAY_VENDOR"):
        pytest.skip("GIVEWAY_VENDOR does not name the vendors' folder: see docs/emulation.md.")
    return Path(os.environ["GIVEWAY_VENDOR"], "xrp")


def test_only_an_rp2040_s_image_is_taken(xrp, tmp_path):
    causes = {xrp / "rp2350-1.28.uf2": "another chip", xrp / "XRPLib/imu.py": "not a UF2"}
    for image, cause in {**causes, tmp_path / "absent.uf2": "cannot be read"}.items():
        with pytest.raises(InputError, match=cause), emulated_boards(1, "rp2040", image=image):
            pass


@pytest.mark.long
def test_a_watchdog_is_disarmed_without_a_reset_and_there_is_no_radio(xrp, monkeypatch):
    """A hard reset before the copy would have the computer mount a Pololu robot's drive."""
    with emulated_boards(1, "rp2040", image=xrp / BETA_IMAGE) as (board,):
        printed = mpremote.execute(
            board.port,
            "import machine, network; machine.WDT(timeout=8000); network.WLAN().active(1)",
        )
        assert "Failed to start CYW43" in printed
        states = []

        def copy(port, *_):
            registers = "machine.mem32[0x40058000] >> 30 & 1, machine.mem32[0x40058008]"
            states.append(mpremote.execute(port, f"import machine; print({registers})").split())

        monkeypatch.setattr(mpremote, "copy", copy)
        copy(board.port)
        Installation(board.port, take_inventory(board.port), {"main.py": b""}).perform()
        assert states == [["1", "0"], ["0", "0"]]  # Whether it is armed, and has reset the chip.


def compile_library(xrp, folder):
    """XRPLib as it is, but compiled here: the emulated chip would take minutes over it."""
    for source in *xrp.glob("XRPLib/*.py"), *xrp.glob("phew/*.py"):
        if source.stem not in NOT_IN_DEFAULTS:
            target = folder / "lib" / source.relative_to(xrp).with_suffix(".mpy")
            target.parent.mkdir(parents=True, exist_ok=True)
            assert mpy_cross.run("-s", source.name, "-o", str(target), str(source)).wait() == 0


@pytest.mark.long
def test_a_first_day_with_two_xrps(xrp, tmp_path, monkeypatch):
    monkeypatch.setenv("GIVEWAY_TIME_SCALE", "30")

    def python(*arguments):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True
        )
        print(done.stdout)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def giveway(*arguments):
        return json.loads(python("-m", "giveway", *arguments, "--json"))

    with emulated_boards(2, "rp2040", image=xrp / BETA_IMAGE) as (first, second):
        found = giveway("scan", first.port, second.port)["boards"]
        assert [board["id"] for board in found] == [first.id, second.id]
        assert [board["architecture"] for board in giveway("flash")["boards"]] == ["armv6m"] * 2
        giveway("doctor", "fleet.toml")
        run = "run", "tunnel-to-goal", "--method", "cq", "--episodes", 2, "--max-ticks", 30
        assert giveway(*run, "--on", "fleet.toml")["tables_crc"] == giveway(*run)["tables_crc"]

        second.unplug()
        compile_library(xrp, tmp_path / "board")
        (tmp_path / "board/main.py").write_text(WITH_TIMERS)
        python("-c", INSTALL, first.port, tmp_path / "board")
        with serial.Serial(first.port, timeout=600) as line:
            printed = line.read_until(b"timers run")
        assert printed.endswith(b"timers run"), printed
        (tmp_path / "xrp.toml").write_text(f'[[robots]]\nport = "{first.port}"\nchassis = "xrp"')
        assert giveway("flash", "xrp.toml")["boards"][0]["main_kept_as"] == "main_kept_1.py"

        figures = json.loads(python(Path(__file__).with_name("xrp_figures.py"), "xrp.toml"))
        checks = {each["check"]: each for each in giveway("doctor", "xrp.toml")["findings"]}
        assert checks["control"]["level"] == checks["memory"]["level"] == "ok"
        assert f"{figures['longest_control_period_ms']} ms" in checks["control"]["text"]
