"""The base class of every method."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from giveway.engine.method import AbstractMethod
from giveway.engine.records import Records
from giveway.engine.spec import Spec, Trained
from giveway.engine.state import Edit, State
from giveway.engine.tables import Tables
from giveway.errors import InputError, option
from giveway.files.text import suggestion
from giveway.methods import METHODS
from giveway.methods.settings import Settings
from giveway.methods.sources import installed_methods
from giveway.methods.statistics.windows import grown, needs_room
from giveway.worlds import World
from giveway_core.layout import ACTIONS, ENTRY_WORDS, LEARNER

OwnSettings = TypeVar("OwnSettings", bound=Settings)


class Test(NamedTuple):
    """A reason for an edit: a statistical test, or a plain rule if it has no p-value."""

    name: str
    p_value: Callable[[float, int], float] | None = None  # (statistic, degrees of freedom)


class Method(AbstractMethod, Generic[OwnSettings]):
    """A method with checked settings, which can start from an earlier run's tables."""

    settings_class: type[OwnSettings]
    settings: OwnSettings
    follows_routes: ClassVar[bool] = False  # It can give a robot a new goal in mid-episode.
    # Fields within `memory` that released checkpoints name differently: the old name, and today's.
    renamed_memory: ClassVar[Mapping[str, str]] = {}

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        game = self.game
        if game.methods and spec.method not in game.methods:
            raise InputError(
                f"{option('method', spec.method)} cannot play {spec.world.name}.",
                f"Choose {', '.join(game.methods)}.",
            )
        if spec.is_continuous and not self.follows_routes:
            raise InputError(
                f"{spec.world.name} has routes, and {spec.method} learns one goal for each robot.",
                f"Use {option('method', 'pcq')}.",
            )
        _check_method_names(spec.world)
        sources = {
            spec.world.name: game.settings,
            f"{spec.world.name}, [settings.{spec.method}]:": spec.world.settings.get(
                spec.method, {}
            ),
            option("settings"): spec.settings,
        }
        self.settings = self.settings_class.merged(spec.method, sources)

    def inherited_tables(self, robot: int, start: Trained) -> Tables:
        """Return what a robot learned in an earlier run, with this run's settings."""
        tables, world, earlier = self.initial_tables(robot), self.spec.world, start.spec.world
        if (world.rows, world.walls) != (earlier.rows, earlier.walls):
            raise start_error(start, f"it was learned on {earlier.name}.", "Use that map.")
        if [task.goal for task in world.tasks] != [task.goal for task in earlier.tasks]:
            raise start_error(start, "its robots had other goals.", "Use its tasks.")
        source, method = start.tables[robot], option("method", start.spec.method)
        kind = [LEARNER, ACTIONS, ENTRY_WORDS]
        if (tables.words[kind] != source.words[kind]).any() or tables.scale != source.scale:
            raise start_error(
                start,
                "its tables do not suit this run.",
                f"Use {method} {option('rules', start.spec.rules)}.",
            )
        if source.entry_count > len(tables.slots):
            raise start_error(
                start,
                f"a robot has {source.entry_count} augmented entries, and "
                f"this run has room for {len(tables.slots)}.",
                f"Use {method} {option('settings')} capacity={len(source.slots)}.",
            )
        tables.adopt(source)
        return tables

    def attend(self, state: State) -> Records[Edit] | None:
        """Do in Python what a kernel asked for by `wants_host`, and return any edits to push.

        By default, make room in `memory.store`, the sample windows.
        """
        if hasattr(self.memory, "store") and needs_room(self.memory.store):
            self.memory = self.memory._replace(store=grown(self.memory.store))
        return None

    def migrate_memory(self, arrays: dict[str, Any]) -> None:
        """Apply `renamed_memory` to the arrays' keys, and to the fields of their records."""

        def renamed(names: Iterable[str]) -> list[str]:
            return [self.renamed_memory.get(name, name) for name in names]

        for key in list(arrays):
            array = arrays.pop(key)
            if array.dtype.names:
                array.dtype.names = renamed(array.dtype.names)
            arrays[".".join(renamed(key.split(".")))] = array


def start_error(start: Trained, cause: str, remedy: str) -> InputError:
    """Return the error for an earlier run that this one cannot start from."""
    return InputError(f"{option('start', start.name)}: {cause}", remedy)


def _check_method_names(world: World) -> None:
    for name in world.settings:
        if name not in METHODS and name not in installed_methods():
            raise InputError(
                f"{world.name}, [settings.{name}]: no such method.{suggestion(name, METHODS)}",
                f"Choose {', '.join(METHODS)}. For another, use {option('settings')}.",
            )
