"""Encode figures and photos. QGIS calls from worker threads, so pyplot and rcParams are not used."""

import re
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text
from PIL import Image, ImageOps

from ...defaults.maps import PICTURE_DPI, THUMBNAIL_PIXELS
from ...io.atomic import PathLike, atomic_path
from ...photos.decode import is_sideways, open_upright, opened
from ..wording import printable

_FONT = "DejaVu Sans"
# Hebrew, Arabic and the Indic scripts, whose letters matplotlib joins and orders only from version 3.11.
_NEEDS_SHAPING = re.compile("[\u0590-\u0dff]")


def save_png(figure: Figure, path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> None:
    picture = png_bytes(figure)
    with atomic_path(path, inputs=inputs) as temporary:
        temporary.write_bytes(picture)


def png_bytes(figure: Figure) -> bytes:
    """Encode a figure with a margin, including whatever it holds beyond its edges."""
    _set_fonts(figure)
    buffer, dpi = BytesIO(), max(PICTURE_DPI, figure.dpi)
    fast = {"compress_level": 3}
    figure.savefig(
        buffer, format="png", dpi=dpi, facecolor="white", bbox_inches="tight", pad_inches=0.2, pil_kwargs=fast
    )
    return buffer.getvalue()


def small_png(figure: Figure) -> bytes:
    """Encode a figure without a margin and in 256 colours, which makes a map a third of the size."""
    _set_fonts(figure)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return palette_png(Image.fromarray(np.asarray(canvas.buffer_rgba())))


def palette_png(picture: Image.Image) -> bytes:
    """Encode a picture in 256 colours."""
    reduced = picture.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    # Pillow gives each entry the mean of its colours. The commonest keeps white white, and the legend true.
    pixels = np.asarray(picture.convert("RGBA")).view(np.uint32).ravel()[::7]
    _, first, counts = np.unique(pixels, return_index=True, return_counts=True)
    first = first[np.argsort(counts)]
    palette = np.reshape(reduced.getpalette() or [], (-1, 3))
    palette[np.asarray(reduced).ravel()[::7][first]] = pixels[first].view(np.uint8).reshape(-1, 4)[:, :3]
    reduced.putpalette(palette.ravel().tolist())
    buffer = BytesIO()
    reduced.save(buffer, "PNG", compress_level=4)
    return buffer.getvalue()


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


def has_glyphs(texts: Sequence[str]) -> list[bool]:
    """Tell for each text whether matplotlib can draw it correctly with the installed fonts."""
    _, missing = _find_fonts("".join(texts))
    can_shape = matplotlib.__version_info__ >= (3, 11)
    return [
        missing.isdisjoint(map(ord, text)) and (can_shape or not _NEEDS_SHAPING.search(text))
        for text in texts
    ]


def _set_fonts(figure: Figure) -> None:
    texts = figure.findobj(Text)
    families, _ = _find_fonts("".join(text.get_text() for text in texts))
    for text in texts:
        lines = map(printable, text.get_text().split("\n"))
        # With parse_math, "$5 to $10" would be read as a formula.
        text.set(text="\n".join(lines), parse_math=False, usetex=False, fontfamily=families)


def _find_fonts(text: str) -> tuple[list[str], set[int]]:
    """Return the font families needed for a text, matplotlib's own first, and the characters none has."""
    families: list[str] = []
    missing = set(map(ord, printable(text))) | {ord("a")}
    for entry in sorted(fontManager.ttflist, key=lambda font: (font.name != _FONT, "Sans" not in font.name)):
        # Last Resort has a placeholder for every character. The font list is cached, so it may be stale.
        if entry.style != "normal" or entry.name.startswith("Last Resort") or not Path(entry.fname).exists():
            continue
        font = get_font(entry.fname)
        if found := {code for code in missing if font.get_char_index(code)}:
            families.append(entry.name)
            missing -= found
        if not missing:
            break
    return families, missing
