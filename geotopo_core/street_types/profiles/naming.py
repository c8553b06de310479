"""Names that say what a type of street is for, such as "Bars and clubs" or "Office towers".

Every word of a name is backed by a measure of the type's own streets.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ...arrays import row_sums, top_indices
from ...defaults.frontage import BUILDING_USES, COVERS
from ...defaults.profiles import DISTRICT_M, FAMILIES
from ...defaults.streets import USES
from ...defaults.venues import GROUPS, NOUNS
from ...words.lexicon import plain_words
from ..model import StreetModel
from ..portraits import Portraits, listing
from ..streetscape import Streetscape

_PLAIN = {
    "shopping": "shops",
    "nightlife": "bars",
    "visitor": "sights",
    "office": "offices",
    "institutional": "institutions",
    "industrial": "industry",
    "residential": "homes",
    "green": "parks",
    "through": "through roads",
}
_SHOPS = FAMILIES["shops"].groups
_TRADE_NOUNS = {
    "personal services": "services",
    "home goods": "furniture and home shops",
    "other shops": "specialist shops",
}
_COUNTABLE = (
    "restaurant",
    "bar",
    "pub",
    "cafe",
    "shop",
    "store",
    "hotel",
    "hostel",
    "museum",
    "school",
    "hospital",
    "theatre",
)
# A second thing is named if it has this share of the first.
_SECOND = 0.3
# A shopping type is named for its speciality if that sets it so far apart from the others.
_UNLIKE_NATS = 0.15
# Below this many items per 100 m, a type is not named for its words.
_FEW_PER_100_M = 0.5


@dataclass(frozen=True, eq=False)
class _Types:
    """The measures that names are made from. `leading` is each road's likeliest use."""

    model: StreetModel
    scape: Streetscape
    shares: np.ndarray
    leading: np.ndarray

    @cached_property
    def portraits(self) -> Portraits:
        types = np.where(self.shares.any(axis=1), self.shares.argmax(axis=1), -1)
        # The shares stand in for a type that leads on no street.
        return Portraits(
            self.scape, (types == np.arange(self.shares.shape[1])[:, None]) + 1e-6 * self.shares.T
        )

    @cached_property
    def words(self) -> list[np.ndarray]:
        """For each modality, types x words."""
        return [np.asarray((evidence.T @ self.portraits.members.T).T) for evidence in self.scape.evidence]

    @cached_property
    def categories(self) -> list[dict[str, Counter[str]]]:
        """For each type and group, the number of each category."""
        found: list[dict[str, Counter[str]]] = [
            {group: Counter() for group in GROUPS} for _ in self.model.uses
        ]
        for words, meanings, counts in zip(self.scape.words, self.scape.meanings, self.words, strict=True):
            for column in np.flatnonzero(np.isin(meanings.groups, GROUPS)):
                label = " ".join(plain_words(words.vocabulary[column].rpartition(">")[2].rpartition("=")[2]))
                for kind, count in enumerate(counts[:, column].tolist()):
                    found[kind][meanings.groups[column]][label] += count
        return found

    def venues(self, kind: int, *groups: str) -> float:
        return float(self.portraits.venues[kind, np.isin(GROUPS, groups)].sum())

    def land(self, kind: int, *covers: str) -> float:
        return float(self.portraits.land[kind, np.isin(COVERS, covers)].sum())

    def per_100_m(self, kind: int, amount: float) -> float:
        return float(100 * amount / max(self.portraits.metres[kind], 1e-9))

    def with_word(self, kind: int, group: str, *words: str) -> float:
        return sum(
            count for label, count in self.categories[kind][group].items() if set(words) & set(label.split())
        )

    def siblings(self, kind: int) -> list[int]:
        return [
            other
            for other, use in enumerate(self.model.uses)
            if use == self.model.uses[kind] and other != kind
        ]

    def name(self, kind: int) -> str:
        use = self.model.uses[kind]
        name: str = getattr(self, f"_{use}")(kind)
        # With few types, one takes in the streets of other uses.
        others = (
            self.portraits.members[kind] * self.scape.graph.roads.lengths @ np.eye(len(USES))[self.leading]
        )
        second = max((other for other in _PLAIN if other != use), key=lambda other: others[USES.index(other)])
        if (
            use != "unknown"
            and others[USES.index(second)] > 0.25 * others.sum()
            and _PLAIN[second] not in name
        ):
            return f"{name}, with {_PLAIN[second]}"
        return name

    def _shopping(self, kind: int) -> str:
        """By what it has most of, or beside other shopping types by what it has more of than they."""
        groups = FAMILIES["trade"].groups
        shares = _normalised(np.array([self.venues(kind, group) for group in groups]))
        others = _normalised(
            np.array([sum(self.venues(k, group) for k in self.siblings(kind)) for group in groups])
        )
        pairs = {self._trade_noun(kind, group): (shares[i], others[i]) for i, group in enumerate(groups)}
        shops = np.isin(groups, _SHOPS)
        if shares[shops].max() < 0.5 * shares[shops].sum():
            pairs = dict(compress(pairs.items(), ~shops)) | {
                "shops": (shares[shops].sum(), others[shops].sum())
            }
        telling = {
            noun: own * np.log((own + 0.01) / (other + 0.01)) * (own > 0.08)
            for noun, (own, other) in pairs.items()
        }
        most = {noun: float(own) for noun, (own, _) in pairs.items()}
        if others.any() and max(telling.values()) > _UNLIKE_NATS:
            return _leading({noun: own * (telling[noun] > 0) for noun, own in most.items()})
        return _leading(most) or "shopping streets"

    def _trade_noun(self, kind: int, group: str) -> str:
        counts = self.categories[kind][group]
        if group == "other shops":
            wares: Counter[str] = Counter()
            for label, count in counts.items():
                wares[label.removesuffix("store").removesuffix("shop").strip()] += count
            top = [
                (ware, count)
                for ware, count in wares.most_common(2)
                if count > 0.2 * counts.total() and ware not in ("", "other")
            ]
            if sum(count for _, count in top) > 0.5 * counts.total():
                return f"{listing([ware for ware, _ in top])} shops"
        return _TRADE_NOUNS.get(group, NOUNS[group][1])

    def _nightlife(self, kind: int) -> str:
        bars, clubs = self.venues(kind, "nightlife"), self.with_word(kind, "nightlife", "nightclub", "club")
        if clubs > 0.1 * bars:
            return "bars and clubs"
        return "bars and restaurants" if self.venues(kind, "restaurants") > _SECOND * bars else "bars"

    def _visitor(self, kind: int) -> str:
        sights = (
            self.venues(kind, "sights", "culture")
            + self.land(kind, "attraction") * self.portraits.metres[kind] / 100
        )
        museums = self.with_word(kind, "culture", "museum", "gallery") > 0.5 * sights
        return (
            _leading({"hotels": self.venues(kind, "hotels"), "museums" if museums else "sights": sights})
            or "sights"
        )

    def _office(self, kind: int) -> str:
        frontage = self.portraits.frontage
        if frontage.tall[kind] > 0.4 * frontage.built[kind] > 0:
            return "office towers"
        # Few sources list the offices inside the blocks of a centre, and those blocks hold more than offices.
        trade = self.venues(kind, *FAMILIES["trade"].groups)
        if self.per_100_m(kind, trade) > 1 and self.venues(kind, "offices", "finance") < 0.5 * trade:
            return "offices and city-centre blocks"
        return "offices"

    def _institutional(self, kind: int) -> str:
        def of(cover: str, venues: float) -> float:
            return self.land(kind, cover) + 0.1 * self.per_100_m(kind, venues)

        amounts = {
            "campuses": of("campus", self.with_word(kind, "education", "university", "college")),
            "hospitals": of("hospital", self.with_word(kind, "health", "hospital")),
            "government": of("civic", self.venues(kind, "government")),
            "schools": self.land(kind, "school"),
            "culture": of("", self.venues(kind, "culture") + self.with_word(kind, "community", "library")),
        }
        return _leading(amounts) or "public buildings"

    def _industrial(self, kind: int) -> str:
        frontage = self.portraits.frontage
        works = self.land(kind, "industry") + np.nan_to_num(
            frontage.uses[kind, BUILDING_USES.index("industry")]
        )
        amounts = {
            "industry": works,
            "warehouses": np.nan_to_num(frontage.large[kind]),
            "garages": 0.2 * self.per_100_m(kind, self.venues(kind, "car services")),
            "workshops": 0.2 * self.per_100_m(kind, self.venues(kind, "workshops and trade")),
            "docks": 2 * self.land(kind, "water") * (works > _SECOND),
            "rail yards": self.land(kind, "railway"),
        }
        # Size alone does not show what a building is for.
        if self.scape.frontage and sum(amounts.values()) - amounts["warehouses"] < 0.15:
            return "large buildings and yards"
        return _leading(amounts) or "industry"

    def _residential(self, kind: int) -> str:
        frontage = self.portraits.frontage
        if self.siblings(kind) and frontage.built[kind] > 0.45:
            high = frontage.measured[kind] > frontage.built[kind] / 2 and frontage.height[kind] > 12
            if high or frontage.footprint[kind] > 350:
                return "apartment blocks"
            if frontage.footprint[kind] < 200:
                # A narrow building on the street's edge may as well hold flats.
                low = frontage.measured[kind] > frontage.built[kind] / 2 and frontage.height[kind] < 9
                return (
                    "houses"
                    if low or frontage.close[kind] < 0.6 * frontage.built[kind]
                    else "homes in small buildings"
                )
        return "residential streets"

    def _green(self, kind: int) -> str:
        covers = {"parks": ("park",), "waterside": ("water",), "woods": ("nature",), "fields": ("farmland",)}
        name = _leading({noun: self.land(kind, *of) for noun, of in covers.items()}) or "open space"
        if self.land(kind, "park", "water", "nature", "farmland") < 0.2:
            return "open space"
        return (
            f"edges of {name}".replace("waterside", "water")
            if self.siblings(kind) and self.portraits.frontage.built[kind] > 0.25
            else name
        )

    def _through(self, kind: int) -> str:
        motorway = self.portraits.mean(
            self.scape.graph.on_roads((self.scape.graph.movement == "motorway").astype(float))
        )
        return _leading({"motorways": motorway[kind], "roads without frontage": 1 - motorway[kind]})

    def _unknown(self, kind: int) -> str:
        rivals = [other for other in range(len(self.model.uses)) if other != kind]
        words = self._telling_words(kind, rivals)
        if (
            words
            and self.per_100_m(kind, sum(counts[kind].sum() for counts in self._item_words()))
            > _FEW_PER_100_M
        ):
            return listing(words[:2])
        if values := self._field_values(kind, rivals):
            return f"{values[0]} streets" if values[0].isalpha() else f"streets with {values[0]}"
        if any(not words.readable for words in self.scape.words):
            return "streets with a look of their own"
        return "streets with few venues" if self.scape.venue_counts.any() else "other streets"

    def qualifiers(self, kind: int, rivals: Sequence[int]) -> list[str]:
        """What is true of this type and less so of its `rivals`, the most telling first."""
        margins = {
            phrase: values[kind] - values[rivals].max()
            for phrase, values in self._qualities.items()
            if values[kind] > 0.15
        }
        phrases = sorted(
            (phrase for phrase in margins if margins[phrase] > 0), key=lambda phrase: -margins[phrase]
        )
        strong = sum(margins[phrase] > 0.15 for phrase in phrases)
        words = [
            f"with {word}" for word in self._field_values(kind, rivals) + self._telling_words(kind, rivals)
        ]
        return phrases[:strong] + words + phrases[strong:]

    @cached_property
    def _qualities(self) -> dict[str, np.ndarray]:
        """Each from 0 to 1 for each type."""
        portraits, roads, frontage = self.portraits, self.scape.graph.roads, self.portraits.frontage
        covers = {
            "by parks": "park",
            "by water": "water",
            "by woods": "nature",
            "by fields": "farmland",
            "by schools": "school",
        }
        covers |= {
            "by industry": "industry",
            "by railways": "railway",
            "by campuses": "campus",
        }
        qualities = {
            phrase: np.minimum(2 * portraits.land[:, COVERS.index(cover)], 1)
            for phrase, cover in covers.items()
        }
        if (activity := self.scape.activity).any():
            district = portraits.mean(roads.average(activity, DISTRICT_M, turning=True)) / np.average(
                activity, weights=roads.lengths
            )
            qualities |= {
                "in the centre": np.clip(district / 2 - 1, 0, 1),
                "in the neighbourhoods": np.clip(3 - district, 0, 1) * (district.max() > 3),
            }
        if self.scape.frontage:
            built = np.maximum(frontage.built, 0.2)
            qualities |= {"high-rise": frontage.tall / built, "large-scale": frontage.large / built}
            qualities |= {
                "small-scale": np.clip(1.3 - frontage.footprint / 200, 0, 1) * (frontage.built > 0.2)
            }
            qualities |= {
                "closely built": np.maximum(2 * frontage.close - 0.6, 0),
                "sparsely built": np.maximum(1 - 1.6 * frontage.built, 0),
            }
        else:
            forms = {"dead ends": roads.dead_ends, "winding": roads.mean(roads.segments.straightness) < 0.9}
            forms |= {
                "divided": roads.sides > 1,
                "short": roads.run_lengths < 300,
                "long and straight": roads.run_lengths > 1000,
            }
            qualities |= {
                phrase: np.maximum(2 * portraits.mean(has.astype(float)) - 0.8, 0)
                for phrase, has in forms.items()
            }
        for words, meanings, evidence in zip(
            self.scape.words, self.scape.meanings, self.scape.evidence, strict=True
        ):
            if words.kind != "field" and words.weight and not meanings.of_venues and evidence.nnz:
                lift = (
                    portraits.mean(row_sums(evidence) / roads.lengths) * roads.lengths.sum() / evidence.sum()
                )
                qualities |= {
                    f"with many {words.name}": np.clip(lift / 2 - 0.5, 0, 1),
                    f"with few {words.name}": np.clip(0.7 - lift, 0, 1),
                }
        return {phrase: np.nan_to_num(values) for phrase, values in qualities.items()}

    def _item_words(self) -> list[np.ndarray]:
        return [
            counts
            for words, counts in zip(self.scape.words, self.words, strict=True)
            if words.kind != "field" and words.readable
        ]

    def _telling_words(self, kind: int, rivals: Sequence[int]) -> list[str]:
        """From the layer that sets the type apart most. Categories read better than words of free text."""
        best, labels = 0.0, []
        for words, meanings, counts in zip(self.scape.words, self.scape.meanings, self.words, strict=True):
            if words.kind != "field" and words.readable and words.weight and counts[kind].sum() > 1:
                own, others = _normalised(counts[kind]), _normalised(counts[list(rivals)].sum(axis=0))
                scores = own * np.log((own + 1e-4) / (own + others + 2e-4) * 2)
                top = [word for word in top_indices(scores, 3) if scores[word] > 0]
                if meanings.of_venues and self.per_100_m(kind, counts[kind, top].sum()) < _FEW_PER_100_M / 2:
                    continue
                if (strength := scores[top].sum() * (1 if words.kind == "categories" else 0.6)) > best:
                    best, labels = strength, [_plural(words.vocabulary[w], meanings.groups[w]) for w in top]
        return list(dict.fromkeys(labels))

    def _field_values(self, kind: int, rivals: Sequence[int]) -> list[str]:
        graph, found = self.scape.graph, []
        for words, counts in zip(self.scape.words, self.words, strict=True):
            label = words.name.replace("_", " ")
            if words.values is not None:
                known = graph.on_roads(np.isfinite(words.values).astype(float))
                means = self.portraits.mean(
                    graph.on_roads(np.nan_to_num(words.values)) / np.maximum(known, 1e-9), known
                )
                if np.abs(means[list(rivals)] - means[kind]).min() > 0.1 * abs(means[kind]):
                    found.append(f"{label} about {float(f'{means[kind]:.2g}'):,g}")
            elif (
                words.kind == "field"
                and (words.name != graph.road_class or not self.scape.surveyed.any())
                and words.vocabulary
            ):
                own = _normalised(counts[kind])
                value = words.vocabulary[own.argmax()].replace("_", " ")
                if own.max() > 0.6 > _normalised(counts[list(rivals)].sum(axis=0))[own.argmax()]:
                    found.append(value if len(value) > 3 and value.isalpha() else f"{label} {value}")
        return found


