"""The base of `scq` and `utile`, which differ only in where the host puts value rules."""

from typing import Any, ClassVar, TypeVar

from pydantic import Field

from giveway.engine.tables import Tables
from giveway.methods.pretraining import PretrainingSettings
from giveway.methods.q_learning import QLearning
from giveway.methods.settings import ListSettings, fixed_point
from giveway.worlds.pursuit import Pursuit
from giveway_core.layout import SHAPE_WORDS, WORD_MAX, ZERO, first_entry
from giveway_core.learners import cooperative
from giveway_core.learners.cooperative import FIXED_LOCAL_VALUE, HALF_LIFE, HALVINGS, LOCAL_PACE
from giveway_core.viper import ptr16

MAX_DISTANCE = 10


class RuleSettings(PretrainingSettings, ListSettings):
    temperature: float = Field(0, ge=0, le=0, description="Joint actions are epsilon-greedy")
    local_pace: float = Field(0.1, gt=0, le=1, description="Local values' share of alpha")
    halvings: int = Field(0, ge=0, le=8, description="How many times alpha halves")
    half_life: int = Field(50_000, ge=1, le=WORD_MAX, description="Episodes before each halving")
    width: int = Field(3, ge=0, le=6, description="Wider graphs go to max-plus")


OwnSettings = TypeVar("OwnSettings", bound=RuleSettings)


class ValueRules(QLearning[OwnSettings]):
    """A method whose robots share value rules. Its `memory` must have a `coordinator`."""

    learner = cooperative.CODE
    is_pretrained = True
    renamed_memory: ClassVar = {
        "team": "coordinator",
        "tally": "counters",
        "returns": "reverse_slots",
        "heard": "messages",
        "trial": "candidate",
    }

    def initial_tables(self, robot: int) -> Tables:
        narrow, actions = super().initial_tables(robot), self.spec.actions
        shape = narrow.cells, actions, actions**2, self.settings.capacity
        tables = Tables.blank(self.learner, *shape, self.scale)
        kept = slice(SHAPE_WORDS, first_entry(ptr16(narrow.words), 0))
        tables.words[kept] = narrow.words[kept]
        tables.words[LOCAL_PACE] = fixed_point("local_pace", self.settings.local_pace)
        tables.words[[HALVINGS, HALF_LIFE]] = self.settings.halvings, self.settings.half_life
        if isinstance(self.spec.world, Pursuit):
            # Rules replace the local values here, as in the paper. On a grid they add to them, or
            # robots would lose their way in every corridor. Whole rules start at `first_value`.
            tables.words[FIXED_LOCAL_VALUE] = ZERO + round(self.game.first_value / 2 * self.scale)
        return tables

    def findings(self, tables: list[Tables]) -> dict[str, Any]:
        counters = self.memory.coordinator.counters[0]
        return {
            "coordinated_states": sum(robot.entry_count for robot in tables) // 2,
            "rules_without_room": int(counters.rules_without_room),
            "max_plus_groups": int(counters.max_plus_groups),
        }
