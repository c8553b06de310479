import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.locator.reading import own_locations
from geotopo_core.photos.collection import photo_layer
from tests.photo_album import CITY, write_folder, write_photo

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:DateTimeOriginal="2021-05-06T07:08:09+02:00">
<exif:GPSLatitude>33,51.6S</exif:GPSLatitude><exif:GPSLongitude>151,12.6E</exif:GPSLongitude>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
MOVED_TO = (-70.65, -33.45)


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "photos")


def corrected(layer):
    """The guess for "kyoto" is ticked, and that for "lost" is moved."""
    geometry = np.where(np.arange(len(layer))[:, None] == 4, MOVED_TO, layer.centres())
    return replace(
        layer, geometry=geometry, columns={**layer.columns, "gt_confirmed": np.arange(len(layer)) == 3}
    )


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.JPG", "a.JPG.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("PXL_20210506_050809123.PORTRAIT.jpg", "PXL_20210506_050809123.PORTRAIT.jpg.supplement.json"),
        ("a.jpg", "a.XMP"),
        ("a.jpg", "a.jpg.xmp"),
    ],
)
def test_a_sidecar_gives_the_location_and_the_time(tmp_path, photo, sidecar):
    takeout = {
        "photoTakenTime": {"timestamp": "1620277689"},
        "geoData": {"latitude": 0.0, "longitude": 0.0},
        "geoDataExif": {"latitude": -33.86, "longitude": 151.21},
    }
    write_photo(tmp_path / photo, "2021:05:06 07:08:09")
    (tmp_path / sidecar).write_text(json.dumps(takeout) if sidecar.endswith("json") else XMP, "utf-8")
    layer = photo_layer(tmp_path)
    np.testing.assert_allclose(layer.centres(), [(151.21, -33.86)])
    assert (layer.texts("gt_time"), layer.texts("gt_problem")) == (["2021-05-06T07:08:09+02:00"], [""])
    assert layer.texts("gt_camera") == ["Canon EOS R6"]


@pytest.mark.parametrize(
    "content", ["", "[1]", '{"geoData": 3}', '{"geoData": {"latitude": 99, "longitude": 1}}', "<x"]
)
def test_a_broken_sidecar_leaves_the_photos_own_word(tmp_path, content):
    write_photo(tmp_path / "a.jpg", "2021:05:06 07:08:09", CITY[0])
    for name in "a.jpg.json", "a.xmp":
        (tmp_path / name).write_text(content, "utf-8")
    np.testing.assert_allclose(photo_layer(tmp_path).centres(), CITY[:1])


@pytest.mark.parametrize("ending", ["gpkg", "shp", "csv", "geojson", "fgb", "parquet"])
def test_guesses_and_corrections_read_back_from_every_format(folder, tmp_path, ending):
    located = gt.locate_photos(None, folder)
    located.to_file(tmp_path / f"located.{ending}")
    layer = photo_layer(tmp_path / f"located.{ending}")
    assert great_circle_m(layer.centres(), located.lonlat).max() < 0.1
    assert np.isfinite(own_locations(layer, gt.Progress())[:, 0]).tolist() == [
        True,
        False,
        True,
        False,
        False,
    ]

    gt.write_layer(corrected(located.layer()), tmp_path / f"corrected.{ending}")
    again = gt.locate_photos(None, tmp_path / f"corrected.{ending}").layer()
    assert again.texts("gt_basis") == ["own location", "time", "own location", "confirmed", "confirmed"]
    np.testing.assert_allclose(again.centres()[3:], [located.lonlat[3], MOVED_TO])
    assert gt.locate_photos(None, again).layer().texts("gt_basis") == again.texts("gt_basis")


def test_rounded_coordinates_are_not_corrections():
    layer = gt.locate_photos(
        None, gt.Layer("photos", columns={"tags": np.array(["kyoto", "oslo"] * 9)})
    ).layer()
    assert np.isnan(own_locations(replace(layer, geometry=layer.geometry + 1e-4), gt.Progress())).all()


def test_street_typing_takes_a_moved_guess_as_exact(folder, tmp_path):
    layer = corrected(gt.locate_photos(None, folder).layer())
    gt.write_layer(
        replace(layer, columns={**layer.columns, "words": np.array(["cafe"] * 5)}), tmp_path / "a.gpkg"
    )
    streets = gt.Layer(
        "streets", shapely.linestrings(np.array([MOVED_TO])[:, None] + [(-0.001, 0), (0.001, 0)]), "EPSG:4326"
    )
    assert gt.street_words(streets, gt.Categories(tmp_path / "a.gpkg", "words")).tally.used == 1


def test_sidecars_keep_corrections_and_never_pass_a_guess_off_as_known(folder):
    photos = {path: path.read_bytes() for path in folder.iterdir()}
    layer = corrected(gt.locate_photos(None, folder).layer())
    for _ in range(2):
        written = gt.export_locations(layer).written
        assert [path.name for path in written] == ["1 between.jpg.xmp", "3 kyoto.jpg.xmp", "4 lost.jpg.xmp"]
    assert photos == {path: path.read_bytes() for path in photos}
    again = gt.locate_photos(None, folder)
    assert again.rows.tolist() == [1] and great_circle_m(again.lonlat, layer.centres()).max() < 0.1

    # Another program moves the guess, and keeps the other tags.
    written[0].write_bytes(written[0].read_bytes().replace(b'GPSLatitude="60,', b'GPSLatitude="61,'))
    assert photo_layer(folder).centres()[1, 1] > 61


def test_another_programs_sidecar_and_a_photos_own_location_are_spared(folder):
    layer = corrected(gt.locate_photos(None, folder).layer())
    ours = gt.export_locations(layer).written[0]
    (folder / "3 kyoto.jpg.xmp").write_text(XMP, "utf-8")
    ours.write_bytes(ours.read_bytes().replace(b'rdf:about=""', b'rdf:about="" exif:Rating="5"'))
    (folder / "4 lost.jpg.xmp").rename(folder / "4 lost.txt")
    (folder / "4 lost.xmp").write_text(XMP, "utf-8")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert list(gt.export_locations(layer).skipped.values()) == ["another program has written one"] * 3

    guessed = replace(layer, columns={**layer.columns, "gt_radius_m": np.full(5, 20.0)})
    assert "would hide" in gt.export_locations(guessed).skipped[str(folder / "0 first.jpg")]
    assert before == {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(gt.GeoTopoError, match="not an output of 'Locate photos'"):
        gt.export_locations(folder)


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
def test_exiftool_reads_the_sidecars(folder):
    layer = corrected(gt.locate_photos(None, folder).layer())
    paths = gt.export_locations(layer).written
    read = json.loads(
        subprocess.run(["exiftool", "-n", "-j", *paths], capture_output=True, check=True).stdout
    )
    found = [(each["GPSLongitude"], each["GPSLatitude"]) for each in read]
    np.testing.assert_allclose(found, layer.centres()[[1, 3, 4]], atol=1e-6)
    assert read[0]["GPSHPositioningError"] == np.ceil(layer.numbers("gt_radius_m")[1])
