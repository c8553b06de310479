"""Draw the maps that a report has many of, in ways far quicker than matplotlib's: classes and close-ups."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter

from ...progress import QUIET, Progress
from .basemap import Map
from .named_streets import place_names
from .pictures import palette_png

# The map of a class is drawn at this size and then halved, which smooths its lines.
_MAP_PIXELS = 600
# The side of a close-up in SVG units, the height of its names, and the least ground that it shows.
SIDE, FONT_SIZE, _MIN_SIDE_M = 600, 12, 500.0


def class_maps(map: Map, progress: Progress = QUIET) -> list[bytes]:
    """Return a small PNG for each class. Setting pixels along the lines is far quicker than stroking them."""
    lines = map.basemap.lines
    vertices = (lines.xy - lines.size / 2) * (0.96 * _MAP_PIXELS / lines.size.max()) + _MAP_PIXELS / 2
    steps = np.diff(vertices, axis=0, append=vertices[-1:])
    steps[lines.offsets[1:] - 1] = 0
    counts = 1 + np.abs(steps).max(axis=1).astype(int)
    vertex = np.repeat(np.arange(len(vertices)), counts)
    along = (np.arange(len(vertex)) - (np.cumsum(counts) - counts)[vertex]) / counts[vertex]
    x, y = (vertices[vertex] + steps[vertex] * along[:, None]).astype(int).T
    pixels, numbers = (
        (_MAP_PIXELS - 1 - y) * _MAP_PIXELS + x,
        map.symbology.numbers[lines.vertex_rows][vertex],
    )
    # The less of the picture the streets cover, the bolder they can be.
    width = int(np.clip(0.1 * _MAP_PIXELS**2 / len(pixels), 2, 7))
    backdrop = _paint(Image.new("RGB", (_MAP_PIXELS // 2,) * 2, "white"), pixels, "#dfe3e8", width)
    return [
        palette_png(_paint(backdrop.copy(), pixels[numbers == number], colour, width + 2))
        for number, colour in enumerate(progress.each(map.symbology.colours), 1)
    ]


def _paint(picture: Image.Image, pixels: np.ndarray, colour: str, width: int) -> Image.Image:
    mask = np.zeros((_MAP_PIXELS, _MAP_PIXELS), np.uint8)
    mask.flat[pixels] = 255
    picture.paste(colour, mask=Image.fromarray(maximum_filter(mask, width)).reduce(2))
    return picture


class Inset(NamedTuple):
    """SVG path data for the place's `own` lines and the `others`, and each name with its middle and angle."""

    own: str
    others: str
    names: list[tuple[str, np.ndarray, float]]
    side_m: float


def place_insets(map: Map) -> list[Inset]:
    """Return a square close-up around each of a map's places, with y upwards from its centre."""
    lines, streets, runs = map.basemap.lines, map.basemap.streets, map.basemap.label_runs(map.symbology)
    vertex_rows, line_of = lines.vertex_rows, np.repeat(np.arange(len(lines.row)), np.diff(lines.offsets))
    insets = []
    for place in map.places:
        is_own = np.isin(vertex_rows, place.rows)
        low, high = lines.xy[is_own].min(axis=0), lines.xy[is_own].max(axis=0)
        side_m = max(1.25 * (high - low).max(), _MIN_SIDE_M)
        scale, centre = SIDE / side_m, (low + high) / 2
        xy = (lines.xy - centre) * scale
        shown = np.isin(line_of, line_of[(np.abs(xy) < 0.6 * SIDE).all(axis=1)])
        own, others = (_path_data(xy[kept], line_of[kept]) for kept in (is_own, shown & ~is_own))
        near = runs._replace(ends=(runs.ends - centre) * scale, tolerance=runs.tolerance * scale)
        near = near.take((np.abs(near.ends.mean(axis=1)) < 0.42 * SIDE).all(axis=1))
        is_main = np.isin(near.street, streets.street_of[place.rows])
        near = near.take(np.argsort(~is_main, kind="stable"))
        names = place_names(near, streets.names, FONT_SIZE, FONT_SIZE / 2, 1.6 * FONT_SIZE)
        insets.append(Inset(own, others, names, side_m))
    return insets


def _path_data(xy: np.ndarray, line: np.ndarray) -> str:
    commands = np.where(np.diff(line, prepend=-1) > 0, "M", "L")
    return "".join(f"{command}{x:.0f} {y:.0f}" for command, (x, y) in zip(commands, xy.tolist(), strict=True))
