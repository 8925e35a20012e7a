"""HTML from the templates in assets/. Whatever is filled in is escaped."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from giveway.reports.floor_svg import robot_colour
from giveway.worlds.names import robot_name


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.html").render(values)


def asset(name: str) -> str:
    return files("giveway.console").joinpath("assets", name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("giveway.console", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(robot_colour=robot_colour, robot_name=robot_name)
    return environment
