from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from tests.grid_town import BLOCK_M, CORNER, CRS, SHOPS, Grid


def wards(*boxes):
    shapes = shapely.box(*(np.tile(CORNER, 2) + BLOCK_M * np.array(boxes)).T)
    return gt.Layer("wards", shapes, CRS, {"name": np.array([*"ABCD"[: len(boxes)]], object)})


@pytest.fixture
def streets():
    """14.4 km of street, with 200 m of shops in the west and 400 m on Avenue 4, in the middle."""
    grid = Grid()
    return grid.paint(grid.street(1, 0, 2), SHOPS).paint(grid.avenue(4, 0, 4), SHOPS).layer()


def test_a_border_street_is_shared_and_the_totals_add_up(streets, tmp_path):
    summary = gt.district_summary(streets, wards((0, 0, 4, 8), (4, 0, 8, 8), (20, 20, 21, 21)))
    assert summary.texts("name") == ["A", "B", "C"]
    assert summary.numbers("gt_length_km") == pytest.approx([7.2, 7.2, 0], rel=1e-3)
    assert summary.numbers("gt_shopping_km").tolist() == [0.4, 0.2, 0]
    assert summary.numbers("gt_venues").tolist() == [20, 10, 0]
    np.testing.assert_allclose(summary.numbers("gt_shopping_pct"), [5.56, 2.78, np.nan])
    assert summary.numbers("gt_minutes")[0] < summary.numbers("gt_minutes")[1]
    summary.report(tmp_path / "report.html")
    assert "14.4 km of street lies in 3 districts" in (tmp_path / "report.html").read_text("utf-8")


def test_polygons_may_overlap_or_cut_a_street_in_the_middle(streets):
    summary = gt.district_summary(streets, wards((-1, -1, 9, 9), (0.5, 0.5, 1.5, 1.5)))
    assert (
        summary.numbers("gt_length_km") == pytest.approx([14.4, 0.2], rel=1e-3)
        and "overlap" in summary.summary
    )


def test_themes_and_residents_are_summed(streets):
    themes = np.where(np.array(streets.texts("name")) == "Avenue 7", "Books", None)
    streets = replace(streets, columns={**streets.columns, "gt_theme": themes})
    population = replace(wards((-1, -1, 9, 9)), columns={"population": np.array([1000])})
    summary = gt.district_summary(streets, wards((-1, -1, 4, 9), (4, -1, 9, 9)), population=population)
    assert summary.texts("gt_themes") == ["", "Books"]
    assert summary.numbers("gt_people") == pytest.approx([500, 500], abs=5)


@pytest.mark.parametrize("as_points", [False, True])
def test_the_residents_of_a_border_street_stay_on_their_own_side(streets, as_points):
    columns = {
        "WD_CD": np.array(["E01", "E02"]),
        "WD_NM": np.array(["Park", "Town"]),
        "population": [10, 9000],
    }
    districts = replace(
        wards((0, 0, 4, 8), (4, 0, 7, 8)), columns={k: np.array(v) for k, v in columns.items()}
    )
    points = CORNER + BLOCK_M * np.array([(3.9, 2.5), (4.1, 2.5)])
    population = replace(districts, geometry=points) if as_points else districts
    summary = gt.district_summary(streets, districts, population=population)
    assert summary.numbers("gt_people") == pytest.approx([10, 9000], abs=1)
    assert "outside them. Park has the most venues" in summary.summary


def test_several_cities_get_a_row_each_and_are_all_in_the_title(streets, tmp_path):
    def moved(east, north):
        return shapely.transform(streets.geometry, lambda xy: xy - CORNER + (east, north))

    both = streets.take(np.tile(np.arange(len(streets)), 2))
    both = replace(both, geometry=np.append(moved(385_000, 6_672_000), moved(328_000, 6_822_000)))
    summary = gt.district_summary(both)
    assert sorted(summary.texts("name")) == ["Helsinki", "Tampere"]
    assert summary.numbers("gt_length_km") == pytest.approx([14.4, 14.4], abs=0.02)
    gt.high_streets(both).report(tmp_path / "report.html")
    title = (tmp_path / "report.html").read_text("utf-8").split("title>")[1]
    assert "Helsinki" in title and "Tampere" in title


def test_large_districts_are_numbered_on_the_map_and_titled_by_their_city(streets, tmp_path):
    shift = np.array([378_000, 6_674_000]) - CORNER
    streets = replace(streets, geometry=shapely.transform(streets.geometry, lambda xy: xy + shift))
    districts = wards((-20, -40, 90, 30), (-20, 30, 90, 60))
    districts = replace(districts, geometry=shapely.transform(districts.geometry, lambda xy: xy + shift))
    summary = gt.district_summary(streets, districts)
    assert summary.map.place_points[:, 1] == pytest.approx([3500, 8500], abs=300)
    summary.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "district in Helsinki" in page and "2. B" in page


def test_districts_of_another_place_are_refused(streets):
    with pytest.raises(gt.GeoTopoError, match="wards"):
        gt.district_summary(streets, wards((500, 500, 501, 501)))


def test_no_layers_are_refused():
    with pytest.raises(gt.GeoTopoError, match="at least one layer"):
        gt.district_summary([])
