from dataclasses import replace

import numpy as np
import pyproj
import pytest
import shapely
from PIL import ExifTags, Image

import geotopo_core as gt
from geotopo_core.geodesy.sphere import arcs, circles, great_circle_m
from tests.photo_album import CITY, NAMES, album, write_album

PHOTOS, HIDDEN = album(260), 60


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_album(tmp_path_factory.mktemp("album") / "photos.csv", PHOTOS, HIDDEN, vectors=True)


@pytest.fixture(scope="module")
def locator(table):
    return gt.train_locator(table, vector_fields="v*")


@pytest.fixture(scope="module")
def located(locator, table):
    return gt.locate_photos(locator, table)


def layer_of(lonlat, crs="EPSG:4326", **columns):
    return gt.Layer(
        "photos", lonlat, crs, {name: np.array(values, object) for name, values in columns.items()}
    )


def streets_at_the_spots():
    lines = shapely.linestrings(CITY[:, None] + [(-0.002, 0), (0.002, 0)])
    return gt.Layer("streets", lines, "EPSG:4326")


def test_photos_keep_their_location_or_get_a_guess(located, tmp_path):
    located.to_file(tmp_path / "located.gpkg")
    layer = gt.read_layer(tmp_path / "located.gpkg")
    errors = great_circle_m(layer.centres(), PHOTOS.lonlat)
    assert layer.texts("id") == [f"p{row}" for row in range(260)]
    assert errors[:200].max() < 1e-3 and np.median(errors[200:]) < 100
    assert layer.texts("gt_basis") == ["own location"] * 200 + ["tags and pixels"] * HIDDEN
    assert ((layer.numbers("gt_radius_m") > 0) == (np.arange(260) >= 200)).all()
    row = next(row for row in range(200, 260) if len(PHOTOS.tags[row]) == 2)
    assert layer.texts("gt_tags")[row].startswith(NAMES[PHOTOS.spot[row]])
    assert PHOTOS.spot[int(layer.texts("gt_similar")[row].split(",")[0][1:])] == PHOTOS.spot[row]


def test_no_evidence_is_marked_and_has_no_circle_or_alternative(locator):
    warnings = []
    found = gt.locate_photos(
        locator, layer_of(None, Tags=["castle", None, "qqq"]), progress=gt.Progress(warn=warnings.append)
    )
    assert found.layer().texts("gt_basis") == ["tags", "no evidence", "no evidence"]
    assert found.layer().texts("gt_confidence")[1:] == ["no evidence"] * 2
    assert set(found.radii().column("gt_row")) == set(found.alternatives().column("gt_row")) == {1}
    assert "no photo files or vectors" in warnings[0]


def test_an_earlier_guess_and_zero_zero_are_not_locations(located):
    layer = located.layer()
    layer = replace(layer, geometry=np.where(np.arange(260)[:, None] < 5, 0, layer.geometry))
    assert gt.train_locator(layer, "lmss").rows_.tolist() == list(range(5, 200))


def test_located_photos_are_guessed_only_on_request(locator):
    layer, warnings = layer_of(CITY[:1], tags=["mill"]), []
    kept = gt.locate_photos(locator, layer, progress=gt.Progress(warn=warnings.append))
    assert kept.lonlat.tolist() == CITY[:1].tolist() and "To guess them anyway" in warnings[0]
    assert len(kept.radii()) == len(kept.alternatives()) == 0
    assert great_circle_m(gt.locate_photos(locator, layer, relocate=True).lonlat[0], CITY[15]) < 100


def test_a_projected_layer_gives_the_same_places():
    xy = np.column_stack(pyproj.Transformer.from_crs(4326, 32635, always_xy=True).transform(*PHOTOS.lonlat.T))
    trained = gt.train_locator(layer_of(xy, "EPSG:32635", tags=list(map(" ".join, PHOTOS.tags))), "lmss")
    assert great_circle_m(trained.predict([["opera"]]).lonlat[0], CITY[10]) < 200


def test_a_folder_is_read_by_its_captions_and_never_changed(tmp_path):
    for row in range(64):
        exif, (lon, lat) = Image.Exif(), CITY[row % 4]
        exif[ExifTags.Base.ImageDescription] = f"At the {NAMES[row % 4]}!"
        if row < 60:
            exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (lat, 0, 0), 3: "E", 4: (lon, 0, 0)}
        Image.new("RGB", (32, 32), (80 * (row % 4), 90, 9)).save(tmp_path / f"{row:02}.jpg", exif=exif)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    found = gt.locate_photos(gt.train_locator(tmp_path, features="paper"), tmp_path)
    assert great_circle_m(found.lonlat[60:], CITY[:4]).max() < 50
    assert found.layer().texts("gt_basis")[60:] == ["tags and pixels"] * 4
    assert found.similar[0][0].endswith(".jpg") and "/" not in found.similar[0][0]
    assert found.layer().texts("gt_similar")[60] == ", ".join(found.similar[0])
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_sure_guesses_feed_street_typing(located):
    layer = located.layer()
    unsure = np.count_nonzero(layer.column("gt_radius_m") > 100)
    assert 0 < unsure < HIDDEN
    for modality in gt.Text(layer, "tags"), gt.Photos(layer, vector_fields="v*"):
        tally = gt.street_words(streets_at_the_spots(), modality).tally
        assert tally.dropped["location less sure than 100 m"] == unsure


