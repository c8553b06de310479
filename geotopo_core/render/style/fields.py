"""Plain names for the gt_ fields in QGIS, and the map tip of typed streets."""

import re
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement  # nosec B405 (only writes)

from ...defaults.answers import PROFILE_FIELDS
from ...io.layer import name_field_in
from .elements import literal, quoted
from .legend import UNTYPED_LABEL, printable

ALIASES = {
    "gt_street": "Street name",
    "gt_type": "Type number",
    "gt_name": "Street type",
    "gt_use": "Use",
    "gt_theme": "Theme",
    "gt_theme_words": "Words of the theme",
    "gt_share": "Share of the main type",
    "gt_entropy": "How mixed (entropy)",
    "gt_activity": "Venues per 100 m",
    "gt_venues": "Venues",
    "gt_movement": "Traffic role",
    "gt_why": "Why this type",
    "gt_basis": "What the type rests on",
    "gt_length_m": "Length, m",
    "gt_rank": "Rank",
    "gt_step": "Step",
    **PROFILE_FIELDS,
}
# A map tip lists the types that have at least this share of the street.
_LISTED_SHARE = 0.1


def alias_element(columns: Mapping[str, object], extra: Mapping[str, str]) -> Element:
    """Return the aliases of those `columns` that have one, in `ALIASES` or in `extra`."""
    aliases = Element("aliases")
    for name, alias in {**ALIASES, **extra}.items():
        if name in columns:
            SubElement(aliases, "alias", field=name, name=alias)
    return aliases


def aliases_and_tip(
    names: Sequence[str], colours: Sequence[str], columns: Mapping[str, object]
) -> list[Element]:
    """Return the aliases and the map tip of a typed layer."""
    names = [printable(name) or f"Type {number}" for number, name in enumerate(names, 1)]
    shares = {f"gt_p{number}": f"Share of {number} {name}" for number, name in enumerate(names, 1)}
    tip = Element("mapTip", enabled="1")
    tip.text = _tip(names, colours, columns)
    return [alias_element(columns, shares), tip]


def _tip(names: Sequence[str], colours: Sequence[str], columns: Mapping[str, object]) -> str:
    """Build a tip with the street's name, its main type, its other types and the reason."""
    rows = [
        f'<span style="color: {c}">&#9632;</span> {_escaped(n)} ' for n, c in zip(names, colours, strict=True)
    ]
    main, others = [], []
    for number, row in enumerate(rows, 1):
        share = f"gt_p{number}"
        line = literal(row) + (f" || floor(100 * {share} + 1e-4) || '&#37;'" if share in columns else "")
        main.append(f"WHEN gt_type = {number} THEN {line}")
        if share in columns:
            others.append(
                f"[% if(gt_type != {number} AND {share} >= {_LISTED_SHARE}, '<br>' || {line}, '') %]"
            )
    name = name_field_in(columns)
    why = next((field for field in ("gt_why", "gt_basis") if field in columns), None)
    return "".join(
        [
            f"[% coalesce('<b>' || nullif({as_text(name)}, '') || '</b><br>', '') %]" if name else "",
            f"[% CASE {' '.join(main)} ELSE '{UNTYPED_LABEL}' END %]",
            *others,
            f"[% coalesce('<br><i>' || {as_text(why)} || '</i>', '') %]" if why else "",
        ]
    )


def _escaped(text: str) -> str:
    """Escape text so that it can close neither an HTML tag nor the expression around it."""
    return re.sub(r"[^\w ]", lambda mark: f"&#{ord(mark[0])};", text)


def as_text(field: str) -> str:
    """Return an expression for a field's value, escaped for HTML."""
    return f"replace(replace(to_string({quoted(field)}), '&', '&amp;'), '<', '&lt;')"
