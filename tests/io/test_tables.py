import zipfile

import numpy as np
import pyogrio
import pytest

from geotopo_core.errors import GeoTopoError
from geotopo_core.io.layer import Layer
from geotopo_core.io.layers import read_layer, write_layer
from geotopo_core.io.tables import coordinate_fields, located

XY = [[-122.5, 37.75], [-122.25, 37.5], [-122.125, 37.625], [-122.0, 37.0]]
CODES = ["007", "NA", "NULL", "café; bar"]
CLEAN = 'lon,lat,code\n-122.5,37.75,007\n-122.25,37.5,NA\n-122.125,37.625,NULL\n-122,37,"café; bar"\n'
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS.replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "capitals": CLEAN.replace("lon,lat,code", "LNG,Latitude,Code"),
    "spaces and units": CLEAN.replace("lon,lat,code", "Longitude (°E), Latitude (°N) , code"),
    "x and y": CLEAN.replace("lon,lat", "POINT_X,POINT_Y"),
    "empty rows": CLEAN.replace("NA\n", "NA\n\n,,\n") + ",,\n\n",
    "a line of spaces": CLEAN.replace("NA\n", "NA\n   \n"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "full-width digits": CLEAN.replace("37.75", "３７．７５"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "typed title": "Venues, by latitude and longitude\n\n" + SEMICOLONS,
    "saved title": "\ufeffVenues;;\n;;\n" + SEMICOLONS,
    "separator line": "sep=;\n" + SEMICOLONS,
    "blank first line": "\n" + CLEAN,
    "typographic minus": CLEAN.replace("-", "−"),
    "hemispheres": CLEAN.replace("-122.5,37.75", "122.5° W,37°45'N").replace("-122.125", "122°7′30″W"),
}


def read(tmp_path, text, columns=None):
    path = tmp_path / "Mina kaféer, 2024.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return located(read_layer(path, columns=columns))


def table(**columns):
    return Layer("posts", columns={name: np.array(values, object) for name, values in columns.items()})


@pytest.mark.parametrize("columns", [None, ["code"]])
@pytest.mark.parametrize("form", SAVED)
def test_a_csv_as_people_save_it_gives_the_clean_result(tmp_path, form, columns):
    layer = read(tmp_path, SAVED[form], columns)
    assert layer.geometry.tolist() == XY
    assert layer.texts("code") == CODES
    assert layer.crs == "EPSG:4326"


def test_a_title_above_a_table_without_coordinates(tmp_path):
    (tmp_path / "plan.csv").write_text("The plan, as adopted\n\nid;type\n007;Alley\n")
    assert read_layer(tmp_path / "plan.csv", columns=["id", "type"]).texts("id") == ["007"]
    (tmp_path / "plan.csv").write_text("The plan;\n;\nid;type\n007;Alley\n")
    assert read_layer(tmp_path / "plan.csv").texts("type") == ["Alley"]


def test_a_table_from_qgis_keeps_its_rows_under_a_title():
    layer = located(
        table(Venues=[None, "Lat", "37,75"], field_2=[None, "Lng", "-122,5"], field_3=["", "code", "007"])
    )
    np.testing.assert_array_equal(layer.geometry, [[np.nan] * 2, [np.nan] * 2, XY[0]])
    assert layer.texts("code") == ["", "", "007"]


def test_a_workbook_with_a_title(tmp_path):
    cells = [np.array(column, object) for column in (["lon", "-122.5"], ["lat", "37.75"], ["code", "007"])]
    pyogrio.raw.write(tmp_path / "venues.xlsx", None, cells, ["Venues", "of", "2024"], driver="XLSX")
    layer = located(read_layer(tmp_path / "venues.xlsx", columns=["code"]))
    assert (layer.geometry.tolist(), layer.texts("code")) == (XY[:1], ["007"])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (np.datetime64("2016-01-04T10:30:00"), "2020-01-05T10:30:00"),
        ("2016/01/04 10:30:00", "2020/01/05 10:30:00"),  # as a date is read below a title
        ("2016/45/04", "2016/45/04"),
    ],
)
def test_a_workbook_whose_dates_count_from_1904(tmp_path, cell, expected):
    cells = [np.array([1.5]), np.array([2.5]), np.array([cell], object if isinstance(cell, str) else None)]
    pyogrio.raw.write(tmp_path / "1900.xlsx", None, cells, ["lon", "lat", "taken"], driver="XLSX")
    with zipfile.ZipFile(tmp_path / "1900.xlsx") as old, zipfile.ZipFile(tmp_path / "1904.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<sheets>", b'<workbookPr date1904="1"/><sheets>'))
    assert read_layer(tmp_path / "1900.xlsx").texts("taken")[0].startswith("2016")
    assert read_layer(tmp_path / "1904.xlsx").texts("taken")[0].startswith(expected)


def test_rows_without_a_location_stay_as_rows():
    layer = located(
        table(lon=["1.5", "", None, "n/a", "0", "2", "inf"], lat=["2", "3", None, "n/a", "0", "", "1"])
    )
    assert layer.geometry[0].tolist() == [1.5, 2]
    assert np.isnan(layer.geometry[1:]).all()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("id GPSLatitude GPSLongitude", "GPSLongitude GPSLatitude"),
        ("x y decimalLatitude decimalLongitude", "decimalLongitude decimalLatitude"),
        ("user_lon user_lat lon lat", "lon lat"),
        ("経度 緯度", "経度 緯度"),
        ("long_name latin plate max tax", ""),
        ("name WKT", "WKT"),
    ],
)
def test_coordinate_names(names, expected):
    assert coordinate_fields(names.split()) == expected.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,place\na,b\n", "no coordinate columns. Its fields are: 'name', 'place'"),
        ("-122.5,37.75\n-122.25,37.5\n", "no coordinate columns"),
        ("from_lon,from_lat,to_lon,to_lat\n1,2,3,4\n", "several pairs"),
        ("lon,lat,lon,lat\n1,2,3,4\n", "several pairs"),
        ("x,y\n385000,6672000\n", "not degrees"),
        ("lon,lat\n37.75,-122.5\n", "swapped"),
        ("lon;lat\n-122.419.416;37.774.929\n", "'-122.419.416' in row 1"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "encoding=utf-16"),
        ('lon,lat,text\n1,2,"open quote\n3,4,b\n', "quotes"),
        ("lon,lat,text\n1,2,a\n3,4,hello, world\n", "more cells than its header in line 2"),
        ("lon,lat\n24,94,60,17\n", "more cells than its header"),
        ("\n", "is empty"),
    ],
)
def test_an_ambiguous_table_gets_a_message_that_names_the_cause(tmp_path, text, message):
    with pytest.raises(GeoTopoError, match=message):
        read(tmp_path, text)


def test_a_located_table_is_written_back_as_it_came(tmp_path):
    write_layer(read(tmp_path, CLEAN), tmp_path / "out.csv")
    back = located(read_layer(tmp_path / "out.csv"))
    assert list(back.columns) == ["lon", "lat", "code"]
    assert (back.geometry.tolist(), back.texts("code")) == (XY, CODES)


def test_a_word_in_the_first_rows_is_no_header(tmp_path):
    (tmp_path / "words.csv").write_text("street,word\n1,geometry\n2,bar\n", encoding="utf-8")
    assert read_layer(tmp_path / "words.csv").texts("word") == ["geometry", "bar"]
