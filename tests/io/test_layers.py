import csv
import datetime
import json
import re
import sqlite3
import struct
from contextlib import closing
from dataclasses import replace

import numpy as np
import pyogrio
import pyproj
import pytest
import shapely

from geotopo_core.data import TOWN
from geotopo_core.errors import Cancelled, GeoTopoError
from geotopo_core.io.fields import merged_columns, unique_names
from geotopo_core.io.layer import Layer
from geotopo_core.io.layers import read_layer, write_layer
from geotopo_core.progress import Progress

TYPED = [".gpkg", ".shp", ".geojson", ".fgb"]
LINES = shapely.from_wkt(
    ["LINESTRING (385000 6672000, 385100 6672050)", None, "LINESTRING (385000 6672100, 385000.125 6672200)"]
)
COLUMNS = {
    "name": np.array(["Töölönkatu 東京", None, "NULL"], object),
    "code": np.array(["007", "7", "NA"], object),
    "lanes": np.ma.array([2, 0, 0], mask=[False, True, False], dtype=np.int32),
    "big": np.ma.array([2**53 + 1, 0, -5], mask=[False, True, False]),
    "width": np.array([7.5, np.nan, -0.125]),
    "lit": np.ma.array([True, False, False], mask=[False, True, False]),
    "built": np.array(["1952-07-19", "NaT", "2020-02-29"], "M8[D]"),
}
STREETS = Layer("streets", LINES, "EPSG:3067", COLUMNS)


def values(layer):
    return {name: (layer.texts(name), column.dtype.kind) for name, column in layer.columns.items()}


def styles(path):
    with closing(sqlite3.connect(path)) as package:
        return package.execute("SELECT f_table_name, styleQML, useAsDefault FROM layer_styles").fetchall()


@pytest.mark.parametrize("suffix", TYPED)
def test_fields_keep_their_type_and_nulls(tmp_path, suffix):
    path = tmp_path / "Åbo gator" / f"stråk 1{suffix}"
    write_layer(STREETS, path)
    back = read_layer(path)
    # FlatGeobuf has no dates without a time.
    dates = COLUMNS["built"].astype("M8[ms]" if suffix == ".fgb" else "M8[D]")
    assert values(back) == values(replace(STREETS, columns=COLUMNS | {"built": dates}))
    assert back.columns["name"][1] is None
    assert back.geometry.tolist() == LINES.tolist()
    assert pyproj.CRS(back.crs).to_epsg() == 3067


def test_csv_holds_the_geometry_in_degrees(tmp_path):
    write_layer(STREETS, tmp_path / "out.csv")
    back = read_layer(tmp_path / "out.csv")
    assert back.crs == "EPSG:4326"
    assert back.geometry[1] is None
    lonlat = pyproj.Transformer.from_crs(3067, 4326, always_xy=True).transform(385000, 6672000)
    assert back.geometry[0].coords[0] == pytest.approx(lonlat, abs=1e-10)
    assert list(back.columns) == list(COLUMNS)
    for name in "name", "code", "lanes", "big", "width":
        assert back.texts(name) == STREETS.texts(name)


@pytest.mark.parametrize("suffix", [*TYPED, ".csv"])
def test_a_layer_without_rows(tmp_path, suffix):
    write_layer(STREETS.take(np.arange(0)), tmp_path / f"none{suffix}")
    assert len(read_layer(tmp_path / f"none{suffix}")) == 0


@pytest.mark.parametrize("suffix", TYPED)
def test_points_come_as_coordinates(tmp_path, suffix):
    xy = np.array([[24.9, 60.1], [np.nan, np.nan], [-0.5, 51.5]])
    write_layer(Layer("points", xy, "EPSG:4326", {"n": np.arange(3)}), tmp_path / f"p{suffix}")
    np.testing.assert_array_equal(read_layer(tmp_path / f"p{suffix}").geometry, xy)


