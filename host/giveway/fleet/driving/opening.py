"""Connecting to the robots of a fleet file, to drive them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from giveway.engine.spec import Spec
from giveway.errors import InputError
from giveway.fleet.chassis import Chassis
from giveway.fleet.driving.driven_fleet import DrivenFleet
from giveway.fleet.driving.heartbeat import Heartbeat
from giveway.fleet.driving.operator import Operator
from giveway.fleet.driving.site import Site
from giveway.fleet.fleet_file import Board, read_fleet
from giveway.fleet.link_factory import LinkFactory
from giveway.links.faults import Faults
from giveway.worlds.names import robot_name


def chassis_of(boards: Sequence[Board]) -> list[Chassis]:
    """Return every board's chassis, or an empty list if none has one."""
    chassis = [board.chassis for board in boards if board.chassis]
    for robot, board in enumerate(boards):
        if chassis and not board.chassis:
            raise InputError(
                f"Robot {robot_name(robot)} ({board}) has no chassis, and others have.",
                "Give it one in the fleet file, or write motors = false at the top.",
            )
    return chassis


def can_drive(boards: Sequence[Board]) -> bool:
    """Return whether the boards have chassis, and their fleet file allows motors."""
    origin = boards[0].origin
    return bool(origin and read_fleet(origin.file).motors and chassis_of(boards))


@contextmanager
def driven_fleet(
    spec: Spec,
    boards: Sequence[Board],
    faults: Faults | None = None,
    camera: str | None = None,
    may_lack_boards: bool = False,
) -> Iterator[DrivenFleet]:
    """Connect to robots that drive, with an operator at the terminal and any camera."""
    chassis = chassis_of(boards)
    site = Site(spec, chassis)
    with ExitStack() as stack:
        pose_checker = None
        if camera is not None:
            from giveway.fleet.driving.camera.pose_checker import PoseChecker
            from giveway.fleet.driving.camera.source import pictures

            pose_checker = PoseChecker(site, chassis, stack.enter_context(pictures(camera)))
        clients = stack.enter_context(LinkFactory(faults, spec.seed)).clients(
            boards, may_lack_boards
        )
        fleet = DrivenFleet(clients, chassis, Operator(site), pose_checker=pose_checker)
        with fleet.stopping_at_end(), Heartbeat(fleet.drive_clients, fleet.attendance):
            yield fleet
