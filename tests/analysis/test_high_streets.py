from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.defaults.streets import USE_CORRECTED
from tests.grid_town import BLOCK_M, CORNER, CRS, SHOPS, Grid


@pytest.fixture
def grid():
    """Three parallel rows of shops, a street with a gap of one block, and a far block of shops."""
    grid = Grid(17)
    for number in 1, 2, 3:
        grid.paint(grid.street(number, 1, 4), SHOPS)
    grid.paint(grid.street(10, 8, 10), SHOPS).paint(grid.street(10, 11, 13), SHOPS)
    return grid.paint(grid.avenue(1, 14, 15), SHOPS)


def venues(*rows):
    """Each row is a category, a name, and a place in blocks."""
    categories, names, x, y = (np.array(column, object) for column in zip(*rows, strict=True))
    xy = CORNER + BLOCK_M * np.column_stack([x, y]).astype(float)
    return gt.Categories(gt.Layer("venues", xy, CRS, {"category": categories, "name": names}))


def test_centres_join_streets_across_names_and_gaps(grid):
    centres = gt.high_streets(grid.layer())
    assert [sorted(streets.split(", ")) for streets in centres.texts("gt_streets")] == [
        ["Street 1", "Street 2", "Street 3"],
        ["Street 10"],
        ["Avenue 1"],
    ]
    assert (
        centres.numbers("gt_length_m").tolist()
        == shapely.length(centres.geometry).tolist()
        == [900, 500, 100]
    )
    assert centres.numbers("gt_venues").tolist() == [45, 20, 5]
    assert centres.numbers("gt_confidence").tolist() == [1, 0.8, 1]
    assert centres.texts("gt_mix") == [""] * 3 and np.isnan(centres.numbers("gt_vacancy_pct")).all()
    assert len(gt.high_streets(grid.layer(), max_gap=50)) == 6


def test_a_long_street_is_divided_into_centres_with_names_of_their_own():
    grid = Grid(41)
    centres = gt.high_streets(grid.paint(grid.street(5), SHOPS).layer())
    assert 2 <= len(centres) == len(set(centres.texts("name"))) <= 4
    assert all(name.startswith("Street 5 at Avenue") for name in centres.texts("name"))
    assert centres.numbers("gt_length_m").sum() == pytest.approx(4000, rel=1e-3)
    assert len(set(centres.texts("gt_colour"))) == len(centres) and "gt_colour" in centres.qml
    strokes, stroke_of = centres.map.symbology.strokes
    drawn = [{strokes[index].colour for index in stroke_of[place.rows]} for place in centres.map.places]
    assert drawn == [{colour} for colour in centres.texts("gt_colour")]


def test_among_many_centres_each_differs_in_colour_from_the_next():
    grid = Grid(25)
    for number in range(0, 25, 4):
        for first in range(0, 24, 5):
            grid.paint(grid.street(number, first, first + 2), SHOPS)
    centres = gt.high_streets(grid.layer())
    apart = np.array([shapely.distance(line, centres.geometry) for line in centres.geometry])
    colours = np.array(centres.texts("gt_colour"))
    assert len(centres) == 35
    assert apart[(colours[:, None] == colours) & (apart > 0)].min() > 450


def test_the_venues_give_the_mix_the_vacancy_and_the_chains_and_four_make_no_centre(grid):
    rows = [("cafe", "Bean", 8.3 + n / 10, 10.05) for n in range(2)] + [
        ("cafe", "Bean", 1.5, y) for y in (2.05, 14.5)
    ]
    rows = rows[1:] + [("clothes", f"Shop {n}", 11.3 + n / 10, 10.05) for n in range(4)]
    rows += [("cafe", f"Cafe {n}", 9.3 + n / 10, 10.05) for n in range(3)]
    rows += [("vacant", "", 12.3 + n / 10, 10.05) for n in range(2)]
    rows += [("clothes", f"Stall {n}", 1.05, 14.3 + n / 10) for n in range(3)]
    centres = gt.high_streets(grid.layer(), [venues(*rows)])
    assert centres.texts("name") == ["Street 10"]
    found = {
        field: centres.numbers(f"gt_{field}")[0]
        for field in ("venues", "diversity", "vacancy_pct", "chains_pct")
    }
    assert found == {
        "venues": 8,
        "diversity": 2,
        "vacancy_pct": 20,
        "chains_pct": pytest.approx(12.5, abs=0.5),
    }
    assert sorted(centres.texts("gt_mix")[0].split(", ")) == ["cafes 50%", "fashion 50%"]


