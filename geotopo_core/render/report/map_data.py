"""Pack an interactive map's data as compact JSON, which templates/map/data.js unpacks."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...defaults import maps as defaults
from ...progress import Progress
from ...utils.arrays import top_indices
from ..style.palette import UNTYPED
from .basemap import Map

# Coordinates and lengths are stored as whole numbers of this part of a metre.
_UNITS_PER_METRE = 5
# Only a row's largest shares are stored.
_SHARES_PER_ROW = 3


def pack_basemap(map: Map, progress: Progress) -> dict[str, Any]:
    """Pack the geometry and the names, which all maps of one basemap share."""
    basemap = map.basemap
    basemap.prepare(progress.paused())
    lines, runs = basemap.lines, basemap.label_runs(map.symbology)
    progress.check()
    lengths = np.ones(len(basemap.layer)) if basemap.lengths is None else basemap.lengths
    return {
        "unitsPerMetre": _UNITS_PER_METRE,
        "size": lines.size.tolist(),
        "unit": {"mm": defaults.UNIT_MM, "growth": defaults.UNIT_GROWTH, "range": defaults.UNIT_RANGE_MM},
        "nameClearance": [defaults.NAME_CLEARANCE_SCALE, *defaults.NAME_CLEARANCE],
        "lines": _pack_lines(lines.xy, lines.offsets),
        "rowSteps": _pack_integers(np.diff(lines.row, prepend=0)),
        "land": [
            {"colour": colour, **_pack_lines(own.xy, own.offsets)} for colour, own in basemap.land_rings
        ],
        "runs": _pack_lines(runs.ends.reshape(-1, 2), 2 * np.arange(len(runs.ends) + 1)),
        "runStreets": _pack_integers(runs.street),
        "runTolerances": _pack_integers(runs.tolerance),
        "names": _pack_texts(basemap.streets.names),
        "streetOf": _pack_integers(basemap.streets.street_of),
        "hasLengths": basemap.lengths is not None,
        "lengths": _pack_integers(np.rint(lengths * _UNITS_PER_METRE)),
    }


def pack_map(map: Map) -> dict[str, Any]:
    """Pack what is this map's own: its classes, notes and places."""
    symbology, (strokes, stroke_of) = map.symbology, map.symbology.strokes
    classes, shares = symbology.numbers, np.ones(len(stroke_of))
    if map.shares is not None:
        largest = top_indices(map.shares, _SHARES_PER_ROW)
        classes, shares = largest + 1, np.take_along_axis(map.shares, largest, axis=1)
    return {
        "labels": [symbology.missing, *symbology.labels],
        "colours": [UNTYPED, *symbology.colours],
        "strokes": [stroke._asdict() for stroke in strokes],
        "strokeOf": _pack_integers(stroke_of),
        "hasShares": map.shares is not None,
        "shareClasses": _pack_integers(classes),
        "sharePercents": _pack_integers(100 * shares + 1e-4),
        "notes": _pack_texts(note or "" for note in map.notes),
        "places": [
            {
                "name": name,
                "rows": np.asarray(rows).tolist(),
                "note": note,
                "point": np.nan_to_num(xy).tolist(),
            }
            for (name, rows, note), xy in zip(map.places, map.place_points, strict=True)
        ],
    }


def _pack_lines(xy: np.ndarray, offsets: np.ndarray) -> dict[str, str]:
    # Steps between neighbouring points compress several times better than coordinates do.
    steps = np.diff(np.rint(xy * _UNITS_PER_METRE).astype(np.int64), axis=0, prepend=0)
    return {"steps": _pack_integers(steps), "sizes": _pack_integers(np.diff(offsets))}


def _pack_integers(values: np.ndarray) -> str:
    return _compress(values.astype("<i4").tobytes())


def _pack_texts(texts: Iterable[str]) -> str:
    return _compress(json.dumps(list(texts)).encode())


def _compress(content: bytes) -> str:
    return b64encode(zlib.compress(content, 2)).decode()
