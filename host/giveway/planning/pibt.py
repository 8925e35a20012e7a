"""Priority inheritance with backtracking (PIBT), with the swap operation.

It makes one joint move, in which robots of high priority push others out of their way. Where
pushing would only drive a robot down a dead end, the pusher backs out to a junction and pulls the
other along, so that the two can swap there. Only two-way passages serve for that.
"""

from collections.abc import Iterable
from random import Random

import numpy as np

from giveway.planning.graph import NONE, exits_of, reverse
from giveway.planning.problem import Instance

Cells = tuple[int, ...]


class Pibt:
    """Builds one joint move at a time: `begin`, any number of `claim`, then `complete`."""

    def __init__(self, instance: Instance, random: Random) -> None:
        neighbours = instance.neighbours
        self.exits = exits_of(neighbours)
        self.two_way_exits = exits_of(np.minimum(neighbours, reverse(neighbours)))
        self.distance: list[list[int]] = instance.distance.tolist()
        self.goals: list[int] = instance.goals.tolist()
        self.groups: list[int] = instance.groups.tolist()
        self.random = random
        self.cells: Cells = ()
        self.early: set[int] = set()
        self.standing: dict[int, int] = {}
        self.targets: dict[int, int] = {}
        self.taken: set[int] = set()

    def begin(self, cells: Cells, early: Iterable[int]) -> None:
        """Start on a new joint move. The `early` robots may not enter their goals yet."""
        self.cells, self.early = cells, set(early)
        self.standing = {cell: robot for robot, cell in enumerate(cells) if cell != NONE}
        self.targets, self.taken = {}, set()

    def options(self, robot: int) -> list[int]:
        cell = self.cells[robot]
        barred = self.goals[robot] if robot in self.early else NONE
        to_go = self.distance[robot]
        options = [to for to in (cell, *self.exits[cell]) if to != barred and to_go[to] != NONE]
        self.random.shuffle(options)
        return options

    def claim(self, robot: int, target: int) -> bool:
        """Settle a robot's move, unless the cell or its group is taken, or it closes a cycle."""
        if target in self.taken or self._is_in_held_group(robot, target):
            return False
        ahead: int | None = target
        while ahead in self.standing and self.standing[ahead] in self.targets:
            ahead = self.targets[self.standing[ahead]]
            if ahead == self.cells[robot]:
                return False
        self.targets[robot] = target
        self.taken.add(target)
        return True

    def _is_in_held_group(self, robot: int, cell: int) -> bool:
        group = self.groups[cell]
        return group != NONE and any(
            other != robot and group in (self.groups[at], self.groups[self.targets.get(other, at)])
            for at, other in self.standing.items()
        )

    def complete(self, robots: Iterable[int]) -> Cells | None:
        """Move the robots that have no move yet, in this order. None if the claims forbid it."""
        for robot in robots:
            if robot not in self.targets and not self._push(robot):
                return None
        return tuple(self.targets.get(robot, NONE) for robot in range(len(self.cells)))

    def _push(self, robot: int) -> bool:
        cell = self.cells[robot]
        options = sorted(self.options(robot), key=self.distance[robot].__getitem__)
        partner = self._swap_partner(robot, options[0])
        if partner is not None:
            options.reverse()
        for target in options:
            if not self.claim(robot, target):
                continue
            occupant = self.standing.get(target, robot)
            if occupant in self.targets or self._push(occupant):
                if partner is not None and partner not in self.targets and target == options[0]:
                    self._pull(partner, cell)
                return True
            del self.targets[robot]
        self.targets[robot] = cell
        self.taken.add(cell)
        return False

    def _pull(self, robot: int, cell: int) -> None:
        if cell in self.options(robot):
            self.claim(robot, cell)

    def _swap_partner(self, robot: int, wanted: int) -> int | None:
        """Find the robot with which this one must swap at a junction behind it, if any."""
        cell = self.cells[robot]
        if wanted not in self.two_way_exits[cell]:
            return None
        ahead = self.standing.get(wanted)
        pairs = [] if ahead is None or ahead in self.targets else [(robot, ahead, ahead)]
        behind = (self.standing.get(at) for at in self.two_way_exits[cell] if at != wanted)
        pairs += [(other, robot, other) for other in behind if other is not None]
        for pusher, pushed, partner in pairs:
            if self._pushing_fails(pusher, pushed, cell, wanted):
                return partner if self._reaches_junction(wanted, cell) else None
        return None

    def _pushing_fails(self, pusher: int, pushed: int, rear: int, front: int) -> bool:
        """Whether, pushed down this corridor, a robot would still need to get back past."""
        to_go = self.distance[pusher]
        while to_go[front] < to_go[rear]:
            onward = self._onward(rear, front)
            if len(onward) > 1:
                return False
            if not onward:
                break
            rear, front = front, onward[0]
        wants_back = self.distance[pushed][rear] < self.distance[pushed][front]
        return wants_back and (to_go[rear] == 0 or to_go[front] < to_go[rear])

    def _reaches_junction(self, rear: int, front: int) -> bool:
        origin = rear
        while len(onward := self._onward(rear, front)) == 1 and front != origin:
            rear, front = front, onward[0]
        return len(onward) > 1

    def _onward(self, rear: int, front: int) -> list[int]:
        """List the ways on from `front`, but for dead ends in which a robot is on its goal."""
        return [
            cell
            for cell in self.two_way_exits[front]
            if cell != rear and not self._is_filled_dead_end(cell)
        ]

    def _is_filled_dead_end(self, cell: int) -> bool:
        robot = self.standing.get(cell)
        return robot is not None and len(self.exits[cell]) == 1 and self.goals[robot] == cell
