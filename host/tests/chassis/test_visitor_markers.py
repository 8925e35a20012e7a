"""Real visitors, which the camera follows by their markers."""

import numpy as np
import pytest

from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY
from giveway.fleet.chassis import Chassis
from giveway.fleet.driving.site import Site
from giveway.worlds import parse_world

pytest.importorskip("cv2")

from giveway.fleet.driving.camera import markers
from giveway.fleet.driving.camera.pose_checker import MAX_UNSEEN_FRAMES, PoseChecker

HALL = parse_world('map = """\nA...a\n.....\n#....\n"""\n[[visitors]]\n[[visitors]]', "hall")
SITE = Site(Spec(HALL), [Chassis.of("pololu-3pi")])
PIXELS = 80  # To a cell.


def picture(visitors):
    """Draw the floor from straight above, with visitors' markers on these positions."""
    image = np.full((8 * PIXELS, 10 * PIXELS), 255, np.uint8)
    corners = markers.corner_middles_mm(SITE) / SITE.cell_mm * (1, -1)
    numbers = markers.visitor_markers(HALL)
    for marker, at in [*enumerate(corners), *zip(numbers, visitors, strict=True)]:
        if at is not None:
            left, top = np.rint(np.add(at, 2.5) * PIXELS).astype(int) - 18
            image[top : top + 36, left : left + 36] = np.kron(
                markers.pattern(marker), np.ones((6, 6))
            )
    return image


def test_it_reports_moves_and_keeps_a_hidden_visitor_for_a_while():
    frames = [[(2, 0), (4, 2)], [(2, 1), (4, 2)], [(2, 1), (0, 2)]]
    frames += [[None, None]] * MAX_UNSEEN_FRAMES
    checker = PoseChecker(SITE, [Chassis.of("pololu-3pi")], map(picture, frames).__next__)
    assert [checker.visitor_cells() for _ in frames] == [
        {0: HALL.cell((2, 0)), 1: HALL.cell((4, 2))},
        {0: HALL.cell((2, 1))},
        {1: NOBODY},  # It is on a blocked cell.
        *[{}] * (MAX_UNSEEN_FRAMES - 1),
        {0: NOBODY},
    ]


@pytest.mark.long
def test_a_robot_drives_round_a_sighted_visitor_and_the_twin_repeats_that(
    driving, finish_and_verify
):
    run = driving(Spec(HALL, episodes=1), "pololu-3pi")
    checker = PoseChecker(SITE, [Chassis.of("pololu-3pi")], lambda: picture([(2, 0), None]))
    for sighting in checker.visitor_cells().items():
        run.simulation.order("see_visitor", *sighting)
    summary = finish_and_verify(run)
    assert (summary["moves"], summary["conflicts"]) == (6, 0)
