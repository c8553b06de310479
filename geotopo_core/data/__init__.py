"""The bundled town: central Helsinki, © OpenStreetMap contributors, under the Open Database License."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

TOWN = Path(__file__).with_name("helsinki.osm.pbf")
TOWN_NAMES = Path(__file__).with_name("town_names.npz")
GAZETTEER = Path(__file__).with_name("gazetteer.npz")
MIXTURE_WEIGHTS = Path(__file__).with_name("locator_weights.json")
USE_WEIGHTS = Path(__file__).with_name("use_weights.json")
VENUE_NAMES = Path(__file__).with_name("vocabulary") / "names.zip"


@cache
def read_table(name: str) -> dict[str, Any]:
    """Read a table of words or codes from the folder vocabulary/."""
    return tomllib.loads(VENUE_NAMES.with_name(f"{name}.toml").read_text("utf-8"))
