"""Describing robots, from what has been asked of them and what the host last heard."""

from collections.abc import Mapping, Sequence
from typing import Any

from giveway.engine.simulation import Simulation
from giveway.engine.state import ACTION_NAMES
from giveway.jobs.dispatcher import Dispatcher
from giveway.jobs.models import RobotStatus
from giveway.jobs.workload import RobotChange
from giveway.worlds.names import robot_name

Health = Sequence[Mapping[str, Any]]  # As a fleet reports it. The twin has none.


def robot_statuses(
    simulation: Simulation, dispatcher: Dispatcher, changes: Sequence[RobotChange], health: Health
) -> list[RobotStatus]:
    """Return the status of each of these robots. One with a chassis is where its body is."""
    executor, positions, statuses = simulation.executor, simulation.positions, []
    poses = {pose.robot: pose for pose in executor.poses()} if executor else {}
    for robot, wanted in changes:
        cell, heading, letter = positions[robot], None, robot_name(robot)
        if wanted.service == "removed":
            cell = None
        elif dispatcher.is_to_be_placed(robot, wanted):
            cell = wanted.cell
        elif pose := poses.get(robot):
            cell, heading = (round(pose.x), round(pose.y)), ACTION_NAMES[pose.heading]
        job, report = dispatcher.workload.robot_jobs.get(letter), health[robot] if health else {}
        fields = {"letter": letter, "cell": cell, "heading": heading, "job": job and job.id}
        fields |= {name: report.get(name) for name in ("battery", "fault")}
        fields |= {"service": wanted.service, "reason": wanted.reason}
        statuses.append(RobotStatus.model_validate(fields))
    return statuses
