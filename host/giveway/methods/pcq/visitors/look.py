"""The robots' looks at the visitors in one tick: what each is sent, and what it makes of that."""

from collections.abc import Mapping
from math import inf

from giveway.engine.records import Words
from giveway.engine.state import BLOCKED
from giveway.methods.pcq.visitors.backups import Backups
from giveway.methods.pcq.visitors.clashes import least_costly_bars
from giveway.methods.pcq.visitors.kernels import rehearse
from giveway.methods.pcq.visitors.losses import MAX_LOSS
from giveway.methods.pcq.visitors.sightings import Situation
from giveway_core.layout import SCRATCH, ZERO
from giveway_core.learners.visitors import (
    BARRED,
    END_OF_PAIRS,
    FEEDBACK,
    LOOK,
    MAX_SHOWN,
    NO_ENTRY,
    NO_RANGE,
    UNITS,
)


class Look:
    """One robot's look. `losses` are its own for each action, once it has made its `backups`."""

    def __init__(self, robot: int, learners: Words, now: Situation) -> None:
        self.range = NO_RANGE  # Unless its automaton is to learn from this look.
        self._margin = round(UNITS * now.margin)
        self._delays = [BARRED if d >= MAX_LOSS else round(UNITS * d) for d in now.delays.tolist()]
        backups, keys = Backups(robot, learners[robot], len(learners)), []
        for sighting in sorted(now.sightings, key=lambda sighting: sighting.tag):
            backups.require(sighting.subject, (now.cell, sighting.state), sighting.expected)
            keys.append(sighting.subject.key((now.cell, sighting.state)))
        self.backups, self.edits = backups.messages(), backups.edits
        self._pairs = [*(word for key in keys for word in key[1:]), END_OF_PAIRS]
        self._entries = [backups.numbers.get(key, NO_ENTRY) for key in reversed(keys)]
        self._entries += [NO_ENTRY] * (MAX_SHOWN - len(keys))
        rehearse(backups.tables.words, now.cell, self._look())
        values = backups.tables.words[SCRATCH : SCRATCH + len(self._delays)].tolist()
        self.losses = [
            inf if delay == BARRED else (ZERO - value) / UNITS
            for value, delay in zip(values, self._delays, strict=True)
        ]

    @property
    def action(self) -> int:
        """What the robot will choose."""
        return self.losses.index(min(self.losses))

    def bar(self, action: int) -> None:
        """Rule out an action, for a reason that has nothing to do with the visitors' range."""
        self._delays[action], self.losses[action], self.range = BARRED, inf, NO_RANGE

    def messages(self) -> list[list[int]]:
        feedback = [] if self.range == NO_RANGE else [[FEEDBACK, *self._pairs]]
        return [*self.backups, self._look(), *feedback]

    def _look(self) -> list[int]:
        return [LOOK, *self._pairs, *self._entries, self._margin, self.range, *self._delays]


class Looks(dict[int, Look]):
    """By robot. To ask for a robot's look is to have it look."""

    def __init__(self, learners: Words, situations: Mapping[int, Situation]) -> None:
        self._learners, self._situations = learners, situations

    def __missing__(self, robot: int) -> Look:
        self[robot] = Look(robot, self._learners, self._situations[robot])
        return self[robot]

    @property
    def has_changed_an_action(self) -> bool:
        return any(look.action != self._situations[r].planned for r, look in self.items())

    @property
    def leaves_a_path(self) -> bool:
        """Whether a robot moves otherwise than planned. To wait is always within the plan."""
        return any(
            look.action != now.planned and now.trip.ahead[now.cell, look.action] != now.cell
            for look, now in ((look, self._situations[robot]) for robot, look in self.items())
        )

    def keep_apart(self, cells: Mapping[int, int]) -> None:
        """Bar actions until no two robots clash. `cells` has all that are on the floor."""
        targets, chosen = {}, {}
        for robot, now in self._situations.items():
            ahead = now.trip.ahead[now.cell].tolist()
            targets[robot] = [now.cell if target == BLOCKED else target for target in ahead]
            chosen[robot] = self[robot].action if robot in self else now.planned
        for robot, action in least_costly_bars(cells, targets, chosen, lambda r: self[r].losses):
            self[robot].bar(action)
