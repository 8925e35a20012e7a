"""Why a move failed, in words, and what a person can do about it."""

from giveway.fleet.driving.drive_client import DriveClient, Report
from giveway.fleet.emergency_stop import cause_name
from giveway_core import driving

_FAILURES = {
    driving.LATE: ("its order did not reach it in time", "Check its link with giveway doctor."),
    driving.OBSTRUCTED: ("an obstacle is ahead", "Clear its way."),
    driving.BUMPED: ("it bumped into something", "Clear its way."),
    driving.SILENCED: ("its link was lost in mid-move", "Check its link with giveway doctor."),
    driving.STALLED: ("a wheel is blocked", "Free it; if it is free, run giveway calibrate."),
    driving.TIMED_OUT: ("its move took too long", "Check its wheels and its battery."),
    driving.FLAT: ("its battery is flat, or switched off", "Charge or replace it."),
    driving.LIFTED: ("it was picked up", ""),
    driving.LOST: ("it lost the line", "Check the tape, and that the cells have the size shown."),
    driving.SKIDDED: ("its wheels skid, or it was turned by hand", "Clean its tyres."),
    driving.UNPLACED: ("it has restarted, and does not know where it is", ""),
}


def cause_of(report: Report) -> str:
    """Return why a move failed, as a clause about the robot."""
    is_crashed = report.stop_cause == driving.BY_EXCEPTION
    if report.outcome == driving.STOPPED or is_crashed:
        return (
            f"it was stopped by {cause_name(report.stop_cause)}"
            if report.stop_cause
            else "it was stopped"
        )
    return _FAILURES.get(report.outcome, (f"it reports outcome {report.outcome}", ""))[0]


def remedy_for(drive_client: DriveClient) -> str:
    """Return what to do about the robot's last failure, or an empty string."""
    if drive_client.last.stop_cause == driving.BY_EXCEPTION:
        return f"Check its wiring.{drive_client.client.channel.console_excerpt}\n"
    return _FAILURES.get(drive_client.last.outcome, ("", ""))[1]
