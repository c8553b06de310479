import datetime
import gzip
import json
import struct
import zipfile

import fitdecode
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
    gt.train_locator(layer).save(tmp_path / "own.geotopo", keep_timeline=True)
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


def track_layer(seconds=SECONDS):
    return gt.Layer("track", walk(), "EPSG:4326", {"time": np.array(stamps(seconds, "Z"), object)})


def errors_and_radii(photos, truth, **options):
    found = gt.locate_photos(None, photos, **{"track": track_layer()} | options)
    return great_circle_m(found.guess.lonlat, truth[found.rows]), found.guess.radius_m


@pytest.mark.parametrize("hours", [0, 1, 2, 3, 4, -4])
@pytest.mark.parametrize("rows", [[1400], [900, 1300, 1700, 2100], range(40, 2880, 97)])
def test_the_radius_covers_a_time_zone_that_is_only_guessed(hours, rows):
    rows = np.array(rows)
    photos = photos_of(walk()[rows], rows > 0, taken=stamps(SECONDS[rows] + 3600 * hours))
    errors, radii = errors_and_radii(photos, walk()[rows])
    assert (errors <= radii).all()


@pytest.mark.parametrize("zone", ["", "+03:00"])
@pytest.mark.parametrize("minutes", [5, 40, 60, 120])
def test_photos_from_before_the_logger_started_do_not_move_the_clock(zone, minutes):
    rows = np.array([0] * 20 + [100, 500, 900, 1300])
    seconds = SECONDS[rows] + 3 * 3600 - np.where(rows == 0, 60 * minutes + np.arange(24), 0)
    errors, radii = errors_and_radii(
        photos_of(walk()[rows], rows > 0, taken=stamps(seconds, zone)), walk()[rows]
    )
    assert (errors <= radii).all() and (not zone or errors.max() < 15)


@pytest.mark.parametrize("clock_follows", [True, False])
def test_located_photos_from_before_a_change_of_daylight_saving_do_not_vouch_for_later_ones(clock_follows):
    # Helsinki's clocks went back on 27 October 2024. The track has two hours on either day.
    seconds = SECONDS + 86_400 * (118 + (SECONDS >= 7200))
    rows = np.array([100, 400, 700, 1000, 1900, 2000, 2100])
    ahead = np.where((rows > 1440) & clock_follows, 2, 3) * 3600
    photos = photos_of(walk()[rows], rows > 700, taken=stamps(seconds[rows] + ahead))
    errors, radii = errors_and_radii(photos, walk()[rows], track=track_layer(seconds))
    assert (errors <= radii).all() and radii[0] < 100


@pytest.mark.parametrize("options", [{}, {"clock_offset": 0}])
@pytest.mark.parametrize("cameras", ["aaa", "aba"])
def test_a_track_leaves_the_photos_of_somebody_who_was_elsewhere(options, cameras):
    tokyo = np.array([(139.7, 35.69), (139.7005, 35.69), (139.701, 35.69)])
    taken = stamps([3540, 3600, 3660], "Z")
    photos = photos_of(tokyo, np.arange(3) == 1, taken=taken, author=["bo"] * 3, camera=[*cameras])
    assert errors_and_radii(photos, tokyo, **options)[0] < 100


def test_among_several_authors_only_the_one_seen_on_the_track_is_sure():
    rows = np.array([300, 900, 1500, 1500])
    columns = {"taken": stamps(SECONDS[rows], "Z"), "author": ["al", "al", "al", "bo"]}
    radii = errors_and_radii(photos_of(walk()[rows], rows > 900, **columns), walk()[rows])[1]
    assert radii[0] < 100 and radii[1] > 5_000


def test_a_second_cameras_clock_is_not_trusted_to_agree_with_the_phones():
    rows = np.array([*range(0, 2880, 6), 1400])
    is_camera = np.arange(len(rows)) == len(rows) - 1
    columns = {"author": ["al"] * len(rows), "camera": np.where(is_camera, "camera", "phone")}
    photos = photos_of(walk()[rows], is_camera, taken=stamps(SECONDS[rows] - 3600 * is_camera), **columns)
    errors, radii = errors_and_radii(photos, walk()[rows], track=None)
    assert 100 < errors[0] <= radii[0]


