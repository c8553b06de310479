"""Where GeoTopo keeps things between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("GEOTOPO_CACHE") or user_cache_path("geotopo", appauthor=False))
