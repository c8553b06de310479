"""One-file HTML pages that work offline. Every value is escaped, so users' text stays text."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from pathlib import Path
from secrets import token_hex
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...defaults.maps import PICTURE_DPI
from ...io.atomic import PathLike, atomic_path, check_output
from ...progress import QUIET, Progress
from ..style.legend import today
from . import wording
from .blocks import Block, Map
from .charts import line_chart, series_names
from .maps import plain_map
from .pictures import png_bytes, small_png


def write_page(
    path: PathLike,
    title: str,
    blocks: Sequence[Block],
    *,
    finding: str,
    credit: str,
    inputs: Iterable[PathLike | None] = (),
    progress: Progress = QUIET,
) -> None:
    """The page opens with the date and its `finding` in plain words, and ends with the data's `credit`."""
    check_output(path, inputs)
    write_template("page.html", path, progress, title=title, finding=finding, credit=credit, blocks=blocks)


def write_template(name: str, path: PathLike, progress: Progress, **values: Any) -> None:
    # Drawing is nearly all the work, and it is not known how many pictures will come.
    drawn = 0

    def step() -> Progress:
        nonlocal drawn
        drawn += 1
        return progress.part(1 - 0.7 ** (drawn - 1), 1 - 0.7**drawn)

    def map_png(block: Map, inches: float) -> bytes:
        return small_png(plain_map(block.scene, block.look, inches, step()))

    def png(figure: Any) -> bytes:
        step()(0)
        return png_bytes(figure)

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=wording.percent,
        distance=wording.distance,
        counted=wording.counted,
        kind=lambda block: type(block).__name__,
        series_names=series_names,
        line_chart=line_chart,
        png=png,
        map_png=map_png,
        data_uri=_data_uri,
        css_width=_css_width,
    )
    page = environment.get_template(name).render(values, nonce=token_hex(16), date=today())
    progress(1)
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def _data_uri(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def _css_width(png: bytes) -> int:
    """The width at which a picture's text is as large as the page's."""
    return round(int.from_bytes(png[16:20]) * 96 / PICTURE_DPI)