def track_files():
    points = list(zip(stamps(SECONDS[:200]), *walk()[:200].T.tolist(), strict=True))

    def each(template):
        return "".join(template.format(t=t + "Z", x=x, y=y) for t, x, y in points)

    vertices = each("<when>{t}</when>") + each("<gx:coord>{x} {y} 5</gx:coord>")
    kml = f"<kml xmlns:gx='g'><gx:Track>{vertices}</gx:Track></kml>"
    mark = "<Placemark><TimeStamp><when>{t}</when></TimeStamp>"
    mark += "<Point><coordinates>{x},{y}</coordinates></Point></Placemark>"
    position = "<LatitudeDegrees>{y}</LatitudeDegrees><LongitudeDegrees>{x}</LongitudeDegrees>"
    tcx = f"  <?xml version='1.0'?><T>{each('<Trackpoint><Time>{t}</Time>' + position + '</Trackpoint>')}</T>"
    since_1989 = int((START - datetime.datetime(1989, 12, 31)).total_seconds())
    records = bytes([0x40, 0, 0, 20, 0, 3, 253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85]) + b"".join(
        struct.pack("<BIii", 0, since_1989 + 5 * row, round(y * 2**31 / 180), round(x * 2**31 / 180))
        for row, (_, x, y) in enumerate(points)
    )
    fit = struct.pack("<BBHI4s", 12, 16, 100, len(records), b".FIT") + records
    android = [{"point": f"{y}°, {x}°", "time": f"{t}.000+00:00"} for t, x, y in points]
    ios = [
        {"point": f"geo:{y},{x}", "durationMinutesOffsetFromStartTime": str(row / 12)}
        for row, (_, x, y) in enumerate(points)
    ]
    history = [
        {"latitudeE7": round(y * 1e7), "longitudeE7": round(x * 1e7), "timestamp": t + "Z"}
        for t, x, y in points
    ]
    path = [
        {"latE7": at["latitudeE7"], "lngE7": at["longitudeE7"], "timestamp": at["timestamp"]}
        for at in history
    ]
    files = {
        "track.kml": kml,
        "spans.kml": f"<kml>{each(mark.replace('TimeStamp', 'TimeSpan').replace('when', 'begin'))}</kml>",
        "2024_JUNE.json": json.dumps(
            {"timelineObjects": [{"activitySegment": {"simplifiedRawPath": {"points": path}}}]}
        ),
        "track.kmz": kml,
        "points.kml": f"<kml>{each(mark)}</kml>",
        "run.tcx.gz": gzip.compress(tcx.encode()),
        "run.FIT": fit + struct.pack("<H", fitdecode.utils.compute_crc(fit)),
        "logger.nmea": "".join(
            f"$GPRMC,{t[11:].replace(':', '')},A,60{y % 1 * 60:07.4f},N,024{x % 1 * 60:07.4f},E,,,300624\r\n"
            for t, x, y in points
        ),
        "Timeline.json": json.dumps({"semanticSegments": [{"visit": {}}, {"timelinePath": android}]}),
        "location-history.json": json.dumps([{"startTime": "2024-06-30T07:00:00.000Z", "timelinePath": ios}]),
        "Records.json": json.dumps({"locations": history}),
    }
    return files | {"logger.txt": files["logger.nmea"]}


