"""ROS occupancy maps."""

import numpy as np
import pytest
from PIL import Image

from giveway.errors import InputError
from giveway.worlds import load_world, parse_world

YAML = """\
image: floor.pgm
resolution: 0.1
origin: [-1.0, -2.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""
ROWS = (".#..", "...#")


def pixels():
    """Free, but for one occupied pixel and one unknown. The last column fills no cell."""
    shades = np.full((6, 13), 254, np.uint8)
    shades[2, 3], shades[3, 11] = 0, 205
    return shades


@pytest.fixture
def load(tmp_path):
    def load(text=YAML, image=None, name="floor.pgm", **options):
        (image or Image.fromarray(pixels())).save(tmp_path / name)
        (tmp_path / "lab.YML").write_bytes(text.replace("floor.pgm", name).encode())
        return load_world(tmp_path / "lab.YML", **options)

    return load


@pytest.mark.parametrize(
    "text",
    [
        YAML,
        "\ufeff" + YAML.replace("\n", " \r\n\r\n"),
        YAML.replace(": ", ":\t").replace("\n", "\t\n"),
        YAML.replace("negate: 0", "Negate: False\nMODE: Trinary"),
        YAML.replace("0.1\n", "1e-1  # metres\n"),
        YAML.replace("floor.pgm", '"./floor.pgm"') + "mode: scale\n",
    ],
)
def test_a_cell_is_free_only_if_all_its_pixels_are(load, text, caplog):
    assert load(text).rows == ROWS
    assert not caplog.text


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
def test_png_in_any_colour_mode(load, mode):
    assert load(image=Image.fromarray(pixels()).convert(mode), name="étage 1.PNG").rows == ROWS


@pytest.mark.parametrize("name", ["floor.pgm", "floor.png"])
def test_sixteen_bit_images(load, name):
    assert load(image=Image.fromarray(pixels().astype(np.uint16) * 257), name=name).rows == ROWS


def test_unknown_space_stays_blocked_under_a_lax_threshold(load, caplog):
    assert load(YAML.replace("0.196", "0.25")).rows == ROWS
    assert "line 6: free_thresh 0.25 would make unknown space (grey 205) drivable" in caplog.text


def test_negate(load):
    text = YAML.replace("negate: 0", "negate: 1").replace("0.196", "0.25")
    assert load(text, Image.fromarray(255 - pixels())).rows == ROWS


def test_raw_mode_reads_percentages(load):
    shades = np.select([pixels() == 0, pixels() == 205], [100, 255], 5).astype(np.uint8)
    assert load(YAML + "mode: raw\n", Image.fromarray(shades)).rows == ROWS


def test_transparent_pixels_are_unknown(load):
    image = Image.fromarray(pixels()).convert("RGBA")
    image.putpixel((0, 0), (254, 254, 254, 0))
    assert load(YAML + "mode: scale\n", image, "floor.png").rows == ("##..", "...#")


def test_a_pixel_on_a_border_blocks_the_cells_on_both_sides(load):
    assert load(cell_size=0.25).rows == (".#...", ".#..#")


@pytest.mark.parametrize("size", [0, -1, 0.05, float("nan"), float("inf"), 30])
def test_unusable_cell_sizes(load, size):
    with pytest.raises(InputError, match="cell_size"):
        load(cell_size=size)


def test_every_world_keeps_its_cell_size(load):
    assert load(cell_size=0.25).cell_size == 0.25
    assert parse_world(load_world("cit", cell_size=0.4).to_toml(), "cit").cell_size == 0.4
    with pytest.raises(InputError, match="cell_size=-1: the cell size must be in metres"):
        load_world("cit", cell_size=-1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("resolution: 0.1\n", "", "resolution is missing"),
        ("0.1\n", "0,1\n", "line 2, column 1: resolution must be"),
        ("negate: 0", "mode: binary", "line 4, column 1: mode must be"),
        ("negate: 0", "resolution: 0.2", "line 4, column 1: resolution is given twice"),
        ("negate: 0", "negate: 0: 1", "line 4, column 10: this is not valid YAML"),
        ("floor.pgm", "gone.pgm", r"line 1, column 1: the image .*gone\.pgm' cannot be read"),
        ("floor.pgm", "lab.YML", "not a whole PGM, PNG, BMP or JPEG"),
        ("[-1.0", "[" * 500, "more than 100 deep"),
        ("negate: 0", "negate:\u00a00", "no-break space"),
        (YAML, "- a list", "fit no known format"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named_with_their_place(load, old, new, message):
    with pytest.raises(InputError, match=message):
        load(YAML.replace(old, new))


@pytest.mark.parametrize("side", [9_000, 10_000, 90_000])
def test_a_huge_image_is_refused_from_its_header(load, side, tmp_path):
    (tmp_path / "huge.pgm").write_text(f"P5 {side} {side} 255\n")
    with pytest.raises(InputError, match="over 64,000,000 pixels"):
        load(YAML.replace("floor.pgm", "huge.pgm"))


@pytest.mark.parametrize("header", ["%YAML:1.0\n", "# The lab\n%YAML:1.0\n---\n"])
def test_opencvs_header(load, header):
    assert load(header + YAML).rows == ROWS


def test_a_pixel_at_the_threshold_is_free(load):
    shades = np.where(pixels() == 254, 255, pixels()).astype(np.uint8)
    assert load(YAML.replace("0.196", "0.0"), Image.fromarray(shades)).rows == ROWS


def test_colours_count_by_their_luminance(load):
    image = Image.fromarray(pixels()).convert("RGB")
    image.putpixel((0, 0), (255, 255, 0))  # 226, though the mean is 170.
    image.putpixel((0, 3), (255, 150, 255))  # 193, though the mean is 220.
    assert load(image=image, name="floor.png").rows == (".#..", "#..#")


@pytest.mark.parametrize("grey", [204, 205, 206, 208])
def test_unknown_space_stays_blocked_when_jpeg_shifts_its_grey(load, grey):
    shades = np.array([[254, 0, grey], [254, 254, 254]], np.uint8).repeat(8, 0).repeat(8, 1)
    image = Image.fromarray(shades)
    assert load(image=image, name="floor.jpg", cell_size=0.8).rows == (".##", "...")


@pytest.mark.parametrize("named", ["maps/floor.pgm", r"C:\maps\Floor.PGM", "floor.png"])
def test_a_missing_image_is_looked_for_beside_the_file(load, tmp_path, named):
    load()
    (tmp_path / "moved.yaml").write_text(YAML.replace("floor.pgm", named))
    with pytest.raises(InputError, match=r"cannot be read.* write 'image: floor\.pgm'"):
        load_world(tmp_path / "moved.yaml")
