import html
import json
import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import shapely
from PIL import Image

import geotopo_core as gt

CRS = "EPSG:32631"
# Eight streets 200 m apart: four of 300 m with bars, three of 100 m with schools, and one with nothing.
EAST = 5e5 + 200 * np.arange(8)
LENGTHS = [300] * 4 + [100] * 4
NAMES = ["Ale Row", "Ale Row", "Beer Lane", None, "Chalk Way", "Desk Way", "Exam Way", "Far Road"]


@pytest.fixture(scope="module")
def streets():
    lines = shapely.linestrings([[(x, 0), (x, length)] for x, length in zip(EAST, LENGTHS, strict=True)])
    return gt.Layer("town", lines, CRS, {"Name": np.array(NAMES, object)})


def venues(categories=("bar",) * 4 + ("school",) * 3):
    """Twelve on each street, and two zoos far from any."""
    xy = np.array([(x + 3, 5.0 + 7 * i) for x in EAST[:7] for i in range(12)] + [(5e5, 900), (5e5, 950)])
    column = np.array([*np.repeat(categories, 12).tolist(), "zoo", "zoo"], object)
    return gt.Categories(gt.Layer("venues", xy, CRS, {"category": column}))


def fit(streets, *modalities, **options):
    return gt.discover(streets, modalities, **{"n_types": 2, "method": "wmlda", "n_iter": 40, **options})


@pytest.fixture(scope="module")
def result(streets):
    return fit(streets, venues())


