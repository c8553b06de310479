"""The table of street uses. To add a use, add its row and its prior here, and train the classifier again."""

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

# The prior weight of each feature for each use, in nats. Training starts from these, and is penalised for
# leaving them. They are what a planner would expect, refined on five of the training cities.
_PRIORS = {
    "shopping": "intercept -5, trade 5.8, trade ahead 3.2, trade around 0.6, trade in district -2.8, shops "
    "5.7, share of shops 3.4, retail land 3.5, commercial land 1.2, buildings of shops 4, size 0.2, houses "
    "-2.2, houses around 1.2, main 1.6, collector 0.9, long run 1.1, unclassed 0.3, buildings unmapped "
    "-0.8, main with trade 2.7, empty -2, park land -0.8, "
    "dense trade along 0.7",
    "nightlife": "intercept -7.3, trade 6.4, trade ahead 1.8, trade around 1.5, bars 5.4, bars around 2.9, "
    "share of bars 8.1, retail land 2.3, size 1.6, main 1.5, collector 0.7, unclassed 0.4, buildings "
    "unmapped 0.1, empty -2",
    "visitor": "intercept -7.1, trade 7.2, hotels 3.5, share of hotels 6.1, sights 3.2, sights around 4.9, "
    "share of sights 7.1, attraction land 5, retail land 2.8, buildings of hotels 6.8, size 4, buildings "
    "unmapped 0.6, campus land 1.4, trade in district 0, share of shops 2, no sights or hotels -9",
    "office": "intercept -5.3, trade 1.7, trade around 2.9, trade in district 1.5, shops -2.5, offices 0.1, "
    "offices around 1.1, share of offices 4, size 1.3, size around 2.8, height 1.6, height around 3.6, "
    "close 0.3, houses around -1.4, commercial land 3.6, buildings of offices 5.4, buildings unmapped 1.9, "
    "buildings of homes -4.2, campus land -1.3, skyline 5, unmeasured size 1.3, unmeasured size amid trade "
    "4.8, no workplaces -9, workplaces amid trade -8",
    "institutional": "intercept -6.7, institutions 2.5, institutions around 8.7, sights -0.9, campus land "
    "8, campus land around 1.7, school land 1.2, buildings of institutions 5.4, size 4.4, buildings "
    "unmapped 0.5, share of institutions 3.7, skyline 3.1, sights around 2, trade -3.7, houses -3.9, "
    "workplaces amid trade -3",
    "industrial": "intercept -3.3, workshops 3.6, workshops around 1.4, share of workshops 0.7, industry "
    "land 5.4, industry land around 4.9, railway land 1.3, buildings of industry 7, size 4.8, size around "
    "4.6, open 1, close 1.3, houses -2.1, houses around -3.5, height -2.7, trade around -2.6, trade in "
    "district -3.3, buildings unmapped 1.2, buildings of homes -4, attraction land -3, park land -1.4, "
    "skyline -3.4, unmeasured size 0.1, unmeasured size amid trade -2.1",
    "residential": "housing land 2.2, buildings of homes 1.1, empty -1.1, skyline -4.6, no homes where "
    "unmapped -6, no homes where mapped -6",
    "green": "intercept -3.7, park land 6.4, water land 6.6, nature land 4.4, farmland land 5.4, verge land "
    "0.8, attraction land 0.9, open green 7, houses -4.2, buildings unmapped 0, industry land -2, close "
    "-1.8, trade -0.1",
    "through": "intercept -6.9, motorway 15.9, main 1.9, collector 0.9, empty 2.7, open 0.1, farmland land "
    "5.4, nature land 2.2, railway land 1.6, trade -3.3, no side streets 5.4, unclassed 0.8, open run 4.2, "
    "no homes where mapped 3",
    "unknown": "intercept -12, no homes where unmapped 12",
}
PRIOR_WEIGHTS = {
    use: {name: float(weight) for name, _, weight in (term.rpartition(" ") for term in terms.split(", "))}
    for use, terms in _PRIORS.items()
}
