"""What the host's model says of one robot's choice in one tick."""

from typing import NamedTuple

from giveway.methods.pcq.visitors.backups import Subject
from giveway.methods.pcq.visitors.losses import MAX_LOSS, Floats, Trip

NEAR = 2  # Cells. From so near, a visitor can meet a robot in this tick.
_MARGIN = 0.25  # Ticks that a robot must gain to leave the plan.
_FLEET_MARGIN = 1.0  # The same, while that may upset the plans of others.
_GIVING_WAY_MARGIN = 2.0  # The same, while the plan has it give way to another robot.


class Sighting(NamedTuple):
    """A visitor within range of a robot."""

    tag: int  # Of the visitor and its heading.
    subject: Subject
    state: int
    distance: int
    expected: Floats  # The loss of each of the robot's actions.
    extra: Floats  # The part of that which is due to the visitor.


class Situation(NamedTuple):
    """A robot that has chosen by the plan, and the visitors that concern it most."""

    cell: int
    trip: Trip
    planned: int
    delays: Floats  # Those of its trip, and MAX_LOSS for an action that leads into a trap.
    sightings: list[Sighting]
    is_alone: bool  # No other robot is on its way.

    @property
    def is_barred(self) -> bool:
        return bool(self.delays[self.planned] >= MAX_LOSS)

    @property
    def margin(self) -> float:
        """The ticks by which another action has to beat the planned one."""
        delay = 0.0 if self.is_barred else float(self.delays[self.planned])
        if delay >= _MARGIN:
            return min(delay + _GIVING_WAY_MARGIN, MAX_LOSS / 2)
        return _MARGIN if self.is_alone else _FLEET_MARGIN

    def cause(self) -> Sighting | None:
        """Return the visitor because of which another action is better, if there is one."""
        losses = sum((sighting.extra for sighting in self.sightings), self.delays)
        best = int(losses.argmin())
        if self.is_barred or losses[self.planned] - losses[best] <= self.margin:
            return None
        return max(
            self.sightings,
            key=lambda each: each.extra[self.planned] - each.extra[best],
            default=None,
        )
