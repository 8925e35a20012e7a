"""Scripts that run on a board beside its firmware, from RAM. They leave no file there."""

from importlib.resources import files

from giveway.fleet.firmware.linker import link_module


def script(*names: str) -> str:
    """Return these modules as one text, with the core's constants filled in."""
    sources = (files(__name__).joinpath(f"{name}.py").read_text("utf-8") for name in names)
    return "".join(link_module(source)[0] for source in sources)
