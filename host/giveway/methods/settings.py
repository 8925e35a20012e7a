"""The settings of methods, and their conversion to the robots' fixed point."""

import math
from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from giveway.errors import InputError
from giveway_core.layout import ONE, WORD_MAX

TOLERANCE = 0.05  # How far rounding may move a setting.


class Settings(BaseModel):
    """A method's settings. Each field is a name that users can set."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def merged(cls, method: str, sources: Mapping[str, Mapping[str, float | str]]) -> Self:
        """Return the defaults, overridden by each source in turn. An error names its source."""
        values: dict[str, float | str] = {}
        settings = cls()
        for source, overrides in sources.items():
            values |= overrides
            try:
                settings = cls.model_validate(values)
            except ValidationError as error:
                fault = error.errors()[0]
                name = str(fault["loc"][0])
                given = f"{source} {name}={values[name]}"
                if name not in cls.model_fields:
                    raise InputError(
                        f"{given}: {method} has no such setting.",
                        f"It has {', '.join(cls.model_fields)}.",
                    ) from None
                remedy = fault["msg"].replace("Input should be", "Give a value that is")
                raise InputError(f"{given}: this value is not allowed.", f"{remedy}.") from None
        return settings


class QSettings(Settings):
    alpha: float = Field(0.1, gt=0, le=1, description="The learning rate")
    gamma: float = Field(0.9, gt=0, lt=1, description="The discount")
    epsilon: float = Field(0.1, ge=0, le=1, description="The share of random actions")
    temperature: float = Field(0, ge=0, description="Above 0: Boltzmann choice, not epsilon-greedy")


class ListSettings(QSettings):
    capacity: int = Field(512, ge=1, le=WORD_MAX, description="Augmented entries per robot")


def fixed_point(name: str, value: float, unit: int = ONE) -> int:
    """Convert a setting to units of 1 / `unit`, and refuse one that rounding would distort."""
    units = round(value * unit)
    if abs(units - value * unit) > TOLERANCE * value * unit:
        raise InputError(
            f"{name}={value:g} cannot be represented: robots count it in steps of 1/{unit}.",
            f"Give at least {0.5 / TOLERANCE / unit:.1g}.",
        )
    return units


def value_scale(largest: float) -> int:
    """Return the greatest power of two at which values of this size still fit 16 bits."""
    return int(2 ** math.floor(math.log2((ONE - 1) / largest)))
