import datetime

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.photos.geotags.times import parse_times
from tests.photo_album import CITY, album

START = datetime.datetime(2024, 6, 30, 7)
SECONDS = np.arange(0, 4 * 3600, 5)


def walk(seed=0):
    """Four hours on foot in Helsinki, with a point every 5 s."""
    heading = np.cumsum(np.random.default_rng(seed).normal(0, 0.2, len(SECONDS)))
    steps = 6 * np.column_stack([2 * np.cos(heading), np.sin(heading)]) / 111_200
    return CITY[0] + np.cumsum(steps, axis=0)


def stamps(seconds, suffix=""):
    return [(START + datetime.timedelta(seconds=int(each))).isoformat() + suffix for each in seconds]


def photos_of(lonlat, hidden, **columns):
    columns = {name: np.array(values, object) for name, values in columns.items()}
    return gt.Layer("photos", np.where(hidden[:, None], np.nan, lonlat), "EPSG:4326", columns)


@pytest.fixture
def gpx(tmp_path):
    points = (
        f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}"><time>{time}</time></trkpt>'
        for (lon, lat), time in zip(
            walk(), stamps(SECONDS[:900], "Z") + stamps(SECONDS[900:] + 7200, "+02:00"), strict=True
        )
    )
    head = '<?xml version="1.0"?><gpx version="1.1" creator="x" xmlns="http://www.topografix.com/GPX/1/1">'
    (tmp_path / "walk.gpx").write_text(f"{head}<trk><trkseg>{''.join(points)}</trkseg></trk></gpx>", "utf-8")
    return tmp_path / "walk.gpx"


@pytest.mark.parametrize(
    ("value", "clock", "offset"),
    [
        ("2024:06:30 14:05:09", "2024-06-30T14:05:09", None),
        ("2024-06-30T14:05:09-03:30", "2024-06-30T14:05:09", -12_600),
        ("2024/06/30 14:05:09+00", "2024-06-30T14:05:09", 0),
        ("30.06.2024 14:05", "2024-06-30T14:05", None),
        ("6/30/2024 2:05:09 PM", "2024-06-30T14:05:09", None),
        ("Jun 30, 2024, 2:05:09\u202fPM UTC", "2024-06-30T14:05:09", 0),
        ("30 June 2024 14:05", "2024-06-30T14:05", None),
        (45473.5869097, "2024-06-30T14:05:09", None),
        ("20240630_140509", "2024-06-30T14:05:09", None),
        (1719756309.0, "2024-06-30T14:05:09", 0),
        (np.datetime64("2024-06-30T14:05:09.000"), "2024-06-30T14:05:09", None),
        (datetime.date(2024, 6, 30), "2024-06-30T12:00", None),
    ],
)
def test_times_are_read_as_people_write_them(value, clock, offset):
    times = parse_times([value, None, "0000:00:00 00:00:00", np.nan, np.datetime64("NaT", "s")])
    assert times.clock[0] == np.datetime64(clock, "s").astype(int) and np.isnan(times.clock[1:]).all()
    np.testing.assert_equal(times.offset[0], np.nan if offset is None else offset)
    assert times.exact[0] == (not clock.endswith("12:00"))


@pytest.mark.parametrize(
    ("values", "cause"), [(["1/2/2024", "3/4/2024"], "day or the month"), (["May 5"], "must hold")]
)
def test_unclear_dates_are_refused(values, cause):
    with pytest.raises(gt.GeoTopoError, match=cause):
        parse_times(values)


def test_a_photo_lies_between_its_neighbours_in_time_and_the_radius_holds():
    rng, held = np.random.default_rng(0), []
    for seed in range(6):
        rows, hidden = np.sort(rng.choice(len(SECONDS), 150, replace=False)), rng.random(150) < 0.4
        truth = walk(seed)[rows] + rng.normal(0, 5e-5, (150, 2))
        found = gt.locate_photos(None, photos_of(truth, hidden, DateTaken=stamps(SECONDS[rows])))
        errors = great_circle_m(found.guess.lonlat, truth[hidden])
        assert np.median(errors) < 50 and set(found.guess.basis) == {"time"}
        held += list(errors <= found.guess.radius_m)
    assert 0.72 < np.mean(held) < 0.9


