"""Finds a world by name or path, and gives it the robots that were asked for."""

import logging
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from giveway.errors import InputError, option
from giveway.files.reading import Location, read_text
from giveway.files.text import quoted, suggestion
from giveway.worlds.assignment import Instance, with_first_tasks, with_random_tasks
from giveway.worlds.floor import WorldError
from giveway.worlds.formats import IMAGE_SUFFIXES, lorr, movingai
from giveway.worlds.limits import MAX_WORLD_BYTES
from giveway.worlds.pursuit import PURSUIT
from giveway.worlds.toml_reader import WorldFile, parse_world
from giveway.worlds.world import World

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
# Built in too: their maps do not say everything.
HIDDEN_TRUTH = ("slow-patch", "shared-lane", "visitor")
TRAINING_GRID = "training-grid"  # Built in too, but no benchmark: it has no goals.
DEFAULT_ROBOTS = 2

_log = logging.getLogger(__name__)


def load_world(
    source: str | Path,
    *,
    scen: Path | None = None,
    robots: int | None = None,
    seed: int = 0,
    cell_size: float | None = None,
    map_name: str | None = None,
) -> World:
    """Return a built-in world, or the one in a .toml, .map, .yaml or .json file.

    `scen` replaces a world's own robots with the tasks of a Moving AI scenario. `robots` takes the
    first tasks of a scenario or of another tool's problem, and otherwise draws random tasks from
    `seed`. `cell_size` is in metres: a ROS map is cut into such cells, and robots with a chassis
    drive them. `map_name` chooses one map of a POGEMA file.
    """
    path = Path(source)
    if path.suffix.lower() in (".yaml", ".yml"):
        world = assign_tasks(_read_yaml(path, cell_size, map_name), str(path), scen, robots, seed)
    else:
        _refuse_map_name(path, map_name)
        world = _load(path, scen, robots, seed)
    if cell_size in (None, world.cell_size):
        return world
    if world is PURSUIT:
        raise InputError("pursuit is never driven.", f"Leave out {option('cell_size')}.")
    try:
        return replace(world, cell_size=cell_size)
    except WorldError as error:
        raise error.at(Location(option("cell_size", cell_size))) from None


def assign_tasks(
    instance: Instance, source_name: str, scen: Path | None, robots: int | None, seed: int
) -> World:
    """Give a floor the tasks of a scenario, or else those of its own file, or else random ones."""
    floor, file = instance.floor, Location(source_name)
    if scen is not None:
        return movingai.read_scenario(Path(scen), floor, robots)
    if instance.tasks is not None:
        world = with_first_tasks(floor, instance.tasks, robots, file)
        if instance.caveat:
            _log.warning("%s: %s", source_name, instance.caveat)
        return world
    try:
        robots = DEFAULT_ROBOTS if robots is None else robots
        return with_random_tasks(floor, robots, seed, starts=instance.starts, goals=instance.goals)
    except WorldError as error:
        raise error.at(file) from None


def restore_world(text: str, source_name: str) -> World:
    """Return the world whose `to_toml` gave this text."""
    return PURSUIT if text == PURSUIT.to_toml() else parse_world(text, source_name)


def _load(path: Path, scen: Path | None, robots: int | None, seed: int) -> World:
    suffix = path.suffix.lower()
    if str(path).lower() == PURSUIT.name:
        if scen is not None or robots not in (None, len(PURSUIT.tasks)):
            remedy = f"Leave out {option('scen')} and {option('robots')}."
            raise InputError("pursuit has its own two predators.", remedy)
        return PURSUIT
    if suffix == ".map":
        instance = Instance(movingai.read_map(path))
    elif suffix == ".json":
        instance = lorr.read_problem(path)
    else:
        file = (
            WorldFile(read_text(path, MAX_WORLD_BYTES), str(path))
            if suffix == ".toml"
            else _built_in(path)
        )
        if scen is None and robots is None:
            return file.world()
        instance = Instance(file.floor())
    return assign_tasks(instance, str(path), scen, robots, seed)


def _read_yaml(path: Path, cell_size: float | None, map_name: str | None) -> Instance:
    """Read a YAML file in the format that its keys show."""
    # Imported here, so that other worlds load without PyYAML and Pillow.
    from giveway.files.yaml_document import read_yaml
    from giveway.worlds.formats import cbs, pogema, ros

    root = read_yaml(path, MAX_WORLD_BYTES)
    if ros.is_map(root):
        _refuse_map_name(path, map_name)
        return Instance(ros.read_map(path, root, cell_size))
    if cbs.is_instance(root):
        _refuse_map_name(path, map_name)
        return cbs.read_instance(root)
    if pogema.is_map_file(root):
        return pogema.read_map(root, map_name)
    raise Location(str(path)).error(
        "its keys fit no known format.",
        "A YAML world is a ROS map (with image and resolution), a libMultiRobotPlanning instance "
        "(with map and agents) or a POGEMA map file (with rows of . and # under each map's name).",
    )


def _refuse_map_name(path: Path, map_name: str | None) -> None:
    if map_name is not None:
        cause = "only a POGEMA map file holds maps to choose from."
        raise Location(str(path)).error(cause, f"Leave out {option('map_name')}.")


def _built_in(source: Path) -> WorldFile:
    name, known = str(source).lower(), (*BUILT_IN, *HIDDEN_TRUTH, TRAINING_GRID, PURSUIT.name)
    if name in (*BUILT_IN, *HIDDEN_TRUTH, TRAINING_GRID):
        resource = files("giveway.worlds") / "built_in" / f"{name}.toml"
        return WorldFile(resource.read_text(encoding="utf-8"), resource.name)
    remedies = {
        ".scen": f"Name its .map as the world, and pass this with {option('scen')}.",
        **dict.fromkeys(IMAGE_SUFFIXES, "Name the .yaml file that describes this image."),
        **dict.fromkeys((".agents", ".tasks"), "Name the .json file of this problem."),
    }
    any_world = f"A world is a .toml, .map, .yaml or .json file, or one of: {', '.join(known)}."
    raise InputError(
        f"there is no world {quoted(str(source))}.{suggestion(name, known)}",
        remedies.get(source.suffix.lower(), any_world),
    )


def built_in_names() -> list[str]:
    """Return the names of all the built-in worlds that a world file describes."""
    folder = files("giveway.worlds") / "built_in"
    return sorted(resource.name.removesuffix(".toml") for resource in folder.iterdir())
