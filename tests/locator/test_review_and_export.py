import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import Image
from PIL.ExifTags import IFD, Base
from pyproj.transformer import TransformerGroup

import geotopo_core as gt
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.io.guesses import reviewed
from geotopo_core.locator.export import sidecar_for
from geotopo_core.locator.reading import own_locations
from geotopo_core.photos.decode import open_upright
from geotopo_core.photos.layers import photo_layer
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


@pytest.fixture
def guesses():
    return gt.locate_photos(
        None, gt.Layer("photos", columns={"tags": np.array(["london", "leeds"] * 9)})
    ).layer()


def test_rounded_coordinates_and_another_datum_are_not_corrections(guesses):
    assert not reviewed(replace(guesses, geometry=guesses.geometry.round(3))).any()
    group = TransformerGroup("EPSG:4326", "EPSG:27700", always_xy=True)
    for transformer in group.transformers[-3:]:
        xy = np.column_stack(transformer.transform(*guesses.geometry.T))
        assert not reviewed(replace(guesses, geometry=xy, crs="EPSG:27700")).any()


@pytest.mark.parametrize("n_moved", [1, 10, 18])
def test_every_moved_guess_is_a_correction_however_many_move_together(guesses, n_moved):
    moved = np.arange(18) < n_moved
    assert (reviewed(replace(guesses, geometry=guesses.geometry + 3e-4 * moved[:, None])) == moved).all()


def takeout_longitudes(folder, photos, sidecars):
    for name in photos:
        write_photo(folder / name)
    for lon, (name, title) in enumerate(sidecars.items(), 1):
        (folder / name).write_text(json.dumps({"title": title, "geoData": {"longitude": lon}}), "utf-8")
    layer = photo_layer(folder)
    found = dict(zip(layer.texts("gt_path"), np.nan_to_num(layer.centres()[:, 0]), strict=True))
    return [found[str(folder / name)] for name in photos]


LONG = "a_walk_along_the_old_walls_of_the_town_in_july_"


@pytest.mark.parametrize(
    ("photos", "sidecars", "expected"),
    [
        ([f"{LONG}.jpg", f"{LONG}(1).jpg"], {f"{LONG[:46]}.json": "", f"{LONG[:46]}(1).json": ""}, [1, 2]),
        ([f"{LONG}.jpg", f"{LONG}(1).jpg"], {f"{LONG[:46]}.json": ""}, [1, 0]),
        (
            [f"{LONG}1.jpg", f"{LONG}2.jpg"],
            {f"{LONG[:46]}(1).json": f"{LONG}1.jpg", f"{LONG[:46]}.json": f"{LONG}2.jpg"},
            [1, 2],
        ),
        (
            ["a.jpg", "a(1).jpg", "a(2).jpg"],
            {"a.jpg.json": "", "a(1).jpg.json": "", "a.jpg(2).json": ""},
            [1, 2, 3],
        ),
        (
            ["a.jpg", "a-編集済み.jpg", "a-party.jpg", "a.jpeg"],
            {"a.jpg.metadati supplementari.json": ""},
            [1, 1, 0, 0],
        ),
        (["a-modifie\u0301(1).jpg"], {"a.jpg.json": "", "a.jpg.suppl(1).json": ""}, [2]),
    ],
)
def test_each_takeout_photo_finds_its_own_json_or_none(tmp_path, photos, sidecars, expected):
    assert takeout_longitudes(tmp_path, photos, sidecars) == expected


@pytest.mark.parametrize(
    ("repeated", "expected"),
    [
        ("2024:06:30 11:00:00.000", "2024-06-30T11:00:00+01:00"),
        ("2024-06-30T12:30:00", "2024-06-30T12:30:00"),
    ],
)
def test_a_sidecar_that_only_repeats_the_time_leaves_its_zone(tmp_path, repeated, expected):
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2024:06:30 11:00:00", Base.OffsetTimeOriginal: "+01:00"}
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg", exif=exif)
    (tmp_path / "a.jpg.xmp").write_text(XMP.replace("2021-05-06T07:08:09+02:00", repeated), "utf-8")
    assert photo_layer(tmp_path).texts("gt_time") == [expected]


