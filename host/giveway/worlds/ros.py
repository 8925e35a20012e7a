"""Reads a ROS occupancy map (a YAML file and its image) and lays a grid of cells over it."""

import logging
import math
import warnings
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from giveway.errors import InputError
from giveway.files.reading import Location, pasted_symbol_hint, read_text
from giveway.files.toml_document import MAX_NESTING
from giveway.worlds.floor import Floor, WorldError, check_free_cells, check_size, rows_of
from giveway.worlds.limits import MAX_PIXELS, MAX_ROS_YAML_BYTES
from giveway.worlds.names import world_name

DEFAULT_CELL_SIZE = 0.3
_UNKNOWN_GREY = 205
_WHITE = 255
_SHARE = "a number from 0 to 1, such as"

_log = logging.getLogger(__name__)


class _Description(BaseModel):
    """The keys that decide which pixels are free. Others, such as origin, are ignored."""

    image: str = Field(min_length=1, description="the name of a PGM or PNG file")
    resolution: float = Field(ge=1e-6, le=1e3, description="the metres per pixel, such as 0.05")
    free_thresh: float = Field(ge=0, le=1, description=f"{_SHARE} 0.196")
    occupied_thresh: float = Field(1.0, ge=0, le=1, description=f"{_SHARE} 0.65")
    negate: bool = Field(False, description="0 or 1")
    mode: Annotated[
        Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())
    ] = Field("trinary", description="trinary, scale or raw")


def read_ros_map(path: Path, cell_size: float | None = None) -> Floor:
    """A cell is free only if every pixel that it touches is known to be free."""
    description, places = _read_description(path)
    size = DEFAULT_CELL_SIZE if cell_size is None else cell_size
    if not description.resolution <= size < math.inf:
        raise places["resolution"].error(
            f"a cell of {size:g} m does not fit pixels of {description.resolution:g} m. "
            "Give --cell-size in metres: at least one pixel, and more than a robot's length."
        )
    shades, opaque = _read_image(path.parent / description.image, places["image"])
    free_shades = _free_shades(description, places["free_thresh"], shades)
    try:
        free = _free_cells(free_shades[shades] & opaque, size / description.resolution)
    except WorldError as error:
        raise Location(str(path)).error(f"with cells of {size:g} m, {error}") from None
    return Floor(world_name(str(path)), rows_of(free), frozenset(), cell_size=size)


def _read_description(path: Path) -> tuple[_Description, dict[str, Location]]:
    values: dict[str, str | None] = {}
    places: dict[str, Location] = {}
    for key, value in _read_mapping(path).value:
        name = key.value.lower() if isinstance(key, yaml.ScalarNode) else ""
        text = value.value if isinstance(value, yaml.ScalarNode) else None
        places[name] = _place(path, key.start_mark)
        if values.setdefault(name, text) != text and name in _Description.model_fields:
            raise places[name].error(f"{name} is given twice. Remove one.")
    try:
        return _Description.model_validate(values), places
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        expected = _Description.model_fields[name].description
        if name in places:
            raise places[name].error(f"{name} must be {expected}.") from None
        raise Location(str(path)).error(f"{name} is missing. Add it: {expected}.") from None


def _read_mapping(path: Path) -> yaml.MappingNode:
    """Nodes keep their lines, and neither run tags nor expand aliases."""
    # YAML forbids tabs in places where ROS's own reader takes them for spaces.
    text = read_text(path, MAX_ROS_YAML_BYTES).replace("\t", " ")
    try:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                message = f"this is nested more than {MAX_NESTING} deep. Is it the right file?"
                raise _place(path, event.start_mark).error(message)
        root = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        cause = getattr(error, "problem", "it holds an invalid character")
        place = _place(path, getattr(error, "problem_mark", None))
        hint = pasted_symbol_hint(text, place.line) or pasted_symbol_hint(text, place.line - 1)
        raise place.error(
            f"this is not valid YAML: {cause}.{hint} Write one 'key: value' to a line."
        ) from None
    if not isinstance(root, yaml.MappingNode):
        message = "this is not a ROS map. It needs lines such as 'image: map.pgm'."
        raise Location(str(path)).error(message)
    return root


