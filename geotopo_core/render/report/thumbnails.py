"""Make the small pictures on a report's cards: photos, and a map of where each class lies."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import maximum_filter

from ...defaults.maps import THUMBNAIL_PIXELS
from ...photos.decode import is_sideways, open_upright, opened
from ...progress import QUIET, Progress
from .basemap import Map
from .pictures import palette_png

# Maps are drawn at this size and then halved, which smooths their lines.
_MAP_PIXELS = 600


def thumbnail(path: Path) -> bytes:
    """Return the middle of a photo as an upright, square JPEG without metadata."""
    with opened(path) as image:
        size = image.size[::-1] if is_sideways(image) else image.size
    width, height = (min(round(THUMBNAIL_PIXELS * side / min(size)), 8 * THUMBNAIL_PIXELS) for side in size)
    picture = ImageOps.fit(open_upright(path, (width, height)), (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    picture.info.clear()
    buffer = BytesIO()
    picture.save(buffer, "JPEG", quality=80)
    return buffer.getvalue()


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
