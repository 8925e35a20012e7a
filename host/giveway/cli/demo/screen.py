"""The demo in a terminal: animated on a screen, and as a few drawings when piped."""

import time
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from giveway.cli.demo.script import Example
from giveway.engine.simulation import Slice
from giveway.files.text import counted
from giveway.methods.pcq.method import Pcq
from giveway.runs.edits import ListEdit, readable_edits
from giveway.runs.running import Result, Run
from giveway.worlds import World
from giveway.worlds.drawing import draw
from giveway.worlds.names import cell_name, robot_name

TICK_S = 0.1
VETOED_TICK_S = 0.03  # Robots can be stuck for dozens of ticks.


class Screen:
    """The demo's `Display` in a terminal."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._live = Live(console=console, transient=True)
        self._has_shown_conflict = False
        self._findings_shown = 0

    def __enter__(self) -> "Screen":
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def announce(self, message: str) -> None:
        self._console.print(Text(message))

    def begin(self, example: Example) -> None:
        self._console.print(Text.assemble("\n", (f"{example.name}: ", "bold"), example.description))
        if example.spec.world.zones:
            self._console.print(draw(example.spec.world))
        self._live.update(Spinner("dots", "Preparing. The first time, this compiles for a while."))

    def show_progress(self, example: Example, run: Run, progress: Slice | None) -> None:
        simulation, world = run.simulation, example.spec.world
        clock = simulation.state.clock[0]
        if progress is not None:
            for edit in readable_edits(progress.edits, simulation.method):
                if edit.p_value is not None:
                    self._console.print(Text(_test_result(edit, world), "cyan"))
        if world.zones and isinstance(simulation.method, Pcq):
            history = simulation.method.learned_times(simulation.state)["history"]
            for finding in history[self._findings_shown :]:
                self._console.print(Text(_finding(finding), "cyan"))
            self._findings_shown = len(history)
        is_vetoed = clock.is_running and any(robot.is_vetoed for robot in simulation.state.robots)
        floor = draw(world, simulation.positions)
        if is_vetoed and not self._has_shown_conflict:
            self._has_shown_conflict = True
            self._console.print(floor)
            self.announce(
                "Both want the same cell. The guard vetoes the moves, and scores them -10."
            )
        episodes = example.spec.episodes
        progress_text = f"Episode {simulation.episode + 1} of {episodes}"
        status = Text(
            f"{'After learning' if clock.is_frozen else progress_text}, tick {clock.tick}"
        )
        status.append("  conflict" if is_vetoed else "", "bold red")
        bar = ProgressBar(episodes, simulation.episode, width=30)
        self._live.update(Group(floor, status, bar))
        if self._console.is_terminal and example.is_shown(simulation.episode):
            self._live.refresh()
            time.sleep(VETOED_TICK_S if is_vetoed else TICK_S)

    def end(self, example: Example, result: Result) -> None:
        world = example.spec.world
        if world.zones:
            self._show_slow_cells(result)
            return
        marks: dict[tuple[int, int], str] = {}
        for robot, tables in enumerate(result.tables):
            name, cells = robot_name(robot), sorted({entry.cell for entry in tables.entries})
            for position in (world.positions[cell] for cell in cells):
                marks[position] = f"{marks.get(position, '').rstrip('!')}{name}!"
            places = " ".join(cell_name(world.positions[cell]) for cell in cells)
            self.announce(f"{name} looks out at {places}." if cells else f"{name} never looks.")
        self._console.print(draw(world, [None] * example.spec.robots, marks))

    def show_results(self, results: dict[str, Result]) -> None:
        table = Table(box=None, padding=(0, 1))
        table.add_column("")
        for heading in "Conflicts\nbefore", "\nafter", "\nin all", "Steps\nbefore", "\nafter":
            table.add_column(heading, justify="right")
        for name, result in results.items():
            first, last = result.episodes[0], result.episodes[-1]
            conflicts = first["conflicts"], last["conflicts"], result.summary["total_conflicts"]
            table.add_row(name, *map(str, conflicts), f"{first['steps']:g}", f"{last['steps']:g}")
        self._console.print("", table, "", sep="\n")
        optimum = next(iter(results.values())).summary["optimum"]
        self.announce(
            "Before is the first episode, and after is the last. Steps are per robot.\n"
            f"At the tunnel the optimum is {optimum:g}.\n"
            "Next, try: giveway run bottleneck --plan off"
        )

    def _show_slow_cells(self, result: Result) -> None:
        world, found = result.spec.world, result.summary["learned_times"]
        slow = [each for each in found["cells"] if each["is_slow"]] if found else []
        marks = {(each["cell"][0], each["cell"][1]): f"{each['time']:.0f}x" for each in slow}
        self.announce("The robots timed their moves. These cells take so many times as long:")
        self._console.print(draw(world, [None] * result.spec.robots, marks))


def _finding(event: dict[str, Any]) -> str:
    cells = ", ".join(map(cell_name, event["cells"]))
    subject = cells or f"robot {robot_name(event['robot'])}"
    evidence = f"{event['time']:.1f} times as long, from {counted(event['samples'], 'move')}"
    what = f"finds {event['finding']}: {subject}"
    return f"Host, in episode {event['episode'] + 1}, {what}\n      ({evidence})."


def _test_result(edit: ListEdit, world: World) -> str:
    assert edit.other is not None
    assert edit.other_cell is not None
    robot, other = robot_name(edit.robot), robot_name(edit.other)
    cell, other_cell = (cell_name(world.positions[at]) for at in (edit.cell, edit.other_cell))
    return (
        f"Host: {robot} earns {edit.mean:g} in place of {edit.expected:g} at {cell} when {other} "
        f"is at {other_cell}\n      ({edit.test} test, p = {edit.p_value:.2g}). "
        f"That state is pushed to {robot}."
    )
