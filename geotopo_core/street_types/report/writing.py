"""Write a result as a PNG map, and as a report whose prose is in templates/street_types.html."""

from collections import Counter
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from ... import __version__
from ...defaults import maps as defaults
from ...defaults.evaluation import METHOD_LABELS
from ...defaults.streets import METHOD
from ...defaults.uses import HIGH_STREETS, USES
from ...features.words.modality import codes_of
from ...io.atomic import PathLike, check_output
from ...progress import Progress
from ...render import report
from ...render.report import Basemap, Map
from ...render.report.captions import credit_of, titled
from ...render.report.maps import poster
from ...render.report.pictures import save_png
from ...render.style.symbology import by_class, by_type
from ..result import Result
from .cards import make_cards
from .themes import theme_map, theme_section


def type_map(result: Result, title: str | None, name_field: str | None, show: str = "types") -> Map:
    """Return the map of the "types" or of the "themes"."""
    basemap = Basemap(result.streets, result.data.land, name_field, result.graph.counted_lengths)
    if title is None:
        title = titled("Street themes" if show == "themes" else defaults.TITLE, result.streets)
    if show == "themes":
        return theme_map(result, basemap, title)
    symbology = by_type(result.names, result.uses, result.layer().columns)
    notes = np.where(result.types > 0, result.why, result.basis)
    return Map(basemap, symbology, title, notes=notes, shares=result.shares)


def write_map(result: Result, map: Map, path: PathLike, credit: str | None, progress: Progress) -> None:
    check_output(path, result.sources)
    drawing, writing = progress.stages("Drawing the map", "Writing the picture")
    figure = poster(map, credit_of(result.streets, result.sources, credit), drawing)
    writing(0)
    save_png(figure, path)


def write_report(
    result: Result, map: Map, path: PathLike, credit: str | None, data_note: str, progress: Progress
) -> None:
    check_output(path, result.sources)
    mapping, describing, writing = progress.stages(
        "Drawing the map", "Describing the types", "Writing the report"
    )
    lengths, uses = result.graph.counted_lengths, result.street_uses
    map.basemap.prepare(mapping)
    use_shares = {
        use: lengths[uses == use].sum() / lengths[result.types > 0].sum() for use in USES if use != "unknown"
    }
    names, street_of = map.basemap.streets
    venues = np.bincount(
        street_of, result.layer().numbers("gt_venues") * np.isin(uses.astype(str), HIGH_STREETS)
    )
    busiest = [names[street] for street in np.argsort(-venues[1:])[:3] + 1 if venues[street] > 0]
    # Of a typed street's basis only the first word counts, or each combination of sources would be a row.
    codes, bases = codes_of(
        [text if text.startswith("no type") else text.partition(":")[0] for text in result.basis]
    )
    values = {
        "map": map,
        "cards": make_cards(result, map, describing),
        **theme_section(result, map.basemap, describing.paused()),
        "use_shares": [(use, share) for use, share in Counter(use_shares).most_common() if share],
        "thin_map": _thin_map(result, map.basemap),
        "high_streets": list(dict.fromkeys(busiest)),
        "bases": dict(Counter(dict(zip(bases, np.bincount(codes, lengths), strict=True))).most_common()),
        "settings": _settings(result),
        "METHOD_LABELS": METHOD_LABELS,
        "SETTLED_GAIN": defaults.SETTLED_GAIN,
    }
    page = (path, "street_types.html", result.streets, result.sources, map.title, credit, writing)
    report.write_report(*page, result=result, data_note=data_note, version=__version__, **values)


def _thin_map(result: Result, basemap: Basemap) -> Map | None:
    """A map of where venues or buildings are thinly mapped, if that is over 2% of the streets."""
    venues, buildings = (
        np.char.find(result.basis.astype(str), f"few {x}") >= 0 for x in ("venues", "buildings")
    )
    if np.mean(venues | buildings) < 0.02:
        return None
    labels, colours = ["Few venues", "Few buildings", "Few of either"], ["#eb7a14", "#3d4799", "#70003d"]
    return Map(
        basemap, by_class(venues + 2 * buildings, labels, colours=colours, missing="Well mapped"), "Thin data"
    )


def _settings(result: Result) -> list[tuple[str, str]]:
    settings = {"streets": result.streets.name, **result.settings}
    modalities, guides = settings.pop("modalities"), settings.pop("guides")
    unused = ("alpha", "beta", "n_iter", "random_state") if result.model.method == METHOD else ()
    rows = [(key, value) for key, value in settings.items() if key not in unused]
    rows += [(modality.pop("name"), modality) for modality in modalities]
    return [(key, _setting_text(value)) for key, value in rows + [("guided type", guide) for guide in guides]]


def _setting_text(value: Any) -> str:
    if isinstance(value, Mapping | list | tuple) and len(value) > defaults.LISTED_VALUES:
        return f"{len(value):,} values"
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {text}" for key, inner in value.items() if (text := _setting_text(inner)))
    if isinstance(value, list | tuple):
        return ", ".join(map(_setting_text, value))
    text = "automatic" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
    # The report is handed on, and its readers need not learn the folders of the author's disk.
    return PureWindowsPath(text).name if PureWindowsPath(text).root else text
