"""Files as publishers and programs really write them."""

import gzip
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.io import text_tables
from geotopo_core.io.tables import located
from tests import venue_files as venues
from tests.venue_files import GARBLED, KINDS, LONLAT, SAVED, STREETS, saved, words_by_street


def words(*source, **options):
    return gt.street_words(STREETS, gt.Categories(*source, **options))


@pytest.mark.parametrize("form", SAVED)
def test_each_venue_reaches_its_street_with_its_label(tmp_path, form):
    address, field = saved(tmp_path, form)
    for source in address, gt.read_layer(address):
        assert words_by_street(words(source, field).to_layer()) == list(enumerate(KINDS, 1))


@pytest.mark.parametrize("form", GARBLED)
def test_garbled_text_gets_the_cure_for_its_format_and_the_option_cures_it(tmp_path, form):
    path, _, encoding = saved(tmp_path, form)[0].partition("|encoding=")
    with pytest.raises(gt.GeoTopoError, match=f"garbled.*caf.*{GARBLED[form]}"):
        words(path)
    assert "café" in words(path, encoding=encoding).vocabulary


def test_a_stated_crs_is_used_and_a_wrong_option_is_named(tmp_path):
    path = saved(tmp_path, "metres.csv|crs=EPSG:32721")[0].partition("|")[0]
    assert words(path, crs=32721).tally.used == 6
    for options, message in [
        ({}, r"\|crs="),
        ({"crs": "UTM"}, "'UTM' is not a coord"),
        ({"encoding": "win"}, "'win' is not an enc"),
    ]:
        with pytest.raises(gt.GeoTopoError, match=message):
            words(path, **options)


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("operating_status", ["open", "permanently_closed", None, "temporarily_closed", "closed", "open"]),
        ("date_closed", [None, "2021-03-04", None, "", "2019-01-01", None]),
        ("is_open", [1, 0, 1, 1, 0, 1]),
    ],
)
def test_closed_venues_are_left_out_and_counted(tmp_path, field, values):
    venues.parquet(LONLAT | {field: values})(tmp_path / "venues.parquet")
    found = words(tmp_path / "venues.parquet")
    assert (found.vocabulary, found.tally.dropped) == (["bakery", "school"], {"closed for good": 2})


def test_closed_service_requests_are_no_closed_venues(tmp_path):
    venues.table(LONLAT | {"date_closed": ["2024-01-01"] * 5 + [""]})(tmp_path / "requests.csv")
    assert words(tmp_path / "requests.csv").tally.used == 6


def test_an_item_with_several_labels_counts_for_each_and_weighs_one(tmp_path):
    path = "Dining and Drinking > Bar > Pub"
    labels = [[path, "Arts, Crafts"], ["cafe;bar", "Cafe"], None, [], [None], [path]]
    venues.parquet(LONLAT | {"category": labels})(tmp_path / "venues.parquet")
    found = words(tmp_path / "venues.parquet")
    assert words_by_street(found.to_layer()) == [
        (1, "Arts, Crafts"),
        (1, path),
        (2, "bar"),
        (2, "cafe"),
        (6, path),
    ]
    assert (found.counts.max(), found.evidence.sum(), found.tally.dropped) == (1, 3, {"no usable word": 3})


def test_a_model_from_before_keeps_its_whole_values():
    items = gt.Layer("venues", venues.XY[:1], "EPSG:4326", {"category": np.array(["cafe;bar"])})
    assert gt.Categories(items).read(gt.Progress(), {"field": "category"}).vocabulary == ["cafe;bar"]
    new = gt.Categories(items).read(gt.Progress())
    assert gt.Categories(items).read(gt.Progress(), new.recipe).vocabulary == ["cafe", "bar"]


def test_an_object_without_a_main_member_and_a_missing_member_list_the_members(tmp_path):
    venues.geojson([{"tags": {"amenity": "cafe", "name": "Joe's"}}] * 6)(path := tmp_path / "osm.geojson")
    with pytest.raises(gt.GeoTopoError, match=r"\(amenity, name\), as in 'tags.amenity'"):
        words(path, "tags")
    with pytest.raises(gt.GeoTopoError, match=r"no member 'shop'\. Its members are: amenity, name"):
        words(path, "tags.shop")


def test_text_in_an_object_has_no_members_names(tmp_path):
    address, _ = saved(tmp_path, "overture.parquet categories")
    assert gt.street_words(STREETS, gt.Text(address, "names", min_streets=1)).vocabulary == ["joe's"]