def test_residents_within_ten_minutes_and_the_change_since_an_earlier_year(grid):
    homes = shapely.box(*(np.tile(CORNER, 2) + BLOCK_M * np.array([(0, 0, 4, 4), (12, 12, 16, 15)])).T)
    population = gt.Layer("tracts", homes, CRS, {"population": np.array([300, 700])})
    before = Grid(17).paint(grid.street(10, 8, 10), SHOPS)
    centres = gt.high_streets(grid.layer(), population=population, before=before.layer())
    assert centres.numbers("gt_residents").tolist() == [300, 700, 0]
    assert centres.numbers("gt_venues_change") == pytest.approx([45, 10, 5])
    assert centres.numbers("gt_length_before_m") == pytest.approx([0, 200, 0])


def test_similar_streets_takes_saved_centres(grid, tmp_path):
    centres = gt.high_streets(grid.layer())
    centres.to_file(tmp_path / "centres.gpkg")
    alike = gt.similar_streets(tmp_path / "centres.gpkg", 0)
    assert alike.texts("name") == centres.texts("gt_similar")[0].split("; ") == ["Street 10", "Avenue 1"]
    with pytest.raises(gt.GeoTopoError, match="min_distance"):
        gt.similar_streets(centres, 0, min_distance=5000)


def test_the_report_has_a_page_for_each_centre_and_keeps_names_as_text(grid, tmp_path):
    grid.names[grid.street(10)] = "<b>High</b>"
    gt.high_streets(grid.layer()).report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count('<section class="centre"') == 3 and "<b>High" not in page and "&lt;b&gt;High" in page
    assert "3 centres, with 1.5 km of street and 70 venues" in page


def test_a_town_without_centres_gives_an_empty_answer(grid, tmp_path):
    centres = gt.high_streets(grid.layer(), uses="industrial")
    centres.report(tmp_path / "report.html")
    assert not len(centres) and "no centre" in centres.summary


def test_the_report_is_written_though_some_streets_have_no_line(grid, tmp_path):
    layer = grid.layer()
    layer.geometry[::7] = None
    gt.high_streets(layer).report(tmp_path / "report.html")
    assert 'id="centre-1"' in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_each_place_on_the_map_holds_the_rows_of_its_centre(grid):
    places = gt.high_streets(grid.layer()).map.places
    assert places[1].name == "Street 10" and places[1].rows.tolist() == sorted(grid.street(10, 8, 13))


def with_fields(layer, **fields):
    return replace(layer, columns={**layer.columns, **fields})


def test_a_centre_takes_the_layers_own_footfall_and_a_theme_of_a_quarter_of_its_length(grid):
    themes = np.full(len(grid.names), None)
    themes[[*grid.street(10, 8, 10), *grid.street(1, 1, 2)]] = "antiques"
    footfall = np.where(grid.names == "Street 10", 900.0, 40.0)
    centres = gt.high_streets(with_fields(grid.layer(), gt_theme=themes, gt_footfall=footfall))
    assert centres.texts("gt_theme") == ["", "antiques", ""]
    assert centres.numbers("gt_footfall").tolist() == [40, 900, 40]


def test_a_dense_old_town_is_more_than_one_centre():
    grid = Grid(6)
    centres = gt.high_streets(grid.paint(np.arange(len(grid.names)), SHOPS).layer())
    assert len(centres) > 1 and centres.numbers("gt_length_m").max() <= 3500


def test_a_use_that_was_corrected_by_hand_is_certain(grid):
    grid.shares[grid.avenue(1, 14, 15)] = [0.6, 0, 0.4, 0, 0]
    layer = grid.layer()
    layer = with_fields(layer, gt_venues=np.ceil(layer.numbers("gt_venues") / 5) * 5)
    assert gt.high_streets(layer).numbers("gt_confidence")[-1] == 0.6
    basis = np.where(grid.names == "Avenue 1", USE_CORRECTED, None)
    assert gt.high_streets(with_fields(layer, gt_basis=basis)).numbers("gt_confidence")[-1] == 1


@pytest.mark.parametrize("analysis", [gt.high_streets, gt.corridors, gt.district_summary])
def test_a_saved_answer_still_credits_openstreetmap(grid, analysis, tmp_path):
    plain = grid.layer()
    assert gt.plan_print(analysis(plain)).credit == ""
    from_osm = replace(plain, columns={**plain.columns, "osm_id": np.arange(len(plain))})
    analysis(from_osm).to_file(tmp_path / "answer.gpkg")
    assert "OpenStreetMap" in gt.plan_print(gt.read_layer(tmp_path / "answer.gpkg")).credit
