"""One-file HTML pages that work offline. Every value is escaped, so users' text stays text."""

import math
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from secrets import token_hex
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from ..defaults.maps import PICTURE_DPI
from ..files.atomic import PathLike, atomic_path, check_output
from .pictures import png_bytes


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    """Numbers are rounded and set right; None and NaN show as a dash. `bold` lists (row, column) cells."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    bold: Sequence[tuple[int, int]] = ()


@dataclass(frozen=True)
class Picture:
    figure: Figure
    caption: str = ""


# A plain string is a paragraph.
Block = str | Heading | Table | Picture


def write_page(
    path: PathLike, title: str, blocks: Sequence[Block], *, inputs: Iterable[PathLike | None] = ()
) -> None:
    check_output(path, inputs)
    write_template("page.html", path, title=title, blocks=blocks)


def write_template(name: str, path: PathLike, **values: Any) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        cell=format_cell,
        percent=percent,
        kilometres=kilometres,
        data_uri=_data_uri,
        png=png_bytes,
        css_width=_css_width,
    )
    environment.tests.update(
        heading=lambda block: isinstance(block, Heading),
        table=lambda block: isinstance(block, Table),
        numeric=_is_numeric,
    )
    page = environment.get_template(name).render(values, nonce=token_hex(16))
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def format_cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if value is None or value != value:
        return "–"
    if isinstance(value, Real) and math.isfinite(number := float(value)):
        return f"{number:,.{3 if abs(number) < 10 else 2 if abs(number) < 100 else 0}f}"
    return str(value)


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly so."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def kilometres(metres: float) -> str:
    return f"{metres / 1000:,.{0 if metres >= 100_000 else 1}f} km"


def _is_numeric(value: object) -> bool:
    """Whether a cell is a number, or text such as "0.31 ± 0.02" or "12%"."""
    return not format_cell(value).strip("0123456789.,%±+-−–<> ")


def _data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def _css_width(png: bytes) -> int:
    """The width at which a picture's text is as large as the page's."""
    return round(int.from_bytes(png[16:20]) * 96 / PICTURE_DPI)
