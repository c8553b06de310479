"""The styles of located photos, their radii and their alternatives. A point shows and opens its photo."""

from xml.etree.ElementTree import Element, SubElement  # nosec B405 (only writes)

import numpy as np

from ...defaults import locator as defaults
from ...defaults.locator import CONFIRMED, NO_EVIDENCE, OWN
from .elements import categorised, document, graduated, set_option, symbols
from .fields import as_text
from .legend import distance_label
from .palette import UNTYPED, ramp_colours
from .qml import categorised_qml

BASIS, CONFIDENCE = "gt_basis", "gt_confidence"
RADIUS_CLASSES = [
    *(f"within {distance_label(metres)}" for metres in defaults.CONFIDENCE_M),
    f"over {distance_label(defaults.CONFIDENCE_M[-1])}",
]
_GUESS_COLOURS = ramp_colours(len(RADIUS_CLASSES) + 1)[1:]
_OWN_COLOUR, _CONFIRMED_COLOUR, _ALTERNATIVE_COLOUR = "#e08214", "#1b9e4b", "#b0309a"
_PROBABILITIES = [(0.0, 0.1), (0.1, 0.25), (0.25, 0.5), (0.5, 1.0)]

# A guess shows as confirmed as soon as it is ticked, or dragged by 2 m.
_MOVED = "distance(transform($geometry, @layer_crs, 'EPSG:4326'), make_point(gt_lon, gt_lat)) > 3e-5"
_CLASS = f"if(lower(gt_confirmed) IN ('true', '1') OR try({_MOVED}, false), '{CONFIRMED}', {CONFIDENCE})"
# A layer from elsewhere could name a program or a web address, so only picture files are opened.
_IS_PICTURE = r"'^(/|[a-z]:|\\\\\\\\).*[.](jpe?g|png|webp|tiff?|hei[cf])$'"
_PHOTO = f"if(regexp_match(lower(attribute('gt_path')), {_IS_PICTURE}), attribute('gt_path'), NULL)"
_URL = (
    f"'file:' || if(left({_PHOTO}, 2) = char(92) || char(92), '', '///') || replace({_PHOTO}, "
    "array(char(37), char(92), '#', '?', '&', char(34)), "
    "array(char(37) || '25', '/', char(37) || '23', char(37) || '3F', char(37) || '26', char(37) || '22'))"
)
_OPEN_URL = "5"


def located_style() -> str:
    """Own locations are squares, confirmed ones diamonds, and guesses circles: the surer, the darker."""
    values = [NO_EVIDENCE, OWN, *RADIUS_CLASSES[::-1], CONFIRMED]
    labels = [f"guess, {value}" if value in RADIUS_CLASSES else value for value in values]
    sizes = [1.6, 1.8, *np.linspace(2.4, 3.4, len(RADIUS_CLASSES)).tolist(), 3.8]
    marks = symbols("point", [UNTYPED, _OWN_COLOUR, *_GUESS_COLOURS, _CONFIRMED_COLOUR], sizes, 1)
    set_option(marks[1], "name", "square")
    set_option(marks[-1], "name", "diamond")
    form = Element("fieldConfiguration")
    SubElement(SubElement(form, "field", name="gt_confirmed"), "editWidget", type="CheckBox")
    lines = f"{_text(CONFIDENCE)} || if(gt_radius_m > 0, ', by ' || {_text(BASIS)}, '')", _text("gt_tags")
    return document(categorised(_CLASS, values, labels, marks), *_photo_viewers(*lines), form)


def radii_style() -> str:
    return categorised_qml("polygon", CONFIDENCE, RADIUS_CLASSES[::-1], colours=_GUESS_COLOURS, opacity=0.08)


def alternatives_style() -> str:
    """Triangles: the likelier, the larger."""
    marks = symbols("point", [_ALTERNATIVE_COLOUR] * len(_PROBABILITIES), [1.8, 2.4, 3.2, 4], 0.6)
    for mark in marks:
        set_option(mark, "name", "equilateral_triangle")
    labels = [f"{low:.0%} to {high:.0%} likely" for low, high in _PROBABILITIES]
    lines = (
        _text("gt_photo"),
        "'Alternative ' || to_int(gt_rank) || ', ' || round(100 * gt_probability) || '&#37;'",
    )
    return document(graduated("gt_probability", _PROBABILITIES, labels, marks), *_photo_viewers(*lines))


def _photo_viewers(*lines: str) -> list[Element]:
    """The map tip, with the photo above the expressions in `lines`, and the action that opens it."""
    tip = Element("mapTip", enabled="1")
    tip.text = f"[% coalesce('<img width=\"320\" src=\"' || {_URL} || '\"><br>', '') %]"
    tip.text += "<br>".join(f"[% {line} %]" for line in lines)
    actions, identity = Element("attributeactions"), "{6e0f5b0c-1d3a-4a63-9d55-67656f746f70}"
    SubElement(actions, "defaultAction", key="Canvas", value=identity)
    action = SubElement(
        actions, "actionsetting", id=identity, type=_OPEN_URL, name="Open the photo", action=f"[% {_PHOTO} %]"
    )
    for scope in "Feature", "Canvas":
        SubElement(action, "actionScope", id=scope)
    return [tip, actions]


def _text(field: str) -> str:
    return f"coalesce({as_text(field)}, '')"
