"""What can be wrong with a board before a run, and what to do about it."""

from pathlib import Path

from giveway.deploy.interrupting import NO_REPL_REMEDY
from giveway.deploy.scanning import PortState, ScanResult
from giveway.errors import RunError
from giveway.links.ports import ESP32, NANO, RP2, drives_with
from giveway_core.messages import LINK_BROKEN, LINK_JOINING, LINK_NO_NETWORK, LINK_WRONG_PASSWORD

INSTALLING = {
    RP2: "Hold BOOTSEL (B on a Pololu robot) while you plug it in. Copy its .uf2 file to the drive "
    "that appears: the maker's for an XRP, or else the one from micropython.org/download.",
    ESP32: "Fetch its .bin file from micropython.org/download. Run: pip install esptool, then "
    "esptool --port PORT erase-flash, then esptool --port PORT write-flash ADDRESS FILE.bin, "
    "with the address that the download page gives.",
    NANO: "Install MicroPython with Arduino's MicroPython Installer, or for an Alvik, its updater.",
}

LINK_FAULTS = {
    LINK_BROKEN: (
        "its radio does not start.",
        "Check that this chip has that link (ESP-NOW needs an ESP32), and the uart's pins.",
    ),
    LINK_JOINING: (
        "it has not joined the Wi-Fi network.",
        "Bring it nearer, and check the password: giveway flash --wifi-password.",
    ),
    LINK_WRONG_PASSWORD: (
        "the Wi-Fi network refuses its password.",
        "Run giveway flash --wifi-password.",
    ),
    LINK_NO_NETWORK: (
        "it finds no such Wi-Fi network.",
        "Check the name in the link, and that the network is on 2.4 GHz.",
    ),
}

_BY_STATE = {
    PortState.IDLE: "Run giveway flash. It is needed again after an editor has replaced main.py, "
    "as the XRP's does whenever it runs a program.",
    PortState.STUCK: NO_REPL_REMEDY,
    PortState.UNASKED: "It is no known kind of board. If it is one, name it: giveway scan {port}",
    PortState.BUSY: "End the run, editor or terminal that has it open.",
    PortState.FORBIDDEN: "On Linux, run sudo usermod -aG dialout $USER (uucp on Arch), and log in "
    "again.",
    PortState.LOST: "Check its cable and power. If its program resets it, run giveway flash.",
    PortState.MISSING: "Plug it in with a cable that carries data, and run giveway scan.",
    PortState.SILENT: "It is still starting, runs a program of its own, or has no MicroPython. "
    "To find out, stop that program: giveway scan --interrupt {port}",
}


def remedy(result: ScanResult) -> str:
    """What to do about what a scan has found. It is empty for a board that runs the firmware."""
    if error := unsuitability(result):
        return error.remedy
    if result.state != PortState.BARE:
        return _BY_STATE.get(result.state, "").format(port=result.port)
    family = result.make.family if result.make else ""
    if "invalid header" in result.console or "waiting for download" in result.console:
        family = ESP32
    either = f"For an RP2040 or RP2350: {INSTALLING[RP2]} For an ESP32: {INSTALLING[ESP32]}"
    return INSTALLING.get(family, either).replace("PORT", result.port)


def unsuitability(result: ScanResult) -> RunError | None:
    """Why the board's MicroPython cannot run the firmware, if that is known to be so."""
    try:
        if result.probe:
            result.probe.architecture()
    except RunError as error:
        return error
    return None


def mounted_robot_drives() -> list[Path]:
    """The drives of Pololu robots that this computer has mounted."""
    return drives_with("pololu_3pi_2040_robot") + drives_with("zumo_2040_robot")
