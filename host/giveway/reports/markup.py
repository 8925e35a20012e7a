"""Rendering the HTML templates that the report and the console use."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from giveway.files.text import counted
from giveway.reports.floor_svg import robot_colour
from giveway.reports.labels import episode_label
from giveway.worlds.names import cell_name, robot_name

ASSETS = Path(__file__).with_name("assets")


class Templates:
    """The report's templates, styles and scripts, and those in any further folders."""

    def __init__(self, *folders: Path) -> None:
        self._loader = FileSystemLoader([*folders, ASSETS])
        self._environment = Environment(
            loader=self._loader,
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.globals.update(
            asset=self.asset,
            counted=counted,
            episode_label=episode_label,
            place_name=lambda place: place if isinstance(place, str) else cell_name(place),
            robot_colour=robot_colour,
            robot_name=robot_name,
        )

    def render(self, template: str, **values: object) -> str:
        """Fill in a template. Every value is escaped."""
        return self._environment.get_template(f"{template}.html").render(values)

    def asset(self, name: str) -> str:
        """Return the text of a style sheet or a script."""
        return self._loader.get_source(self._environment, name)[0]