def test_a_geopackages_coded_values_give_their_labels_and_are_written_as_codes(tmp_path):
    ogr = pytest.importorskip("osgeo.ogr")
    package = ogr.GetDriverByName("GPKG").CreateDataSource(str(tmp_path / "coded.gpkg"))
    package.AddFieldDomain(
        ogr.CreateCodedFieldDomain("kinds", "", ogr.OFTInteger, 0, {0: "bakery", 1: "café"})
    )
    field = ogr.FieldDefn("kind", ogr.OFTInteger)
    field.SetDomainName("kinds")
    package.CreateLayer("coded", geom_type=ogr.wkbNone).CreateField(field)
    package.ExecuteSQL("INSERT INTO coded (kind) VALUES (0), (1), (NULL), (1)")
    del package
    layer = gt.read_layer(tmp_path / "coded.gpkg").take(np.arange(1, 4))
    assert (layer.texts("kind"), layer.column("kind").tolist()) == (["café", "", "café"], [1, None, 1])


@pytest.mark.parametrize("suffix", ["gpkg", "parquet", "geojson", "fgb", "csv"])
def test_overtures_segments_are_typed_and_written_with_their_lists(tmp_path, suffix):
    rules = [[{"value": "paved", "between": [0.0, 0.5]}, {"value": "gravel", "between": None}], None] * 3
    columns = {
        "id": list("abcdef"),
        "geometry": shapely.to_wkb(STREETS.geometry),
        "bbox": venues.OVERTURE["bbox"],
    }
    columns |= {
        "names": venues.OVERTURE["names"],
        "class": ["primary", "residential"] * 3,
        "road_surface": rules,
    }
    venues.parquet(columns, venues.IN_WKB)(path := tmp_path / "segments.parquet")
    address, field = saved(tmp_path, "overture.parquet categories")
    fields = ["class", "road_surface.value"]
    result = gt.discover(
        path, [gt.Categories(address, field)], street_fields=fields, n_types=2, method="wmlda"
    )
    assert [each.vocabulary for each in result.words[1:]] == [["primary", "residential"], ["gravel;paved"]]
    result.to_file(tmp_path / f"types.{suffix}")
    back = gt.read_layer(tmp_path / f"types.{suffix}")
    assert [text and json.loads(text) for text in back.texts("road_surface")] == [
        each or "" for each in rules
    ]
    assert (back.texts("names.common.es"), "bbox" in back.columns) == (["Lo de Joe"] * 6, False)


@pytest.mark.parametrize("encoding", ["WKB", "geoarrow"])
def test_geoparquet_from_geopandas(tmp_path, encoding):
    geopandas = pytest.importorskip("geopandas")
    ring = shapely.box(0, 0, 9, 9).difference(shapely.box(1, 1, 2, 2))
    for shapes in [shapely.MultiPolygon([ring]), None], [None, shapely.LineString([(0, 0, 1), (1, 1, 2)])]:
        with (tmp_path / "in.parquet").open("wb") as file:
            geopandas.GeoDataFrame(geometry=shapes, crs=3067).to_parquet(file, geometry_encoding=encoding)
        layer = gt.read_layer(tmp_path / "in.parquet")
        assert (layer.geometry.tolist(), layer.crs) == (shapes, "EPSG:3067")


def test_parquet_that_does_not_know_its_crs_is_not_taken_for_degrees(tmp_path):
    venues.parquet({"geometry": venues.WKB}, {"encoding": "WKB", "crs": None})(tmp_path / "in.parquet")
    assert gt.read_layer(tmp_path / "in.parquet").crs is None


def test_labels_stay_right_where_each_row_group_has_its_own_codes(tmp_path):
    parts = [pa.table({"kind": pa.array(kinds).dictionary_encode()}) for kinds in (["a", "b"], ["b", "c"])]
    with (tmp_path / "in.parquet").open("wb") as file:
        pq.write_table(pa.concat_tables(parts), file, row_group_size=2)
    assert gt.read_layer(tmp_path / "in.parquet").texts("kind") == list("abbc")


@pytest.mark.parametrize(
    "form", ["packed.csv.gz", "packed.csv.bz2", "packed.CSV.xz", "download.zip", "categorical.parquet"]
)
def test_a_broken_download_is_refused(tmp_path, form):
    saved(tmp_path, form)
    (tmp_path / form).write_bytes((tmp_path / form).read_bytes()[:-30])
    with pytest.raises(gt.GeoTopoError, match="Could not read"):
        gt.read_layer(tmp_path / form)


