"""Matplotlib figures as PNG. Neither pyplot nor rcParams is touched, since QGIS calls from worker threads."""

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
from PIL import Image

from ...defaults.maps import PICTURE_DPI
from ...io.atomic import PathLike, atomic_path
from ..style.legend import printable

_FONT = "DejaVu Sans"
# Hebrew, Arabic and the Indic scripts.
_SHAPED = re.compile("[\u0590-\u0dff]")


def save_png(figure: Figure, path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> None:
    picture = png_bytes(figure)
    with atomic_path(path, inputs=inputs) as temporary:
        temporary.write_bytes(picture)


def png_bytes(figure: Figure) -> bytes:
    """The figure with a margin, and with whatever it holds beyond its edges."""
    _set_text(figure)
    buffer = BytesIO()
    figure.savefig(
        buffer,
        format="png",
        dpi=max(PICTURE_DPI, figure.dpi),
        facecolor="white",
        bbox_inches="tight",
        pad_inches=0.2,
        pil_kwargs={"compress_level": 3},
    )
    return buffer.getvalue()


def small_png(figure: Figure) -> bytes:
    """The figure to its edges and in 256 colours, which makes a map a third of the size."""
    _set_text(figure)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return paletted(Image.fromarray(np.asarray(canvas.buffer_rgba())))


def paletted(picture: Image.Image) -> bytes:
    reduced = picture.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    # Each entry is the mean of a group of colours. Its commonest keeps white white, and the legend true.
    pixels = np.asarray(picture.convert("RGBA")).view(np.uint32).ravel()[::7]
    _, first, counts = np.unique(pixels, return_index=True, return_counts=True)
    first = first[np.argsort(counts)]
    palette = np.reshape(reduced.getpalette() or [], (-1, 3))
    palette[np.asarray(reduced).ravel()[::7][first]] = pixels[first].view(np.uint8).reshape(-1, 4)[:, :3]
    reduced.putpalette(palette.ravel().tolist())
    buffer = BytesIO()
    reduced.save(buffer, "PNG", compress_level=4)
    return buffer.getvalue()


def _set_text(figure: Figure) -> None:
    texts = figure.findobj(Text)
    families, _ = _fonts_for("".join(text.get_text() for text in texts))
    for text in texts:
        lines = map(printable, text.get_text().split("\n"))
        # Otherwise "$5 to $10" is read as a formula.
        text.set(text="\n".join(lines), parse_math=False, usetex=False, fontfamily=families)


def writable(texts: Sequence[str]) -> list[bool]:
    """Which texts would come out right: neither as boxes, nor with their letters apart or out of order."""
    _, missing = _fonts_for("".join(texts))
    shapes = matplotlib.__version_info__ >= (3, 11)
    return [missing.isdisjoint(map(ord, text)) and (shapes or not _SHAPED.search(text)) for text in texts]


def _fonts_for(text: str) -> tuple[list[str], set[int]]:
    """Matplotlib's own font, then the installed ones that hold what it lacks; and what none of them holds."""
    families: list[str] = []
    missing = set(map(ord, printable(text))) | {ord("a")}
    for entry in sorted(
        fontManager.ttflist, key=lambda entry: (entry.name != _FONT, "Sans" not in entry.name)
    ):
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
