"""The firmware compiles for every chip, and keeps to the rules that the emulators cannot check."""

import ast

import pytest

from giveway.deploy.firmware import firmware_files
from giveway.fleet.firmware.build import linked_sources

ON_EVERY_BOARD = {"array", "binascii", "gc", "machine", "micropython", "select", "sys"}
ON_EVERY_BOARD |= {"giveway_robot", "math", "os", "struct", "time"}
OPTIONAL = "giveway_robot/wireless/", "giveway_robot/chassis/"


@pytest.mark.parametrize(
    ("architecture", "number"),
    [("armv6m", 4), ("armv7emsp", 7), ("xtensawin", 10), ("rv32imc", 11)],
)
def test_it_compiles_to_native_code_for_each_chip(architecture, number):
    files = firmware_files(architecture)
    modules = [data for name, data in files.items() if name.startswith("lib/giveway_core/")]
    assert len(modules) > 1
    for module in modules:
        magic, version, features = module[:3]
        assert (magic, version, features & 3, features >> 2 & 15) == (ord("M"), 6, 3, number)


def test_it_imports_only_itself_and_what_every_board_has():
    imported = set()
    for name, source in linked_sources().items():
        for node in () if name.startswith(OPTIONAL) else ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.replace(".", "/"))
    assert imported - linked_sources().keys() <= ON_EVERY_BOARD


def test_the_kernels_of_a_tick_pass_no_pointer_to_another():
    """It crosses as an integer, which allocates where RAM lies above 2^30, as on an ESP32-C6."""
    functions = {
        f"{name}.{node.name}": node
        for name, source in linked_sources().items()
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef) and node.name in ("step", "admit", "respond")
    }
    assert len(functions) > 2
    calls = {
        (name, node.func.id)
        for name, function in functions.items()
        for node in ast.walk(function)
        if isinstance(node, ast.Call) and node.func.id not in ("int", "range", "ptr8", "ptr16")
    }
    assert not calls
