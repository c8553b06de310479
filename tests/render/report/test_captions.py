from pathlib import Path

import numpy as np
import pytest

from geotopo_core import Layer
from geotopo_core.render.report.captions import credit_of, titled


def around(lon, lat, reach=0.005):
    return Layer(
        "streets", (lon, lat) + reach * np.random.default_rng(0).uniform(-1, 1, (3000, 2)), "EPSG:4326"
    )


@pytest.mark.parametrize(
    ("layer", "title"),
    [
        (around(-122.44, 37.76, 0.05), "in San Francisco"),
        (around(-46.64, -23.55), "in São Paulo"),
        (around(-71.11, 42.377, 0.015), "in Cambridge"),
        (around(-21.0, 63.93, 0.15), "around Selfoss"),
        (around(-20.85, 63.9), "near Selfoss"),
        (around(-30, -50, 0), "near 50.00° S, 30.00° W"),
        (around(np.nan, 0), ""),
    ],
)
def test_a_title_names_the_place(layer, title):
    assert titled("Types", layer) == f"Types {title}".strip()


def test_the_credit():
    layer = around(0, 0)
    assert credit_of(layer, [Path("/secret/client/shops.csv"), None]) == "", "a file's name credits nobody"
    assert "OpenStreetMap contributors" in credit_of(layer, ["town.osm.pbf"])
    assert credit_of(layer, ["town.osm.pbf"], "© Us") == "© Us"
