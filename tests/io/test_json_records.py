import gzip
import json

import pytest

import geotopo_core as gt

ROWS = [
    {"id": "007", "latitude": 60.17, "longitude": 24.94, "is_open": 1, "tags": ["cafe", "bar"]},
    {"id": "b", "latitude": 60.18, "longitude": 24.95, "hours": {"Monday": "9-17"}},
]
FEATURES = [
    {
        "type": "Feature",
        "properties": row,
        "geometry": {"type": "Point", "coordinates": [row["longitude"], row["latitude"]]},
    }
    for row in ROWS
]


def lines(records, start="", end="\n"):
    return "".join(f"{start}{json.dumps(record)}{end}" for record in records).encode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("business.json", lines(ROWS)),
        ("business.jsonl", b"\xef\xbb\xbf" + lines(ROWS, end="\r\n\r\n")),
        ("business.ndjson.gz", gzip.compress(lines(ROWS), mtime=0)),
        ("array.json", json.dumps(ROWS, indent=1).encode()),
        ("part.csv.gz", gzip.compress(lines(FEATURES), mtime=0)),
        ("sequence.json", lines(FEATURES, start="\x1e")),
        ("collection.json", lines([{"type": "FeatureCollection", "features": FEATURES}])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_records_are_read_whatever_the_file_is_called(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    layer = gt.read_layer(tmp_path / name)
    assert layer.centres().tolist() == [[24.94, 60.17], [24.95, 60.18]]
    assert (layer.texts("id"), layer.texts("is_open")) == (["007", "b"], ["1", ""])
    assert layer.labels("tags") == [["cafe", "bar"], []]
    assert layer.texts("hours.Monday") == ["", "9-17"]


def test_a_truncated_file_names_its_line(tmp_path):
    (tmp_path / "cut.jsonl").write_bytes(lines(ROWS)[:-9])
    with pytest.raises(gt.GeoTopoError, match="JSON, but from line 2"):
        gt.read_layer(tmp_path / "cut.jsonl")
