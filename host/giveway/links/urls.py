"""Parsing the URLs by which a fleet file says how its robots are reached."""

import importlib
import pkgutil
from functools import lru_cache
from urllib.parse import parse_qsl

from giveway.errors import InputError
from giveway.files.text import quoted
from giveway.links import drivers
from giveway.links.driver import LinkDriver


def driver_classes() -> dict[str, type[LinkDriver]]:
    """Return the driver of every kind of link, in the order of their roles."""
    kinds = [module.name for module in pkgutil.iter_modules(drivers.__path__)]
    found = {kind: importlib.import_module(f"{drivers.__name__}.{kind}").DRIVER for kind in kinds}
    return dict(sorted(found.items(), key=lambda pair: pair[1].role))


@lru_cache(maxsize=1024)
def parse_url(url: str) -> LinkDriver:
    """Return the driver for a URL. The caller adds to an `InputError` where the URL stands."""
    address, _, query = url.partition("?")
    scheme, _, target = address.partition("://")
    kind, classes = scheme.lower(), driver_classes()
    if kind not in classes:
        raise InputError(f"no link is called {quoted(kind)}.", f"Choose {', '.join(classes)}.")
    driver = classes[kind]
    options: dict[str, str] = {}
    for name, value in parse_qsl(query, keep_blank_values=True):
        if name not in driver.options:
            raise InputError(
                f"{kind} has no option {quoted(name)}.",
                f"Its options are: {', '.join(driver.options) or 'none'}.",
            )
        if options.setdefault(name, value) != value:
            raise InputError(f"{name} is given twice.", "Give it once.")
    return driver(kind, url, **driver.parse(target, options))
