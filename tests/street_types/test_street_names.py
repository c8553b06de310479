from dataclasses import replace

import pytest

import geotopo_core as gt
from geotopo_core.utils.arrays import objects
from tests import lined_town as town

NAMES = [f"{y:g} Street" if across else None for y, across in zip(town.Y, town.EAST_WEST, strict=True)]
FORMS = {
    "overture": {"names": [name and {"primary": name, "common": None} for name in NAMES]},
    "osmnx": {"name": [[name, "Old Road"] if name and row % 2 else name for row, name in enumerate(NAMES)]},
}


@pytest.mark.parametrize("form", FORMS)
def test_names_in_lists_and_objects_reach_the_map_the_report_and_the_answers(form, tmp_path):
    columns = {field: objects(values) for field, values in FORMS[form].items()}
    result = gt.discover(replace(town.STREETS, columns=columns), town.layers(), n_types=7)
    result.to_file(tmp_path / "types.gpkg")
    result.report(tmp_path / "report.html")
    assert result.layer().column("gt_street").tolist() == NAMES
    assert "gt_street" in result.style()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "7 Street" in page and "Old Road" not in page
    assert gt.corridors(tmp_path / "types.gpkg").texts("name")[0] == "7 Street"


def test_plain_names_get_no_second_field():
    streets = replace(town.STREETS, columns={"name": objects(NAMES)})
    assert "gt_street" not in gt.discover(streets, town.layers()).layer().columns
