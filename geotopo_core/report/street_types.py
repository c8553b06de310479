"""The report on a set of street types: a map to explore, a card per type, and notes below."""

import zlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..defaults.maps import MIXED_BELOW
from ..files.atomic import PathLike
from ..layer import Layer
from ..progress import QUIET, Progress
from ..style.legend import MIXED_LABEL, UNTYPED_LABEL, type_labels
from ..style.palette import UNTYPED, paler, type_colours
from .page import Block, write_template
from .sheet import lay_out

_UNITS_PER_METRE = 5


@dataclass(frozen=True, eq=False)
class TypedStreets:
    """Per street: its type (0 for none), that type's share, its name, and what the type rests on."""

    layer: Layer
    types: np.ndarray
    share: np.ndarray
    names: Sequence[str]
    basis: Sequence[str]


@dataclass(frozen=True)
class Card:
    """One type.

    `words` and `densities` (items per 100 m) are by modality, `photos` are JPEG files, and `examples`
    name streets by row.
    """

    name: str
    length_m: float
    length_share: float
    segments: int
    words: Mapping[str, Sequence[str]]
    densities: Mapping[str, float]
    photos: Sequence[bytes]
    examples: Mapping[int, str]


def write_type_report(
    path: PathLike,
    streets: TypedStreets,
    cards: Sequence[Card],
    notes: Sequence[Block],
    *,
    title: str,
    summary: str,
    credit: str = "",
    progress: Progress = QUIET,
) -> None:
    sheet = lay_out(streets.layer)
    progress(0.3)
    colours = [UNTYPED, *type_colours(len(cards))]
    mixed = (streets.share < MIXED_BELOW) & (streets.types > 0)
    # Steps between neighbouring points compress several times better than coordinates do.
    points = np.rint(sheet.xy * _UNITS_PER_METRE).astype(np.int64)
    data = {
        "unitsPerMetre": _UNITS_PER_METRE,
        "size": sheet.size.tolist(),
        "typicalLength": sheet.typical_length,
        "labels": [UNTYPED_LABEL, *type_labels([card.name for card in cards])],
        "colours": [shade for colour in colours for shade in (colour, paler(colour))],
        "steps": _packed(np.diff(points, axis=0, prepend=0)),
        "sizes": _packed(np.diff(sheet.offsets)),
        "streetSteps": _packed(np.diff(sheet.street, prepend=0)),
        "kinds": _packed(2 * streets.types + mixed),
        "percents": _packed(np.floor(100 * np.nan_to_num(streets.share) + 1e-4)),
        "names": _packed_texts(streets.names),
        "basis": _packed_texts(streets.basis),
    }
    progress(0.8)
    write_template(
        "street_types.html",
        path,
        title=title,
        summary=summary,
        credit=f"{sheet.note} {credit}".strip(),
        cards=cards,
        colours=colours,
        mixed={"label": MIXED_LABEL, "colour": paler(colours[1])} if mixed.any() else None,
        untyped=UNTYPED_LABEL if (streets.types == 0).any() else None,
        data=data,
        blocks=notes,
    )


def _packed(integers: np.ndarray) -> str:
    return b64encode(zlib.compress(integers.astype("<i4").tobytes(), 2)).decode()


def _packed_texts(texts: Sequence[str]) -> dict[str, Any]:
    codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    return {"values": list(codes), "codes": _packed(np.array([codes[text] for text in texts]))}