def test_the_radius_grows_with_the_gap_and_only_the_same_camera_counts():
    seconds, hidden = [0, 60, 600, 3600, 20_000, 60], np.arange(6) > 0
    photos = photos_of(CITY[:6], hidden, time=stamps(seconds), camera=[*"aaaaa", "b"])
    guess = gt.locate_photos(None, photos).guess
    assert (np.diff(guess.radius_m[:4]) > 0).all() and guess.radius_m[0] < 100
    assert guess.basis.tolist() == ["time"] * 4 + ["no evidence"]


def test_a_flight_away_beats_the_morning_but_not_the_last_minute():
    photos = photos_of(
        CITY[:3], np.arange(3) > 0, time=stamps([0, 60, 40_000]), tags=[None, *["kyoto japan"] * 2]
    )
    assert gt.locate_photos(None, photos).guess.basis.tolist() == ["time", "place names"]


def test_the_day_places_ones_own_photos_and_a_saved_locator_remembers_it(tmp_path):
    made, rng = album(600, named=0.2), np.random.default_rng(0)
    authors = rng.integers(40, size=600)
    dates = [str(START.date() + datetime.timedelta(9 * int(spot))) for spot in (made.spot + authors) % 16]
    hidden = np.arange(600) >= 500
    columns = {"tags": list(map(" ".join, made.tags)), "ownername": authors, "date": dates}
    layer = photos_of(made.lonlat, hidden, **columns)
    gt.train_locator(layer).save(tmp_path / "own.geotopo")
    own = gt.locate_photos(tmp_path / "own.geotopo", layer.take(hidden))
    others = gt.locate_photos(
        tmp_path / "own.geotopo",
        photos_of(made.lonlat, hidden, **columns | {"ownername": authors + 99}).take(hidden),
    )
    errors = [great_circle_m(found.lonlat, made.lonlat[hidden]) for found in (own, others)]
    assert np.median(errors[0]) < 100 and np.median(errors[1]) > 1_000
    assert (
        0.68 < (errors[0] <= own.radius_m).mean() < 0.92
        and 0.68 < (errors[1] <= others.radius_m).mean() < 0.92
    )


@pytest.mark.parametrize(
    ("ahead", "zone", "n_located", "options"),
    [
        (-5 * 3600 + 437, "", 3, {}),
        (-400 * 86_400 + 91, "", 4, {}),
        (3 * 3600, "", 0, {}),  # the local time
        (0, "", 0, {}),
        (9 * 3600, "+09:00", 0, {}),
        (1234, "", 0, {"clock_offset": 1234}),
    ],
)
def test_a_track_places_photos_whatever_the_cameras_clock(gpx, ahead, zone, n_located, options):
    rows = np.arange(40, len(SECONDS), 97)
    hidden = ~np.isin(np.arange(len(rows)), [3, 11, 19, 27][:n_located])
    photos = photos_of(walk()[rows], hidden, taken=stamps(SECONDS[rows] + ahead, zone))
    found = gt.locate_photos(None, photos, track=gpx, **options)
    errors = great_circle_m(found.lonlat, walk()[rows])[hidden]
    assert errors.max() < 15 and (errors <= found.guess.radius_m).all() and found.guess.radius_m.max() < 100
    assert set(found.guess.basis) == {"track"}


def test_a_track_of_another_day_or_without_times_is_named(gpx):
    warnings, photos = [], photos_of(CITY[:1], np.ones(1, bool), taken=["2020-01-01 10:00:00Z"])
    found = gt.locate_photos(None, photos, track=gpx, progress=gt.Progress(warn=warnings.append))
    assert not found.guess.informed.any() and "starts on 2024-06-30 07:00" in warnings[0]
    with pytest.raises(gt.GeoTopoError, match="no point with a location and a time"):
        gt.locate_photos(None, photos, track=gt.Layer("route", CITY, "EPSG:4326"))
