"""What a run is a function of: the world, the rules, the method, its settings and the seed."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from operator import itemgetter
from pathlib import PurePath
from typing import Any, Literal, Protocol, get_args

from giveway.engine import DEFAULT_METHOD
from giveway.engine.listed_job import ListedJob
from giveway.engine.method_name import MethodChoice, is_method_choice, method_name
from giveway.engine.tables import Tables
from giveway.errors import InputError, option
from giveway.worlds import World
from giveway.worlds.limits import MAX_ROBOTS
from giveway.worlds.pursuit import Pursuit

RuleSet = Literal["physical", "thesis"]
Arrival = Literal["stay", "leave"]

MAX_EPISODES = 10_000_000
MAX_TICKS = 1_000_000_000
MAX_MINUTES = 1_000_000
RECENT_EPISODES = 100  # What a summary covers, if there is no evaluation.

_LEFT_OUT: Any = None


class _MethodField(Protocol):
    """Tells type checkers that a field takes any choice of method, and then holds its name."""

    def __get__(self, spec: object, owner: object) -> str: ...
    def __set__(self, spec: object, method: MethodChoice) -> None: ...


@dataclass(frozen=True, eq=False)
class Trained:
    """What an earlier run has learned, for another to start from."""

    name: str
    spec: "Spec"
    tables: list[Tables]
    knowledge: Mapping[str, Any]  # What the host had learned; its meaning belongs to the method.

    @property
    def given_settings(self) -> Mapping[str, float | str]:
        """The settings that the user chose, without the method's and the world's defaults."""
        return self.spec.settings

    def settings_for(self, method: str) -> dict[str, float | str]:
        """Return the settings that a run of `method` inherits: none, unless it is the same method.

        `transfer` says what this run took from the one before it, so it is never passed on.
        """
        is_same = PurePath(method).name == PurePath(self.spec.method).name  # In any folder.
        given = self.given_settings if is_same else {}
        return {name: value for name, value in given.items() if name != "transfer"}


@dataclass(frozen=True)
class Spec:
    """The options of `giveway run` that decide its result.

    `method`, `settings` and `plan`, where left out, are those of `start`. Without a start they are
    pcq, none and True. `method` may be given as a class or a policy, and is read as a name.
    """

    world: World
    method: _MethodField = _LEFT_OUT
    rules: RuleSet = "physical"
    arrival: Arrival | None = None
    order: tuple[int, ...] | None = None
    slip: float = 0.0
    episodes: int = 1000
    evaluate: int = 0
    seed: int = 0
    max_ticks: int | None = None
    settings: Mapping[str, float | str] = _LEFT_OUT
    start: Trained | None = None
    plan: bool = _LEFT_OUT
    stall: int = 0  # In each episode one robot, chosen at random, cannot move for so many ticks.
    takes_jobs: bool = False  # Robots without a route get their goals from a dispatcher.
    jobs: tuple[ListedJob, ...] = ()  # They imply `takes_jobs`. The run ends with the last.
    minutes: float | None = None  # Of floor time, after which the run ends.

    def __post_init__(self) -> None:
        _require(isinstance(self.world, World), "world", self.world, "a World, from load_world")
        is_trained = isinstance(self.start, Trained | None)
        _require(is_trained, "start", self.start, "a result, or a run from read_run")
        self._fill_in_defaults()
        self._check_types()
        self._check_values()
        if self.is_one_episode:
            self._set("evaluate", int(not self.episodes))
            self._set("episodes", 1 - self.evaluate)

    @property
    def robots(self) -> int:
        return len(self.world.tasks)

    @property
    def is_continuous(self) -> bool:
        """Whether robots have routes or jobs, so that each episode goes on from the last."""
        return self.takes_jobs or any(task.route for task in self.world.tasks)

    @property
    def serves(self) -> bool:
        """Whether the run waits for jobs until it is interrupted."""
        return self.takes_jobs and not self.jobs

    @property
    def is_one_episode(self) -> bool:
        """Whether time or jobs, and no number of episodes, say when the robots' work ends."""
        return self.takes_jobs or (self.is_continuous and self.minutes is not None)

    @property
    def repeats_starts(self) -> bool:
        """Whether every episode begins with the robots on the same cells."""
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
        default = MAX_TICKS if self.is_one_episode else max(1000, 20 * self.world.longest_path)
        return default if self.max_ticks is None else self.max_ticks

    @property
    def summarised_episodes(self) -> range:
        """The episodes that the summary's means cover: evaluation, or else the last of learning."""
        if self.evaluate:
            return range(self.episodes, self.episodes + self.evaluate)
        recent = RECENT_EPISODES if self.minutes is None else self.episodes
        return range(max(0, self.episodes - recent), self.episodes)

    def options(self) -> dict[str, Any]:
        """Return every field but `world` and `start`, as JSON values."""
        options = {each.name: getattr(self, each.name) for each in fields(self)}
        del options["world"], options["start"]
        return options | {"settings": dict(self.settings)}

    def stays(self, goals: list[int]) -> list[bool]:
        """Say which robots stay on the floor at these goals. A shared goal is always an exit."""
        stay = self.arrival == "stay" or (self.arrival is None and self.rules == "physical")
        users = Counter(
            goal for goal, task in zip(goals, self.world.tasks, strict=True) if not task.route
        )
        tasks = zip(goals, self.world.tasks, strict=True)
        return [
            not task.route and (self.takes_jobs or (stay and users[goal] == 1))
            for goal, task in tasks
        ]

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _fill_in_defaults(self) -> None:
        start = self.start
        if self.method is _LEFT_OUT:
            self._set("method", start.spec.method if start else DEFAULT_METHOD)
        wanted = "a name such as cq, a method's class or a policy"
        _require(is_method_choice(self.method), "method", self.method, wanted)
        self._set("method", method_name(self.method))
        if self.settings is _LEFT_OUT:
            self._set("settings", start.settings_for(self.method) if start else {})
        if self.plan is _LEFT_OUT:
            self._set("plan", start.spec.plan if start else True)

    def _check_types(self) -> None:
        """Refuse other types, and turn NumPy's numbers into Python's, which JSON can store."""
        _require(isinstance(self.plan, bool), "plan", self.plan, "True or False")
        is_mapping = isinstance(self.settings, Mapping)
        _require(is_mapping, "settings", self.settings, "a dictionary of names and values")
        _require(isinstance(self.slip, Real), "slip", self.slip, "a number")
        self._set("slip", float(self.slip))
        if self.minutes is not None:
            _require(isinstance(self.minutes, Real), "minutes", self.minutes, "a number")
            self._set("minutes", float(self.minutes))
        for name in "episodes", "evaluate", "seed", "stall", "max_ticks":
            value = getattr(self, name)
            if name != "max_ticks" or value is not None:
                _require(isinstance(value, Integral), name, value, "a whole number")
                self._set(name, int(value))
        is_list = isinstance(self.jobs, tuple | list) and all(map(ListedJob.is_like, self.jobs))
        _require(is_list, "jobs", self.jobs, "ListedJobs, such as those from read_jobs")
        self._set("jobs", tuple(sorted(map(ListedJob.restored, self.jobs), key=itemgetter(0))))
        self._set("takes_jobs", bool(self.takes_jobs or self.jobs))
        if self.order is not None:
            is_list = isinstance(self.order, Collection) and all(
                isinstance(robot, Integral) for robot in self.order
            )
            _require(is_list, "order", self.order, "robots' numbers, such as (1, 0)")
            self._set("order", tuple(map(int, self.order)))

    def _check_values(self) -> None:
        if self.robots > MAX_ROBOTS:
            raise InputError(
                f"{self.world.name} has {self.robots:,} robots, and a run takes {MAX_ROBOTS}.",
                f"Take fewer, such as with {option('robots', 16)}.",
            )
        _require(self.rules in get_args(RuleSet), "rules", self.rules, "physical or thesis")
        arrivals = (None, *get_args(Arrival))
        _require(self.arrival in arrivals, "arrival", self.arrival, "stay or leave")
        _require(0 <= self.slip < 1, "slip", self.slip, "a probability from 0 up to, but not, 1")
        for name, count in ("episodes", self.episodes), ("evaluate", self.evaluate):
            _require(0 <= count <= MAX_EPISODES, name, count, f"0 to {MAX_EPISODES:,}")
        has_episodes = self.episodes + self.evaluate > 0
        _require(has_episodes, "episodes", 0, f"at least 1, or {option('evaluate')}")
        _require(self.seed >= 0, "seed", self.seed, "a whole number from 0 up")
        _require(0 <= self.stall <= MAX_TICKS, "stall", self.stall, f"0 to {MAX_TICKS:,} ticks")
        if self.minutes is not None:
            is_valid = 0 < self.minutes <= MAX_MINUTES
            _require(is_valid, "minutes", self.minutes, f"more than 0, and up to {MAX_MINUTES:,}")
            if self.episodes and self.evaluate:
                raise InputError(
                    f"{option('minutes')} cannot be shared out between learning and evaluation.",
                    f"Leave out {option('evaluate')}, or give {option('episodes', 0)}.",
                )
        ticks = self.tick_limit
        _require(1 <= ticks <= MAX_TICKS, "max_ticks", ticks, f"1 to {MAX_TICKS:,}")
        if isinstance(self.world, Pursuit):
            for name in "rules", "arrival", "order", "slip", "stall":
                if getattr(self, name) != getattr(Spec, name):
                    cause = f"{option(name)}: {self.world.name} has its own rules."
                    raise InputError(cause, "Leave it out.")
        if self.order is not None and self.is_continuous:
            cause = f"{option('order')}: robots on the routes of {self.world.name} never finish."
            raise InputError(cause, "Leave it out.")
        if self.order is not None:
            is_complete = sorted(self.order) == list(range(self.robots))
            wanted = f"each robot from 0 to {self.robots - 1} once, in their order of arrival"
            _require(is_complete, "order", self.order, wanted)


def _require(is_valid: bool, name: str, value: object, wanted: str) -> None:
    if not is_valid:
        raise InputError(f"{option(name, value)[:80]} is not valid.", f"Give {wanted}.")
