"""The console's HTML templates, styles and scripts."""

from pathlib import Path

from giveway.reports.markup import Templates

ASSETS = Path(__file__).with_name("assets")
TEMPLATES = Templates(ASSETS)
