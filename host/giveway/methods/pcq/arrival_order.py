"""Finding a required order of arrival from the rewards alone.

A goal that pays less than it should is put down to the order. Robots that arrived one by one and
were paid in full are a known beginning of it; the first that was not is ruled out as the next.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass
class ArrivalOrder:
    matters: bool = False
    known: list[int] = field(default_factory=list)
    ruled_out: list[int] = field(default_factory=list)

    def observe(self, arrivals: Mapping[int, tuple[int, bool]]) -> None:
        """Take an episode's first arrivals: for each robot, the tick and whether it paid fully."""
        self.matters = True
        ticks = [tick for tick, _ in arrivals.values()]
        for place, robot in enumerate(sorted(arrivals, key=arrivals.__getitem__)):
            tick, was_paid = arrivals[robot]
            if ticks.count(tick) > 1:
                return  # Robots that arrive together say nothing about each other.
            if was_paid and self.known[place : place + 1] != [robot]:
                self.known[place:], self.ruled_out = [robot], []
            if not was_paid:
                if self.known[place : place + 1] == [robot]:  # The task has changed.
                    self.known[place:], self.ruled_out = [], []
                if place == len(self.known):
                    self.ruled_out.append(robot)
                return

    def guess(self, nearest_first: Sequence[int]) -> tuple[int, ...]:
        """The order to try next, among these robots."""
        known = [robot for robot in self.known if robot in nearest_first]
        rest = [robot for robot in nearest_first if robot not in known]
        if set(rest) <= set(self.ruled_out):
            self.ruled_out = []
        return (*known, *sorted(rest, key=self.ruled_out.__contains__))