def test_many_batches_with_late_nulls_and_shapes(tmp_path):
    n = 40_000
    shapes = shapely.points(np.arange(n), 1)
    shapes[-1] = shapely.box(0, 0, 1, 1)
    columns = {"n": np.ma.array(np.arange(n), mask=np.arange(n) == n - 1), "text": np.arange(n).astype(str)}
    write_layer(Layer("many", shapes, "EPSG:3067", columns), tmp_path / "many.gpkg")
    back = read_layer(tmp_path / "many.gpkg")
    assert shapely.equals(back.geometry, shapes).all()
    assert back.columns["n"].tolist() == columns["n"].tolist()
    assert back.texts("text") == columns["text"].tolist()

    def cancel(fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        read_layer(tmp_path / "many.gpkg", progress=Progress(cancel))


def test_times_blobs_and_lists_survive(tmp_path):
    properties = {"seen": "2024-05-01T12:30:00+02:00", "local": "2024-05-01T12:30:00", "tags": ["a", "b"]}
    feature = {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [1, 2]},
        "properties": properties,
    }
    (tmp_path / "in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    layer = read_layer(tmp_path / "in.geojson")
    write_layer(layer, tmp_path / "out.geojson")
    written = json.loads((tmp_path / "out.geojson").read_text())["features"][0]["properties"]
    for name in "seen", "local":
        assert datetime.datetime.fromisoformat(written[name]) == datetime.datetime.fromisoformat(
            properties[name]
        )
    assert written["tags"] == ["a", "b"]
    write_layer(replace(layer, columns={"blob": np.array([b"\0\1\0"], object)}), tmp_path / "out.gpkg")
    assert read_layer(tmp_path / "out.gpkg").columns["blob"].tolist() == [b"\0\1\0"]


@pytest.mark.filterwarnings("ignore:Measured")
def test_curves_and_measures_are_written_as_they_were_read(tmp_path):
    arc = struct.pack("<BII6d", 1, 8, 3, 0, 0, 10, 10, 20, 0)
    measured = struct.pack("<BII6d", 1, 2002, 2, 0, 0, 5, 10, 0, 15)
    raised = struct.pack("<BII6d", 1, 1002, 2, 0, 0, 5, 10, 0, 15)
    originals = np.array([arc, measured, raised], object)
    pyogrio.raw.write(tmp_path / "in.gpkg", originals, [], [], geometry_type="Unknown", crs="EPSG:3067")
    layer = read_layer(tmp_path / "in.gpkg")
    assert shapely.length(layer.geometry) == pytest.approx([10 * np.pi, 10, 10], rel=1e-3)
    write_layer(layer.take(np.array([2, 1, 0])), tmp_path / "out.gpkg")
    with closing(sqlite3.connect(tmp_path / "out.gpkg")) as package:
        stored = [blob for (blob,) in package.execute("SELECT geom FROM out")]
    assert all(blob.endswith(original) for blob, original in zip(stored, originals[::-1], strict=True))


@pytest.mark.parametrize("suffix", [".gpkg", ".fgb"])
def test_single_and_multipart_lines_make_one_layer(tmp_path, suffix):
    shapes = np.array([LINES[0], shapely.MultiLineString([LINES[0], LINES[2]])])
    write_layer(Layer("mixed", shapes, "EPSG:3067"), tmp_path / f"mixed{suffix}")
    assert pyogrio.read_info(tmp_path / f"mixed{suffix}")["geometry_type"] == "MultiLineString"
    assert shapely.equals(read_layer(tmp_path / f"mixed{suffix}").geometry, shapes).all()


def test_geojson_in_a_crs_without_a_code_is_written_in_degrees(tmp_path):
    local = Layer("local", np.array([[0.0, 0.0]]), "+proj=aeqd +lat_0=60 +lon_0=25 +datum=WGS84")
    write_layer(local, tmp_path / "local.geojson")
    np.testing.assert_allclose(read_layer(tmp_path / "local.geojson").geometry, [[25, 60]])


def test_repeated_fid_and_awkward_names_keep_every_row(tmp_path):
    columns = {name: np.array([1, 1, 2]) for name in ("fid", "geom", "geometry", "Name", "name")}
    write_layer(replace(STREETS, columns=columns), tmp_path / "out.gpkg")
    back = read_layer(tmp_path / "out.gpkg")
    assert list(back.columns) == ["fid", "geom", "geometry", "Name", "name_2"]
    assert all(column.tolist() == [1, 1, 2] for column in back.columns.values())


@pytest.mark.parametrize("key", ["segment_id", "fid"])
def test_the_key_of_a_geopackage_is_a_field(tmp_path, key):
    wkb, ids = shapely.to_wkb(LINES), [np.array([5, 70, 900])]
    options = {"geometry_type": "LineString", "crs": "EPSG:3067", "layer_options": {"FID": key}}
    pyogrio.raw.write(tmp_path / "in.gpkg", wkb, ids, [key], **options)
    write_layer(read_layer(tmp_path / "in.gpkg"), tmp_path / "out.gpkg")
    assert values(read_layer(tmp_path / "out.gpkg")) == {key: (["5", "70", "900"], "i")}


def test_shapefile_with_100_types_and_earlier_results(tmp_path):
    own = {"gt_type": np.array([7, 8, 9]), "GT_P100": np.ones(3), "päällystetyyppi_a": np.zeros(3)}
    own |= {"päällystetyyppi_b": np.ones(3), "tweet": np.array([1_500_000_000_000_000_001, 1, 2])}
    added = {"gt_type": np.array([1, 2, 3]), **{f"gt_p{k}": np.full(3, k / 128) for k in range(1, 101)}}
    layer = replace(STREETS, columns=merged_columns(own, added))
    write_layer(layer, tmp_path / "out.shp")
    back = read_layer(tmp_path / "out.shp")
    assert list(back.columns)[5:] == list(added)
    assert back.texts("gt_type_2") == ["7", "8", "9"]
    assert list(map(back.texts, back.columns)) == list(map(layer.texts, layer.columns))


def test_a_free_name_is_never_taken_from_its_owner():
    assert unique_names(["a", "A", "a_2"]) == ["a", "A_3", "a_2"]
    assert unique_names(["gt_entropy_old", "gt_entropy"], max_bytes=10) == ["gt_entro_2", "gt_entropy"]


def test_what_a_shapefile_would_cut_is_refused(tmp_path):
    for text in "ä" * 127 + "a", "a" * 255:
        with pytest.raises(GeoTopoError, match=r"field 'text'.* bytes"):
            write_layer(replace(STREETS, columns={"text": np.array([text, "", ""])}), tmp_path / "out.shp")
    with pytest.raises(GeoTopoError, match="cannot mix"):
        write_layer(Layer("places", np.array([LINES[0], shapely.Point(0, 0)]), 3067), tmp_path / "out.shp")
    assert not list(tmp_path.iterdir())


def test_a_shapefile_holds_254_bytes(tmp_path):
    write_layer(replace(STREETS, columns={"text": np.array(["ä" * 127, "", ""])}), tmp_path / "out.shp")
    assert read_layer(tmp_path / "out.shp").texts("text")[0] == "ä" * 127


def test_the_new_style_is_the_only_default_and_the_users_own_is_kept(tmp_path):
    path = tmp_path / "city.gpkg"
    write_layer(STREETS, path, qml="<mine/>")
    with closing(sqlite3.connect(path)) as package, package:
        package.execute("UPDATE layer_styles SET styleName = 'My own'")
    write_layer(STREETS, path, qml="<new/>")
    assert styles(path) == [("city", "<mine/>", 0), ("city", "<new/>", 1)]


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".fgb", ".parquet"])
def test_an_empty_layer_keeps_its_geometry_type(tmp_path, suffix):
    def geometry_type(layer, name, **options):
        write_layer(layer, tmp_path / f"{name}.gpkg", **options)
        return pyogrio.read_info(tmp_path / f"{name}.gpkg", layer=name)["geometry_type"]

    write_layer(STREETS.take(np.arange(0)), tmp_path / f"none{suffix}")
    assert geometry_type(read_layer(tmp_path / f"none{suffix}"), "copied") == "LineString"
    bare = Layer("bare", np.empty(0, object), "EPSG:3067")
    assert geometry_type(bare, "styled", qml='<qgis><symbol alpha="1" type="fill"/></qgis>') == "Polygon"


