"""What a run is a function of: the world, the rules, the method, its settings and the seed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from giveway.engine import DEFAULT_METHOD
from giveway.engine.tables import Tables
from giveway.errors import InputError
from giveway.worlds import World
from giveway.worlds.pursuit import Pursuit

RuleSet = Literal["physical", "thesis"]
Arrival = Literal["stay", "leave"]

MAX_EPISODES = 10_000_000
MAX_TICKS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Trained:
    """What an earlier run has learned, for another to start from."""

    name: str
    spec: "Spec"
    tables: list[Tables]
    knowledge: Mapping[str, Any]  # What the host had learned; its meaning belongs to the method.


@dataclass(frozen=True)
class Spec:
    """The options of `giveway run` that decide its result. None stands for the default."""

    world: World
    method: str = DEFAULT_METHOD
    rules: RuleSet = "physical"
    arrival: Arrival | None = None
    order: tuple[int, ...] | None = None
    slip: float = 0.0
    episodes: int = 1000
    evaluate: int = 0
    seed: int = 0
    max_ticks: int | None = None
    settings: Mapping[str, float | str] = field(default_factory=dict)
    start: Trained | None = None
    plan: bool = True
    stall: int = 0  # In each episode one robot, drawn by lot, cannot move for so many ticks.

    def __post_init__(self) -> None:
        _require(self.rules in get_args(RuleSet), "rules", self.rules, "physical or thesis")
        arrivals = (None, *get_args(Arrival))
        _require(self.arrival in arrivals, "arrival", self.arrival, "stay or leave")
        _require(0 <= self.slip < 1, "slip", self.slip, "a probability from 0 up to, but not, 1")
        for option, count in ("episodes", self.episodes), ("evaluate", self.evaluate):
            _require(0 <= count <= MAX_EPISODES, option, count, f"0 to {MAX_EPISODES:,}")
        _require(self.episodes + self.evaluate > 0, "episodes", 0, "at least 1, or --evaluate")
        _require(self.seed >= 0, "seed", self.seed, "a whole number from 0 up")
        _require(0 <= self.stall <= MAX_TICKS, "stall", self.stall, f"0 to {MAX_TICKS:,} ticks")
        ticks = self.tick_limit
        _require(1 <= ticks <= MAX_TICKS, "max-ticks", ticks, f"1 to {MAX_TICKS:,}")
        if isinstance(self.world, Pursuit):
            self._refuse_grid_rules()
        if self.order is not None and self.is_continuous:
            raise InputError(
                f"--order: robots on the routes of {self.world.name} never finish. Leave it out."
            )
        if self.order is not None:
            is_complete = sorted(self.order) == list(range(self.robots))
            wanted = f"each robot from 0 to {self.robots - 1} once, in their order of arrival"
            _require(is_complete, "order", ",".join(map(str, self.order)), wanted)

    @property
    def robots(self) -> int:
        return len(self.world.tasks)

    @property
    def is_continuous(self) -> bool:
        """Whether robots loop over routes. Each episode then goes on from where the last ended."""
        return any(task.route for task in self.world.tasks)

    @property
    def repeats_starts(self) -> bool:
        return not self.is_continuous and all(task.start for task in self.world.tasks)

    @property
    def may_wait(self) -> bool:
        return self.rules == "physical"

    @property
    def may_exchange(self) -> bool:
        is_allowed = self.rules == "thesis" or isinstance(self.world, Pursuit)
        return is_allowed and self.world.thesis_exchange

    @property
    def actions(self) -> int:
        return 4 + self.may_wait

    @property
    def tick_limit(self) -> int:
        default = max(1000, 20 * self.world.longest_path)
        return default if self.max_ticks is None else self.max_ticks

    def options(self) -> dict[str, Any]:
        """Return every field but `world` and `start`, as JSON values."""
        options = {each.name: getattr(self, each.name) for each in fields(self)}
        del options["world"], options["start"]
        return options | {"settings": dict(self.settings)}

    def stays(self, goals: list[int]) -> list[bool]:
        """Which robots stay on the floor at these goals. A shared goal is always an exit."""
        stay = self.arrival == "stay" or (self.arrival is None and self.rules == "physical")
        users = Counter(
            goal for goal, task in zip(goals, self.world.tasks, strict=True) if not task.route
        )
        tasks = zip(goals, self.world.tasks, strict=True)
        return [stay and users[goal] == 1 and not task.route for goal, task in tasks]

    def _refuse_grid_rules(self) -> None:
        for option in "rules", "arrival", "order", "slip", "stall":
            if getattr(self, option) != getattr(Spec, option):
                raise InputError(f"--{option}: {self.world.name} has its own rules. Leave it out.")


def _require(is_valid: bool, option: str, value: object, wanted: str) -> None:
    if not is_valid:
        raise InputError(f"--{option} {value}: give {wanted}.")
