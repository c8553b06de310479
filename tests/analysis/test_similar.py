import numpy as np
import pytest

import geotopo_core as gt
from tests.grid_town import SHOPS, WORKS, Grid


@pytest.fixture
def grid():
    """Shops on Street 2 among houses, and on Streets 12 and 17 among works."""
    grid = Grid(20)
    grid.paint(np.flatnonzero(grid.ends[:, :, 1].min(axis=1) >= 9), WORKS)
    return grid.paint(np.concatenate([grid.street(number, 8, 12) for number in (2, 12, 17)]), SHOPS)


@pytest.mark.parametrize("old", [False, True])
def test_the_same_type_in_the_same_surroundings_comes_first(grid, old):
    found = gt.similar_streets(grid.layer(old=old), grid.street(12, 8, 12), n=4)
    assert found.texts("name") == ["Street 17"] * 4
    assert found.texts("gt_rank") == ["1", "2", "3", "4"]
    similarity = gt.similar_streets(grid.layer(old=old), grid.street(12, 9, 10), n=10_000).numbers(
        "gt_similarity"
    )
    assert len(similarity) == len(grid.ends) - 1
    assert (np.diff(similarity) <= 0).all()
    assert similarity[0] > 0.95 > 0.2 > similarity[-1] >= 0


def test_a_least_distance_looks_elsewhere(grid):
    chosen = np.isin(np.arange(len(grid.ends)), grid.street(2, 9, 10))
    assert set(gt.similar_streets(grid.layer(), chosen, n=3).texts("name")) == {"Street 2"}
    assert "Street 2" not in gt.similar_streets(grid.layer(), chosen, n=3, min_distance=2000 / 3).texts(
        "name"
    )


def test_a_profile_tells_apart_what_the_types_do_not():
    layer = Grid().layer()
    layer.columns["gt_height_m"] = np.where(np.arange(len(layer)) % 50 == 0, 40.0, 6)
    assert sorted(gt.similar_streets(layer, 0, n=2).numbers("id")) == [50, 100]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "No street is chosen"),
        ([144], "from 0 to 143"),
        ("a", "positions"),
        (0, "has a type"),
        (range(144), "No other"),
    ],
)
def test_a_choice_that_cannot_be_used_is_refused(rows, cause):
    with pytest.raises(gt.GeoTopoError, match=cause):
        gt.similar_streets(Grid().paint([0], 0).layer(), rows)
