"""Each report's figures, read from its page and recomputed from the source with pyproj and shapely alone."""

import html
import itertools
import json
import re
import zlib
from base64 import b64decode

import numpy as np
import pyproj
import pytest
import shapely
from sklearn.metrics import adjusted_mutual_info_score

import geotopo_core as gt

CRS, ORIGIN = "EPSG:32631", np.array([5e5, 1e6])
GEOD, TO_LONLAT = pyproj.Geod(ellps="WGS84"), pyproj.Transformer.from_crs(CRS, 4326, always_xy=True)
# Eight streets and eight avenues of seven blocks. Blocks are 150 m from west to east, and 90 m to the north.
BLOCKS = [
    (f"Street {y}" if dx else f"Avenue {x}", [(150 * x, 90 * y), (150 * (x + dx), 90 * (y + 1 - dx))])
    for x in range(8)
    for y in range(8)
    for dx in (0, 1)
    if (x if dx else y) < 7
]
# Street 0 is drawn twice more, as a carriageway and a tram lane that are cut at other points.
PARALLEL = [
    ("Street 0", [(west, -offset), (east, -offset)])
    for offset, cuts in [(7, (0, 400, 1050)), (14, (0, 220, 610, 1050))]
    for west, east in itertools.pairwise(cuts)
]
NAMES = np.array([name for name, _ in BLOCKS + PARALLEL], object)
ENDS = np.array([ends for _, ends in BLOCKS + PARALLEL]) + ORIGIN
LINES, IS_BLOCK = shapely.linestrings(ENDS), np.arange(len(NAMES)) < len(BLOCKS)
METRES = IS_BLOCK * GEOD.inv(*TO_LONLAT.transform(*ENDS[:, 0].T), *TO_LONLAT.transform(*ENDS[:, 1].T))[2]
ZONES = np.where(np.isin(NAMES, ["Street 0", "Street 6"]), "Commercial", "Residential").astype(object)


@pytest.fixture(scope="module")
def result():
    """Shops line Street 0 and Street 3, and houses all the streets."""
    shops = [(x, y + 5) for y in (0, 270) for x in range(15, 1050, 15)] + ORIGIN
    kinds = np.resize(np.array(["clothes", "bakery", "supermarket"], object), len(shops))
    corners = [(x, y) for x in range(10, 1040, 30) for y in range(10, 630, 30)] + ORIGIN
    houses = gt.Layer("houses", shapely.box(*corners.T, *(corners + 10).T), CRS)
    venues = gt.Categories(gt.Layer("venues", shops, CRS, {"category": kinds}))
    streets = gt.Layer("town", LINES, CRS, {"name": NAMES, "zone": ZONES})
    return gt.discover(streets, [venues, gt.Buildings(houses)], n_types=2)