@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_compression_is_told_from_the_bytes_and_not_the_name(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(b"PK,name\n1,a\n"))
    assert gt.read_layer(tmp_path / name).texts("PK") == ["1"]


def test_a_zipped_table_of_licences_is_data(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("licences.csv", "Register\n\nlon,lat\n1,2\n")
        archive.writestr("LICENCE.txt", "Free to use. " * 9)
    assert gt.read_layer(tmp_path / "a.zip").texts("lat") == ["2"]


def test_a_workbook_that_is_named_csv_is_refused(tmp_path):
    gt.write_layer(gt.Layer("a", columns={"n": np.arange(2)}), tmp_path / "a.xlsx")
    with pytest.raises(gt.GeoTopoError, match="is a workbook"):
        gt.read_layer((tmp_path / "a.xlsx").rename(tmp_path / "a.csv"))


@pytest.mark.parametrize(("header", "value"), [("flag_bits", 1), ("compress_type", 9)])
def test_a_zip_with_a_password_or_deflate64_is_refused(tmp_path, header, value):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "lon,lat\n1,2\n")
        setattr(archive.getinfo("a.csv"), header, value)
    with pytest.raises(gt.GeoTopoError, match="Unpack it first"):
        gt.read_layer(tmp_path / "a.zip")


def test_two_sheets_of_data_need_a_name(tmp_path):
    address, _ = saved(tmp_path, "notes.xlsx")
    columns = [np.array([1.5]), np.array([2.5]), np.array(["bar"], object)]
    venues.pyogrio.raw.write(address, None, columns, list(LONLAT), layer="More", append=True)
    with pytest.raises(gt.GeoTopoError, match=r"several layers.*layername=Data"):
        words(address)
    assert gt.read_layer(f"{address}|layername=more").texts("category") == ["bar"]


def test_a_pair_beyond_the_poles_has_its_longitude_first_and_two_pairs_are_refused():
    columns = {"where": np.array(["-122.5, 37.75", None, "unknown"], object)}
    np.testing.assert_array_equal(
        located(gt.Layer("a", columns=columns)).geometry[:2], [[-122.5, 37.75], [np.nan] * 2]
    )
    with pytest.raises(gt.GeoTopoError, match=r"several pairs.*'where'; 'home'"):
        located(gt.Layer("a", columns=columns | {"home": np.array(["1.5, 2.5"] * 3, object)}))


@pytest.mark.parametrize("seed", range(8))
def test_any_cells_come_back_wherever_the_blocks_of_a_csv_end(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(text_tables, "_BLOCK_CHARACTERS", int(rng.integers(1, 200)))
    pieces, chances = ["a", "é", '"', ",", "\n", "\r\n", " ", "007"], np.array([9, 9, 1, 1, 0.5, 0.5, 2, 2])
    cells = [["".join(rng.choice(pieces, rng.integers(4), p=chances / 25)) for _ in range(150)] for _ in "bc"]
    columns = {"a": list(map(str, range(150))), "b": cells[0], "c": cells[1]}
    venues.table(columns, gzip.compress)(tmp_path / "in.csv.gz")
    layer = gt.read_layer(tmp_path / "in.csv.gz")
    assert {name: layer.texts(name) for name in layer.columns} == columns


@pytest.mark.parametrize("short_row", ["", "5\n"])
def test_a_stray_quote_costs_no_row(tmp_path, short_row):
    (tmp_path / "in.csv").write_text(
        f'id,text\n1,"Best" pizza\n2,5" nails\n3,a\n{short_row}', encoding="utf-8"
    )
    assert gt.read_layer(tmp_path / "in.csv").texts("text")[:3] == ["Best pizza", '5" nails', "a"]
    (tmp_path / "in.csv").write_text(f'id,text\n1,"open\n2,"again\n3,a\n{short_row}', encoding="utf-8")
    with pytest.raises(gt.GeoTopoError, match="quotes in line 1"):
        gt.read_layer(tmp_path / "in.csv")


def test_photos_take_a_stated_crs_too(tmp_path):
    vectors = {f"v{axis}": values for axis, values in enumerate(np.eye(6))}
    venues.table({"x": venues.UTM[:, 0], "y": venues.UTM[:, 1], **vectors})(tmp_path / "photos.csv")
    photos = gt.Photos(tmp_path / "photos.csv", vector_fields="v*", crs="EPSG:32721")
    assert photos.read(gt.Progress()).layer.crs == "EPSG:32721"
