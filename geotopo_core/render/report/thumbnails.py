"""The small pictures on a type's card: photos, and a map."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import maximum_filter

from ...defaults.maps import THUMBNAIL_PIXELS
from ...photos.decode import is_sideways, open_upright, opened
from ...progress import QUIET, Progress
from ..style.look import Look
from .pictures import paletted
from .sheet import Sheet

_MAP_PIXELS = 600


def thumbnail(path: Path) -> bytes:
    """The middle of the upright picture as a square JPEG, with none of its metadata."""
    with opened(path) as image:
        size = image.size[::-1] if is_sideways(image) else image.size
    width, height = (min(round(THUMBNAIL_PIXELS * side / min(size)), 8 * THUMBNAIL_PIXELS) for side in size)
    picture = ImageOps.fit(open_upright(path, (width, height)), (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    picture.info.clear()
    buffer = BytesIO()
    picture.save(buffer, "JPEG", quality=80)
    return buffer.getvalue()


def class_maps(sheet: Sheet, look: Look, progress: Progress = QUIET) -> list[bytes]:
    """A small PNG of where each class lies. Dots along the lines are far quicker to set than strokes."""
    pixels = (sheet.xy - sheet.size / 2) * (0.96 * _MAP_PIXELS / sheet.size.max()) + _MAP_PIXELS / 2
    steps = np.diff(pixels, axis=0, append=pixels[-1:])
    steps[sheet.offsets[1:] - 1] = 0
    counts = 1 + np.abs(steps).max(axis=1).astype(int)
    vertex = np.repeat(np.arange(len(pixels)), counts)
    along = (np.arange(len(vertex)) - (np.cumsum(counts) - counts)[vertex]) / counts[vertex]
    x, y = (pixels[vertex] + steps[vertex] * along[:, None]).astype(int).T
    dots = (_MAP_PIXELS - 1 - y) * _MAP_PIXELS + x
    numbers = np.repeat(look.numbers[sheet.row], np.diff(sheet.offsets))[vertex]
    # The less of the picture the streets cover, the bolder they can be.
    width = int(np.clip(0.1 * _MAP_PIXELS**2 / len(dots), 2, 7))
    backdrop = _painted(Image.new("RGB", (_MAP_PIXELS // 2,) * 2, "white"), dots, "#dfe3e8", width)
    return [
        paletted(_painted(backdrop.copy(), dots[numbers == number], colour, width + 2))
        for number, colour in enumerate(progress.each(look.colours), 1)
    ]


def _painted(picture: Image.Image, dots: np.ndarray, colour: str, width: int) -> Image.Image:
    mask = np.zeros((_MAP_PIXELS, _MAP_PIXELS), np.uint8)
    mask.flat[dots] = 255
    picture.paste(colour, mask=Image.fromarray(maximum_filter(mask, width)).reduce(2))
    return picture
