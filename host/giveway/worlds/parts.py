"""All that a world holds besides its floor."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from giveway.worlds.floor import Floor, Position
from giveway.worlds.places import Station, Visitor, Zone
from giveway.worlds.tasks import Change, Task


@dataclass(frozen=True)
class WorldParts(Floor):
    """The fields of a `World`, without its checks.

    `thesis_exchange` says whether thesis rules let two robots exchange cells here. `settings`
    holds this world's own defaults for methods. `changes` are in order of episode. Idle robots
    wait on `parking`. No learner or planner reads `zones` or `visitors`.
    """

    tasks: tuple[Task, ...]
    changes: tuple[Change, ...] = ()
    thesis_exchange: bool = True
    settings: Mapping[str, Mapping[str, float]] = field(default_factory=dict, hash=False)
    _: KW_ONLY
    stations: tuple[Station, ...] = ()
    parking: tuple[Position, ...] = ()
    zones: tuple[Zone, ...] = ()
    visitors: tuple[Visitor, ...] = ()
