"""The keys of a world file. Each description completes the sentence "KEY must be ..."."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, StrictStr


def _keyword(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    """Lets one cell stand for a list of one."""
    return [value] if isinstance(value, list) and value and isinstance(value[0], int) else value


Whole = Annotated[int, Field(strict=True, ge=-(2**63), lt=2**63)]
Number = Whole | Annotated[float, Field(strict=True)]
Cell = tuple[Whole, Whole]
Cells = Annotated[tuple[Cell, ...], Field(fail_fast=True), BeforeValidator(_listed)]
Keyword = BeforeValidator(_keyword)
Place = Cell | StrictStr  # A cell, or the name of a station.
Places = Annotated[tuple[Place, ...], Field(fail_fast=True), BeforeValidator(_listed)]

_CELL = "a cell [x, y], such as [2, 0]"
_CELLS = "a list of cells, such as [[2, 0], [2, 1]]"
_PLACE = f"{_CELL}, or a station's name"
_PROBABILITY = "a probability without quotes, such as 0.8"


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RobotTable(_Table):
    name: StrictStr | None = Field(None, description='the letter of a drawn start, such as "A"')
    start: Annotated[Cell | Literal["random"] | None, Keyword] = Field(
        None, description=f'{_CELL}, or "random"'
    )
    goal: Place | None = Field(None, description=f'{_CELL}, or "none", or a station\'s name')
    route: Places = Field((), min_length=1, description=f"{_CELLS}, or of stations' names")
    slip: Number = Field(0.0, description=_PROBABILITY)


class StationTable(_Table):
    name: StrictStr = Field(description='text in quotes, such as "counter"')
    cell: Cell = Field(description=_CELL)
    load_s: Number = Field(0.0, description="seconds without quotes, such as 5")


class OneWayTable(_Table):
    cells: Cells = Field(
        min_length=2, description="two or more cells in driving order, such as [[1, 0], [5, 0]]"
    )


class ZoneTable(_Table):
    cells: Cells = Field(description=_CELLS)
    slip: Number = Field(0.0, description=_PROBABILITY)
    shared_slip: Number = Field(0.0, description=_PROBABILITY)
    episodes: tuple[Whole, Whole] | None = Field(
        None, description="its first episode and the one after its last, such as [0, 100]"
    )


class VisitorTable(_Table):
    loop: Places = Field((), description=f"{_CELLS}, or of stations' names")
    dawdle: Number = Field(0.0, description=_PROBABILITY)


class ChangeTable(_Table):
    episode: Whole = Field(description="a whole number without quotes, counted from 0")
    close: Cells = Field((), description=_CELLS)
    open: Cells = Field((), description=_CELLS)
    robot: Whole | StrictStr | None = Field(
        None, description='a letter such as "A", or a number counted from 0'
    )
    goal: Place | None = Field(None, description=_PLACE)
    present: StrictBool | None = Field(None, description="true (it joins) or false (it leaves)")


class WorldTable(_Table):
    name: StrictStr | None = Field(None, description="text in quotes")
    map: StrictStr = Field(description='rows of . and #, between map = """ and """')
    walls: list[tuple[Cell, Cell]] = Field(
        [], fail_fast=True, description="a list of pairs of cells, such as [[[0, 0], [1, 0]]]"
    )
    cell_size: Number | None = Field(None, description="a cell's side in metres, such as 0.3")
    thesis_exchange: StrictBool = Field(True, description="true or false")
    robots: list[RobotTable] = Field([], fail_fast=True, description="tables headed [[robots]]")
    changes: list[ChangeTable] = Field([], fail_fast=True, description="tables headed [[changes]]")
    parking: Cells = Field((), description=_CELLS)
    stations: list[StationTable] = Field(
        [], fail_fast=True, description="tables headed [[stations]]"
    )
    one_way: list[OneWayTable] = Field([], fail_fast=True, description="tables headed [[one_way]]")
    zones: list[ZoneTable] = Field([], fail_fast=True, description="tables headed [[zones]]")
    visitors: list[VisitorTable] = Field(
        [], fail_fast=True, description="tables headed [[visitors]]"
    )
    settings: dict[str, dict[str, Number]] = Field(
        {}, description="numbers under a method's name, such as [settings.cq] and epsilon = 0.2"
    )
