"""Finds a world by name or path, and gives it the robots that were asked for."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from giveway.errors import InputError
from giveway.files.reading import Location, read_text
from giveway.files.text import quoted, suggestion
from giveway.worlds.floor import Floor, WorldError
from giveway.worlds.limits import MAX_WORLD_BYTES
from giveway.worlds.movingai import read_map, read_scenario
from giveway.worlds.pursuit import PURSUIT
from giveway.worlds.tasks import with_random_tasks
from giveway.worlds.toml_reader import WorldFile
from giveway.worlds.world import World, parse_world

BUILT_IN = (
    "grid-game-2",
    "tunnel-to-goal",
    "tunnel-to-goal-3",
    "two-robot",
    "isr",
    "cit",
    "cmu",
    "bottleneck",
)
TRAINING_GRID = "training-grid"  # Built in too, but no benchmark: it has no goals.
DEFAULT_ROBOTS = 2
_ROS_SUFFIXES = (".yaml", ".yml")
_HINTS = {
    ".scen": " Name its .map as the world, and pass this with --scen.",
    ".pgm": " Name the .yaml file that describes this image.",
    ".png": " Name the .yaml file that describes this image.",
}


def load_world(
    source: str | Path,
    *,
    scen: Path | None = None,
    robots: int | None = None,
    seed: int = 0,
    cell_size: float | None = None,
) -> World:
    """A built-in world, or the one in a world .toml, a Moving AI .map or a ROS .yaml.

    `scen` and `robots` replace a world's own robots: with the first tasks of a Moving AI scenario,
    or else with random tasks from `seed`. `cell_size` is in metres: a ROS map is cut into such
    cells, and robots with a chassis drive them.
    """
    world = _load(source, scen, robots, seed, cell_size)
    if cell_size in (None, world.cell_size):
        return world
    if world is PURSUIT:
        raise InputError("pursuit is never driven. Leave out --cell-size.")
    try:
        return replace(world, cell_size=cell_size)
    except WorldError as error:
        raise InputError(f"--cell-size {cell_size:g}: {error}") from None


def _load(
    source: str | Path, scen: Path | None, robots: int | None, seed: int, cell_size: float | None
) -> World:
    path = Path(source)
    suffix = path.suffix.lower()
    floor: Floor
    if suffix in _ROS_SUFFIXES:
        from giveway.worlds.ros import read_ros_map

        floor = read_ros_map(path, cell_size)
    elif str(source).lower() == PURSUIT.name:
        if scen is not None or robots not in (None, len(PURSUIT.tasks)):
            raise InputError("pursuit has its own two predators. Leave out --scen and --robots.")
        return PURSUIT
    elif suffix == ".map":
        floor = read_map(path)
    else:
        file = (
            WorldFile(read_text(path, MAX_WORLD_BYTES), str(path))
            if suffix == ".toml"
            else _built_in(path)
        )
        if scen is None and robots is None:
            return file.world()
        floor = file.floor()
    if scen is not None:
        return read_scenario(Path(scen), floor, robots)
    try:
        return with_random_tasks(floor, DEFAULT_ROBOTS if robots is None else robots, seed)
    except WorldError as error:
        raise Location(str(source)).error(str(error)) from None


def restore_world(text: str, source_name: str) -> World:
    """The world whose `to_toml` gave this text."""
    return PURSUIT if text == PURSUIT.to_toml() else parse_world(text, source_name)


def _built_in(source: Path) -> WorldFile:
    name, known = str(source).lower(), (*BUILT_IN, TRAINING_GRID, PURSUIT.name)
    if name not in (*BUILT_IN, TRAINING_GRID):
        hint = _HINTS.get(source.suffix.lower(), suggestion(name, known))
        raise InputError(
            f"there is no world {quoted(str(source))}.{hint} "
            f"A world is a .toml, .map or .yaml file, or one of: {', '.join(known)}."
        )
    resource = files("giveway.worlds") / "built_in" / f"{name}.toml"
    return WorldFile(resource.read_text(encoding="utf-8"), resource.name)
