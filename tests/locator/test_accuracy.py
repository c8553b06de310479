"""The default locator's errors on the bundled town. A change that makes them worse must fail here."""

from functools import cache

import numpy as np

import geotopo_core as gt
from geotopo_core.data import TOWN
from geotopo_core.geodesy.ground import to_lonlat
from geotopo_core.geodesy.sphere import great_circle_m


@cache
def venues():
    places = gt.streets_from_osm(TOWN)[1]
    return to_lonlat(places.centres(), places.crs)


def visits(n, seed):
    """Photos at 60 venues. Six tags in ten name the right venue, and the others one at random."""
    rng = np.random.default_rng(seed)
    spots = venues()[np.linspace(0, len(venues()) - 1, 60).astype(int)]
    spot = rng.integers(60, size=n)
    named = np.where(rng.random((n, 2)) < 0.6, spot[:, None], rng.integers(60, size=(n, 2)))
    return spots[spot], [[f"v{number}" for number in row] for row in named], spot


def test_the_error_with_tags_that_disagree():
    lonlat, tags, _ = visits(600, 0)
    locator = gt.PhotoLocator().fit(lonlat, tags, authors=np.arange(600) % 150)
    truth, tags, _ = visits(600, 1)
    errors = great_circle_m(locator.predict(tags).lonlat, truth)
    assert (errors < 50).mean() > 0.56 and errors.mean() < 215


def test_the_answer_averages_out_the_noise_of_geotags():
    lonlat, _, spot = visits(1800, 0)
    noise = np.random.default_rng(0).normal(0, 40, lonlat.shape) / (55_300, 111_200)
    tags = [f"v{number}" for number in spot]
    locator = gt.PhotoLocator().fit(lonlat + noise, tags, authors=np.arange(1800) % 150)
    # The best single place, without the refinement of the answer, is 17 m off.
    assert great_circle_m(locator.predict(tags).lonlat, lonlat).mean() < 13.5


def test_training_learns_that_authors_stay_at_one_spot():
    """The built-in weights expect people to move about. Those of this collection never do."""
    lonlat, tags, spot = visits(900, 0)
    locator = gt.PhotoLocator().fit(lonlat, tags, authors=spot * 3 + np.arange(900) % 3)
    truth, tags, spot = visits(300, 1)
    errors = great_circle_m(locator.predict(tags, authors=spot * 3).lonlat, truth)
    # The built-in weights alone give 30 m.
    assert errors.mean() < 15
