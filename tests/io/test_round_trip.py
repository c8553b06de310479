"""What GeoTopo writes reads back as it was written, in every format."""

import re
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.defaults.files import SHORT_NAMES
from geotopo_core.geodesy.ground import to_lonlat
from geotopo_core.io.fields import merged_columns
from geotopo_core.io.tables import located
from geotopo_core.utils.arrays import objects
from tests import planned_town as town

FORMATS = ["gpkg", "parquet", "fgb", "geojson", "shp", "csv"]
TEXTS = ["007", "NULL", "NA", "=1+1", "'@a", "-5", 'a "b", c;', "two\nlines", "Töölö 東京 🌮", "[x", None]


def random_layer(rng, count=12):
    """With every long gt_ name, once from an earlier run too, and with columns that look like coordinates."""

    def gaps():
        return rng.random(count) < rng.choice([0, 0.3])

    makers = [
        lambda: rng.choice(objects(TEXTS), count),
        lambda: np.ma.array(rng.integers(-(10 ** rng.integers(1, 19)), 10**9, count), mask=gaps()),
        lambda: np.where(gaps(), np.nan, rng.normal(0, 10.0 ** rng.integers(6), count).round(6)),
        lambda: np.where(gaps(), None, rng.integers(20_000, size=count).astype("M8[D]")).astype("M8[D]"),
    ]
    own = {name: rng.choice(makers)() for name in (*SHORT_NAMES, "fid", "geometry", "id")}
    own |= {"lon": rng.random(count).round(3), "lat": rng.random(count).round(3), "row": np.arange(count)}
    added = {name: rng.choice(makers)() for name in rng.permutation(list(SHORT_NAMES))[:5].tolist()}
    crs, corner = [("EPSG:4326", [24, 60]), ("EPSG:3067", [385_000, 6_672_000])][rng.integers(2)]
    xy = corner + rng.random((count, 3, 2))
    shapes = [shapely.points(xy[:, 0]), shapely.linestrings(xy), shapely.polygons(xy)][rng.integers(3)]
    shapes[1:][gaps()[1:]] = None
    return gt.Layer("out", shapes, crs, merged_columns(own, added), Path("in.csv"))


def content(layer, name):
    # FlatGeobuf gives a date a time.
    return [text.removesuffix("T00:00:00") for text in layer.texts(name)]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("suffix", FORMATS)
def test_any_layer(tmp_path, suffix, seed):
    layer = random_layer(np.random.default_rng(seed))
    gt.write_layer(layer, tmp_path / f"out.{suffix}")
    back = located(gt.read_layer(tmp_path / f"out.{suffix}"))
    assert len(back.columns) == len(layer.columns)
    for name, found in zip(layer.columns, back.columns, strict=True):
        assert found == name or (suffix == "shp" and name.endswith("_2") and found not in SHORT_NAMES)
        assert content(back, found) == content(layer, name), name
    np.testing.assert_allclose(
        to_lonlat(back.centres(), back.crs), to_lonlat(layer.centres(), layer.crs), rtol=0, atol=1e-5
    )
    assert shapely.get_type_id(back.shapes()).tolist() == shapely.get_type_id(layer.geometry).tolist()


def test_every_gt_field_comes_back_whole_from_a_shapefile(tmp_path):
    sources = Path(gt.__file__).parent.rglob("*.py")
    names = {name for file in sources for name in re.findall(r'"(gt_\w+)"', file.read_text(encoding="utf-8"))}
    names = sorted(names - set(SHORT_NAMES.values()) | {*SHORT_NAMES, "gt_reach_1600", "gt_reach_1200"})
    layer = town.streets(**{name: np.full(town.SIDE**2, number) for number, name in enumerate(names)})
    gt.write_layer(layer, tmp_path / "out.shp", qml='<qgis attr="gt_reach_1600"/>')
    back = gt.read_layer(tmp_path / "out.shp")
    assert [back.columns[name][0] for name in names] == list(range(len(names)))
    assert gt.read_layer(tmp_path / "out.shp", columns=["gt_reach_1600"]).column("gt_reach_1600")[0]
    styled = re.search('"(.*)"', (tmp_path / "out.qml").read_text(encoding="utf-8"))[1]
    assert pyogrio.raw.read(tmp_path / "out.shp", columns=[styled])[3][0][0] == names.index("gt_reach_1600")
    # The usual fields do without the sidecar, and an earlier one does not outlive its file.
    gt.write_layer(town.streets(gt_similarity=np.ones(144), gt_similar=np.ones(144)), tmp_path / "out.shp")
    assert not (tmp_path / "out.fields.json").exists()
    assert {"gt_similarity", "gt_similar"} <= set(gt.read_layer(tmp_path / "out.shp").columns)
    assert len(set(SHORT_NAMES.values())) == len(SHORT_NAMES)


def test_a_shapefiles_style_uses_the_names_that_it_has(tmp_path):
    layer = town.streets(gt_activity=np.ones(town.SIDE**2))
    gt.write_layer(layer, tmp_path / "out.shp", qml='<qgis attr="gt_activity" x="gt_activity_2"/>')
    assert (tmp_path / "out.qml").read_text(encoding="utf-8") == '<qgis attr="gt_activit" x="gt_activity_2"/>'


def test_located_photos_in_an_earlier_csv_are_where_they_were_guessed():
    columns = {"lon": [None], "lat": [None], "gt_lon": ["24.5"], "gt_lat": ["60.5"]}
    layer = gt.Layer("located", columns={name: objects(cells) for name, cells in columns.items()})
    assert located(layer).geometry.tolist() == [[24.5, 60.5]]


@pytest.fixture(scope="module")
def more():
    return gt.discover(town.streets(), [gt.Categories(town.venues())], n_types=5)


@pytest.mark.parametrize("suffix", FORMATS)
def test_streets_typed_again_with_fewer_types_keep_their_types_through_a_rename(tmp_path, more, suffix):
    more.to_file(tmp_path / f"more.{suffix}")
    fewer = gt.discover(tmp_path / f"more.{suffix}", [gt.Categories(town.venues())], n_types=3)
    fewer.to_file(tmp_path / f"fewer.{suffix}")
    back = gt.read_layer(tmp_path / f"fewer.{suffix}")
    assert [name for name in back.columns if re.fullmatch(r"gt_p\d", name)] == ["gt_p1", "gt_p2", "gt_p3"]
    assert back.texts("gt_p5_2") == gt.Layer("more", columns=more.layer().columns).texts("gt_p5")
    written = gt.Layer(
        "fewer", columns=dict(list(fewer.layer().columns.items())[len(fewer.streets.columns) :])
    )
    assert {name: back.texts(name) for name in written.columns} == {
        name: written.texts(name) for name in written.columns
    }
    assert (
        gt.rename_street_types(back, {1: "Quay"}).layer().numbers("gt_type").tolist() == fewer.types.tolist()
    )


def test_stale_shares_in_a_layer_from_before_are_no_types():
    stale = town.typed_streets(gt_p4=np.zeros(town.SIDE**2), gt_p5=np.full(town.SIDE**2, 0.9))
    renamed = gt.rename_street_types(stale, {1: "Quay"}).layer()
    assert [name for name in renamed.columns if name.startswith("gt_p")] == ["gt_p1", "gt_p2", "gt_p3"]


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "gml", "sqlite"])
def test_other_formats_that_qgis_offers(tmp_path, suffix):
    gt.write_layer(town.venues(), tmp_path / f"out.{suffix}")
    back = gt.read_layer(tmp_path / f"out.{suffix}")
    assert (back.texts("category"), back.placed().all()) == (town.venues().texts("category"), True)
