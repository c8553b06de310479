import csv
import re
from dataclasses import replace

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.render.style.palette import use_colours
from tests import planned_town as town
from tests.grid_town import SHOPS, Grid

IDS = np.arange(144)


def table(ids, classes):
    return gt.Layer("plan", columns={"key": np.array(ids, object), "use": np.array(classes, object)})


def test_a_field_a_table_and_polygons_give_the_same_answer():
    typed = town.typed_streets()
    shuffled = table([f" {n}" for n in IDS[::-1]], town.DISTRICTS[town.DISTRICT[::-1]])
    retyped = table([f"{n}.0" for n in IDS], ["HARBOUR", *town.DISTRICTS[town.DISTRICT[1:]]])
    for found in (
        gt.compare_with_plan(typed, "use", retyped, street_id="id", plan_id="key"),
        gt.compare_with_plan(typed, "district"),
        gt.compare_with_plan(typed, "use", shuffled, street_id="id", plan_id="key"),
        gt.compare_with_plan(typed, "use", town.zones()),
    ):
        assert found.ami == pytest.approx(1)
        assert found.counts[1:].tolist() == (48 * np.eye(3)).tolist()
        assert [(row.name, row.closest) for row in found.closest] == [
            ("Port", "harbour"),
            ("Suburb", "homes"),
            ("Centre", "shops"),
        ]


def test_a_result_can_be_compared():
    result = gt.discover(town.streets(), [gt.Categories(town.venues())], method="wmlda", n_types=3, n_iter=50)
    assert gt.compare_with_plan(result, "district").ami > 0.6


def test_the_table_counts_untyped_streets_and_skips_unplanned_ones(tmp_path):
    typed = town.typed_streets(np.where(IDS < 12, 0, town.DISTRICT + 1))
    plan = table([*IDS[:60], 5, 999], [*["007"] * 48, *["7"] * 12, "007 ", "unused"])
    found = gt.compare_with_plan(typed, "use", plan, street_id="id", plan_id="key")
    assert found.n_compared == 60
    found.to_file(tmp_path / "table.csv")
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["name"], row["closest"], row["007"], row["7"]) for row in rows] == [
        ("No type", "007", "12", "0"),
        ("Port", "007", "36", "0"),
        ("Suburb", "7", "0", "12"),
    ]
    assert [float(rows[1][name]) for name in ("of_type", "of_class")] == [1, 0.75]