def _place(path: Path, mark: object) -> Location:
    if isinstance(mark, yaml.Mark):
        return Location(str(path), mark.line + 1, mark.column + 1)
    return Location(str(path))


def _read_image(path: Path, named_at: Location) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Each pixel's shade from 0 to 255, and whether it is opaque."""
    too_large = named_at.error(f"the image has over {MAX_PIXELS:,} pixels. Crop it or scale it.")
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=("PPM", "PNG", "BMP")) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            return _shades(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError) as error:
        raise _unreadable(path, named_at, error) from None


def _unreadable(path: Path, named_at: Location, error: Exception) -> InputError:
    if cause := getattr(error, "strerror", None):
        remedy = "Its path counts from the folder of the YAML file."
        return named_at.error(f"the image {str(path)!r} cannot be read ({cause}). {remedy}")
    return named_at.error(f"{str(path)!r} is not a whole PGM, PNG or BMP image. Save it again.")


def _shades(image: Image.Image) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    if image.mode.startswith("I"):  # Sixteen bits, which Pillow's conversions would clip.
        levels = np.asarray(image)
        return (levels >> 8).astype(np.uint8), levels != image.info.get("transparency", -1)
    if image.mode == "L" and "transparency" not in image.info:
        return np.asarray(image), np.array(True)
    pixels = np.asarray(image.convert("RGBA"))
    # ROS takes the plain mean of the colours, not their luminance.
    total = pixels[..., :3].sum(axis=2, dtype=np.uint16)
    return (total // 3).astype(np.uint8), pixels[..., 3] == _WHITE


def _free_shades(
    description: _Description, threshold_at: Location, shades: NDArray[np.uint8]
) -> NDArray[np.bool_]:
    """For each of the 256 shades, whether it is free space."""
    levels = np.arange(_WHITE + 1)
    threshold = min(description.free_thresh, description.occupied_thresh)
    if description.mode == "raw":  # The shade is the occupancy in percent; over 100 is unknown.
        return np.less(levels / 100, threshold)
    free = np.less((levels if description.negate else _WHITE - levels) / _WHITE, threshold)
    unknown = _WHITE - _UNKNOWN_GREY if description.negate else _UNKNOWN_GREY
    if free[unknown] and (shades == unknown).any():
        _log.warning(
            "%s, line %d: free_thresh %g would make unknown space (grey %d) drivable. "
            "It stays blocked; set free_thresh to 0.196 for ROS to agree.",
            *(threshold_at.file, threshold_at.line, description.free_thresh, unknown),
        )
    free[unknown] = False
    return free


def _free_cells(free_pixels: NDArray[np.bool_], pixels_per_cell: float) -> NDArray[np.bool_]:
    """Cells count from the top left. A strip too narrow for a cell, right or below, is dropped."""
    height, width = (int(round(side / pixels_per_cell, 6)) for side in free_pixels.shape)
    larger = "Give a larger --cell-size, or crop the image."
    check_size(width, height, larger)
    free = np.zeros((0, 0), np.bool_)
    if width and height:
        free = _pool(_pool(free_pixels, height, pixels_per_cell).T, width, pixels_per_cell).T
    if not free.any():
        raise WorldError("no cell is wholly free. Give a smaller --cell-size, or check negate.")
    check_free_cells(int(free.sum()), larger)
    return free


def _pool(free: NDArray[np.bool_], cells: int, pixels_per_cell: float) -> NDArray[np.bool_]:
    """Merge rows of pixels into rows of cells. A row on a border counts for both."""
    edges = np.round(np.arange(cells + 1) * pixels_per_cell, 6)
    spans = zip(np.floor(edges[:-1]).astype(int), np.ceil(edges[1:]).astype(int), strict=True)
    return np.stack([free[first:last].all(axis=0) for first, last in spans])
