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
# A scheme in which nearly every number exists also needs this many digits of its typical codes for each row.
MIN_SIGN_SHARE = 0.1
# Up to this share of rows that are not understood, no further language is looked for.
MAX_STRAY_SHARE = 0.04
# A language must account for this share of those rows.
MIN_LANGUAGE_SCORE = 0.25
# It comes before English if more than this share of all rows are not English.
MAIN_LANGUAGE_SHARE = 0.3

_YES, _NO = r"^(?:1|1 0|true|t|yes|y|x|ja|j|oui|si|tak)$", r"^(?:0|0 0|false|f|no|n|nein|non|nee|nie)$"
# The names of fields that may mark a venue as closed for good, and the values that do, in lower case and
# without accents or punctuation. None stands for a date that has passed.
CLOSED_VALUES = {
    r"statu[st]|^state$|result|[eé]tat|estado|situa|stato|zustand|closed_bucket|状態|状況|상태": (
        r"^(?!.*(?:tempor|voru|tijdelijk|not closed|no cerrad|non ferm|re ?opened))(?:aac$|verylikelyclosed"
        r"|.*\b(?:closed|out of business|ina[ckt]ti|dissolved|cancel|revoked|expired|ceased|terminated"
        r"|liquidat|struck off|deregist|defunct|surrendered|no longer|not (?:active|trading|operating)"
        r"|fermee?s?\b|cessee?\b|radiee?\b|cerrad|clausurad|baja(?:$| def)|baixada|encerrad|cessat|chius"
        r"|erloschen|geschlossen|abgemeldet|geloe?scht|aufgegeben|beendet|ruhend|opgeheven|gesloten|beeindigd"
        r"|uitgeschreven|wykresl|zawieszon|zamkniet|nieaktywn)|.*(?:廃業|閉店|廃止|폐업|注销))"
    ),
    r"^[eé]tat_?administratif": r"^[fc]$",
    r"^situa[cç][aã]o_cadastral": r"^0?[18]$",
    r"^(?:is.?|permanently.?)?(?:closed|defunct|inactive|geschlossen|gesloten|ferm[eé]|cerrado)$": _YES,
    r"^(?:is.?)?(?:open|a[ck]tive?|actif|actief|activ[oa]|attiv[oa]|aktywny)$": _NO,
    r"(?:dat[ea]|datum|fecha).?(?:of.?|d[ei].?)?(?:clos|cess|dissol|ferm|radia|baja|cierre|chius|uitschr|ophef"
    r"|zako[nń]cz|wykre)|(?:clos(?:ed|ure)|dissol\w+|cessation|cancel\w*).?(?:date|on|at)\b"
    r"|^(?:end|clos\w+).?date$|(?:business|location|dba|trading).?end.?date"
    r"|abmeld|l(?:ö|oe)sch\w*datum|^einddatum|廃[業止](?:年月)?日|폐업일": None,
}
# The reason that the log gives for leaving out a duplicate.
LISTED_TWICE = "listed twice"
# The fields that hold a venue's name, the best first: a trading name is better than the owner's.
VENUE_NAME_FIELDS = (
    r"name",
    r"(?:dba|doing.business.as)(?:.?name)?|(?:trade|trading|operating|establishment|facility|display).?name",
    r"(?:nom.)?enseigne.*|insegna|r[oó]tulo|nombre.comercial|nom_estab|nome.fantasia|handelsnaam|屋号|店名|施設名称?",
    r"(?:business|company|firmen).?name|nom|nombre|nome|naam|nazwa(?:.firmy)?|firma|denominazione|名称",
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