@pytest.fixture
def report(tmp_path):
    def write(result, **options):
        result.report(tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


def cards_of(page):
    return re.findall(r"<article.*?</article>", page, re.DOTALL)


def text_of(markup):
    return " ".join(
        html.unescape(re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", markup, flags=re.DOTALL)).split()
    )


def test_the_cards(result, report):
    cards = [text_of(card) for card in cards_of(report(result))]
    bars, schools = (cards[result.types[row] - 1] for row in (0, 4))
    assert bars == (
        f"{result.types[0]} {result.names[result.types[0] - 1]} 80% of the length, 1.2 km "
        f"{result.descriptions[result.types[0] - 1]} "
        "Typical streets Ale Row , Beer Lane Stands out among the venues bar"
    )
    assert "20% of the length, 300 m" in schools


def test_typical_streets_are_the_least_mixed(result, report):
    shares = result.shares.copy()
    shares[[4, 5, 6]] = np.where(
        np.eye(2)[result.types[4] - 1], [[0.7], [0.99], [0.8]], [[0.3], [0.01], [0.2]]
    )
    text = text_of(report(replace(result, fit=replace(result.fit, shares=shares))))
    assert "Desk Way , Exam Way , Chalk Way" in text


def test_a_street_that_a_type_only_touches_is_not_typical_of_it(streets, report):
    names = np.array(["Long Road"] * 5 + ["Desk Way", None, None], object)
    result = fit(replace(streets, columns={"name": names}), venues())
    assert "Typical streets Desk Way Parts of Long Road Stands" in text_of(
        cards_of(report(result))[result.types[4] - 1]
    )


def test_a_street_is_not_typical_of_a_type_that_leads_with_under_half_its_mix(streets, report):
    result = fit(streets, venues(), n_types=3)
    shares = np.array([[0.45, 0.3, 0.25]] * 2 + [[0.6, 0.2, 0.2]] + [[0, 1, 0]] * 5)
    card = text_of(cards_of(report(replace(result, fit=replace(result.fit, shares=shares))))[0])
    assert "Typical streets Beer Lane Parts of Ale Row" in card


def test_the_finding_names_the_uses_and_the_high_streets(result, report):
    uses = np.array(["nightlife"] * 4 + ["institutional"] * 3 + [None], object)
    text = text_of(report(result.with_fields({"gt_use": uses})))
    assert "main uses are nightlife (80%) and public institutions (20%)." in text
    assert "most venues are Ale Row and Beer Lane." in text
    assert re.search(
        r"Type Share of street length Venues per 100 m .* 80% 4.0 .* 20% 12.0", text
    ) or re.search(r"Type Share of street length Venues per 100 m .* 20% 12.0 .* 80% 4.0", text)


def test_the_towns_name_is_no_telling_word(streets, report):
    xy = venues().source.geometry[:84]
    posts = [
        f"{'ale' if index < 48 else 'chalk'} {'springfield' * (index < 48)} n{index}x" for index in range(84)
    ]
    result = fit(streets, gt.Text(gt.Layer("posts", xy, CRS, {"text": np.array(posts, object)})))
    for title, told in ("Streets", True), ("Street types in Springfield", False):
        words = re.findall('class="word">(.*?)<', report(result, title=title))
        assert "ale" in words and ("springfield" in words) == told


def test_streets_without_names_go_by_row(streets, report):
    result = fit(replace(streets, columns={"katu": streets.columns["Name"]}), venues())
    assert "row 5 , row 6 , row 7" in text_of(report(result))
    assert "Chalk Way" in text_of(report(result, name_field="katu"))


def test_the_data_the_fit_and_the_settings(result, report):
    text = text_of(report(result))
    assert "The 1.5 km of street fall into 2 types. Another 100 m could not be given one." in text
    assert "venues categories 86 84 98% 2 88%" in text
    assert "venues no street within 20 m 2" in text
    assert "venues zoo 2" in text
    assert "own data 1.5 km no type: no words 100 m" in text
    assert "WM-LDA. It ran 40 sweeps" in text
    assert "n_types 2 method wmlda random_state 0" in text
    assert "max_distance: 20" in text


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [([0, 9, 10, 10, 10, 10, 10, 10], "had levelled off"), (range(8), "was still rising")],
)
def test_convergence(result, report, scores, verdict):
    trace = np.column_stack([np.arange(1, 9), scores])
    assert verdict in report(replace(result, fit=replace(result.fit, trace=trace)))


def test_settings_hold_no_path(result, report):
    recipe = {
        "network": "/home/me/net.onnx",
        "table": r"C:\Users\me\t.csv",
        "preparation": [[0.5, 0.25], 299],
        "counts": dict.fromkeys(range(500), 1),
    }
    text = text_of(
        report(replace(result, data=replace(result.data, words=[replace(result.words[0], recipe=recipe)])))
    )
    assert "network: net.onnx; table: t.csv; preparation: 0.5, 0.25, 299; counts: 500 values" in text


def test_an_applied_model_has_no_fit(streets, result, report):
    assert "Nothing was fitted" in report(gt.apply_street_types(result.model, streets, [venues()]))


def test_nearly_identical_types_keep_the_layers_numbers(streets, report):
    result = fit(streets, venues(["bar"] * 7), n_types=6)
    page = report(result)
    labels = json.loads(re.search(r'id="map-1-layer">(.*?)</script>', page)[1])["labels"]
    assert labels[1:] == [f"{number}  {name}" for number, name in enumerate(result.names, 1)]
    for number, card in enumerate(cards_of(page), 1):
        count = (result.types == number).sum()
        assert ("of the length" if count else "main type of no street") in text_of(card)


def test_openstreetmap_is_credited(streets, result, report):
    assert "OpenStreetMap" not in report(result)
    from_osm = fit(replace(streets, columns={"osm_ids": np.arange(8)}), venues())
    assert "© OpenStreetMap contributors" in report(from_osm)


@pytest.fixture
def with_photos(streets, tmp_path):
    """A photo on each street, stored on its side: upright, it is red or blue above and white below."""
    (folder := tmp_path / "secret client").mkdir()
    exif = Image.Exif()
    exif.update({274: 6, 315: "A. Photographer"})
    for row in range(7):
        picture = Image.new("RGB", (300, 200), "white")
        picture.paste("red" if row < 4 else "blue", (0, 0, 150, 200))
        picture.save(folder / f"{row}.jpg", exif=exif, comment="A. Photographer")
    paths = np.array([str(folder / f"{row}.jpg") for row in range(7)], object)
    layer = gt.Layer("photos", np.column_stack([EAST[:7], np.full(7, 50)]), CRS, {"path": paths})
    vectors = np.repeat(np.eye(2), 8, axis=1)[[0] * 4 + [1] * 3]
    gt.write_layer(streets, folder / "town.gpkg")
    return fit(folder / "town.gpkg", venues(), gt.Photos(layer, "path", vectors=vectors, threshold=0.5))


def photos_on(card):
    return [b64decode(code) for code in re.findall(r'jpeg;base64,([^"]*)', card)]


def test_typical_photos_are_upright_and_tell_nothing_else(with_photos, report):
    page = report(with_photos)
    photos = photos_on(cards_of(page)[with_photos.types[4] - 1])
    assert len(photos) == 3
    picture = Image.open(BytesIO(photos[0]))
    assert picture.getpixel((150, 10)) == pytest.approx((0, 0, 255), abs=8)
    assert picture.getpixel((10, 150)) == pytest.approx((255, 255, 255), abs=8)
    assert b"Photographer" not in photos[0]
    assert "secret client" not in page
    assert "dim00" not in "".join(re.findall("<dl>.*?</dl>", page, re.DOTALL))


def test_a_photo_that_has_gone_is_named_in_the_log(with_photos, report, tmp_path):
    (tmp_path / "secret client" / "5.jpg").unlink()
    warnings = []
    assert len(photos_on(report(with_photos, progress=gt.Progress(warn=warnings.append)))) == 6
    assert len(warnings) == 1 and "5.jpg': file not found" in warnings[0]


@pytest.mark.parametrize("write", ["report", "to_png"])
def test_an_input_is_never_replaced(with_photos, tmp_path, write):
    with pytest.raises(gt.GeoTopoError, match="also an input"):
        getattr(with_photos, write)(tmp_path / "secret client" / "town.gpkg")


@pytest.mark.parametrize("write", ["report", "to_png"])
def test_cancelling_keeps_the_earlier_file(result, tmp_path, write):
    def cancel(fraction):
        if fraction > 0.4:
            raise gt.Cancelled

    (path := tmp_path / "earlier").write_text("earlier")
    with pytest.raises(gt.Cancelled):
        getattr(result, write)(path, progress=gt.Progress(cancel))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
