"""Only emulated boards exist for these tests: the computer's own ports and drives are hidden."""

import sys
from contextlib import ExitStack

import pytest

from giveway import cli
from giveway.emulation import EmulationUnavailable, micropython_executable


@pytest.fixture(autouse=True)
def usb(monkeypatch):
    """The list of USB ports that the system reports."""
    ports = []
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)
    for module in "diagnosis", "remedies":
        monkeypatch.setattr(f"giveway.deploy.{module}.drives_with", lambda _name: [])
    return ports


@pytest.fixture(scope="package", autouse=True)
def emulation():
    try:
        micropython_executable()
    except EmulationUnavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture
def enter():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs giveway in an empty folder, and gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["giveway", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code, *capsys.readouterr()

    return call
