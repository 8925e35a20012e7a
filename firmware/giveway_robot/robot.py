"""The robot's main loop."""

from typing import Any

import machine

from giveway_robot.latch import Latch
from giveway_robot.links import Links
from giveway_robot.session import Session
from giveway_robot.settings import read_settings

_IDLE_MS = 100
_HANG_CHECK_MS = 200


def run() -> None:
    """Serve the host until Ctrl-C, which leaves the REPL to the owner."""
    settings, session = read_settings(), Session(machine.unique_id())
    latch = Latch(session)
    try:
        if "chassis" in settings:
            _drive(settings, session, latch)
        links = _listen(settings, session)
        while True:
            links.serve(_IDLE_MS)
    except KeyboardInterrupt:
        print("giveway: stopped")


def _drive(settings: "dict[str, Any]", session: Session, latch: Latch) -> None:
    from giveway_robot.chassis.calibration_commands import CalibrationCommands
    from giveway_robot.chassis.clock import every
    from giveway_robot.chassis.drive_server import DriveServer

    chassis = settings["chassis"]
    adapter = __import__(chassis["adapter"], None, None, ("Chassis",)).Chassis(chassis)
    stop_timer = None
    try:
        adapter.halt()  # The last program may have left them turning.
        server = DriveServer(adapter, chassis, session, latch)
        CalibrationCommands(server)
        stop_timer = every(_HANG_CHECK_MS, server.supervisor.check_for_hang)
        links = _listen(settings, session)
        while True:
            server.serve(links)
    finally:
        try:
            adapter.halt()
        except KeyboardInterrupt:  # Tools send Ctrl-C twice.
            adapter.halt()
        if stop_timer:
            stop_timer()


def _listen(settings: "dict[str, Any]", session: Session) -> Links:
    links = Links(session, settings)
    print("giveway: ready")
    return links
