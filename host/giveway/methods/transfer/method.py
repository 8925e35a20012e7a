"""What `--from` means to a method with augmented states, when the floor or the fleet is new."""

from typing import Any, Literal, TypeVar

from pydantic import Field

from giveway.engine.spec import Spec, Trained
from giveway.engine.tables import Tables
from giveway.errors import InputError
from giveway.methods.q_learning import QLearning
from giveway.methods.settings import ListSettings
from giveway.methods.transfer.hazards import learn_hazards
from giveway.methods.transfer.seeding import NO_LOOKOUT, lookout_for
from giveway.methods.transfer.warm_start import for_new_fleet, has_same_task

USUAL_UNITS = 16


class TransferSettings(ListSettings):
    transfer: Literal["auto", "rules", "network", "none"] = Field(
        "auto", description="What --from brings. auto: a robot's own tables, or else rules"
    )
    hidden_units: int = Field(USUAL_UNITS, ge=1, le=256, description="Of the network")


OwnSettings = TypeVar("OwnSettings", bound=TransferSettings)


class Transferring(QLearning[OwnSettings]):
    """Subclasses put `lookout` into their memory, and call `seed_entries` as they analyse."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.lookout = NO_LOOKOUT
        self._transferred: dict[str, Any] = {}
        kind, start = self.settings.transfer, spec.start
        if kind == "auto":
            is_new = start and not all(has_same_task(spec, n, start) for n in range(spec.robots))
            kind = "rules" if is_new else "none"
        if kind != "none":
            if start is None:
                raise InputError(f"transfer={kind} needs a run to learn from. Add --from RUN.")
            costs, self._transferred = learn_hazards(spec, start, kind, self.settings.hidden_units)
            self.lookout = lookout_for(spec.world, costs, self.scale)

    def inherited_tables(self, robot: int, start: Trained) -> Tables:
        if self.settings.transfer == "auto" and has_same_task(self.spec, robot, start):
            return super().inherited_tables(robot, for_new_fleet(self.spec, start))
        return self.initial_tables(robot)

    def findings(self, tables: list[Tables]) -> dict[str, Any]:
        return self._transferred
