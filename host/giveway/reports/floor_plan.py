"""A PDF to lay a floor out from: its plan with dimensions, and the markers at full size."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.engine.spec import Spec
from giveway.errors import InputError, MissingExtraError
from giveway.fleet.driving.opening import chassis_of
from giveway.fleet.driving.site import Site
from giveway.fleet.fleet_file import read_fleet
from giveway.worlds import World
from giveway.worlds.names import robot_name
from giveway_core.driving import TAPE_MM

MOST_CELLS = 10_000
PAGE_MM = (210, 279)  # It fits both A4 and Letter.
_MM_PER_INCH = 25.4


def site_for(world: World, chassis: str, arrival: Any = None) -> Site:
    """Lay a world out for these robots. `chassis` names their makes, or a fleet file."""
    spec = Spec(world, arrival=arrival)
    if not chassis.lower().endswith(".toml"):
        return Site(spec, simulated_chassis(chassis, spec.robots))
    listed = chassis_of(read_fleet(Path(chassis)).robots[: spec.robots])
    if not listed:
        raise InputError(
            f"{chassis} gives no robot a chassis.", 'Add one, such as chassis = "xrp".'
        )
    return Site(spec, listed)


def describe(site: Site) -> str:
    """Say how large the floor is, and how much tape it takes."""
    width, height = (np.ptp(site.positions, axis=0) + 1) * site.cell_mm / 1000
    bays = f", with {len(site.bays)} bays to park in" if site.bays else ""
    return (
        f"Cells of {site.cell_mm} mm make a floor of {width:g} x {height:g} m{bays}. "
        f"It takes {len(site.positions) * site.cell_mm / 500:.1f} m of {TAPE_MM} mm tape."
    )


def print_site(site: Site, path: Path) -> str | None:
    """Write the PDF. Return why the markers are left out, if they are."""
    if path.suffix.lower() != ".pdf" or path.exists():
        raise InputError(
            f"The plan cannot be written to {path}.", "Name a .pdf file that does not exist yet."
        )
    if len(site.positions) > MOST_CELLS:
        raise InputError(f"A printed plan has at most {MOST_CELLS:,} cells.", "Use a smaller map.")
    plan, why_no_markers = _plan(site), None
    try:
        pages = [plan, *_markers(site, plan.axes[0])]
    except MissingExtraError as error:
        pages, why_no_markers = [plan], str(error)
    try:
        with PdfPages(path) as pdf:
            for page in pages:
                pdf.savefig(page)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", "Name another file.") from None
    return why_no_markers


def _page() -> Figure:
    return Figure(figsize=(PAGE_MM[0] / _MM_PER_INCH, PAGE_MM[1] / _MM_PER_INCH))


def _plan(site: Site) -> Figure:
    figure = _page()
    axes = figure.add_axes((0.12, 0.1, 0.8, 0.78), aspect="equal")
    middles = np.array([site.middle_mm(position) for position in site.positions], float)
    for arm in np.eye(2) * site.cell_mm / 2:
        tape = np.stack([middles - arm, middles + arm], axis=1)
        axes.add_collection(LineCollection(list(tape), colors="black", linewidths=1.5))
    walls = site.walls_mm().reshape(-1, 2, 2)
    axes.add_collection(LineCollection(list(walls), colors="tab:red", linewidths=0.6))
    labels = dict.fromkeys(site.bays, "P")
    for robot, task in enumerate(site.world.tasks):
        labels |= {task.start: f"{robot_name(robot)}\N{UPWARDS ARROW}"} if task.start else {}
    for position, label in labels.items():
        box = {"facecolor": "white", "boxstyle": "round"}
        axes.text(*site.middle_mm(position), label, ha="center", va="center", size=7, bbox=box)
    for axis, lines in zip((axes.xaxis, axes.yaxis), middles.T, strict=True):
        ticks = np.unique(lines)
        axis.set_ticks(ticks[:: 1 + len(ticks) // 30].tolist())
    axes.tick_params(labelsize=7)
    axes.tick_params("x", labelrotation=90)
    axes.set(xlabel="mm east of the middle of [0, 0]", ylabel="mm north of it")
    axes.autoscale()
    legend = "Black: tape. Red: sides that lead nowhere, and need no wall. Arrows: starts. P: bays."
    title = f"{site.world.name}\n{describe(site)}\n{legend}"
    figure.text(0.5, 0.96, title, ha="center", va="top", size=9, parse_math=False)
    return figure


def _markers(site: Site, plan: Axes) -> list[Figure]:
    from giveway.fleet.driving.camera import markers

    captions = {}
    corners = zip(markers.CORNERS, markers.corner_middles_mm(site), strict=True)
    for marker, (name, (x, y)) in enumerate(corners):
        captions[marker] = f"The {name} corner: its middle at {x:g}, {y:g} mm, and this side north"
        plan.plot(x, y, "s", color="tab:blue")
        plan.annotate(f"marker {marker}", (x, y), (0, 6), textcoords="offset points", ha="center")
    plan.margins(0.08)
    for robot in range(len(site.world.tasks)):
        captions[markers.robot_marker(robot)] = (
            f"Robot {robot_name(robot)}: its middle over the axle's, and this side forwards"
        )
    for number, marker in enumerate(markers.visitor_markers(site.world), 1):
        captions[marker] = f"Visitor {number}: flat, facing up, and as near to the floor as can be"
    side, pages = markers.side_mm(site), []
    width, height = side / PAGE_MM[0], side / PAGE_MM[1]
    for marker, caption in captions.items():
        pages.append(page := _page())
        axes = page.add_axes((0.5 - width / 2, 0.5 - height / 2, width, height))
        axes.imshow(markers.pattern(marker), cmap="gray", interpolation="none")
        axes.set_axis_off()
        page.text(0.5, 0.5 + 0.75 * height, caption, ha="center", size=9)
        note = f"Marker {marker}. At 100% its side is {side} mm. Leave {side // 6} mm of white."
        page.text(0.5, 0.5 - 0.8 * height, note, ha="center", size=9)
    return pages
