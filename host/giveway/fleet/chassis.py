"""A robot's `chassis` in the fleet file: the name of a make, or a table with `kind` and figures."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from giveway.fleet.chassis_models import MODELS
from giveway_core.driving import MOST_SENSORS

Pin = Annotated[int, Field(ge=0, le=255)] | Annotated[str, Field(pattern=r"^\w{1,32}$")]
Offset = Annotated[float, Field(ge=-500, le=500)]
_PINS = ("left_motor", "right_motor", "left_encoder", "right_encoder", "counts_per_turn")


def _length(what: str) -> Any:
    return Field(ge=5, le=600, description=f"{what}, from 5 to 600 mm")


def _motor() -> Any:
    wanted = "the driver's pins: [in1, in2], or [in1, in2, pwm] if it has a pin for speed"
    return Field(None, min_length=2, max_length=3, description=wanted)


def _encoder() -> Any:
    return Field(None, min_length=2, max_length=2, description="the encoder's pins, [a, b]")


class Chassis(BaseModel):
    """A robot's chassis. Each field's description completes the error "KEY must be ..." for it."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    kind: Literal["xrp", "alvik", "pololu-3pi", "pins", "custom"] = Field(
        description=f"one of {', '.join(MODELS)}"
    )
    adapter: str = Field(
        pattern=r"^[A-Za-z_][\w.]*$", description="the name of a module on the board"
    )
    wheel_mm: float = _length("the wheels' diameter")
    track_mm: float = _length("the distance between the wheels")
    radius_mm: float = _length("the distance from the axle's middle to the body's furthest point")
    sensors_ahead_mm: float = Field(
        ge=20, le=600, description="how far the line sensors are ahead of the axle, 20 to 600 mm"
    )
    sensors_left_mm: list[Offset] = Field(
        min_length=2,
        max_length=MOST_SENSORS,
        description=f"how far each of 2 to {MOST_SENSORS} line sensors is left of the middle, "
        "such as [12, -12]",
    )
    top_speed_mm_s: float = Field(ge=30, le=5000, description="the speed at full power, in mm/s")
    speed_mm_s: float = Field(ge=20, le=400, description="the cruising speed, 20 to 400 mm/s")
    friction: float = Field(ge=0, le=0.6, description="the share of power that only just moves it")
    lines: bool = Field(True, description="true, or false on a floor without tape")
    silence_s: float | None = Field(
        None, ge=0.2, le=30, description="how long it may drive without the host, 0.2 to 30 s"
    )
    start_up_s: float = Field(10, ge=1, le=600, description="its time to start, 1 to 600 s")
    counts_per_turn: float | None = Field(None, gt=0, description="encoder counts per wheel turn")
    left_motor: list[Pin] | None = _motor()
    right_motor: list[Pin] | None = _motor()
    left_encoder: list[Pin] | None = _encoder()
    right_encoder: list[Pin] | None = _encoder()
    line_sensors: list[Pin] = Field([], description="the line sensors' analogue pins, left first")

    @classmethod
    def of(cls, kind: str, **figures: Any) -> Self:
        """Return a chassis of this kind, with any figures replaced."""
        return cls.model_validate({"kind": kind, **figures})

    def for_board(self) -> dict[str, Any]:
        """Return the settings that the firmware reads."""
        return self.model_dump(exclude_none=True)

    @model_validator(mode="before")
    @classmethod
    def _with_known_figures(cls, given: Any) -> Any:
        table = {"kind": given} if isinstance(given, str) else given
        if not isinstance(table, dict) or str(table.get("kind")) not in MODELS:
            return table
        model = MODELS[table["kind"]]
        known = {"adapter": model.adapter} if model.adapter else {}
        if table.get("lines") is False:
            known |= _NO_SENSORS
        return known | model.figures | table

    @model_validator(mode="after")
    def _check(self) -> Self:
        missing = [key for key in _PINS if self.kind == "pins" and getattr(self, key) is None]
        if missing:
            raise ValueError(f"a chassis of kind pins needs {', '.join(missing)}")
        offsets = self.sensors_left_mm
        if offsets != sorted(set(offsets), reverse=True) or not offsets[0] > 0 > offsets[-1]:
            raise ValueError("sensors_left_mm must run from left (positive) to right (negative)")
        if self.kind == "pins" and self.lines and len(self.line_sensors) != len(offsets):
            raise ValueError("line_sensors must have a pin for each of sensors_left_mm")
        if self.speed_mm_s > 0.8 * self.top_speed_mm_s:
            raise ValueError("speed_mm_s must leave a fifth of top_speed_mm_s for steering")
        return self


_NO_SENSORS: dict[str, Any] = {"sensors_ahead_mm": 20, "sensors_left_mm": [1, -1]}
