"""A generated city of the street paper's size, with the skew of real data.

    python -m benchmarks.city FOLDER [--scale 1] [--light]

Blocks are long and short, a few freeways cut across them, items crowd into hot spots and onto the centre
point, and words, authors and categories follow Zipf's law. Each street has a planted type, in `plan`.
"""

import argparse
import csv
import json
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import shapely
from PIL import Image
from scipy.spatial import KDTree

import geotopo_core as gt
from geotopo_core.defaults.photos import INCEPTION_NAME
from geotopo_core.geodesy.ground import to_lonlat
from geotopo_core.photos.vectors import NETWORK, VECTOR, encode

N_STREETS, N_TEXTS, N_VENUES, N_PHOTOS, N_CRIMES = 252_537, 751_628, 41_515, 98_874, 36_741
N_QUERIES, N_IMAGES = 10_000, 2_000
CRS = "EPSG:32610"
CENTRE = np.array([550_000.0, 4_180_000.0])
N_TYPES = 12
N_WORDS, N_CATEGORIES, N_DIMENSIONS = 30_000, 528, 2048
# About as many dimensions as pass the threshold in a real photo.
STRONG_DIMENSIONS = 60

_STOP_WORDS = "the a and of to in is at for on with my we this it you".split()  # noqa: SIM905
_HIGHWAYS = {
    "residential": "residential",
    "collector": "tertiary",
    "arterial": "primary",
    "freeway": "motorway",
}
_CHUNK = 100_000


