"""Write a report from a Jinja template, as one HTML file that works offline.

A report's prose is in its file under templates/. That extends page.html, fills the blocks `subject`,
`finding` and `body`, and draws with the macros of parts.html. All values are escaped, so users' text
stays text.
"""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...defaults.maps import PICTURE_DPI
from ...defaults.uses import USE_LABELS
from ...io.atomic import PathLike, atomic_path, check_output
from ...io.layer import Layer
from ...io.layers import write_layer
from ...progress import QUIET, Progress
from .. import wording
from ..wording import distance_label, today
from .captions import credit_of, where
from .map_data import pack_basemap, pack_map
from .tables import Table


def write_report(
    path: PathLike,
    template: str,
    layer: Layer,
    sources: Iterable[Any],
    title: str | None = None,
    credit: str | None = None,
    progress: Progress = QUIET,
    /,
    **values: Any,
) -> None:
    """Render `template` with `values`, and write it unless `path` is one of the input files in `sources`.

    By default the `title` is the template's subject and the town that `layer` lies in.
    """
    # matplotlib takes half a second to import, which jobs without a report are spared.
    from . import charts, maps, pictures, small_maps

    sources = list(sources)
    check_output(path, sources)
    drawing = {"charts": charts, "maps": maps, "pictures": pictures, "small_maps": small_maps}
    page = {"title": title, "where": where(layer), "credit": credit_of(layer, sources, credit)}
    # The page's macros record its interactive maps in `drawn_maps`.
    page_state = {"nonce": token_hex(16), "date": today(), "drawn_maps": [], "progress": progress.paused()}
    progress(0)
    html = _environment().get_template(template).render(values | drawing | page | page_state)
    progress(1)
    with atomic_path(path) as temporary:
        temporary.write_text(html, encoding="utf-8", errors="replace")


class Reported:
    """The base of a result that has a table of figures and a report. No output may replace its `sources`."""

    sources: Sequence[Any]

    def table(self) -> Layer:
        raise NotImplementedError

    def _page(self) -> tuple[str, Layer, dict[str, Any]]:
        """Return the template, the layer that says where it is about, and the values besides `found`."""
        raise NotImplementedError

    def to_file(self, path: PathLike) -> None:
        """Write the `table`."""
        write_layer(self.table(), path, inputs=self.sources)

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        credit: str | None = None,
        progress: Progress = QUIET,
    ) -> None:
        """Write one HTML file with the finding, its maps and its tables."""
        template, layer, values = self._page()
        write_report(path, template, layer, self.sources, title, credit, progress, found=self, **values)


def render_finding(template: str, /, **values: Any) -> str:
    """Return a report's opening sentences as plain text, for a log or a summary."""
    loaded = _environment().get_template(template)
    html = "".join(loaded.blocks["finding"](loaded.new_context(values)))
    return Markup(html).striptags()  # nosec B704 (the template escaped it)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )
    for format in wording.number, wording.percent, wording.distance, distance_label:
        environment.filters[format.__name__] = _also_for_columns(format)
    environment.filters.update(
        figures=wording.figures,
        counted=wording.counted,
        listed=wording.listed,
        data_uri=lambda content, kind="png": f"data:image/{kind};base64,{b64encode(content).decode()}",
        # A PNG's header has its width. At this many CSS pixels, its text is as large as the page's.
        css_width=lambda png: round(int.from_bytes(png[16:20]) * 96 / PICTURE_DPI),
    )
    environment.globals.update(
        np=np, zip=zip, Table=Table, USE_LABELS=USE_LABELS, pack_basemap=pack_basemap, pack_map=pack_map
    )
    return environment


def _also_for_columns(format: Callable[..., str]) -> Callable[..., str | list[str]]:
    def apply(value: Any, *options: Any) -> str | list[str]:
        if isinstance(value, Iterable):
            return [format(each, *options) for each in value]
        return format(value, *options)

    return apply
