"""The bundled town: central Helsinki, © OpenStreetMap contributors, under the Open Database License."""

from pathlib import Path

TOWN = Path(__file__).with_name("helsinki.osm.pbf")
TOWN_NAMES = Path(__file__).with_name("town_names.npz")
GAZETTEER = Path(__file__).with_name("gazetteer.npz")
MIXTURE_WEIGHTS = Path(__file__).with_name("locator_weights.json")
