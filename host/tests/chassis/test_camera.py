"""The overhead camera, on rendered pictures."""

import math

import numpy as np
import pytest

from giveway.engine.spec import Spec
from giveway.errors import InputError, RunError
from giveway.fleet.chassis import Chassis
from giveway.fleet.driving.camera_check import CameraCheck
from giveway.fleet.driving.site import Site, bearing
from giveway.worlds import load_world

cv2 = pytest.importorskip("cv2")

from giveway.fleet.driving.camera import markers  # noqa: E402
from giveway.fleet.driving.camera.detection import MarkerDetector  # noqa: E402
from giveway.fleet.driving.camera.pose_checker import PoseChecker  # noqa: E402
from giveway.fleet.driving.camera.source import pictures  # noqa: E402

ROBOTS = 8
SITE = Site(Spec(load_world("bottleneck")), [Chassis.of("alvik")])
SMALL = Spec(load_world("grid-game-2", robots=2, seed=1), "independent", episodes=3, max_ticks=40)


class RenderedCamera:
    """A pinhole camera, tilted and turned, above robots whose markers are at unequal heights."""

    def __init__(self, site, random, size=(1280, 720), most_height_mm=40):
        self.site, self.random, self.size, self.most_height_mm = site, random, size, most_height_mm
        corners = markers.corner_middles_mm(site)
        extent = np.ptp(corners, axis=0) + site.cell_mm
        self.middle, self.distance = corners.mean(axis=0), 1.1 * extent.max()
        self.focus = 0.72 * self.distance * (size / extent).min()
        tilt = random.uniform((-0.35, -0.2, -0.08), (0.35, 0.2, 0.08))
        self.rotation = np.diag([1, -1, -1]) @ cv2.Rodrigues(tilt)[0]

    def project(self, points, height=0):
        floor = np.column_stack([points - self.middle, np.full(len(points), height)])
        seen = floor @ self.rotation.T + (0, 0, self.distance)
        return np.float32(self.focus * seen[:, :2] / seen[:, 2:] + np.divide(self.size, 2))

    def picture(self, poses, hidden=None):
        """`hidden` is a marker, of which something covers half."""
        image, random = np.full(self.size[::-1], 190, np.uint8), self.random
        for middle in map(self.site.middle_mm, self.site.positions):
            for arm in np.eye(2) * self.site.cell_mm / 2:
                ends = self.project(np.array([middle - arm, middle + arm])).astype(int).tolist()
                cv2.line(image, *ends, 30, 6, cv2.LINE_AA)
        for marker, middle in enumerate(markers.corner_middles_mm(self.site)):
            self._paste(image, marker, (*middle, math.pi / 2), 0, marker == hidden)
        for robot, pose in enumerate(poses):
            marker, height = markers.robot_marker(robot), random.uniform(0, self.most_height_mm)
            self._paste(image, marker, pose, height, marker == hidden)
        light = cv2.resize(np.float32(random.uniform(0.3, 1, (3, 4))), self.size)
        image = cv2.GaussianBlur(image * light, (0, 0), random.uniform(0.6, 1.5))
        image += 4 * random.standard_normal(image.shape, np.float32)
        return np.clip(image, 0, 255).astype(np.uint8)

    def _paste(self, image, marker, pose, height, is_hidden):
        sheet = np.pad(np.maximum(markers.pattern(marker), 20), 1, constant_values=255)
        sheet = np.kron(sheet, np.ones((8, 8), np.uint8))
        if is_hidden:
            sheet[:, 32:] = 120
        ahead = np.array([math.cos(pose[2]), math.sin(pose[2])])
        axes = np.array([(ahead[1], -ahead[0]), ahead]) * markers.side_mm(self.site) * 4 / 6
        outline = self.project(pose[:2] + markers.CLOCKWISE @ axes, height)
        edges = np.float32([(0, 0), (64, 0), (64, 64), (0, 64)]) - 0.5
        warp = cv2.getPerspectiveTransform(edges, outline)
        cv2.warpPerspective(sheet, warp, self.size, image, borderMode=cv2.BORDER_TRANSPARENT)


