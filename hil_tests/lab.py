"""The boards under test: a fleet file's, or emulated ones that are started on first use."""

import ast
import os
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from giveway.deploy import mpremote
from giveway.deploy.firmware import install_firmware
from giveway.emulation import EmulationUnavailable, emulated_boards
from giveway.errors import GivewayError
from giveway.fleet.client import Client
from giveway.fleet.firmware.linker import link_module
from giveway.fleet.fleet_file import Board
from giveway.fleet.member import Member
from giveway.fleet.opening import open_client
from giveway.fleet.repl import launch
from giveway.links import deadlines

TARGETS = ("unix", "cortex-m0")
FLEET = "fleet"
EMULATED_BOARDS = 3
_EMULATED_PLATFORMS = ("linux", "qemu")


def board_script(name):
    """The linked source of a script in on_board/."""
    source = Path(__file__).with_name("on_board") / f"{name}.py"
    return link_module(source.read_text(encoding="utf-8"))[0]


@contextmanager
def emulation_required():
    """Skip the test where emulation is unavailable. In CI, fail it."""
    try:
        yield
    except EmulationUnavailable as reason:
        is_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
        (pytest.fail if is_ci else pytest.skip)(str(reason))


class Unit:
    """One board. `emulator` has its reset button and its cable, if this suite started it."""

    def __init__(self, board, emulator=None):
        self.board = board
        self.port = board.port
        self.emulator = emulator
        self.channels = []  # Those of the current test.
        self.description = f"{self.port}: not identified"
        self.is_emulated = emulator is not None
        self._files = self._failure = None

    def prepare(self):
        """Make sure, once, that it has this host's firmware, and note what files it holds."""
        if self._files is None and not self._failure:
            try:
                self._survey()
            except GivewayError as error:
                self._failure = str(error)
        if self._failure:
            pytest.fail(self._failure, pytrace=False)

    @contextmanager
    def opened(self, address=0, faults=None, **changes):
        """A client that has said nothing yet. `changes` replace fields of the board."""
        with open_client(self.board.model_copy(update=changes), address, faults) as client:
            self.channels.append(client.channel)
            yield client

    @contextmanager
    def connected(self, **options):
        """A client in a new session."""
        with self.opened(**options) as client:
            client.open(client.identify())
            yield client

    @contextmanager
    def running(self, script, statement, **options):
        """A client of a script in on_board/, which stands in for the main loop, from RAM."""
        mpremote.execute(self.port, board_script(script))
        with self.opened(**options) as client:
            try:
                launch(client.channel, statement)
                client.open(client.hello(deadlines.START_UP_S))
                yield client
            finally:
                # On a channel of its own, so that a failure's report shows the script's console.
                Client(client.channel.link).restart()

    def changed_files(self):
        if self._files is None:
            return []
        files = self._inventory()[1]
        with self.opened() as client:
            client.restart()
        return sorted({name for name, _ in files.items() ^ self._files.items()})

    def _inventory(self):
        printed = mpremote.execute(self.port, board_script("inventory"))
        return ast.literal_eval(printed.splitlines()[-1])

    def _survey(self):
        (platform, machine), files = self._inventory()
        with self.opened() as client:
            identity = Member(client).identify()
        self.is_emulated |= platform in _EMULATED_PLATFORMS
        self.description = (
            f"{self.port}: ID {identity.id}, firmware {identity.release} "
            f"(build {identity.build:08x}), {machine}, "
            f"{'emulated' if self.is_emulated else 'real hardware'}"
        )
        self._files = files


def on_usb(board):
    """The same board on its USB link, since the suite needs the REPL."""
    if not board.port:
        pytest.exit(f"{board}: give this robot's USB port in the fleet file.", 2)
    return board.model_copy(update={"link": "serial"})


class Lab(ExitStack):
    """The boards of each group: the fleet, or an emulated target."""

    def __init__(self, fleet, sources, image=None):
        super().__init__()
        self._sources, self._image = sources, image
        self._groups = {FLEET: [Unit(on_usb(board)) for board in fleet.robots]} if fleet else {}

    def units(self, group):
        if group not in self._groups:
            with emulation_required():
                count = 1 if self._image else EMULATED_BOARDS  # An RP2040 is slow to flash.
                emulators = self.enter_context(emulated_boards(count, group, image=self._image))
            architecture = mpremote.architecture(emulators[0].port)
            for emulator in emulators:
                install_firmware(emulator.port, self._sources, architecture)
            self._groups[group] = [Unit(Board(port=each.port), each) for each in emulators]
        return self._groups[group]

    def changed_files(self):
        units = (unit for group in self._groups.values() for unit in group)
        return [f"{unit.port}: {name}" for unit in units for name in unit.changed_files()]
