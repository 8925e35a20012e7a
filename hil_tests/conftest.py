"""Runs each test on every target or board, and attaches what the boards said to its report."""

from pathlib import Path

import pytest

from giveway.errors import GivewayError
from giveway.fleet.fleet_file import read_fleet

from .lab import FLEET, TARGETS, Lab
from .planted import FAULTS, planted_sources

_UNITS = pytest.StashKey[list]()


def _fleet(config):
    name = config.getoption("--fleet")
    return name and read_fleet(Path(config.invocation_params.dir, name))


def pytest_configure(config):
    option = config.getoption
    if option("--planted-fault") not in (None, *FAULTS):
        raise pytest.UsageError(f"--planted-fault: choose {', '.join(FAULTS)}.")
    if (option("--emulate") == "rp2040") != bool(option("--uf2")):
        raise pytest.UsageError("--emulate rp2040 and --uf2 go together. Give both.")
    if not option("--fleet"):
        return
    if option("--emulate") or option("--planted-fault"):
        raise pytest.UsageError("--emulate and --planted-fault are not for a --fleet. Drop one.")
    if option("numprocesses", None):
        raise pytest.UsageError("--fleet: a port serves one process at a time. Drop -n.")
    try:
        _fleet(config)
    except GivewayError as error:
        raise pytest.UsageError(str(error)) from None


def pytest_generate_tests(metafunc):
    chosen = metafunc.config.getoption("--emulate")
    if fleet := _fleet(metafunc.config):
        places = {board.port: (FLEET, index) for index, board in enumerate(fleet.robots)}
    else:
        places = {target: (target, 0) for target in ([chosen] if chosen else TARGETS)}
    if "unit" in metafunc.fixturenames:
        metafunc.parametrize("unit", places.values(), ids=list(places), indirect=True)
    if "units" in metafunc.fixturenames:
        groups = [FLEET] if fleet else list(places)
        if not fleet and not chosen:
            more = getattr(metafunc.module, "LONG_TARGETS", ())
            groups += [pytest.param(target, marks=pytest.mark.long) for target in more]
        metafunc.parametrize("units", groups, indirect=True)


@pytest.fixture(scope="session")
def lab(pytestconfig):
    fault = pytestconfig.getoption("--planted-fault")
    image = pytestconfig.getoption("--uf2")
    image = image and Path(pytestconfig.invocation_params.dir, image)
    with Lab(_fleet(pytestconfig), fault and planted_sources(fault), image) as lab:
        yield lab
        assert not lab.changed_files(), "The suite must leave a board's files as it found them."


@pytest.fixture
def unit(request, lab):
    """Each board of the fleet in turn, or one of each emulated target."""
    group, index = request.param
    return _prepared(request.node, [lab.units(group)[index]])[0]


@pytest.fixture
def units(request, lab):
    """All boards of the fleet, or of each emulated target in turn."""
    return _prepared(request.node, lab.units(request.param))


@pytest.fixture
def client(unit):
    with unit.connected() as client:
        yield client


def _prepared(item, units):
    item.stash[_UNITS] = units
    for unit in units:
        unit.channels.clear()
        unit.prepare()
        item.user_properties.append(("board", unit.description))
    return units


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and hasattr(report.longrepr, "addsection"):
        for unit in item.stash.get(_UNITS, ()):
            for channel in unit.channels[-2:]:
                frames = "\n".join(f"{way:9}{frame}" for way, frame in channel.recent_frames)
                report.longrepr.addsection(f"console of {unit.port}", channel.console or "(empty)")
                report.longrepr.addsection(f"last frames of {unit.port}", frames or "(none)")
    return report


def pytest_terminal_summary(terminalreporter):
    reports = [*terminalreporter.getreports("passed"), *terminalreporter.getreports("failed")]
    properties = (pair for report in reports for pair in getattr(report, "user_properties", ()))
    if boards := sorted({value for name, value in properties if name == "board"}):
        terminalreporter.section("boards")
        terminalreporter.line("\n".join(boards))
