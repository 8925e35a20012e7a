"""A run as arrays, CSV, Matplotlib figures and one page to hand in.

from giveway import read_run, reports

run = read_run("first.run")
reports.table(run, "episodes")["steps"].mean()
reports.learning_curves(run).savefig("curves.pdf")
"""

import lazy_loader

TABLES = "episodes", "entries", "edits", "values", "moves", "health", "jobs"

# The names are listed in __init__.pyi, and imported on first use because Matplotlib loads slowly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