@pytest.mark.parametrize(
    ("times", "texts"),
    [
        (["2024-05-01T13:00:00+03:00", None], ["2024-05-01T13:00:00+03:00", ""]),
        (
            ["2024-05-01T13:00:00+03:00", "2024-01-01T13:00:00+02:00"],
            ["2024-05-01T10:00:00+00:00", "2024-01-01T11:00:00+00:00"],
        ),
        (
            ["2024-05-01T13:00:00+03:00", "2024-01-01T13:00:00"],
            ["2024-05-01T13:00:00+03:00", "2024-01-01T13:00:00"],
        ),
    ],
)
def test_times_keep_their_zones(tmp_path, times, texts):
    features = [{"type": "Feature", "geometry": None, "properties": {"seen": time, "n": 1}} for time in times]
    (tmp_path / "in.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    layer = read_layer(tmp_path / "in.geojson")
    write_layer(layer, tmp_path / "out.csv")
    assert layer.texts("seen") == read_layer(tmp_path / "out.csv").texts("seen") == texts


def test_a_pattern_adds_optional_fields(tmp_path):
    write_layer(STREETS, tmp_path / "in.gpkg")
    wanted = ["code", re.compile("^l|absent")]
    assert list(read_layer(tmp_path / "in.gpkg", columns=wanted).columns) == ["code", "lanes", "lit"]


def test_a_new_shapefile_leaves_no_stale_parts(tmp_path):
    write_layer(STREETS, tmp_path / "out.shp")
    (tmp_path / "out.qix").write_text("old index")
    write_layer(replace(STREETS, crs=None), tmp_path / "out.shp", qml="<qgis/>")
    assert {file.suffix for file in tmp_path.iterdir()} == {".shp", ".shx", ".dbf", ".cpg", ".qml"}
    assert (tmp_path / "out.qml").read_text() == "<qgis/>"


def test_other_layers_and_styles_of_a_geopackage_survive(tmp_path):
    path = tmp_path / "city.gpkg"
    write_layer(STREETS, f"{path}|layername=roads", qml="<roads/>")
    write_layer(STREETS, path, qml="<old/>")
    write_layer(STREETS.take(np.array([0])), path, qml="<new/>")
    write_layer(Layer("scores", columns={"ami": np.array([0.25])}), f"{path}|layername=scores")
    assert values(read_layer(f"{path}|layername=roads")) == values(STREETS)
    assert len(read_layer(f"{path}|layername=city")) == 1
    assert read_layer(f"{path}|layername=scores").texts("ami") == ["0.25"]
    assert styles(path) == [("roads", "<roads/>", 1), ("city", "<new/>", 1)]
    with pytest.raises(GeoTopoError, match=r"several layers.*roads"):
        read_layer(path)
    with pytest.raises(GeoTopoError, match=r"no layer 'paths'.*roads"):
        read_layer(f"{path}|layername=paths")


def test_a_geopackage_that_is_being_edited_keeps_the_edits(tmp_path):
    write_layer(STREETS, tmp_path / "out.gpkg")
    with closing(sqlite3.connect(tmp_path / "out.gpkg")) as editor:
        editor.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes AS SELECT 'mine'")
        write_layer(STREETS.take(np.array([0])), tmp_path / "out.gpkg")
        assert editor.execute("SELECT *, (SELECT count(*) FROM out) FROM notes").fetchall() == [("mine", 1)]


@pytest.mark.parametrize("suffix", [*TYPED, ".csv"])
def test_an_output_never_overwrites_an_input(tmp_path, suffix):
    path = tmp_path / f"in{suffix}"
    write_layer(STREETS, path)
    before = path.read_bytes()
    with pytest.raises(GeoTopoError, match="also an input"):
        write_layer(read_layer(path), tmp_path / "." / path.name)
    with pytest.raises(GeoTopoError, match="also an input"):
        write_layer(STREETS, f"{path}|layername=in", inputs=[path])
    assert path.read_bytes() == before


def test_an_input_geopackage_takes_a_new_layer_and_an_input_keeps_its_style(tmp_path):
    write_layer(STREETS, tmp_path / "in.gpkg")
    write_layer(read_layer(tmp_path / "in.gpkg"), f"{tmp_path / 'in.gpkg'}|layername=typed")
    assert pyogrio.list_layers(tmp_path / "in.gpkg")[:, 0].tolist() == ["in", "typed"]
    write_layer(STREETS, tmp_path / "in.shp", qml="<mine/>")
    write_layer(read_layer(tmp_path / "in.shp"), tmp_path / "in.fgb", qml="<types/>")
    assert (tmp_path / "in.qml").read_text() == "<mine/>"


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "@home", "+cmd|x", "-2+3", "\tx", "'=quoted", "-122.4", "it's", 'a "b",\nc']
    write_layer(Layer("posts", columns={"=name": np.array(texts), "n": -np.ones(9)}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["'=name"] for row in rows] == [f"'{text}" for text in texts[:6]] + texts[6:]
    assert {row["n"] for row in rows} == {"-1"}
    assert read_layer(tmp_path / "out.csv").texts("=name") == texts


def test_a_table_of_one_column(tmp_path):
    write_layer(Layer("words", columns={"word": np.array(["café bar", "b"])}), tmp_path / "out.csv")
    assert read_layer(tmp_path / "out.csv").texts("word") == ["café bar", "b"]


def test_only_the_wanted_fields_are_read_and_a_missing_one_lists_them_all(tmp_path):
    write_layer(STREETS, tmp_path / "in.gpkg")
    assert list(read_layer(tmp_path / "in.gpkg", columns=["CODE"]).columns) == ["code"]
    assert len(read_layer(tmp_path / "in.gpkg", columns=[])) == 3
    assert read_layer(tmp_path / "in.gpkg", columns=["fid"]).texts("fid") == ["1", "2", "3"]
    with pytest.raises(GeoTopoError, match="name, code, lanes"):
        read_layer(tmp_path / "in.gpkg", columns=["kind"]).column("kind")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("part", [*TYPED, ".dbf", ".shx"])
def test_a_truncated_file_is_refused(tmp_path, part):
    path = tmp_path / f"cut{part if part in TYPED else '.shp'}"
    write_layer(STREETS.take(np.zeros(3000, int)), path)
    whole = path.with_suffix(part).read_bytes()
    path.with_suffix(part).write_bytes(whole[: len(whole) * 2 // 3])
    with pytest.raises(GeoTopoError, match=r"Could not read .*cut"):
        read_layer(path)


def test_what_is_not_a_layer_gets_a_message(tmp_path):
    (tmp_path / "notes.gpkg").write_text("not a database")
    for source, message in [
        (tmp_path / "missing.gpkg", "does not exist"),
        (tmp_path / "notes.gpkg", "Could not read"),
        (TOWN, "read_osm"),
        (42, "not int"),
    ]:
        with pytest.raises(GeoTopoError, match=message):
            read_layer(source)
    with pytest.raises(GeoTopoError, match=r"End its name in \.gpkg"):
        write_layer(STREETS, tmp_path / "out.docx")


def test_data_frames():
    geopandas, pandas = pytest.importorskip("geopandas"), pytest.importorskip("pandas")
    frame = geopandas.GeoDataFrame(
        {
            "name": pandas.array(["a", None, "NA"], "string"),
            "lanes": pandas.array([2, None, 0], "Int64"),
            "lit": pandas.array([True, None, False], "boolean"),
            "kind": pandas.Categorical(["x", None, "x"]),
            "seen": pandas.to_datetime(["2024-05-01T12:00+02:00", None, None]),
            "line": LINES,
        },
        geometry="line",
        crs=3067,
        index=[9, 9, 1],
    )
    layer = read_layer(frame)
    assert {name: column.tolist() for name, column in layer.columns.items()} == {
        "name": ["a", None, "NA"],
        "lanes": [2, None, 0],
        "lit": [True, None, False],
        "kind": ["x", None, "x"],
        "seen": [datetime.datetime(2024, 5, 1, 10), None, None],
    }
    assert layer.geometry.tolist() == read_layer(frame.geometry).geometry.tolist() == LINES.tolist()
    assert read_layer(pandas.DataFrame({"lon": [1.0], "lat": [2.0]})).geometry is None
