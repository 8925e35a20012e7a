"""Setting up a robot's learning automaton."""

from pydantic import Field

from giveway.engine.tables import Tables
from giveway.methods.settings import Settings, fixed_point
from giveway_core import automaton
from giveway_core.automaton import INPUT_SCALE, WEIGHT_SCALE
from giveway_core.layout import ZERO


class AutomatonSettings(Settings):
    gla_rate: float = Field(default=0.01, gt=0, le=0.1, description="The automaton's learning rate")
    gla_temperature: float = Field(default=0.5, ge=0.125, le=16, description="Its temperature")
    gla_pull: float = Field(default=1, ge=0, le=10, description="K, its weights' pull to the bound")
    gla_bound: float = Field(default=10, gt=0, le=15, description="L, the bound on its weights")


def configure_automaton(tables: Tables, settings: AutomatonSettings) -> None:
    """Write the automaton's settings. The learner sets its first input, and its second is 1."""
    words, rate = tables.words, settings.gla_rate
    words[automaton.RATE] = fixed_point("gla_rate", rate)
    words[automaton.INVERSE_TEMPERATURE] = round(INPUT_SCALE / settings.gla_temperature)
    words[automaton.PULL] = fixed_point("gla_rate * gla_pull", rate * settings.gla_pull)
    words[automaton.BOUND] = fixed_point("gla_bound", settings.gla_bound, WEIGHT_SCALE)
    words[automaton.CONTEXT : automaton.WEIGHTS] = ZERO, ZERO + INPUT_SCALE, ZERO
