"""Matplotlib figures as PNG. Neither pyplot nor rcParams is touched, since QGIS calls from worker threads."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text

from ..defaults.maps import PICTURE_DPI
from ..files.atomic import PathLike, atomic_path
from ..style.legend import printable

INK = "#1f2933"
FAINT_INK = "#616e7c"
_FONT = "DejaVu Sans"


def save_png(figure: Figure, path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> None:
    picture = png_bytes(figure)
    with atomic_path(path, inputs=inputs) as temporary:
        temporary.write_bytes(picture)


def png_bytes(figure: Figure) -> bytes:
    texts = figure.findobj(Text)
    families = _families_for("".join(text.get_text() for text in texts))
    for text in texts:
        lines = map(printable, text.get_text().split("\n"))
        # Otherwise "$5 to $10" is read as a formula.
        text.set(text="\n".join(lines), parse_math=False, usetex=False, fontfamily=families)
    buffer = BytesIO()
    figure.savefig(
        buffer,
        format="png",
        dpi=PICTURE_DPI,
        facecolor="white",
        bbox_inches="tight",
        pad_inches=0.2,
        pil_kwargs={"compress_level": 3},
    )
    return buffer.getvalue()


def _families_for(text: str) -> list[str]:
    """Matplotlib's own font, then whichever installed fonts hold the characters that it lacks."""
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
    return families
