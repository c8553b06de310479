"""Earlier manuals import the map of a locator's regions from `geotopo_core.workflows.regions`."""

import sys

from .locator.regions import layer as regions

sys.modules[f"{__name__}.regions"] = regions
