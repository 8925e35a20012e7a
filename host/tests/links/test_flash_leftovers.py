"""`giveway flash` on boards with a previous owner's boot.py or main.py."""

import time

import pytest

from giveway.deploy.flashing import flash
from giveway.emulation.fleets import blank_fleet
from giveway.fleet.opening import open_client

CHDIR = 'import os\n\nos.chdir("sd")\n'
SLOW = "import time\n\ntime.sleep(12)  # stands for waiting on Wi-Fi\n"
ENDLESS = "import time\nwhile True:\n    time.sleep_ms(50)\n"
CATCHING = """
import machine, time
open('started', 'w').close()
caught = 0
while caught < {times}:
    try:
        time.sleep_ms(50)
    except KeyboardInterrupt:
        caught += 1
        {then}
"""
DEAF = "import micropython\nmicropython.kbd_intr(-1)\nopen('started', 'w').close()\n" + ENDLESS


@pytest.fixture
def left_with(enter):
    """Gives a fleet of one board that has been started with these files."""

    def start(**scripts):
        lab = enter(blank_fleet(1))
        (board,) = lab.emulators
        (board.folder / "sd").mkdir()
        for name, text in scripts.items():
            (board.folder / f"{name}.py").write_text(text)
        board.reset()
        while "started" in scripts.get("main", "") and not (board.folder / "started").exists():
            time.sleep(0.02)
        return lab, board.folder

    return start


def starts_after_a_reset(lab):
    lab.emulators[0].reset()
    with open_client(lab.boards[0]) as client:
        return client.hello(30).id == lab.boards[0].id


@pytest.mark.long
def test_a_slow_boot_py_is_waited_for_and_stays(left_with, command):
    lab, folder = left_with(boot=SLOW)
    assert command("flash", lab.file)[0] == command("doctor", lab.file)[0] == 0
    assert (folder / "boot.py").read_text() == SLOW


@pytest.mark.parametrize(
    ("boot", "cause"),
    [(CHDIR, "changes the working folder to '/sd"), (ENDLESS, "does not end")],
    ids=["chdir", "endless"],
)
def test_a_boot_py_that_keeps_main_py_from_starting_is_renamed(
    left_with, command, monkeypatch, boot, cause
):
    if boot == ENDLESS:
        monkeypatch.setattr("giveway.links.deadlines.BOOT_S", 1)
        monkeypatch.setattr("giveway.links.deadlines.START_UP_S", 4)
    lab, folder = left_with(boot=boot, boot_kept_1="older")
    code, out, _ = command("flash", lab.file)
    assert (code, cause in out, "is now boot_kept_2.py" in out) == (0, True, True)
    assert [path.read_text() for path in sorted(folder.glob("boot*"))] == ["older", boot]
    assert starts_after_a_reset(lab)


def test_a_boot_py_that_fails_is_quoted(left_with):
    lab, folder = left_with(boot="raise OSError('no SD card')")
    (result,) = flash(lab.boards)
    assert "starts only by hand" in result.error
    assert "OSError: no SD card" in result.error
    assert (folder / "boot.py").exists()


@pytest.mark.parametrize(
    "main",
    [
        pytest.param(CATCHING.format(times=8, then=""), id="loses some, as in timers"),
        pytest.param(
            CATCHING.format(times=10**6, then=""), id="catches all", marks=pytest.mark.long
        ),
        pytest.param(
            CATCHING.format(times=1, then="machine.reset()"),
            id="resets at Ctrl-C",
            marks=pytest.mark.long,
        ),
        pytest.param("import machine, time\ntime.sleep_ms(300)\nmachine.reset()", id="resets"),
    ],
)
def test_a_main_py_that_resists_is_stopped_and_kept(left_with, main):
    lab, folder = left_with(main=main)
    (result,) = flash(lab.boards)
    assert result.error is None
    assert (folder / "main_kept_1.py").read_text() == main


@pytest.mark.long
def test_advice_for_a_board_that_ignores_ctrl_c_leads_in_no_circle(left_with, command):
    lab, folder = left_with(main=DEAF)
    assert "scan --interrupt" in command("doctor", lab.file)[1]
    for arguments in ("flash", lab.file), ("scan", "--interrupt", lab.boards[0].port):
        code, out, err = command(*arguments)
        assert (code, "turns Ctrl-C off" in out + err) == (1, True)
        assert "giveway doctor" not in out + err
        assert "giveway flash" not in out + err
    assert (folder / "main.py").read_text() == DEAF