def scatter(random):
    cells = random.choice(len(SITE.positions), ROBOTS, replace=False)
    placements = [(SITE.positions[cell], random.integers(4)) for cell in cells]
    poses = [(*SITE.middle_mm(position), bearing(heading)) for position, heading in placements]
    return placements, poses + random.uniform(-1, 1, (ROBOTS, 3)) * (25, 25, 0.2)


@pytest.mark.parametrize("images", [30, pytest.param(500, marks=pytest.mark.long)])
def test_it_finds_cells_and_headings_and_reports_a_hidden_marker(images):
    random, right = np.random.default_rng(0), []
    for _ in range(images):
        (placements, poses), hidden = scatter(random), random.integers(4 + ROBOTS)
        seen = MarkerDetector(SITE, ROBOTS).detect(
            RenderedCamera(SITE, random).picture(poses, hidden)
        )
        for robot, detection in enumerate(seen):
            if markers.robot_marker(robot) == hidden:
                assert detection is None
            else:
                right.append(detection is not None and detection[:2] == placements[robot])
    print(f"{sum(right)} of {len(right)}")
    assert np.mean(right) >= 0.99


def test_it_reads_a_video_to_its_end(tmp_path):
    random, path = np.random.default_rng(1), str(tmp_path / "floor.avi")
    (placements, poses), camera = scatter(random), RenderedCamera(SITE, random)
    video = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), 5, camera.size, False)
    video.write(np.full(camera.size[::-1], 128, np.uint8))
    video.write(camera.picture(poses))
    video.release()
    with pictures(path) as picture:
        with pytest.raises(RunError, match="does not see the markers"):
            MarkerDetector(SITE, ROBOTS).detect(picture())
        assert [
            detection[:2] for detection in MarkerDetector(SITE, ROBOTS).detect(picture())
        ] == placements
        with pytest.raises(RunError, match="no more frames"):
            picture()
    for source in tmp_path / "missing.avi", __file__:
        with pytest.raises(InputError, match="camera="), pictures(str(source)):
            pass


def watched(run):
    room, fleet = run.fleet.room, run.fleet
    camera = RenderedCamera(room.site, np.random.default_rng(2), (400, 400), most_height_mm=0)
    camera.hidden = None
    chassis = [drive_client.chassis for drive_client in fleet.drive_clients]
    checker = PoseChecker(room.site, chassis, lambda: camera.picture(room.poses, camera.hidden))
    fleet.bodies.watch(CameraCheck(fleet.drivers, checker))
    return camera


def test_it_keeps_robots_in_their_cells_with_no_tape(driving, finish_and_verify):
    offsets = []
    for has_camera in False, True:
        run = driving(SMALL, "pololu-3pi", lines=False)
        if has_camera:
            watched(run)
        offsets.append(
            (finish_and_verify(run) if has_camera else run.finish().summary)["worst_offset_mm"]
        )
    assert offsets[1] < 15 < offsets[0]


def test_it_holds_the_fleet_for_a_robot_that_is_out_of_place_or_unseen(driving):
    run = driving(SMALL, "pololu-3pi")
    camera, room, drivers = watched(run), run.fleet.room, run.fleet.drivers
    room.put(1, drivers.positions[1], 2)
    run.fleet.bodies.hold()  # As in a pause, after which the camera looks before anyone moves.
    while not run.simulation.executor.time_use.moves:
        run.advance(1)
    assert "facing south" in drivers.incidents[0].cause
    assert (room.contacts, room.misplaced) == (0, 0)
    camera.hidden = markers.robot_marker(0)
    while len(drivers.incidents) < 2:
        run.advance(1)
    assert drivers.incidents[1][2:] == (0, "the camera cannot see it")
