"""The report on a set of street types: a map to explore, a card per type, and notes below."""

import json
import zlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...defaults import maps as defaults
from ...io.atomic import PathLike
from ...progress import QUIET, Progress
from ...utils.arrays import top_indices
from ..style.palette import LAND, UNTYPED
from .blocks import Block, Map
from .page import write_template
from .sheet import Lines
from .thumbnails import class_maps

_UNITS_PER_METRE = 5
_TYPES_PER_ROW = 3


@dataclass(frozen=True, eq=False)
class Segments:
    """For each row: the metres that it counts for, each type's share, and the reason for its main type."""

    lengths: np.ndarray
    shares: np.ndarray
    reasons: Sequence[str]


@dataclass(frozen=True)
class Card:
    """One type. `words` are by source, `photos` are JPEG files, and `examples` name streets by one row."""

    name: str
    use: str
    description: str
    length_m: float
    length_share: float
    words: Mapping[str, Sequence[str]]
    photos: Sequence[bytes]
    examples: Mapping[int, str]


def write_type_report(
    path: PathLike,
    map: Map,
    segments: Segments,
    cards: Sequence[Card],
    notes: Sequence[Block],
    *,
    finding: str,
    credit: str = "",
    progress: Progress = QUIET,
) -> None:
    write_template(
        "street_types.html",
        path,
        progress.part(0.5, 1),
        title=map.title,
        finding=finding,
        credit=credit,
        map=map,
        cards=cards,
        data=_map_data(map, segments, progress.part(0, 0.4)),
        small_maps=class_maps(map.scene.sheet, map.look, progress.part(0.4, 0.5)),
        blocks=notes,
    )


def _map_data(map: Map, segments: Segments, progress: Progress) -> dict[str, Any]:
    """What templates/map/data.js unpacks."""
    scene, look = map.scene, map.look
    pens, pen_of = look.pens()
    runs, likeliest = scene.runs(look), top_indices(segments.shares, _TYPES_PER_ROW)
    progress(0.3)
    lines = _lines(scene.sheet)
    progress(0.7)
    return {
        "unitsPerMetre": _UNITS_PER_METRE,
        "size": scene.sheet.size.tolist(),
        "unit": {"mm": defaults.UNIT_MM, "growth": defaults.UNIT_GROWTH, "range": defaults.UNIT_RANGE_MM},
        "nameClearance": [defaults.NAME_CLEARANCE_SCALE, *defaults.NAME_CLEARANCE],
        "labels": [look.missing, *look.labels],
        "colours": [UNTYPED, *look.colours],
        "pens": [pen._asdict() for pen in pens],
        "lines": lines,
        "runs": _lines(Lines(runs.ends.reshape(-1, 2), 2 * np.arange(len(runs.ends) + 1), runs.street)),
        "grounds": [{"colour": LAND[cover], **_lines(rings)} for cover, rings in scene.grounds.items()],
        "rowSteps": _integers(np.diff(scene.sheet.row, prepend=0)),
        "streetOfRun": _integers(runs.street),
        "bendOfRun": _integers(runs.bend),
        "penOf": _integers(pen_of),
        "streetOf": _integers(scene.streets.street_of),
        "metres": _integers(np.rint(segments.lengths)),
        "mixTypes": _integers(likeliest + 1),
        "mixPercents": _integers(100 * np.take_along_axis(segments.shares, likeliest, axis=1) + 1e-4),
        "activity": _integers(np.nan_to_num(0.0 * pen_of if look.activity is None else 10 * look.activity)),
        "names": _texts(scene.streets.names),
        "reasons": _texts(segments.reasons),
    }


def _lines(lines: Lines) -> dict[str, str]:
    # Steps between neighbouring points compress several times better than coordinates do.
    points = np.rint(lines.xy * _UNITS_PER_METRE).astype(np.int64)
    return {
        "steps": _integers(np.diff(points, axis=0, prepend=0)),
        "sizes": _integers(np.diff(lines.offsets)),
    }


def _integers(values: np.ndarray) -> str:
    return _deflated(values.astype("<i4").tobytes())


def _texts(texts: Sequence[str]) -> str:
    return _deflated(json.dumps(list(texts)).encode())


def _deflated(content: bytes) -> str:
    return b64encode(zlib.compress(content, 2)).decode()