def city(folder: Path, scale: float = 1, *, full: bool = True, seed: int = 0) -> Path:
    """Write the city into `folder`, unless it is there already. Layers are in `CRS`; tables have lon and lat.

    It has streets.gpkg (`name`, `road_class`, `plan`), texts.csv (`text`, `author`) and venues.csv
    (`category`). If `full`, also texts.gpkg, crimes.csv, photos.gpkg as `describe_photos` writes it, the
    streets and venues as city.osm, tagged.csv and queries.csv for the locator, and JPEG files in images/.
    """
    recipe = json.dumps({"scale": float(scale), "full": full, "seed": seed})
    stamp = folder / "recipe.json"
    if stamp.exists() and stamp.read_text() == recipe:
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    random = np.random.default_rng(seed)
    plan = _Plan(round(N_STREETS * scale), random)
    gt.write_layer(plan.layer, folder / "streets.gpkg")

    xy, types = plan.items(round(N_TEXTS * scale), skew=1.0, astray=0.1)
    xy[random.random(len(xy)) < 0.02] = CENTRE
    authors = _zipf(len(xy) // 10, 1.0, 20)
    texts = {"text": _texts(types, random), "author": random.choice(len(authors), len(xy), p=authors)}
    _write_table(folder / "texts.csv", xy, texts)
    places, types = plan.items(round(N_VENUES * scale), skew=0.8, astray=0.2)
    categories = _spelled(N_CATEGORIES)[_typed_words(types, N_CATEGORIES, random)] + " shop"
    _write_table(folder / "venues.csv", places, {"category": categories})
    if full:
        gt.write_layer(gt.Layer("texts", shapely.points(xy), CRS, texts), folder / "texts.gpkg")
        for name, count in (("tagged.csv", N_PHOTOS), ("queries.csv", N_QUERIES)):
            rows = random.choice(len(xy), max(round(count * scale), 1000), replace=False)
            _write_table(
                folder / name, xy[rows], {"tags": texts["text"][rows], "author": texts["author"][rows]}
            )
        _write_osm(folder / "city.osm", plan.layer, places, categories)
        _write_images(folder / "images", max(round(N_IMAGES * scale), 1), random)
        xy, _ = plan.items(round(N_CRIMES * scale), skew=1.0, astray=0.05)
        _write_table(folder / "crimes.csv", xy, {"category": np.full(len(xy), "ASSAULT")})
        xy, types = plan.items(round(N_PHOTOS * scale), skew=0.1, astray=0.0, spread_m=3)
        photos = gt.Layer("photos", shapely.points(xy), CRS, _photo_columns(types, random))
        gt.write_layer(photos, folder / "photos.gpkg")
    stamp.write_text(recipe)
    return folder


class _Plan:
    """A warped grid with districts, high streets and hot spots."""

    def __init__(self, n_streets: int, random: np.random.Generator) -> None:
        self._random = random
        n_freeways = 1 + n_streets // 20_000
        side = int(np.sqrt(n_streets / 1.8)) + 2
        x, y = np.cumsum(random.lognormal(np.log(55), 0.7, (2, side)), axis=1)
        nodes = np.stack(np.meshgrid(x - x[-1] / 2, y - y[-1] / 2), axis=-1)
        nodes += 150 * np.sin(nodes[..., ::-1] / 900) + random.normal(0, 2, nodes.shape)
        index = np.arange(side * side).reshape(side, side)
        starts = np.concatenate([index[:, :-1], index.T[:, :-1]]).ravel()
        stops = np.concatenate([index[:, 1:], index.T[:, 1:]]).ravel()
        kept = np.sort(random.choice(len(starts), n_streets - n_freeways, replace=False))
        ends = np.column_stack([starts[kept], stops[kept]])
        ends = np.vstack([ends, random.integers(side * side, size=(n_freeways, 2))])
        self._start, self._stop = (CENTRE + nodes.reshape(-1, 2)[each] for each in ends.T)
        road = np.append(kept // (side - 1), np.full(n_freeways, 2 * side))
        classes = random.choice(["residential", "collector", "arterial"], 2 * side, p=[0.8, 0.13, 0.07])
        road_class = np.append(classes, "freeway").astype(object)[road]

        middles = (self._start + self._stop) / 2
        districts = middles[random.choice(n_streets, N_TYPES + n_streets // 400)]
        nearest = KDTree(districts).query(middles)[1]
        self._types = np.where(road_class == "arterial", nearest % 2, 2 + nearest % (N_TYPES - 2))
        hot_spots = middles[random.choice(n_streets, 1 + n_streets // 4000)]
        heat = 1 + 60 * np.exp(-KDTree(hot_spots).query(middles)[0] / 200)
        self._appeal = heat * np.where(road_class == "arterial", 4, 1) * random.lognormal(0, 1.3, n_streets)
        columns = {
            "name": _spelled(2 * side + 1)[road] + " street",
            "road_class": road_class,
            "plan": _spelled(N_TYPES)[self._types],
        }
        self.layer = gt.Layer("streets", self._lines(), CRS, columns)

    def _lines(self) -> np.ndarray:
        """Most are straight; the others have up to a dozen vertices."""
        n_vertices = np.minimum(1 + self._random.geometric(0.55, len(self._start)), 12)
        street = np.repeat(np.arange(len(n_vertices)), n_vertices)
        along = (np.arange(len(street)) - (np.cumsum(n_vertices) - n_vertices)[street]) / (
            n_vertices[street] - 1
        )
        bend = self._random.normal(0, 2, (len(street), 2)) * ((along > 0) & (along < 1))[:, None]
        return shapely.linestrings(self._at(street, along) + bend, indices=street)

    def _at(self, street: np.ndarray, along: np.ndarray) -> np.ndarray:
        return self._start[street] * (1 - along[:, None]) + self._stop[street] * along[:, None]

    def items(
        self, count: int, skew: float, astray: float, spread_m: float = 10
    ) -> tuple[np.ndarray, np.ndarray]:
        """Places and planted types. A share `astray` lie far from their street."""
        random, appeal = self._random, self._appeal**skew
        street = random.choice(len(appeal), count, p=appeal / appeal.sum())
        spread = np.where(random.random((count, 1)) < astray, 80, spread_m)
        xy = self._at(street, random.random(count)) + random.normal(0, spread, (count, 2))
        return xy, np.where(
            random.random(count) < 0.7, self._types[street], random.integers(N_TYPES, size=count)
        )


def _zipf(count: int, exponent: float, offset: int) -> np.ndarray:
    weights = np.arange(offset, offset + count, dtype=float) ** -exponent
    return weights / weights.sum()


def _spelled(count: int) -> np.ndarray:
    syllables = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]
    digits = np.unravel_index(np.arange(count) * 7919 % len(syllables) ** 3, (len(syllables),) * 3)
    return np.array(syllables, object)[np.array(digits)].sum(axis=0)


def _typed_words(types: np.ndarray, n_words: int, random: np.random.Generator) -> np.ndarray:
    """A word for each of `types`. Each type reweights one Zipf law."""
    words = np.empty(len(types), np.int32)
    for kind in range(N_TYPES):
        shares = _zipf(n_words, 1.1, 8) * (0.05 + random.gamma(0.3, size=n_words))
        own = types == kind
        words[own] = random.choice(n_words, own.sum(), p=shares / shares.sum())
    return words


def _texts(types: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Posts of about ten words, with stop words, hashtags, handles, links and emoji."""
    spelled = _spelled(N_WORDS)
    noise = [
        *_STOP_WORDS * 6,
        "🙂",
        "🌉",
        "2016",
        *("@" + spelled[:8]),
        *("https://example.org/" + spelled[:8]),
    ]
    tokens = np.concatenate([spelled, "#" + spelled, [word.title() + "," for word in spelled], noise])
    lengths = 2 + random.poisson(random.gamma(4, 2, len(types)))
    words = _typed_words(np.repeat(types.astype(np.uint8), lengths), N_WORDS, random)
    style = random.integers(100, size=len(words), dtype=np.uint8)
    words[style < 16] += N_WORDS
    words[style < 8] += N_WORDS
    words[style >= 60] = 3 * N_WORDS + random.integers(len(noise), size=np.count_nonzero(style >= 60))
    bounds, texts = np.append(0, np.cumsum(lengths)), []
    for first in range(0, len(types), _CHUNK):
        own = bounds[first : first + _CHUNK + 1]
        flat = tokens[words[own[0] : own[-1]]].tolist()
        texts += [" ".join(flat[start:stop]) for start, stop in pairwise((own - own[0]).tolist())]
    return np.array(texts, object)


def _photo_columns(types: np.ndarray, random: np.random.Generator) -> dict[str, np.ndarray]:
    strong = _typed_words(np.repeat(types, STRONG_DIMENSIONS), N_DIMENSIONS, random).reshape(len(types), -1)
    backgrounds = random.uniform(0, 0.9, (100, N_DIMENSIONS)).astype(np.float16)
    vectors = np.empty(len(types), object)
    for row, dimensions in enumerate(strong):
        vector = backgrounds[row % len(backgrounds)].copy()
        vector[dimensions] = random.uniform(1.1, 3, STRONG_DIMENSIONS)
        vectors[row] = encode(vector)
    network = {"network": INCEPTION_NAME, "precision": "float16", "dimensions": N_DIMENSIONS}
    return {NETWORK: np.array([json.dumps(network)], object).repeat(len(types)), VECTOR: vectors}


def _write_table(path: Path, xy: np.ndarray, columns: dict[str, np.ndarray]) -> None:
    values = [*to_lonlat(xy, CRS).round(6).T, *columns.values()]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["lon", "lat", *columns])
        for first in range(0, len(xy), _CHUNK):
            writer.writerows(zip(*(each[first : first + _CHUNK].tolist() for each in values), strict=True))


def _write_osm(path: Path, streets: gt.Layer, places: np.ndarray, categories: np.ndarray) -> None:
    xy, street = shapely.get_coordinates(streets.geometry, return_index=True)
    corners, nodes = np.unique(xy.round(2) @ [1, 1j], return_inverse=True)
    lonlat = to_lonlat(np.vstack([corners.view(float).reshape(-1, 2), places]), CRS)
    tags = [""] * len(corners) + [f'<tag k="shop" v="{category}"/>' for category in categories]
    ways = np.split(nodes + 1, np.flatnonzero(np.diff(street)) + 1)
    with path.open("w", encoding="utf-8") as file:
        file.write('<osm version="0.6">\n')
        for node, ((lon, lat), tag) in enumerate(zip(lonlat.tolist(), tags, strict=True), 1):
            file.write(f'<node id="{node}" lon="{lon:.7f}" lat="{lat:.7f}">{tag}</node>\n')
        described = zip(ways, streets.columns["name"], streets.columns["road_class"], strict=True)
        for way, (own, name, road_class) in enumerate(described, 1):
            references = "".join(f'<nd ref="{node}"/>' for node in own.tolist())
            tag = f'<tag k="highway" v="{_HIGHWAYS[road_class]}"/><tag k="name" v="{name}"/>'
            file.write(f'<way id="{way}">{references}{tag}</way>\n')
        file.write("</osm>\n")


def _write_images(folder: Path, count: int, random: np.random.Generator) -> None:
    """Smooth noise at Street View's 640 x 640. The network's time does not depend on what it sees."""
    folder.mkdir(exist_ok=True)
    for number in range(count):
        noise = Image.fromarray(random.integers(256, size=(80, 80, 3), dtype=np.uint8))
        noise.resize((640, 640), Image.Resampling.BILINEAR).save(folder / f"{number}.jpg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--light", action="store_true", help="only streets, texts and venues")
    options = parser.parse_args()
    city(options.folder, options.scale, full=not options.light)


if __name__ == "__main__":
    main()
