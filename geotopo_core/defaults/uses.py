"""The table of street uses. To add a use, add a row here and its prior in `use_model/priors.py`."""

from typing import NamedTuple


class Use(NamedTuple):
    """One thing that a street can be for."""

    # The heading in a legend.
    label: str
    # The word for it in a type's name, such as "Houses, with shops".
    noun: str
    # One colour for each of its types, in order.
    colours: tuple[str, ...]
    # Words that mean this use in a guide's name, a correction or a post. A hyphen joins a phrase.
    words: str = ""
    # The broader use whose types take its streets when it has no type of its own.
    parent: str | None = None
    # "business" uses make up a centre. "background" uses make corridors only on request.
    role: str = ""


# The hues are those of land-use maps. The shades were optimised together to lie far apart in OKLab, for
# normal sight and for simulated protanopia, deuteranopia and tritanopia.
USE_TABLE = {
    "shopping": Use(
        "Shopping",
        "shops",
        ("#df0c08", "#810107", "#cd5f66", "#aa1316"),
        "shopping shop retail store boutique high-street",
        role="business",
    ),
    "nightlife": Use(
        "Nightlife",
        "bars",
        ("#f550b9", "#812673", "#cf01b7"),
        "nightlife bar pub nightclub cocktail beer",
        parent="shopping",
        role="business",
    ),
    "visitor": Use(
        "Tourism",
        "sights",
        ("#f79704", "#9f5a28", "#b87734"),
        "visitor tourism tourist hotel sight sightseeing",
        parent="shopping",
        role="business",
    ),
    "office": Use("Offices", "offices", ("#004a4b", "#2d9bb2", "#11788c"), "office", role="business"),
    "institutional": Use(
        "Public institutions",
        "institutions",
        ("#589fff", "#395ea3", "#91b7fe"),
        "institutional institution civic campus university school hospital government",
    ),
    "industrial": Use(
        "Industry",
        "industry",
        ("#63019d", "#a84edb", "#440a5d"),
        "industrial industry factory warehouse port",
    ),
    "residential": Use(
        "Residential",
        "homes",
        ("#e2ca7e", "#ba9873", "#b58e18", "#c6b895"),
        "residential home housing",
        role="background",
    ),
    "green": Use("Green space", "parks", ("#06915f", "#79c458", "#74a558"), "green park waterside"),
    "through": Use(
        "Through traffic",
        "through roads",
        ("#5f636a", "#292e36"),
        "through motorway freeway",
        role="background",
    ),
    "unknown": Use("Use not known", "other streets", ("#b1bed6", "#9c8c87"), role="background"),
}

USES = tuple(USE_TABLE)
USE_LABELS = {name: use.label for name, use in USE_TABLE.items()}
USE_WORDS = {name: use.words for name, use in USE_TABLE.items()}
BUSINESS = tuple(name for name, use in USE_TABLE.items() if use.role == "business")
BACKGROUND_USES = tuple(name for name, use in USE_TABLE.items() if use.role == "background")
# The uses of a high street.
HIGH_STREETS = ("shopping", "nightlife")
