"""Reads a ROS occupancy map (a YAML file and its image) and lays a grid of cells over it."""

import logging
import math
import warnings
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from giveway.errors import option
from giveway.files.reading import Location
from giveway.files.text import printable
from giveway.files.yaml_document import YamlNode
from giveway.worlds.floor import Floor, WorldError, check_free_cells, check_size, rows_of
from giveway.worlds.formats import IMAGE_SUFFIXES
from giveway.worlds.limits import MAX_PIXELS
from giveway.worlds.names import world_name

DEFAULT_CELL_SIZE = 0.3
_UNKNOWN_GREY = 205
_JPEG_NOISE = 8  # Grey 206 is free under the usual threshold, and JPEG can turn 205 into it.
_WHITE = 255
_SHARE = "a number from 0 to 1, such as"

_log = logging.getLogger(__name__)


class _Description(BaseModel):
    """The keys that decide which pixels are free. Others, such as origin, are ignored."""

    image: str = Field(min_length=1, description="the name of a PGM, PNG, BMP or JPEG file")
    resolution: float = Field(ge=1e-6, le=1e3, description="the metres per pixel, such as 0.05")
    free_thresh: float = Field(ge=0, le=1, description=f"{_SHARE} 0.196")
    occupied_thresh: float = Field(1.0, ge=0, le=1, description=f"{_SHARE} 0.65")
    negate: bool = Field(False, description="0 or 1")
    mode: Annotated[
        Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())
    ] = Field("trinary", description="trinary, scale or raw")


class _Pixels(NamedTuple):
    shades: NDArray[np.uint8]  # Luminance, from 0 to 255.
    is_opaque: NDArray[np.bool_]
    noise: int = 0  # How far compression may have moved a shade.


def is_map(root: YamlNode) -> bool:
    return any(key.lower() in ("image", "resolution", "free_thresh") for key, _, _ in root.pairs())


def read_map(path: Path, root: YamlNode, cell_size: float | None) -> Floor:
    """Return a floor on which a cell is free only if every pixel that it touches is."""
    description, locations = _read_description(root)
    size = DEFAULT_CELL_SIZE if cell_size is None else cell_size
    if not description.resolution <= size < math.inf:
        raise locations["resolution"].error(
            f"a cell of {size:g} m does not fit pixels of {description.resolution:g} m.",
            f"Give {option('cell_size')} in metres: at least one pixel, and more than a robot's "
            "length.",
        )
    pixels = _read_image(path, description.image, locations["image"])
    free_pixels = _free_pixels(description, locations["free_thresh"], pixels)
    try:
        free = _free_cells(free_pixels, size / description.resolution)
        return Floor(world_name(str(path)), rows_of(free), frozenset(), cell_size=size)
    except WorldError as error:
        cause = f"with cells of {size:g} m, {error.cause}"
        raise Location(str(path)).error(cause, error.remedy) from None


def _read_description(root: YamlNode) -> tuple[_Description, dict[str, Location]]:
    values: dict[str, str | None] = {}
    locations: dict[str, Location] = {}
    for key, location, value in root.pairs():
        name = key.lower()
        locations[name] = location
        if values.setdefault(name, value.text) != value.text and name in _Description.model_fields:
            raise location.error(f"{name} is given twice.", "Remove one.")
    try:
        return _Description.model_validate(values), locations
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        expected = _Description.model_fields[name].description
        if name in locations:
            raise locations[name].error(f"{name} must be {expected}.") from None
        raise Location(root.file).error(f"{name} is missing.", f"Add it: {expected}.") from None


def _read_image(path: Path, name: str, named_at: Location) -> _Pixels:
    """Read the image that the YAML file at `path` names."""
    too_large = named_at.error(f"the image has over {MAX_PIXELS:,} pixels.", "Crop it or scale it.")
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path.parent / name, formats=("PPM", "PNG", "BMP", "JPEG")) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            return _pixels(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError) as error:
        shown = repr(str(path.parent / name))
        if reason := getattr(error, "strerror", None):
            cause = f"the image {shown} cannot be read ({reason})."
            raise named_at.error(cause, _image_remedy(path, name)) from None
        cause = f"{shown} is not a whole PGM, PNG, BMP or JPEG image."
        raise named_at.error(cause, "Save it again.") from None