def test_class_names_stay_text_and_cannot_displace_a_column(tmp_path):
    classes = np.array(["<script>alert(1)</script>", "Type", "=$x$"], object)[town.DISTRICT]
    found = gt.compare_with_plan(town.typed_streets(plan=classes), "plan")
    assert found.table().columns["type"].tolist() == [1, 2, 3]
    assert found.table().columns["Type_2"].tolist() == [0, 48, 0]
    found.to_file(tmp_path / "plan.csv")
    rows = list(csv.reader((tmp_path / "plan.csv").read_text(encoding="utf-8-sig").splitlines()))
    cells = [cell for row in rows for cell in row if "$x$" in cell]
    assert len(cells) == 2
    assert not any(cell.startswith("=") for cell in cells)
    found.report(tmp_path / "plan.html")
    page = (tmp_path / "plan.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert" in page
    assert "<script>alert" not in page


@pytest.mark.parametrize(
    ("plan", "key", "cause"),
    [
        (table(["a", "b"], ["x", "y"]), "key", "matches no street: 'key' of 'plan' has ids such as 'a'"),
        (table([1, 2], [None, " "]), "key", "matches no street: field 'use'"),
        (table([1, 1], ["x", "y"]), "key", "gives the id 1 both 'x' and 'y'"),
        (table([1, 2], ["x", "x"]), "key", "one class only"),
        (table([1, 2], ["x", "y"]), None, "Name the id field"),
        (replace(town.zones(), crs="EPSG:32633"), None, "overlap"),
    ],
)
def test_a_plan_that_cannot_be_compared_is_refused(plan, key, cause):
    with pytest.raises(gt.GeoTopoError, match=cause):
        gt.compare_with_plan(town.typed_streets(), "use", plan, street_id=key and "id", plan_id=key)


def test_streets_without_types_are_refused():
    with pytest.raises(gt.GeoTopoError, match="has no street types"):
        gt.compare_with_plan(town.streets(), "district")


@pytest.fixture
def strayed():
    """Shops have spread over three blocks of Row 2 and one of Row 7. Row 11 is outside the plan."""
    types = town.DISTRICT + 1
    types[(town.ROW == 2) & np.isin(town.COLUMN, [4, 5, 6]) | (town.ROW == 7) & (town.COLUMN == 5)] = 3
    plan = np.where(town.ROW == 11, None, town.DISTRICTS[town.DISTRICT])
    return town.typed_streets(types, plan=plan, name=np.array([f"Row {row}" for row in town.ROW], object))


def test_each_street_says_whether_it_agrees_and_the_longest_disagreement_is_first(strayed, tmp_path):
    found = gt.compare_with_plan(strayed, "plan")
    found.streets.to_file(tmp_path / "streets.gpkg")
    streets = gt.read_layer(tmp_path / "streets.gpkg")
    agrees, ranks = streets.numbers("gt_agrees"), streets.numbers("gt_rank")
    assert (np.isnan(agrees) == (town.ROW == 11)).all()
    assert streets.texts("gt_plan") == strayed.texts("plan")
    assert dict(zip(np.flatnonzero(agrees == 0), ranks[agrees == 0], strict=True)) == {
        50: 1,
        62: 1,
        74: 1,
        67: 2,
    }
    assert found.disagreements[0] == ("Row 2", "homes", "Centre", pytest.approx(300, abs=1), pytest.approx(1))
    found.report(tmp_path / "plan.html")
    page = (tmp_path / "plan.html").read_text(encoding="utf-8")
    assert "The largest disagreement is Row 2: 300 m" in page
    assert "Not in the plan" in page


def test_a_sure_disagreement_outranks_a_longer_doubtful_one(strayed):
    strayed.columns["gt_p3"][[50, 62, 74]], strayed.columns["gt_p2"][[50, 62, 74]] = 0.6, 0.4
    strayed.columns["gt_type"][79], strayed.columns["gt_name"][79] = 3, "Centre"
    strayed.columns["gt_p3"][79], strayed.columns["gt_p2"][79] = 1, 0
    assert [row.place for row in gt.compare_with_plan(strayed, "plan").disagreements] == ["Row 7", "Row 2"]


def test_what_a_class_allows_can_be_stated(strayed):
    assert gt.compare_with_plan(strayed, "plan", allowed={"Homes": ["suburb", 3]}).agreeing_share == 1
    with pytest.raises(gt.GeoTopoError, match="no class 'farms'"):
        gt.compare_with_plan(strayed, "plan", allowed={"farms": 1})


@pytest.mark.parametrize(("zone", "disagreeing"), [("R1 Residential", 8), ("Non-residential", 0), ("R1", 0)])
def test_the_name_of_a_class_says_what_it_allows(zone, disagreeing):
    grid = Grid()
    layer = grid.paint(grid.street(5), SHOPS).layer()
    layer.columns["zone"] = np.where(IDS < 72, zone, "Mixed use")
    assert (gt.compare_with_plan(layer, "zone").streets.numbers("gt_agrees") == 0).sum() == disagreeing


def test_a_class_has_the_colour_of_its_use(tmp_path):
    uses = np.array(["industrial", "residential", "shopping"], object)
    gt.compare_with_plan(town.typed_streets(gt_use=uses[town.DISTRICT]), "district").report(
        tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    legend = page[page.index(">The plan<") : page.index(">The street types<")]
    assert re.findall("#[0-9a-f]{6}", legend)[:3] == use_colours(uses)