@pytest.fixture
def page_of(tmp_path):
    def write(found):
        found.report(tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        return re.sub(r"<(script|style).*?</\1>", "", page, flags=re.DOTALL)

    return write


def text_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def table_with(page, heading):
    """The rows of the first table with this column, by their first cells."""
    table = next(
        table for table in re.findall("<table.*?</table>", page, re.DOTALL) if f">{heading}<" in table
    )
    header, *rows = (
        [text_of(cell) for cell in re.findall("<t[hd] .*?</t[hd]>", row, re.DOTALL)]
        for row in re.findall("<tr>.*?</tr>", table, re.DOTALL)
    )
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def shown(text):
    """The first figure in a text, in metres if it is a length, as exactly as its digits tell it."""
    digits, unit = re.search(r"([\d,]*\d(?:\.\d+)?)( km| m|%)?", text).groups()
    scale = {" km": 1000, "%": 0.01}.get(unit, 1)
    step = 10 if unit == " m" and len(digits) > 2 else scale / 10 ** len(digits.partition(".")[2])
    return pytest.approx(scale * float(digits.replace(",", "")), abs=0.51 * step)


def test_the_types(result, page_of):
    page = page_of(result)
    assert METRES.sum() == shown(text_of(page).split("The ")[1])
    for number, card in enumerate(re.findall("<article.*?</article>", page, re.DOTALL)[:2], 1):
        own = METRES * (result.types == number)
        share, length = re.search(r"(\d+%) of the length, (\S+ k?m)", text_of(card)).groups()
        assert (own.sum() / METRES.sum(), own.sum()) == (shown(share), shown(length))
        typical = re.findall("<bdi>(.*?)</bdi>", re.search("Typical streets.*?</dd>", card, re.DOTALL)[0])
        assert typical and all(
            own[name == NAMES].sum() >= 0.5 * METRES[name == NAMES].sum() for name in typical
        )
    rates = table_with(page, "Venues per 100 m").values()
    lengths = np.bincount(result.types, METRES)[1:]
    venues = sum(
        float(row["Venues per 100 m"]) * length / 100 for row, length in zip(rates, lengths, strict=True)
    )
    assert venues == pytest.approx(2 * 69, abs=0.05 * METRES.sum() / 100)


def test_the_lengths_on_the_map(result, tmp_path):
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    data = json.loads(re.search('id="map-1-basemap">(.*?)</script>', page)[1])
    metres = np.frombuffer(zlib.decompress(b64decode(data["lengths"])), "<i4") / data["unitsPerMetre"]
    assert metres[NAMES == "Street 0"].sum() == pytest.approx(METRES[NAMES == "Street 0"].sum(), abs=2)


def test_the_plan(result, page_of):
    page = page_of(gt.compare_with_plan(result, "zone"))
    agrees = (result.street_uses == "shopping") == (ZONES == "Commercial")
    covered, share, other = re.search(
        r"Of the (.*?) of typed .*?(\d+%).*? other (.*?) is", text_of(page)
    ).groups()
    assert [METRES.sum(), METRES @ agrees / METRES.sum(), METRES @ ~agrees] == [
        *map(shown, [covered, share, other])
    ]
    for name, row in table_with(page, "Goes with").items():
        own = METRES * (name == ZONES)
        assert (own.sum(), own @ agrees / own.sum()) == (shown(row["Length"]), shown(row["Agrees"]))
    for place, row in list(table_with(page, "How sure").items())[:2]:
        name = re.search(r"Street \d", place)[0]
        assert name in ("Street 3", "Street 6") and METRES[name == NAMES] @ ~agrees[name == NAMES] == shown(
            row["Length"]
        )


def test_the_prediction(result, page_of):
    """Events lie beside the middles of blocks, on junctions, between parallel lines, and far away."""
    middles, junctions = ENDS[IS_BLOCK].mean(axis=1)[::3] + 2, ENDS[IS_BLOCK, 0][5::7]
    between = [(x, -8) for x in range(40, 1000, 25)] + ORIGIN
    xy = np.vstack([middles, junctions, between, [ORIGIN - 500]])
    dates = np.resize(np.array(["2021-03-04", "2019-12-31 23:10", "2020-06-01"], object), len(xy))
    found = gt.predict_outcome(result, gt.Events(gt.Layer("thefts", xy, CRS, {"Date": dates})), n_folds=3)
    page = page_of(found)
    assert f"{len(xy)} events, on 3 different days from 31 December 2019 to 4 March 2021" in text_of(page)
    assert f"Of those, {len(xy) - 1} lie along" in text_of(page)
    gaps = shapely.distance(shapely.points(xy[:-1])[:, None], LINES)
    nearest = gaps <= gaps.min(axis=1, keepdims=True) + 0.01
    counts = (nearest / nearest.sum(axis=1, keepdims=True)).sum(axis=0)
    for name, row in table_with(page, "Events per 100 m").items():
        own = result.types == result.names.index(name) + 1
        rate = 100 * counts[own].sum() / METRES[own].sum()
        assert (counts[own].sum(), rate) == (shown(row["Events"]), shown(row["Events per 100 m"]))
        assert rate / (100 * counts.sum() / METRES.sum()) == shown(row["Times the mean of all"])
    errors = {}
    for name, row in table_with(page, "Error, spatial").items():
        errors[name] = np.sqrt(np.mean((found.observed - found.scores[name]["spatial"].predicted) ** 2))
        assert errors[name] == shown(row["Error, spatial"])
    errors = {name: error for name, error in errors.items() if "profile" not in name and "themes" not in name}
    best, without = (
        min(e for name, e in errors.items() if ("types" in name) == side) for side in (True, False)
    )
    assert found.gain == pytest.approx(1 - best / without)


def test_the_models(result, page_of):
    found = gt.compare_models(result.streets, result.words, methods="wmlda", n_types=3, n_seeds=2, n_iter=20)
    first, second = (fit.types for fit in found.runs.values())
    tables = dict(re.findall("<h4>(.*?)</h4>(.*?</table>)", page_of(found), re.DOTALL))
    agreement = adjusted_mutual_info_score(first[first > 0], second[first > 0])
    assert abs(agreement) == shown(
        table_with(tables["Agreement between seeds"], "3 types")["WM-LDA"]["3 types"]
    )
    assert (first > 0).mean() == shown(
        table_with(tables["Segments with a type"], "3 types")["WM-LDA"]["3 types"]
    )


def test_the_locator(page_of):
    """Tags that mean one spot, and a tag that is used all over town."""
    random = np.random.default_rng(0)
    spot = np.arange(160) % 4
    lonlat = np.column_stack([24.9 + 0.03 * spot, np.full(160, 60.2)])
    lonlat += random.normal(size=(160, 2)) * np.where(spot, 3e-4, 0.03)[:, None]
    tags = np.array(["snow", "quay", "opera", "zoo"], object)[spot]
    found = gt.evaluate_locator(gt.Layer("photos", lonlat, "EPSG:4326", {"tags": tags}), "geotopo", n_folds=2)
    page, answers = page_of(found), found.answers["geotopo"]
    errors = pyproj.Geod(a=6_371_008.8, f=0).inv(*lonlat[answers.rows].T, *answers.lonlat.T)[2]
    row = table_with(page, "Median error")["GeoTopo"]
    assert (np.median(errors), errors.mean()) == (shown(row["Median error"]), shown(row["Mean error"]))
    for heading in (heading for heading in row if heading.startswith("Within")):
        assert (errors <= shown(heading).expected).mean() == shown(row[heading])
    held = table_with(page, "Truth within the radius")["GeoTopo"]["Truth within the radius"]
    assert (errors <= answers.radius_m).mean() == shown(held)
    assert "Do not trust a guess whose radius is" in text_of(page)