def _image_remedy(path: Path, name: str) -> str:
    """Point to an image beside the YAML file that has the given name, or else the file's own."""
    named = PureWindowsPath(name)
    wanted = [named.name, *(s + x for s in (named.stem, path.stem) for x in IMAGE_SUFFIXES)]
    beside = {file.name.lower(): file.name for file in path.parent.glob("*")}
    found = [beside[each.lower()] for each in wanted if each.lower() in beside]
    if found and found[0] != name:
        image = printable(found[0])
        return f"{image} is beside the YAML file. If it is the map, write 'image: {image}'."
    return "Its path counts from the folder of the YAML file."


def _pixels(image: Image.Image) -> _Pixels:
    if image.mode.startswith("I"):  # Sixteen bits, which Pillow's conversions would clip.
        levels = np.asarray(image)
        return _Pixels((levels >> 8).astype(np.uint8), levels != image.info.get("transparency", -1))
    if not image.has_transparency_data:
        noise = _JPEG_NOISE if image.format in ("JPEG", "MPO") else 0
        return _Pixels(np.asarray(image.convert("L")), np.array(True), noise)
    pixels = np.asarray(image.convert("RGBA").convert("LA"))
    return _Pixels(pixels[..., 0], pixels[..., 1] == _WHITE)


def _free_pixels(
    description: _Description, threshold_at: Location, pixels: _Pixels
) -> NDArray[np.bool_]:
    """For each pixel, whether it is known to be free."""
    levels = np.arange(_WHITE + 1)
    threshold = min(description.free_thresh, description.occupied_thresh)
    if description.mode == "raw":  # The shade is the occupancy in percent; over 100 is unknown.
        is_free = np.less_equal(levels / 100, threshold)
    else:
        occupancy = (levels if description.negate else _WHITE - levels) / _WHITE
        is_free = np.less_equal(occupancy, threshold)
        grey = _WHITE - _UNKNOWN_GREY if description.negate else _UNKNOWN_GREY
        is_unknown = abs(levels - grey) <= pixels.noise
        if is_free[grey] and is_unknown[pixels.shades].any():
            _log.warning(
                "%s, line %d: free_thresh %g would make unknown space (grey %d) drivable. "
                "It stays blocked; set free_thresh to 0.196 for ROS to agree.",
                *(threshold_at.file, threshold_at.line, description.free_thresh, grey),
            )
        is_free &= ~is_unknown
    return is_free[pixels.shades] & pixels.is_opaque


def _free_cells(free_pixels: NDArray[np.bool_], pixels_per_cell: float) -> NDArray[np.bool_]:
    """Lay a grid over the pixels from the top left. A strip too narrow for a cell is dropped."""
    height, width = (int(round(side / pixels_per_cell, 6)) for side in free_pixels.shape)
    larger = f"Give a larger {option('cell_size')}, or crop the image."
    check_size(width, height, larger)
    free = np.zeros((0, 0), np.bool_)
    if width and height:
        free = _pool(_pool(free_pixels, height, pixels_per_cell).T, width, pixels_per_cell).T
    if not free.any():
        remedy = f"Give a smaller {option('cell_size')}, or check negate and free_thresh."
        raise WorldError("no cell is wholly free.", remedy)
    check_free_cells(int(free.sum()), larger)
    return free


def _pool(free: NDArray[np.bool_], cells: int, pixels_per_cell: float) -> NDArray[np.bool_]:
    """Merge rows of pixels into rows of cells. A row on a border counts for both."""
    edges = np.round(np.arange(cells + 1) * pixels_per_cell, 6)
    spans = zip(np.floor(edges[:-1]).astype(int), np.ceil(edges[1:]).astype(int), strict=True)
    return np.stack([free[first:last].all(axis=0) for first, last in spans])
