"""Runs giveway on Windows Python under Wine, against two emulated boards.

Usage: python scripts/windows/check.py [CHECK]...   Without names, all checks run.
`console` needs `twin` before it, and the checks that use the boards need `flash`.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from wine import windows_path, windows_python

import giveway
from giveway.console.headless import chromium
from giveway.emulation.fleets import blank_fleet
from giveway.fleet.emergency_stop import clear_robots, stop_robots
from giveway.fleet.fleet_file import Board
from giveway_core.driving import BY_CONSOLE

TIMEOUT_S = 600
RUN = "run", "bottleneck", "--method", "cq"
FLEET, RUN_FILE = "lab.toml", "zwölf π.run"
EPISODES = 5

# It holds the ports and does nothing, as `giveway calibrate` does while it waits for an answer.
LIBRARY_RUN = f"""
import giveway
spec = giveway.Spec(giveway.load_world("bottleneck"), "cq", episodes={EPISODES})
with giveway.started(spec, "{FLEET}") as run:
    run.advance(3)
    print("started", flush=True)
    input()
    run.fleet.clear()
    run.fleet.stop("giveway stop")
    print(run.finish().summary["tables_crc"])
"""


class Windows:
    """Starts Windows programs in a folder, and knows the boards as Linux sees them."""

    def __init__(self, stack: ExitStack) -> None:
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="giveway ü ")))
        self.boards: Sequence[Board] = stack.enter_context(blank_fleet(2)).boards
        # Windows Python does not start under Wine if its standard error is a file.
        copier = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=sys.stderr)
        self._errors = stack.enter_context(copier).stdin
        self._python, environment = stack.enter_context(windows_python())
        self._environment = environment | {"GIVEWAY_LIVE": windows_path(self.folder / "live")}
        text = "motors = false\n"
        for number, board in enumerate(self.boards, 40):
            port = Path(environment["WINEPREFIX"], f"dosdevices/com{number}")
            port.unlink(missing_ok=True)
            port.symlink_to(board.port)
            stack.callback(port.unlink)
            text += f'[[robots]]\nid = "{board.id}"\nport = "COM{number}"\n'
        (self.folder / FLEET).write_text(text, encoding="utf-8", newline="\r\n")

    @contextmanager
    def python(self, *arguments: str) -> Iterator["subprocess.Popen[str]"]:
        with subprocess.Popen(
            ["wine", self._python, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            cwd=self.folder,
            env=self._environment,
            encoding="utf-8",
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def giveway(self, *arguments: str, exit_code: int = 0) -> Any:
        """Run a command with `--json`, and return what it prints."""
        with self.python("-m", "giveway", *arguments, "--json") as process:
            printed = process.communicate(timeout=TIMEOUT_S)[0]
        assert process.returncode == exit_code, printed
        return json.loads(printed)

    def stop(self) -> list[str]:
        """Stop both boards from Windows. Return the titles of the runs that were held."""
        result = self.giveway("stop", FLEET)
        assert [robot["cause"] for robot in result["robots"]] == ["giveway stop"] * 2, result
        return list(result["runs"])

    def require_stopped(self) -> None:
        """Ask the boards from Linux. Each keeps the first cause."""
        causes = [robot.cause for robot in stop_robots(self.boards, BY_CONSOLE)]
        assert causes == ["giveway stop"] * 2, causes
        clear_robots(self.boards)


def linux_checksums() -> Any:
    spec = giveway.Spec(giveway.load_world("bottleneck"), "cq", episodes=EPISODES)
    return giveway.run(spec).summary["tables_crc"]


def twin(windows: Windows) -> None:
    summary = windows.giveway(*RUN, "--episodes", str(EPISODES), "--out", RUN_FILE)
    assert summary["tables_crc"] == linux_checksums()


def console(windows: Windows) -> None:
    command = "-m", "giveway", "monitor", "--no-browser", RUN_FILE
    with windows.python(*command) as process, chromium() as browser:
        assert process.stdout
        page = browser.new_page()
        page.set_default_timeout(1000 * TIMEOUT_S)
        page.goto(process.stdout.readline().split()[-1])
        page.wait_for_selector(".robot")


def flash(windows: Windows) -> None:
    results = windows.giveway("flash", FLEET)["boards"]
    assert [each["id"] for each in results] == [board.id for board in windows.boards]


def doctor(windows: Windows) -> None:
    findings = windows.giveway("doctor", FLEET)["findings"]
    assert sum(each["check"] == "link" for each in findings) == 2, findings


def run(windows: Windows) -> None:
    summary = windows.giveway(*RUN, "--episodes", str(EPISODES), "--on", FLEET)
    assert summary["tables_crc"] == linux_checksums()


def stop_without_a_run(windows: Windows) -> None:
    assert windows.stop() == []
    windows.require_stopped()


def stop_during_a_run(windows: Windows) -> None:
    with windows.python("-m", "giveway", *RUN, "--episodes", "100000", "--on", FLEET) as process:
        while not any((windows.folder / "live").glob("*.json")):
            assert process.poll() is None
            time.sleep(0.1)
        assert len(windows.stop()) == 1
        findings = windows.giveway("doctor", FLEET, exit_code=1)["findings"]
        assert sum("is in use" in each["text"] for each in findings) == 2, findings
    windows.require_stopped()


def stop_during_a_library_run(windows: Windows) -> None:
    with windows.python("-c", LIBRARY_RUN) as process:
        assert process.stdout
        assert process.stdout.readline().strip() == "started"
        assert windows.stop() == []
        printed = process.communicate("\n", TIMEOUT_S)[0]
    assert printed.strip() == str(linux_checksums()), printed
    windows.require_stopped()


def main(names: Sequence[str]) -> None:
    checks = [twin, console, flash, doctor, run]
    checks += [stop_without_a_run, stop_during_a_run, stop_during_a_library_run]
    known = [check.__name__ for check in checks]
    if unknown := set(names) - set(known):
        sys.exit(f"No check is called {min(unknown)}. Choose from: {' '.join(known)}")
    with ExitStack() as stack:
        windows = Windows(stack)
        for check in checks:
            if not names or check.__name__ in names:
                check(windows)
                print(f"passed: {check.__name__}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
