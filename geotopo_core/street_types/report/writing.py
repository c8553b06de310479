"""A result as a picture and as a report."""

from collections.abc import Iterator

import numpy as np

from ...defaults import maps as defaults
from ...io.atomic import PathLike, check_output
from ...progress import Progress
from ...render.report.blocks import Block, Heading, Map, Table
from ...render.report.captions import credit_of, titled
from ...render.report.maps import poster
from ...render.report.pictures import save_png
from ...render.report.scene import Scene
from ...render.report.street_types import Segments, write_type_report
from ...render.report.wording import counted, distance, figures, listed, percent
from ...render.style.legend import USE_LABELS, today
from ...render.style.look import Look, by_type
from ..result import Result
from .cards import cards_of
from .notes import notes_on

_USES_TOLD = 3


def write_map(
    result: Result,
    path: PathLike,
    title: str | None,
    credit: str | None,
    name_field: str | None,
    progress: Progress,
) -> None:
    check_output(path, result.sources)
    map = _map_of(result, title, name_field)
    credit = credit_of(result.streets, result.sources, credit)
    figure = poster(
        map.scene, map.look, title=map.title, subtitle=today(), credit=credit, progress=progress.part(0, 0.5)
    )
    save_png(figure, path)
    progress(1)


def write_report(
    result: Result,
    path: PathLike,
    title: str | None,
    credit: str | None,
    name_field: str | None,
    data_note: str,
    progress: Progress,
) -> None:
    check_output(path, result.sources)
    map = _map_of(result, title, name_field)
    map.scene.prepare(progress.part(0, 0.1))
    reasons = np.where(result.types > 0, result.why, result.basis)
    write_type_report(
        path,
        map,
        Segments(result.graph.counted_lengths, result.shares, [text or "" for text in reasons]),
        cards_of(result, map.scene.streets, map.title, progress.part(0.1, 0.3)),
        [*_comparison(result, map.look), *notes_on(result, data_note)],
        finding=" ".join(_finding(result, map.scene)),
        credit=credit_of(result.streets, result.sources, credit),
        progress=progress.part(0.3, 1),
    )


def _map_of(result: Result, title: str | None, name_field: str | None) -> Map:
    return Map(
        Scene(result.streets, result.data.land, name_field),
        by_type(result.names, result.uses, result.layer().columns),
        titled(defaults.TITLE, result.streets) if title is None else title,
    )


def _finding(result: Result, scene: Scene) -> Iterator[str]:
    lengths, shares = result.graph.counted_lengths, result.length_shares
    typed = lengths[result.types > 0].sum()
    yield f"The {distance(typed)} of street fall into {counted(len(result.names), 'type')}."
    if (untyped := lengths.sum() - typed) >= 0.01 * lengths.sum():
        yield f"Another {distance(untyped)} could not be given one."
    uses = np.array(result.uses)
    by_use = {use: shares[uses == use].sum() for use in USE_LABELS if use != "unknown"}
    if largest := sorted(filter(by_use.__getitem__, by_use), key=lambda use: -by_use[use])[:_USES_TOLD]:
        told = [f"{USE_LABELS[use].lower()} ({percent(by_use[use])})" for use in largest]
        yield f"By length, the main {'uses are' if told[1:] else 'use is'} {listed(told)}."
    else:
        yield f"The largest is “{result.names[shares.argmax()]}”, at {percent(shares.max())} of the length."

    lively = np.isin(np.append("", uses)[result.types], ("shopping", "nightlife"))
    venues = np.bincount(scene.streets.street_of, np.nan_to_num(result.layer().columns["gt_venues"]) * lively)
    leading = [street for street in np.argsort(-venues[1:])[:_USES_TOLD] + 1 if venues[street] > 0]
    if names := list(dict.fromkeys(scene.streets.names[street] for street in leading)):
        yield f"The high {'streets with the most venues are' if names[1:] else 'street is'} {listed(names)}."


def _comparison(result: Result, look: Look) -> Iterator[Block]:
    measures = result.type_profile
    cells = [[percent(share) for share in result.length_shares], *map(figures, measures.values())]
    columns = [np.nan_to_num(values) for values in (result.length_shares, *measures.values())]
    yield Heading("The types compared")
    yield "What lies along each type's streets, on average. The highest figure of each column is bold."
    yield Table(
        ["Type", "Share of street length", *measures],
        list(zip(look.labels, *cells, strict=True)),
        "",
        [(int(values.argmax()), index) for index, values in enumerate(columns, 1) if np.ptp(values)],
        look.colours,
    )
