"""The base of methods that can carry augmented states to a new floor or fleet."""

from typing import Any, ClassVar, Literal, TypeVar

from pydantic import Field

from giveway.engine.spec import Spec, Trained
from giveway.engine.tables import Tables
from giveway.errors import InputError, option
from giveway.methods.q_learning import QLearning
from giveway.methods.settings import ListSettings
from giveway.methods.transfer.hazards import learn_hazards
from giveway.methods.transfer.seeding import NO_HAZARDS, hazard_map_for
from giveway.methods.transfer.warm_start import for_new_fleet, has_same_task

DEFAULT_HIDDEN_UNITS = 16


class TransferSettings(ListSettings):
    transfer: Literal["auto", "rules", "network", "none"] = Field(
        "auto", description="What --from brings. auto: a robot's own tables, or else rules"
    )
    hidden_units: int = Field(DEFAULT_HIDDEN_UNITS, ge=1, le=256, description="Of the network")


OwnSettings = TypeVar("OwnSettings", bound=TransferSettings)


class TransferMethod(QLearning[OwnSettings]):
    """A method that learns hazards from an earlier run on another task.

    Subclasses put `hazard_map` into their memory, and call `seed_entries` as they analyse.
    """

    renamed_memory: ClassVar = {"lookout": "hazard_map"}

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.hazard_map = NO_HAZARDS
        self._transferred: dict[str, Any] = {}
        kind, start = self.settings.transfer, spec.start
        if kind == "auto":
            is_new = start and not all(has_same_task(spec, n, start) for n in range(spec.robots))
            kind = "rules" if is_new else "none"
        if kind != "none":
            if start is None:
                raise InputError(
                    f"transfer={kind} needs a run to learn from.",
                    f"Give one with {option('start')}.",
                )
            costs, self._transferred = learn_hazards(spec, start, kind, self.settings.hidden_units)
            self.hazard_map = hazard_map_for(spec.world, costs, self.scale)

    def inherited_tables(self, robot: int, start: Trained) -> Tables:
        if self.settings.transfer == "auto" and has_same_task(self.spec, robot, start):
            return super().inherited_tables(robot, for_new_fleet(self.spec, start))
        return self.initial_tables(robot)

    def findings(self, tables: list[Tables]) -> dict[str, Any]:
        return self._transferred
