"""The groups of venues, and the limits by which a layer's categories count as understood."""

import re

from .osm import DETAIL_FIELDS, PLACE_KEYS

# In the table of categories: one that is not understood, and one that is left out.
UNKNOWN, NO_VENUE = "unknown", "no venue"
PARKS = "parks"
SHOP_GROUPS = ("everyday shops", "fashion", "home goods", "other shops")
TRADE_GROUPS = (*SHOP_GROUPS, "restaurants", "cafes", "nightlife")
# What a word for "shop" may follow, as in "noodle shop" or "barber shop".
SOLD_GROUPS = (*SHOP_GROUPS, "restaurants", "cafes", "personal services", "car services")

# A layer is taken for venues if this share of its items fall into groups. Street trees and crimes do not.
KNOWN_SHARE_OF_VENUES = 0.3
# A guess from words counts for this much in these groups.
LOOSE_WEIGHT = 0.25
LOOSE_GROUPS = (
    "offices",
    "workshops and trade",
    "car services",
    "government",
    "transport",
    "other",
    "vacant",
)
# Words in the name of a layer or its field that show that it holds venues, or that it does not.
VENUE_NAMES = (
    r"venue|\bpois?\b|_poi|place|busines|firm|compan|shop|regist|licen[cs]e|establ|[eé]tabl|activi|attivit|amenit"
    r"|naics|nace|scian|isic|\bsic|denue|sirene|branch|gewerbe|betrieb|bedrij|empresa|comerc|commerc|giro|業"
)
NOT_VENUE_NAMES = (
    r"(?<![a-z\d])(?:tree|species|crime|offen[cs]e|incident|request|complaint|311|collision)s?(?![a-z\d])"
)
# A layer holds trees, crimes or requests if this share of its items have one of their words.
OTHER_ITEM_SHARE = 0.25
# The default method refuses to draw a map if more than this share of all venues are not understood,
# and they are at least this many. At that share, Dresden's high streets keep an F1 of about 0.85.
MAX_UNKNOWN_SHARE, MIN_UNKNOWN_VENUES = 0.3, 50
# The table of categories holds this many of the commonest.
MAX_LISTED_CATEGORIES = 10_000
# Commas separate labels, unless more than this share of the values with commas read like titles.
MAX_TITLE_SHARE = 0.2
# Numbers are codes of a scheme if this share of them exist in it, and this share are of TRADE_GROUPS.
MIN_VALID_CODE_SHARE = 0.9
MIN_TRADE_SHARE = 0.05
# Up to this share of rows that are not understood, no further language is looked for.
MAX_STRAY_SHARE = 0.04
# A language must account for this share of those rows.
MIN_LANGUAGE_SCORE = 0.25
# It comes before English if more than this share of all rows are not English.
MAIN_LANGUAGE_SHARE = 0.3

# The names of fields that may mark a venue as closed for good, and the values that do. None is a past date.
CLOSED_VALUES = {
    r"status|^state$|result|[eé]tat|estado|situa|stato|zustand|状態|상태": (
        r"^(?!.*(?:tempor|vorüber))(?:.*\b(?:closed|out of business|inactiv|dissolved|cancel|revoked"
        r"|expired|ceased|terminated|liquidat|struck off|deregist|defunct|surrendered|no longer"
        r"|fermé|cessé|radié|cerrad|baja$|baixada|encerrad|cessat|chius|erloschen|geschlossen|abgemeldet"
        r"|gelöscht|opgeheven|wykreśl|폐업|注销)|.*(?:廃業|閉店))"
    ),
    r"^[eé]tat_?administratif": r"^[fc]$",
    r"^situa[cç][aã]o_cadastral": r"^0?[18]$",
    r"^(?:is_?|permanently_?)?closed$|^(?:defunct|inactive)$": r"^(?:1|true|t|yes|y)$",
    r"^is_?open$|^(?:is_?)?a[ck]tive?$": r"^(?:0|false|f|no|n|nein)$",
    r"date.?(?:of.?)?(?:clos|cess|dissol|ferm)|(?:clos(?:ed|ure)|dissol\w+|cessation).?(?:date|on|at)\b|fecha.?(?:de.?)?baja"
    r"|(?:business|location|dba|trading).?end.?date|^(?:end|clos\w+).?date$|abmeld|廃業年月日|폐업일": None,
}
VENUE_NAME_FIELDS = (
    *("name", "dba name", "dba_name", "dba", "business_name", "business name", "businessname", "trade_name"),
    *("company_name", "companyname", "nom", "nombre", "nom_estab", "nome", "naam", "nazwa", "名称", "店名"),
)
SOURCE_FIELDS = ("source", "dataset", "provider")
MAX_SOURCES = 5
# Two rows of one group are the same venue within these distances: with one name, or from two sources.
SAME_NAME_DISTANCE_M, TWO_SOURCES_DISTANCE_M = 40.0, 15.0
# Fields that may hold a register's codes beside its titles.
CODE_FIELDS = r"naics|scian|nace|cnae|isic|ciiu|ateco|codigo_act|^(?:sic|ape|naf|wz|sbi|pkd)(?![a-z])"
# All the fields of a venue layer that are read besides its category.
_NAMED_FIELDS = (*VENUE_NAME_FIELDS, *SOURCE_FIELDS, *DETAIL_FIELDS, *PLACE_KEYS, "brand", "osm_tag", "group")
VENUE_FIELDS = re.compile(
    "|".join([*CLOSED_VALUES, CODE_FIELDS, f"^(?:{'|'.join(_NAMED_FIELDS)}|basic_category)$"])
    + r"|^(?:names|taxonomy)(?:$|\.)"
)

# One and several of each group, as a sentence names them.
NOUNS = {
    "restaurants": ("restaurant", "restaurants"),
    "cafes": ("cafe", "cafes"),
    "nightlife": ("bar", "bars"),
    "everyday shops": ("everyday shop", "everyday shops"),
    "fashion": ("fashion shop", "fashion shops"),
    "home goods": ("home goods shop", "home goods shops"),
    "other shops": ("specialist shop", "specialist shops"),
    "personal services": ("personal service", "personal services"),
    "finance": ("bank", "banks"),
    "offices": ("office", "offices"),
    "government": ("public office", "public offices"),
    "education": ("education venue", "education venues"),
    "health": ("clinic", "clinics"),
    "community": ("community venue", "community venues"),
    "culture": ("cultural venue", "cultural venues"),
    "sights": ("sight", "sights"),
    "hotels": ("hotel", "hotels"),
    PARKS: ("open space", "open spaces"),
    "sport and leisure": ("sports venue", "sports venues"),
    "transport": ("station", "stations"),
    "car services": ("garage", "garages"),
    "workshops and trade": ("workshop", "workshops"),
    "vacant": ("vacant site", "vacant sites"),
    "other": ("other venue", "other venues"),
}
GROUPS = tuple(NOUNS)