def name_types(
    model: StreetModel, scape: Streetscape, road_shares: np.ndarray, leading: np.ndarray, given: Sequence[str]
) -> list[str]:
    """A unique name for each type. The first types take the `given` names."""
    types = _Types(model, scape, road_shares, leading)
    names = [*given, *(_capitalised(types.name(kind)) for kind in range(len(given), len(model.uses)))]
    for _ in range(2):
        before = names.copy()
        for kind in range(len(given), len(names)):
            if rivals := [
                other for other, name in enumerate(before) if name == before[kind] and other != kind
            ]:
                unused = [phrase for phrase in types.qualifiers(kind, rivals) if phrase not in before[kind]]
                names[kind] += "".join(
                    f"{' ' if phrase.startswith(('by ', 'with ', 'in ')) else ', '}{phrase}"
                    for phrase in unused[:1]
                )
    seen: Counter[str] = Counter()
    for kind, name in enumerate(names):
        seen[name] += 1
        names[kind] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _leading(amounts: dict[str, float]) -> str:
    """The largest, with the second if that counts and the phrase stays short."""
    first, second = sorted(amounts, key=lambda noun: -amounts[noun])[:2]
    if not amounts[first] > 0:
        return ""
    return (
        f"{first} and {second}"
        if amounts[second] > _SECOND * amounts[first] and " and " not in first + second
        else first
    )


def _normalised(amounts: np.ndarray) -> np.ndarray:
    return amounts / max(amounts.sum(), 1e-9)


def _capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]


def _plural(word: str, group: str) -> str:
    """A category as a name has it. Only venues' nouns are known to be English, and to take an s."""
    label = word.rpartition(">")[2].strip().replace("_", " ")
    if group not in NOUNS or group == "other":
        return label
    kind, _, noun = label.rpartition(" ")
    return f"{kind} {noun.lower()}s".strip() if noun.lower() in _COUNTABLE else NOUNS[group][1]