def test_a_cameras_stock_caption_is_none_in_a_sidecar_too(tmp_path):
    write_photo(tmp_path / "a.jpg")
    stock = 'xmlns:dc="http://purl.org/dc/elements/1.1/" dc:description="OLYMPUS DIGITAL CAMERA" xmlns:exif'
    (tmp_path / "a.jpg.xmp").write_text(XMP.replace("xmlns:exif", stock), "utf-8")
    layer = photo_layer(tmp_path)
    assert layer.placed().all() and layer.texts("gt_caption") == [""]


def test_an_exported_guess_stays_a_guess_when_it_is_copied_into_the_photo(tmp_path):
    packet = sidecar_for(*CITY[0], radius_m=40)
    Image.new("RGB", (8, 8)).save(tmp_path / "whole.jpg", xmp=packet)
    write_photo(tmp_path / "only the position.jpg", lonlat=CITY[0])
    (tmp_path / "only the position.jpg.xmp").write_bytes(packet)
    write_photo(tmp_path / "since moved.jpg", lonlat=CITY[1])
    (tmp_path / "since moved.jpg.xmp").write_bytes(packet)
    assert photo_layer(tmp_path).placed().tolist() == [False, True, False]


@pytest.mark.parametrize("name", ["a.NEF", "a.orf", "a.raf", "a.cr3"])
def test_raw_files_give_their_tags_and_no_pixels(tmp_path, name):
    def tiff(tags):
        exif = Image.Exif()
        exif.update(tags)
        return exif.tobytes()[6:]

    main, details = {Base.Model: "One"}, {Base.DateTimeOriginal: "2024:06:30 11:00:00"}
    gps = {1: "S", 2: (33.0, 30.0, 0.0), 3: "E", 4: (151.0, 0.0, 0.0)}
    whole = tiff(main | {IFD.Exif: details, IFD.GPSInfo: gps})
    contents = {
        "a.NEF": whole,
        "a.orf": whole[:2] + b"OR" + whole[4:],
        "a.raf": b"FUJIFILMCCD-RAW " + bytes(132) + b"Exif\0\0" + whole,
        "a.cr3": b"\0\0\0\x18ftypcrx CMT1" + tiff(main) + b"CMT2" + tiff(details) + b"CMT4" + tiff(gps),
    }
    (tmp_path / name).write_bytes(contents[name])
    layer = photo_layer(tmp_path)
    assert layer.texts("gt_time") + layer.texts("gt_camera") == ["2024-06-30T11:00:00", "One"]
    assert layer.centres().tolist() == [[151, -33.5]]
    with pytest.raises(gt.GeoTopoError, match="RAW"):
        open_upright(tmp_path / name, (8, 8))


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


@pytest.mark.parametrize("ending", ["gpkg", "shp", "csv"])
@pytest.mark.parametrize("is_dragged_too", [False, True])
def test_coordinates_that_are_typed_over_are_a_correction(guesses, tmp_path, ending, is_dragged_too):
    lonlat = np.where(np.arange(len(guesses))[:, None] == 1, MOVED_TO, guesses.centres())
    columns = guesses.columns | {"gt_lon": lonlat[:, 0], "gt_lat": lonlat[:, 1]}
    edited = replace(guesses, geometry=lonlat if is_dragged_too else guesses.geometry, columns=columns)
    gt.write_layer(edited, tmp_path / f"edited.{ending}")
    for relocate in False, True:
        again = gt.locate_photos(None, tmp_path / f"edited.{ending}", relocate=relocate)
        assert np.flatnonzero(again.confirmed).tolist() == [1]
        np.testing.assert_allclose(again.lonlat[1], MOVED_TO)


def test_the_result_is_taken_wherever_a_layer_is(folder):
    located = gt.locate_photos(None, folder)
    assert len(gt.Text(located, "gt_keywords").read(gt.Progress()).layer) == len(located.lonlat)
    np.testing.assert_allclose(gt.locate_photos(None, located).lonlat, located.lonlat)


@pytest.mark.parametrize("ending", ["gpkg", "shp", "csv"])
def test_a_new_run_does_not_replace_corrections(folder, tmp_path, ending):
    path, located = tmp_path / f"located.{ending}", gt.locate_photos(None, folder)
    located.to_file(path)
    located.to_file(path)
    gt.write_layer(corrected(located.layer()), path)
    with pytest.raises(gt.GeoTopoError, match="2 locations that you moved or confirmed"):
        located.to_file(path)
    gt.locate_photos(None, corrected(located.layer())).to_file(path)