@pytest.mark.parametrize("name", track_files())
def test_every_format_of_track_places_a_photo(tmp_path, name):
    content, path = track_files()[name], tmp_path / name
    if name.endswith(".kmz"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("doc.kml", content)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    photos = photos_of(walk()[[100]], np.ones(1, bool), taken=stamps([500 + 3600], "+01:00"))
    assert errors_and_radii(photos, walk()[[100]], track=path)[0] < 2

    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(gt.GeoTopoError, match=name.partition(".")[0]):
        gt.locate_photos(None, photos, track=path)


ROWS = np.arange(200, 2800, 200)
ELSEWHERE = walk(1) + 0.02


def unlocated(hours, zone, **columns):
    return photos_of(walk()[ROWS], ROWS > 0, taken=stamps(SECONDS[ROWS] + 3600 * hours, zone), **columns)


def timed_points(lonlat, times):
    return gt.Layer("track", lonlat, "EPSG:4326", {"time": np.array(times, object)})


@pytest.mark.parametrize("zone", ["+02:00", "+01:00", "Z"])
def test_a_clock_that_was_set_to_local_time_may_state_the_wrong_zone(zone):
    errors, radii = errors_and_radii(unlocated(3, zone), walk()[ROWS])
    assert errors.max() < 15 and radii.min() > 100
    errors, radii = errors_and_radii(unlocated(int(zone[1:3] or 0), zone), walk()[ROWS])
    assert errors.max() < 15 and radii.max() < 100


@pytest.mark.parametrize(("zone", "options"), [("+03:00", {}), ("", {}), ("", {"clock_offset": 10_800})])
@pytest.mark.parametrize("hours", [0, 3])
def test_a_table_of_points_without_zones_may_be_in_local_time(zone, options, hours):
    track = timed_points(walk(), stamps(SECONDS + 3600 * hours))
    assert errors_and_radii(unlocated(3, zone), walk()[ROWS], track=track, **options)[0].max() < 15


@pytest.mark.parametrize("step", [1, 60])
def test_two_peoples_tracks_are_refused_and_two_devices_are_not(step):
    times = stamps(SECONDS[::step], "Z")
    with pytest.raises(gt.GeoTopoError, match="two places at once"):
        gt.locate_photos(
            None, unlocated(0, "Z"), track=[track_layer(), timed_points(ELSEWHERE[::step], times)]
        )
    both = [track_layer(), timed_points(walk()[::step] + 1e-4, times)]
    assert errors_and_radii(unlocated(0, "Z"), walk()[ROWS], track=both)[0].max() < 20


def test_no_time_zone_explains_away_somebody_in_another_part_of_town():
    photos = photos_of(ELSEWHERE[ROWS], ROWS > 600, taken=stamps(SECONDS[ROWS] + 3 * 3600))
    assert "track" not in gt.locate_photos(None, photos, track=track_layer()).guess.basis


def test_somebody_who_leaves_the_track_is_not_kept_on_it():
    truth = np.where(ROWS[:, None] < 1500, walk()[ROWS], ELSEWHERE[ROWS])
    photos = photos_of(truth, ROWS % 400 == 0, taken=stamps(SECONDS[ROWS], "Z"))
    radii = errors_and_radii(photos, truth)[1]
    assert radii[:3].max() < 100 < radii[3:].min()


def test_a_track_leaves_photos_whose_tags_all_name_a_far_place():
    for n_tagged, basis in (len(ROWS), "place names"), (1, "track"):
        photos = unlocated(0, "Z", tags=["Tokyo, Japan"] * n_tagged + [""] * (len(ROWS) - n_tagged))
        assert set(gt.locate_photos(None, photos, track=track_layer()).guess.basis) == {basis}


def test_a_phones_position_from_a_mast_is_passed_over(tmp_path):
    history = json.loads(track_files()["Records.json"])
    history["locations"][100] |= {"latitudeE7": 601_000_000, "accuracy": 1800}
    (tmp_path / "Records.json").write_text(json.dumps(history), "utf-8")
    photos = photos_of(walk()[[100]], np.ones(1, bool), taken=stamps([500], "Z"))
    assert errors_and_radii(photos, walk()[[100]], track=tmp_path / "Records.json")[0] < 5


def test_the_only_zone_that_puts_photos_on_a_short_track_is_sure():
    rows, track = np.arange(5, 120, 11), timed_points(walk()[:120], stamps(SECONDS[:120], "Z"))
    photos = photos_of(walk()[rows], rows > 0, taken=stamps(SECONDS[rows] + 3 * 3600))
    errors, radii = errors_and_radii(photos, walk()[rows], track=track)
    assert errors.max() < 15 and radii.max() < 100
