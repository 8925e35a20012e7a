"""Fleet files' chassis, and floors for real robots."""

import json

import pytest

from giveway.engine.spec import Spec
from giveway.errors import InputError
from giveway.fleet.chassis import Chassis
from giveway.fleet.driving.site import Site
from giveway.fleet.fleet_file import read_fleet
from giveway.worlds import load_world, parse_world

XRP, POLOLU = Chassis.of("xrp"), Chassis.of("pololu-3pi")


@pytest.mark.parametrize(
    ("chassis", "complaint"),
    [
        ('"roomba"', "kind must be one of xrp, alvik"),
        ('{ kind = "xrp", wheel = 60 }', "Did you mean wheel_mm"),
        ('{ kind = "xrp", wheel_mm = 0.06 }', "wheel_mm must be the wheels' diameter"),
        ('{ kind = "xrp", speed_mm_s = 340 }', "must leave a fifth"),
        ('{ kind = "xrp", sensors_left_mm = [-12, 12] }', "from left"),
        ('{ kind = "custom" }', "adapter is missing"),
        (
            '{ kind = "pins", wheel_mm = 42, track_mm = 99, radius_mm = 70, lines = false }',
            "needs left_motor, right_motor",
        ),
    ],
)
def test_a_wrong_chassis_is_explained_at_its_line(tmp_path, chassis, complaint):
    (path := tmp_path / "lab.toml").write_text(f'[[robots]]\nport = "COM5"\nchassis = {chassis}\n')
    with pytest.raises(InputError, match=f"lab.toml.*3.*{complaint}"):
        read_fleet(path)


def test_cells_suit_the_largest_robot_unless_the_world_says():
    world = load_world("bottleneck")
    assert Site(Spec(world), [POLOLU]).cell_mm == 150
    assert Site(Spec(world), [POLOLU, XRP]).cell_mm == 350
    assert Site(Spec(load_world("bottleneck", cell_size=0.42)), [XRP]).cell_mm == 420


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        (Spec(load_world("isr", cell_size=0.3)), "would touch as they turn. Give cell_size=0.35"),
        (Spec(load_world("isr"), rules="thesis"), "through each other"),
        (Spec(load_world("pursuit"), "scq"), "prey"),
        (Spec(parse_world('map = """\nA..\n.G.\n..B\n"""', "pit")), r"at \[1, 1\].*park only"),
        (
            Spec(
                parse_world(
                    'map = "AaBb"\n[[changes]]\nepisode = 5\nrobot = "B"\npresent = false', "w"
                )
            ),
            "robot B joins or leaves",
        ),
    ],
)
def test_worlds_that_real_robots_cannot_play_are_refused(spec, complaint):
    with pytest.raises(InputError, match=complaint):
        Site(spec, [XRP])


def test_show_lays_the_floor_out_and_prints_it(giveway, tmp_path):
    showing = "show", "tunnel-to-goal", "--chassis", "alvik"
    assert "a floor of 1.4 x 1 m, with 2 bays" in giveway(*showing)[1]
    code, out, _ = giveway(*showing, "--print", tmp_path / "floor.pdf", "--json")
    assert (code, json.loads(out)["bays"]) == (0, [[-1, 2], [-2, 2]])
    assert b"/Count 7" in (tmp_path / "floor.pdf").read_bytes()  # The plan, 4 corners, 2 robots.
    assert giveway(*showing, "--print", tmp_path / "floor.pdf")[0] == 2


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("--minutes", "1"), "Add --chassis xrp"),
        (("--chassis", "xrp", "--minutes", "0"), "more than 0"),
        (("--chassis", "xrp", "--minutes", "1", "--evaluate", "1"), "Leave out --evaluate"),
        (("--on", "emulated", "--chassis", "xrp,"), "Give one or more of xrp"),
        (("--on", "cortex-m0", "--chassis", "xrp"), "with --on emulated"),
        (("--camera", "0"), "Give its fleet file"),
    ],
)
def test_options_that_do_not_fit_are_refused(giveway, options, complaint):
    code, _, said = giveway("run", "isr", "--method", "independent", *options)
    assert (code, complaint in said) == (2, True)
