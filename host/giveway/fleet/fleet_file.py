"""Reading the fleet file, which lists a lab's boards."""

from pathlib import Path
from typing import NamedTuple

from platformdirs import user_config_path
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from giveway.errors import InputError
from giveway.files.reading import KeyPath, read_text
from giveway.files.toml_document import TomlDocument
from giveway.fleet.chassis import Chassis
from giveway.links.driver import DEFAULT_BAUD, LinkDriver
from giveway.links.urls import parse_url
from giveway_core.frames import WIRE_BYTES
from giveway_core.messages import ANYONE, ID_WORDS

MAX_FLEET_BYTES = 2**20
SMALLEST_PACKET_BYTES = 32

_LINK = 'a URL, such as "serial", "radio://COM5", "udp://?wifi=LabNet" or "espnow://COM5"'


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, str_strip_whitespace=True)


class Uart(_Table):
    id: int = Field(ge=0, le=7, description="the number of the UART, such as 0")
    tx: int = Field(ge=0, le=255, description="the GPIO that goes to the radio's RX")
    rx: int = Field(ge=0, le=255, description="the GPIO that comes from the radio's TX")


class Origin(NamedTuple):
    """The file that lists a board, its index there, and what applies to all of that file."""

    file: Path
    place: int
    secrets: Path
    search: str | None


class Board(_Table):
    """One `[[robots]]` table."""

    id: str | None = Field(
        default=None,
        pattern=f"^[0-9a-f]{{{4 * ID_WORDS}}}$",
        description=f"{4 * ID_WORDS} lower-case hexadecimal digits, as giveway scan prints them",
    )
    port: str = Field(default="", description='a serial port or pyserial URL, such as "COM5"')
    baud: int = Field(default=DEFAULT_BAUD, gt=0, description="a baud rate, such as 115200")
    packet_bytes: int = Field(
        default=WIRE_BYTES,
        ge=SMALLEST_PACKET_BYTES,
        le=WIRE_BYTES,
        description=f"the longest frame, from {SMALLEST_PACKET_BYTES} to {WIRE_BYTES} bytes",
    )
    link: str = Field(default="serial", description=_LINK)
    uart: Uart | None = Field(default=None, description="a table like { id = 0, tx = 0, rx = 1 }")
    chassis: Chassis | None = Field(default=None, description='a name, such as "xrp", or a table')
    _origin: Origin | None = PrivateAttr(default=None)

    def __str__(self) -> str:
        return self.port if self.port and not self.driver.is_wireless else f"ID {self.id}"

    @property
    def driver(self) -> LinkDriver:
        """The driver for its link."""
        return parse_url(self.link)

    @property
    def route(self) -> LinkDriver:
        """`driver`, under the name that the manual gives it."""
        return self.driver

    @property
    def origin(self) -> Origin | None:
        return self._origin

    @property
    def secrets(self) -> Path:
        if not self._origin:
            raise InputError(f"{self}: a radio needs a key.", "Read this board from a fleet file.")
        return self._origin.secrets

    def listed(self, origin: Origin, link: str) -> "Board":
        """Return this board with the defaults from the top of its file."""
        board = self.model_copy(update={} if "link" in self.model_fields_set else {"link": link})
        board._origin = origin
        return board


class FleetFile(_Table):
    robots: list[Board] = Field(
        min_length=1, max_length=ANYONE, description=f"1 to {ANYONE} [[robots]] tables"
    )
    motors: bool = Field(True, description="true, or false for boards that cannot move")
    link: str = Field("serial", description=_LINK)
    name: str | None = Field(
        None, pattern=r"^\w[\w.-]{0,63}$", description="up to 64 letters, digits and hyphens"
    )
    secrets: str | None = Field(None, description="the path of the file that holds the key")
    search: str | None = Field(None, description='a pattern of ports, such as "/dev/ttyUSB*"')


def read_fleet(path: Path) -> FleetFile:
    document = TomlDocument(read_text(path, MAX_FLEET_BYTES), str(path))
    fleet = document.read(FleetFile)
    _driver(document, ("link",), fleet.link)
    path = path.absolute()
    secrets = user_config_path("giveway") / "secrets" / f"{fleet.name or path.stem}.json"
    if fleet.secrets:
        secrets = path.parent / Path(fleet.secrets).expanduser()
    robots = [
        board.listed(Origin(path, place, secrets, fleet.search), fleet.link)
        for place, board in enumerate(fleet.robots)
    ]
    for place, board in enumerate(robots):
        _check(document, ("robots", place), board)
    _refuse_duplicates(document, robots)
    return fleet.model_copy(update={"robots": robots})


def _driver(document: TomlDocument, subject: KeyPath, url: str) -> LinkDriver:
    try:
        return parse_url(url)
    except InputError as error:
        raise document.locate(subject).error(error.cause, error.remedy) from None


def _check(document: TomlDocument, subject: KeyPath, board: Board) -> None:
    driver, place = _driver(document, (*subject, "link"), board.link), document.locate(subject)
    if not board.id and (driver.is_wireless or not board.port):
        raise place.error("id is missing.", "Add the ID that giveway scan prints for this board.")
    if driver.needs_uart and not board.uart:
        raise place.error(
            "uart is missing.",
            "Say how the radio is wired, as in uart = { id = 0, tx = 0, rx = 1 }.",
        )


def _refuse_duplicates(document: TomlDocument, robots: list[Board]) -> None:
    shared: dict[str, LinkDriver] = {}
    for place, driver in enumerate(board.driver for board in robots):
        if driver.host_port and shared.setdefault(driver.host_port, driver) != driver:
            raise document.locate(("robots", place, "link")).error(
                "this port has another URL elsewhere in the file.", "Write it one way."
            )
    for key, taken in ("port", set(shared)), ("id", set()):
        for place, value in enumerate(getattr(board, key) for board in robots):
            if value and value in taken:
                raise document.locate(("robots", place, key)).error(
                    f"this {key} is listed twice.", "Give each board its own."
                )
            taken.add(value)
