"""Recognise codes of economic activity (NAICS, NACE, ISIC, SIC), and translate them to English categories."""

import re
from collections.abc import Mapping
from functools import cache

from ...data import read_table
from ...defaults import venues as defaults
from .english import english_group

# "47.71", "G4771", "NACE 47,71", "47 71", "47.71.Z" or "4781-4/00", before a title or in brackets after it.
_CODE = re.compile(
    r"(?:\s*|.*[(\[](?=[^(\[]*[)\]]$))(?:[A-Z]{1,5}[ .:-]*)?"
    r"(\d\d?(?:[, ]\d\d?){1,2}|\d{1,7}(?:[./-]\d{1,3}){0,3})(?:\.?[A-Z])?(?:$|[\s:|_,)\]–-])"
)


def recognise_codes(counts: Mapping[str, float], field: str) -> str | None:
    """Return the scheme that the categories are codes of, given the number of rows of each.

    Any number looks like a code. So nearly all must exist in the scheme, and unless the field's name says
    which scheme it is, some must be shops, restaurants or bars.
    """
    coded = {category: count for category, count in counts.items() if _CODE.match(category)}
    if 2 * sum(coded.values()) <= sum(counts.values()):
        return None
    scores = {}
    for scheme, table in read_table("codes").items():
        is_named = "field" in table and bool(re.search(table["field"], field.casefold()))
        valid = signs = shops = 0.0
        own_signs = tuple(table.get("signs", "").split())
        for category, count in coded.items():
            digits = _digits(category, scheme)
            if digits[:3] in _groups(scheme) or (is_named and len(digits) == 2):
                valid += count
                signs += count * sum(len(sign) for sign in own_signs if digits.startswith(sign))
                shops += count * (english_group(translate_code(category, scheme)) in defaults.TRADE_GROUPS)
        is_plausible = is_named or shops >= defaults.MIN_TRADE_SHARE * valid
        if table.get("needs_signs") and not is_named and signs < defaults.MIN_SIGN_SHARE * valid:
            continue
        if is_plausible and valid >= defaults.MIN_VALID_CODE_SHARE * sum(coded.values()):
            # Without enough of its own signs, a scheme loses to plain NACE, which has none.
            scores[scheme] = signs + valid * (1 + is_named / 2 + (not own_signs) / 50)
    return max(scores, key=scores.__getitem__, default=None)


def translate_code(category: str, scheme: str) -> str:
    """Return the English category of a code, or ""."""
    return _classes(scheme).get(_longest_prefix(_digits(category, scheme), scheme), "")


def with_leading_zero(category: str, n_digits: int, scheme: str) -> str:
    """Restore the zero of a code that is one digit shorter than its field's `n_digits`, as 161 for 0161."""
    is_short = category.isdigit() and len(category) == n_digits - 1 and scheme != "NAICS"
    return f"0{category}" if is_short and f"0{category[:2]}" in _groups(scheme) else category


def _digits(category: str, scheme: str) -> str:
    """Return a code's digits, with the leading zero that a spreadsheet drops from 01.11."""
    code = found[1] if (found := _CODE.match(category)) else ""
    digits = re.sub(r"\D", "", code)
    is_unknown = len(digits) > 2 and digits[:3] not in _groups(scheme)
    lost_zero = code[1:2] in (".", ",") or (
        is_unknown and scheme != "NAICS" and f"0{digits[:2]}" in _groups(scheme)
    )
    return f"0{digits}" if lost_zero and len(digits) < 5 else digits


def _longest_prefix(digits: str, scheme: str) -> str:
    return next((digits[:n] for n in range(len(digits), 0, -1) if digits[:n] in _classes(scheme)), "")


@cache
def _classes(scheme: str) -> dict[str, str]:
    table = read_table("codes")[scheme]
    own = {prefix: category for category, prefixes in table["classes"].items() for prefix in prefixes.split()}
    return (_classes(table["base"]) if "base" in table else {}) | own


@cache
def _groups(scheme: str) -> set[str]:
    table = read_table("codes")[scheme]
    spans = table.get("groups", "").split()
    own = {f"{code:03}" for span in spans for code in range(int(span[:3]), int(span[-3:]) + 1)}
    return (_groups(table["base"]) if "base" in table else set()) | own
