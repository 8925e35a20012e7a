"""What the terminal console shows. Alarms and keys always fit, and the floor gets what is left."""

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from giveway.console.source import MODES
from giveway.console.viewer import Viewer
from giveway.console.why import why
from giveway.engine.state import NOBODY
from giveway.files.text import counted, printable
from giveway.reports.health import RobotHealth
from giveway.worlds import Position
from giveway.worlds.drawing import VISITOR, draw

_ALARM = "bold white on red"
_LIVE_KEYS = "p pause/resume  n step  s save  c clear  Tab robot  r run  q quit"
_REPLAY_KEYS = "p play  n b tick  ] [ episode  Tab robot  r run  q quit"
# As the terminal narrows, the last go first.
_BY_IMPORTANCE = "Loss", "Retries", "Round trip", "Free memory", "Table", "Battery", "Link"
_MOST_ALARM_LINES = 5


def screen_lines(viewer: Viewer, message: str, console: Console, height: int | None) -> list[Text]:
    """Return the screen's lines. Without a height, nothing is left out but the keys."""
    source, snapshot = viewer.source, viewer.snapshot
    fleet = sorted(source.fleet(), key=lambda robot: robot.state == "ok")
    alarms = [f"{robot.name} {robot.state}: {robot.fault}" for robot in fleet if robot.fault]
    if source.mode == "stopped":
        alarms.insert(0, f"EMERGENCY STOP: {source.cause}. Press c to clear it.")
    alarms += [f"THE RUN FAILED: {source.failure}"] if source.failure else []
    alarms += [source.how_to_resume] if source.how_to_resume else []
    alarms += [f"THE SAVE FAILED: {source.save_failure}"] if source.save_failure else []
    wrapped = Text("\n".join(map(printable, alarms)), _ALARM).wrap(console, console.width)
    head = [
        Text(f"{source.title}: {source.subtitle}", "bold"),
        Text(f"{MODES[source.mode]}  {viewer.clock(snapshot)}"),
        *(wrapped[: height and _MOST_ALARM_LINES] if alarms else ()),
    ]
    if request := source.request:
        steps = [*request.notes, *(pose.instruction for pose in request.poses)]
        lines = [*Text("\n".join(map(printable, steps)), "yellow").wrap(console, console.width)]
        if height and len(lines) > height // 2:
            lines[height // 2 :] = [Text("The run's own terminal lists the rest.", "dim")]
        head += [*lines, Text("Press g when the floor is clear, and the robots drive.", "bold")]
    if restarted := [robot.name for robot in fleet if robot.restarts and source.is_live]:
        head.append(Text(f"Restarted and restored: {', '.join(restarted)}", "yellow"))
    found = why(viewer, snapshot)
    foot = [
        *Text(" ".join([found.headline, *found.sentences])).wrap(console, console.width),
        Text(),
    ]
    health = _health(fleet, console.width)
    if height is None:
        return [*head, *_floor(viewer, console.width, None), *foot[:-1], *health]
    keys = _LIVE_KEYS if source.is_live else _REPLAY_KEYS
    foot = [
        *foot[:2],
        Text(printable(message), "bold"),
        Text.assemble(("Esc STOP", _ALARM), "  ", keys),
    ]
    room = max(2, height - len(head) - len(foot))
    floor = _floor(viewer, console.width, room - min(len(health), room // 2))
    if len(health) > room - len(floor) > 0:
        shown = room - len(floor) - 1
        health[shown:] = [Text(f"and {counted(len(health) - shown, 'more robot')}", "dim")]
    return [*head, *floor, *health, *[Text()] * (room - len(floor) - len(health)), *foot]


def _floor(viewer: Viewer, width: int, height: int | None) -> list[Text]:
    """Draw the floor, or the part round the chosen robot if it is too large."""
    world, snapshot = viewer.source.spec.world, viewer.snapshot
    robots: list[Position | None] = list(viewer.source.positions)
    if snapshot:
        move = snapshot.trajectory.moves[max(0, snapshot.played - 1)]
        cells = move["cell" if snapshot.played else "origin"].copy()
        cells[~move["is_on_floor"]] = NOBODY
        robots = [None if cell == NOBODY else world.positions[cell] for cell in cells]
    for pose in viewer.poses:
        cell = round(pose.x), round(pose.y)
        robots[pose.robot] = cell if world.contains(cell) else None
    marks = dict.fromkeys(_visitors(viewer), VISITOR)
    if height is None:
        return list(draw(world, robots, marks, width=width).split())
    narrowest = world.width + len({near[0] for near, _ in world.walls}) + 8
    lines = list(draw(world, robots, marks, width=max(width, narrowest)).split())
    x, y = robots[viewer.robot] or (0, 0)
    longest = max(map(len, lines))
    left = _window(x * longest // world.width, width, longest)
    top = _window(2 + y * (len(lines) - 3) // world.height, height, len(lines))
    return [line[left : left + width] for line in lines[top : top + height]]


def _visitors(viewer: Viewer) -> list[Position]:
    snapshot, positions = viewer.snapshot, viewer.source.spec.world.positions
    if viewer.episode is None or not snapshot or not len(snapshot.trajectory.visitors):
        return [position for position in viewer.source.visitors if position]
    visitors = snapshot.trajectory.visitors[max(0, snapshot.played - 1)]
    return [positions[at] for at in visitors["cell" if snapshot.played else "origin"] if at >= 0]


def _window(middle: int, size: int, whole: int) -> int:
    return max(0, min(middle - size // 2, whole - size))


def _health(fleet: list[RobotHealth], width: int) -> list[Text]:
    if not fleet:
        return []
    columns = [["", *(robot.name for robot in fleet)], ["State", *(robot.state for robot in fleet)]]
    for heading in dict.fromkeys([*_BY_IMPORTANCE, *fleet[0].figures]):
        column = [heading, *(robot.figures[heading] for robot in fleet)]
        if sum(max(map(cell_len, each)) + 2 for each in (*columns, column)) <= width:
            columns.append(column)
    widths = [max(map(cell_len, column)) for column in columns]
    styles = ["dim", *("" if robot.state == "ok" else _ALARM for robot in fleet)]
    rows = zip(zip(*columns, strict=True), styles, strict=True)
    return [Text("  ".join(map(str.rjust, row, widths)), style) for row, style in rows]
