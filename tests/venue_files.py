"""The same six venues, saved in each way that publishers and programs have."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pyproj
import shapely

from geotopo_core.io.layer import Layer

# South and west, so that a lost sign shows.
XY = np.column_stack([np.full(6, -58.375), -34.6 - np.arange(6) / 400])
KINDS = ["bakery", "café", "school"] * 2
POINTS, WKB = shapely.points(XY), shapely.to_wkb(shapely.points(XY))
UTM = np.column_stack(pyproj.Transformer.from_crs(4326, 32721, always_xy=True).transform(*XY.T))
STREETS = Layer("streets", shapely.linestrings(XY[:, None] + [[-1e-3, 0], [1e-3, 0]]), "EPSG:4326")
LONLAT = {"lon": XY[:, 0], "lat": XY[:, 1], "category": KINDS}
OBJECTS = [{"primary": kind, "alternate": ["shop"]} for kind in KINDS]


def csv_bytes(columns, encoding="utf-8"):
    text = io.StringIO(newline="")
    csv.writer(text).writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue().encode(encoding)


def table(columns, pack=bytes, encoding="utf-8"):
    return lambda path: path.write_bytes(pack(csv_bytes(columns, encoding)))


def in_one_column(name, form):
    return table({"category": KINDS, name: [form.format(x=x, y=y) for x, y in XY.tolist()]})


def printed(form):
    return table(LONLAT | {"category": [form.replace("KIND", kind) for kind in KINDS]})


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data/venues.csv", csv_bytes(LONLAT))
        archive.writestr("__MACOSX/data/._venues.csv", b"\0")
        archive.writestr("README.txt", "Venues, by kind")


def exiftool(degrees, hemisphere):
    minutes, seconds = divmod(round(abs(degrees) * 3600, 2), 60)
    return f"{minutes // 60:.0f} deg {minutes % 60:.0f}' {seconds:.2f}\" {hemisphere}".strip()


def parquet(columns, geo=None):
    def write(path):
        about = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": geo}}
        with path.open("wb") as file:
            pq.write_table(
                pa.table(columns, metadata=geo and {"geo": json.dumps(about)}), file, row_group_size=2
            )

    return write


def parquet_folder(path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for part, rows in enumerate([slice(0, 2), slice(2, 6)]):
        (folder := path / f"tile={part}").mkdir()
        parquet({name: values[rows] for name, values in LONLAT.items()})(folder / "part-0.zstd.parquet")


def partitioned(path):
    for row, kind in enumerate(KINDS):
        (folder := path / f"row={row}" / f"category={quote(kind)}").mkdir(parents=True)
        parquet({"lon": XY[[row], 0], "lat": XY[[row], 1]})(folder / "0.pq")


def zipped_folder(path):
    shapefile("utf-8", stated="UTF-8")(path.with_name("shops.shp"))
    with zipfile.ZipFile(path, "w") as archive:
        for part in path.parent.glob("shops.*"):
            archive.write(part, f"export/data/{part.name}")
        archive.writestr("__MACOSX/export/data/._shops.shp", b"\0")


def geojson(properties, pack=bytes, encoding="utf-8"):
    features = [
        {"type": "Feature", "properties": each, "geometry": point.__geo_interface__}
        for each, point in zip(properties, POINTS, strict=True)
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)
    return lambda path: path.write_bytes(pack(text.encode(encoding)))


def shapefile(encoding, header_says=0, stated=""):
    """`stated` goes into the .cpg file. 87 in the header stands for Latin-1."""

    def write(path):
        pyogrio.raw.write(
            path, WKB, [np.array(KINDS, object)], ["category"], geometry_type="Point", crs="EPSG:4326"
        )
        path.with_suffix(".cpg").unlink()
        if stated:
            path.with_suffix(".cpg").write_text(stated, encoding="ascii")
        content = (
            path.with_suffix(".dbf").read_bytes().replace("café".encode(), "café".encode(encoding).ljust(5))
        )
        path.with_suffix(".dbf").write_bytes(content[:29] + bytes([header_says]) + content[30:])

    return write


def workbook(path):
    notes = [np.array(cells, object) for cells in (["lon", "lat", "category"], ["east", "north", "kind"])]
    pyogrio.raw.write(path, None, notes, ["Field", "Meaning"], layer="Notes")
    columns = [XY[:, 0], XY[:, 1], np.array(KINDS, object)]
    pyogrio.raw.write(path, None, columns, list(LONLAT), layer="Data", append=True)


OVERTURE = {
    "id": list("abcdef"),
    "geometry": WKB,
    "bbox": [{"xmin": x, "xmax": x, "ymin": y, "ymax": y} for x, y in XY],
    "names": pa.array(
        [{"primary": "Joe's", "common": [("es", "Lo de Joe")]}] * 6,
        pa.struct({"primary": pa.string(), "common": pa.map_(pa.string(), pa.string())}),
    ),
    "categories": OBJECTS,
    "taxonomy": [{"primary": kind, "hierarchy": ["place", kind], "alternates": None} for kind in KINDS],
    "sources": [[{"dataset": "meta", "confidence": 0.5}]] * 6,
    "basic_category": KINDS,
    "operating_status": ["open", None, "temporarily_closed"] * 2,
}
FOURSQUARE = {
    "fsq_place_id": list("abcdef"),
    "latitude": XY[:, 1],
    "longitude": XY[:, 0],
    "date_closed": pa.nulls(6, pa.string()),
    "fsq_category_labels": [[kind] for kind in KINDS],
    "geom": WKB,
}
IN_WKB = {"encoding": "WKB", "covering": {"bbox": {"xmin": ["bbox", "xmin"]}}}
SIGNS = {"GPSLatitudeRef": ["South"] * 6, "GPSLongitudeRef": ["W"] * 6}
PLAIN = [{"category": kind} for kind in KINDS]

# The address, with the field after a space if it is not `category`, and what writes the file.
SAVED = {
    "packed.csv.gz": table(LONLAT, gzip.compress),
    "packed.csv.bz2": table(LONLAT, bz2.compress),
    "packed.CSV.xz": table(LONLAT, lzma.compress),
    "packed.csv.zst": table(LONLAT, lambda data: pa.compress(data, "zstd", asbytes=True)),
    "download.zip": zipped,
    "excel.csv|encoding=cp1252": table(LONLAT, encoding="cp1252"),
    "unicode.txt|encoding=utf-16": table(LONLAT, encoding="utf-16"),
    "metres.csv|crs=EPSG:32721": table({"x": UTM[:, 0], "y": UTM[:, 1], "category": KINDS}),
    "misnamed.csv|crs=EPSG:32721": table(LONLAT | {"lon": UTM[:, 0], "lat": UTM[:, 1]}),
    "both.csv": table({"WKT": shapely.points(UTM), **LONLAT}),
    "grid.csv": table(
        {"x": UTM[:, 0], "y": UTM[:, 1], "Location": [f"({y}, {x})" for x, y in XY], "category": KINDS}
    ),
    "accounts.csv": table(
        LONLAT | {"lon": [f"({-x})" for x in XY[:, 0]], "lat": [f"{-y}-" for y in XY[:, 1]]}
    ),
    "wkt.csv": in_one_column("Location", "POINT ({x} {y})"),
    "pair.csv": in_one_column("Location", "({y}, {x})"),
    "address.csv": in_one_column("Location 1", "1 Main St (rear)\nTown\n({y}, {x})"),
    "bare.csv": in_one_column("geo_point_2d", "{y}, {x}"),
    "named.csv": in_one_column("lng_lat", "{x},{y}"),
    "list.csv": in_one_column("coordinates", "[{x}, {y}]"),
    "object.csv": in_one_column("place", "{{'longitude': '{x}', 'latitude': '{y}', 'human_address': ''}}"),
    "geojson.csv": in_one_column("geo_shape", '{{"coordinates": [{x}, {y}], "type": "Point"}}'),
    "ewkt.csv": table({"category": KINDS, "shape": [f"SRID=32721;POINT({x} {y})" for x, y in UTM]}),
    "postgis.csv": table(
        {
            "category": KINDS,
            "geom": shapely.to_wkb(shapely.set_srid(shapely.points(UTM), 32721), True, include_srid=True),
        }
    ),
    "exiftool.csv": table(
        {"category": KINDS, "GPSLatitude": [exiftool(y, "S") for y in XY[:, 1]], **SIGNS}
        | {"GPSLongitude": [exiftool(x, "") for x in XY[:, 0]]}
    ),
    "exiftool-n.csv": table(
        {"category": KINDS, "GPSLatitude": -XY[:, 1], "GPSLongitude": -XY[:, 0], **SIGNS}
    ),
    "position.csv": table(
        {"category": KINDS, "GPSPosition": [f"{exiftool(y, 'S')}, {exiftool(x, 'W')}" for x, y in XY]}
    ),
    "pandas.csv": printed("{'primary': 'KIND', 'alternate': array(['a', 'b'], dtype=object)}"),
    "duckdb.csv": printed("{'primary': KIND, 'alternate': NULL}"),
    "labels.csv": printed("['KIND']"),
    "notes.xlsx": workbook,
    "overture.parquet basic_category": parquet(OVERTURE, IN_WKB),
    "overture.parquet categories": parquet(OVERTURE, IN_WKB),
    "overture.parquet taxonomy.primary": parquet(OVERTURE, IN_WKB),
    "foursquare.parquet fsq_category_labels": parquet(FOURSQUARE),
    "categorical.parquet": parquet(LONLAT | {"category": pa.array(KINDS).dictionary_encode()}),
    "no-metadata.parquet": parquet({"geometry": WKB, "category": KINDS}),
    "geoarrow.parquet": parquet(
        {"geometry": [{"x": x, "y": y} for x, y in UTM], "category": KINDS},
        {"encoding": "point", "crs": pyproj.CRS(32721).to_json_dict()},
    ),
    "interleaved.parquet": parquet(
        {"geometry": pa.array(XY.tolist(), pa.list_(pa.float64(), 2)), "category": KINDS},
        {"encoding": "point"},
    ),
    "release": parquet_folder,
    "by-kind": partitioned,
    "folder.zip": zipped_folder,
    "overture.geojson categories": geojson([{"categories": each} for each in OBJECTS]),
    "overture.geojson Categories.primary": geojson([{"categories": each} for each in OBJECTS]),
    "yelp.geojson": geojson([{"category": [{"alias": "x", "title": kind}]} for kind in KINDS]),
    "tags.geojson": geojson([{"FIXME": "a", "fixme": "b", "id": "c", **each} for each in PLAIN]),
    "packed.geojson.gz": geojson(PLAIN, gzip.compress),
    "latin.geojson|encoding=cp1252": geojson(PLAIN, encoding="cp1252"),
    "latin.shp|encoding=cp1252": shapefile("cp1252"),
    "arcgis.shp": shapefile("cp850", stated="850"),
    "header.shp": shapefile("ISO-8859-1", 87),
    "mislabelled.shp|encoding=utf-8": shapefile("UTF-8", 87),
}
# The same without the encoding, and what the message must advise.
GARBLED = {
    "excel.csv|encoding=cp1252": "CSV UTF-8",
    "latin.geojson|encoding=cp1252": r"as UTF-8\. .*encoding=cp1252",
    "latin.shp|encoding=cp1252": r"CP1252, into a \.cpg",
    "mislabelled.shp|encoding=utf-8": r"UTF-8, into a \.cpg",
}


def saved(folder, form):
    """Write the file, and give its address and its field."""
    address, _, field = form.partition(" ")
    SAVED[form](folder / address.partition("|")[0])
    return str(folder / address), field or "category"


def words_by_street(table):
    """What a table of street words says, to compare with `list(enumerate(KINDS, 1))`."""
    rows = zip(table.numbers("street").astype(int).tolist(), table.texts("word"), strict=True)
    return sorted(row for row in rows if row[0])