def test_the_networks_words_describe_streets(table, located, locator):
    network = gt.train_locator(table, "flat", vector_fields="v*")
    words = gt.street_words(
        streets_at_the_spots(), gt.NetworkWords(located.layer(), network, max_distance=100)
    )
    assert words.counts.getnnz(axis=1).all() and words.tally.used > 200
    with pytest.raises(gt.GeoTopoError, match="Give the same one"):
        gt.NetworkWords(table, network).read(gt.Progress(), {"network": "another"})
    with pytest.raises(gt.GeoTopoError, match="no deep belief network"):
        gt.street_words(streets_at_the_spots(), gt.NetworkWords(table, locator))


def test_an_output_never_replaces_the_photo_table(located, locator, table):
    for write in located.to_file, locator.save:
        with pytest.raises(gt.GeoTopoError, match="input"):
            write(table)


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (layer_of(None, tags=["a"]), "has a location to learn from"),
        (layer_of(CITY, None, tags=NAMES), "no coordinate system"),
        (layer_of(CITY[:, ::-1] + (0, 100), tags=NAMES), "swapped"),
        (layer_of(CITY, words=NAMES), "Name the field with the tags.*words"),
        (layer_of(CITY, tags=NAMES), "too small"),
    ],
)
def test_an_unusable_layer_is_named(layer, cause):
    with pytest.raises(gt.GeoTopoError, match=cause):
        gt.train_locator(layer)


def test_circles_hold_what_is_within_their_radius():
    centres = np.array([(10, 50), (179.99, 0), (20, 85), (-60, -30), (0, 10), (100, 60)], float)
    radii = np.array([100, 5e5, 2e6, 9e6, 1.5e7, 1.2e7])
    points = np.random.default_rng(0).uniform((-180, -88), (180, 88), (3000, 2))
    for centre, radius, shape in zip(centres, radii, circles(centres, radii), strict=True):
        distances = great_circle_m(points, centre)
        clear = np.abs(distances / radius - 1) > 0.03
        assert shape.is_valid and shapely.intersects_xy(shape, *centre)
        assert (shapely.contains_xy(shape, *points.T) == (distances < radius))[clear].all()


def test_a_line_takes_the_short_way_across_180_degrees():
    (line,) = arcs(np.array([(179.0, 0)]), np.array([(-179.0, 0)]))
    assert len(line.geoms) == 2 and line.length == pytest.approx(2)


def test_an_evaluation_has_tables_lines_studies_and_a_report(table, tmp_path):
    evaluation = gt.evaluate_locator(table, ["mapping", "lmss"], n_folds=2, studies=True, vector_fields="v*")
    assert evaluation.scores["mapping"]["median_km"] < 0.2
    assert evaluation.table().column("photos").tolist() == [200, 200]
    lines = evaluation.lines("lmss")
    starts = shapely.get_coordinates(shapely.get_point(shapely.get_geometry(lines.geometry, 0), 0))
    np.testing.assert_allclose(starts, PHOTOS.lonlat[:200])
    assert lines.column("gt_error_m").mean() / 1000 == pytest.approx(
        evaluation.scores["lmss"]["mean_km"], 1e-3
    )
    content = {(row.content, row.x): row.mean_km for row in evaluation.findings if row.study == "content"}
    assert content["both", 4] < content["pixels", 4] != content["pixels", 1]
    assert [row.x for row in evaluation.findings if row[:2] == ("size", "lmss")] == [40, 60, 80, 100]
    evaluation.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count('alt="Line chart') == 8
    assert " m of where they were taken" in page and "Within 250 m" in page and "0.000" not in page
    assert (
        "LMSS (language model and similarity search) goes by tags" in page
        and "Flat" not in page
        and "GH-BDBN" not in page
    )


def test_a_method_without_its_input_is_skipped(table):
    assert "visual vectors" in gt.evaluate_locator(table, ["im2gps", "lmss"], n_folds=2).skipped["im2gps"]
    with pytest.raises(gt.GeoTopoError, match="no method can be trained"):
        gt.evaluate_locator(table, "im2gps")
