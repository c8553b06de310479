"""What QGIS shows in place of the gt_ fields' bare names: aliases, and a tip under the pointer."""

import re
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement  # nosec B405 (only writes)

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
}
_LISTED_SHARE = 0.1


def about_fields(
    names: Sequence[str], colours: Sequence[str], columns: Mapping[str, object]
) -> list[Element]:
    """Aliases for those of `columns` that describe the types, and the map tip."""
    names = [printable(name) or f"Type {number}" for number, name in enumerate(names, 1)]
    shares = {f"gt_p{number}": f"Share of {number} {name}" for number, name in enumerate(names, 1)}
    aliases = Element("aliases")
    for name, alias in (ALIASES | shares).items():
        if name in columns:
            SubElement(aliases, "alias", field=name, name=alias)
    tip = Element("mapTip", enabled="1")
    tip.text = _tip(names, colours, columns)
    return [aliases, tip]


def _tip(names: Sequence[str], colours: Sequence[str], columns: Mapping[str, object]) -> str:
    """The street's name, its main type, the other types that it has some of, and the reason."""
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
    """Text that can close neither a tag nor the expression around it."""
    return re.sub(r"[^\w ]", lambda mark: f"&#{ord(mark[0])};", text)


def as_text(field: str) -> str:
    return f"replace(replace(to_string({quoted(field)}), '&', '&amp;'), '<', '&lt;')"
