"""Summarise what lines a street or a type, in numbers and in a sentence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from ..defaults.frontage import BUILDING_USES, COVERS
from ..defaults.osm import STOREY_M
from ..defaults.venues import GROUPS, NOUNS
from ..features.frontage import Frontage
from ..features.street_data import StreetData
from ..features.words.table import StreetWords
from ..render.wording import listed
from ..utils.arrays import membership, objects
from .type_fields import dominant_types

_BESIDE = {
    "campus": "a campus",
    "hospital": "a hospital",
    "civic": "public land",
    "school": "a school",
    "attraction": "an attraction",
    "water": "water",
    "park": "a park",
    "industry": "industrial land",
    "railway": "a railway",
    "retail": "retail land",
    "commercial": "commercial land",
    "nature": "woods or wild land",
    "farmland": "fields",
}
_TABLE_COVERS = {
    "Parks": ("park", "nature"),
    "Water": ("water",),
    "Industry": ("industry",),
    "Campuses": ("campus", "hospital"),
}
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# Shares of the two sides together, from which a thing is worth a mention.
_MENTIONED, _HARDLY_BUILT = 0.15, 0.1


@dataclass(frozen=True, eq=False)
class Portraits:
    """Summaries of sets of roads, such as streets or types. `members` has shape (n_sets, n_roads)."""

    data: StreetData
    members: sparse.csr_matrix

    @classmethod
    def of_streets(cls, data: StreetData) -> "Portraits":
        """One set for each row. A row of a few metres is summarised with the whole block that it is on."""
        graph = data.graph
        main = membership(np.where(graph.has_line, graph.main_road, -1), len(graph.roads.lengths)).T.tocsr()
        parts = graph.road_metres @ sparse.diags(1 / graph.roads.lengths)
        return cls(data, main.maximum(parts.minimum(1)))

    @classmethod
    def of_types(cls, data: StreetData, shares: np.ndarray) -> "Portraits":
        """One set for each type: the roads on which it leads. `shares` has shape (n_roads, n_types)."""
        members = membership(dominant_types(shares) - 1, shares.shape[1])
        # The shares stand in for a type that leads on no street.
        idle = np.flatnonzero(members.getnnz(axis=1) == 0)
        return cls(
            data, members + membership(idle, shares.shape[1]) @ sparse.csr_matrix(1e-6 * shares.T[idle])
        )

    @cached_property
    def metres(self) -> np.ndarray:
        return np.asarray(self.members @ self.data.graph.roads.lengths)

    def mean(self, per_road: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """Each set's mean, weighted by length times `weights`; NaN for a set without weight."""
        weights = weights * self.data.graph.roads.lengths
        with np.errstate(invalid="ignore"):
            return ((self.members @ (np.nan_to_num(per_road).T * weights).T).T / (self.members @ weights)).T

    @cached_property
    def venues(self) -> np.ndarray:
        """The number of venues, shape (n_sets, len(GROUPS))."""
        return np.asarray(self.members @ self.data.venues()[:, :-1])

    @cached_property
    def frontage(self) -> Frontage:
        if not (per_road := self.data.frontage):
            return Frontage.unknown(len(self.metres))
        shares = ("built", "close", "width", "large", "measured", "tall", "uses")
        return Frontage(
            footprint=np.exp(self.mean(np.log(per_road.footprint), per_road.built)),
            height=self.mean(per_road.height, per_road.measured),
            **{name: self.mean(getattr(per_road, name)) for name in shares},
        )

    @cached_property
    def land(self) -> np.ndarray:
        """The share of each land cover, shape (n_sets, len(COVERS))."""
        if self.data.land_shares is None:
            return np.zeros((len(self.metres), len(COVERS)))
        return np.nan_to_num(self.mean(self.data.land_shares))

    def item_layers(self) -> list[tuple[StreetWords, np.ndarray]]:
        """The layers of items that count and are no venues, each with its items on each road."""
        layers = zip(self.data.words, self.data.meanings, self.data.item_counts, strict=True)
        return [
            (words, items)
            for words, meanings, items in layers
            if words.kind != "field" and words.weight and not meanings.of_venues and items.any()
        ]

    def table(self) -> dict[str, np.ndarray]:
        """The main measures of the layers that were given, each under a label with its unit."""
        hundreds, table = np.maximum(self.metres / 100, 1e-9), {}
        if self.data.venue_counts.any():
            table["Venues per 100 m"] = self.members @ self.data.venue_counts / hundreds
        if self.data.frontage:
            table["Built up, %"] = 100 * self.frontage.built
            table["Width, m"] = self.frontage.width
            table["Building footprint, m²"] = self.frontage.footprint
            if self.data.frontage.measured.sum() > 0.2 * self.data.frontage.built.sum():
                table["Building height, m"] = self.frontage.height
        for label, covers in _TABLE_COVERS.items():
            if (share := self.land[:, np.isin(COVERS, covers)].sum(axis=1)).any():
                table[f"{label} beside it, %"] = 100 * share
        return table

    def reasons(self, decided: np.ndarray | None) -> np.ndarray:
        """For each street, the evidence that `decided` its use and what lines it: "9 bars in 120 m; ..."."""
        metres = np.maximum(np.round(self.metres / 10).astype(int) * 10, 10)
        clauses = []
        if any(meanings.of_venues for meanings in self.data.meanings):
            top, counts = _top_two(self.venues)
            leading = np.round(counts).astype(int)
            rest = np.round(self.venues.sum(axis=1)).astype(int) - leading.sum(axis=1)
            keys = np.column_stack([top, leading, np.maximum(rest, 0), metres]) * (leading[:, :1] > 0)
            clauses.append(format_rows(keys, _venue_clause))
        if decided is not None:
            # "No venues" would seem to contradict a use that was decided by something else.
            clauses = [decided, *(np.where((decided != "") & (c == "no venues"), "", c) for c in clauses)]
        for words, items in self.item_layers():
            counts = np.round(self.members @ items).astype(int)
            clauses.append(format_rows(counts[:, None], partial(_count_clause, words.name)))
        return self._sentences(clauses, "nothing mapped on it")

    def descriptions(self) -> list[str]:
        """For each type, a sentence on its venues, buildings and land."""
        clauses, rates = [], self.table().get("Venues per 100 m")
        if rates is not None:
            # A group leads by its number and by how much commoner it is here than in the city.
            shares = self.venues / np.maximum(self.venues.sum(axis=1, keepdims=True), 1e-9)
            in_city = np.maximum(self.venues.sum(axis=0) / max(self.venues.sum(), 1e-9), 1e-9)
            clauses.append(objects(list(map(_rate_clause, rates, shares * np.sqrt(shares / in_city)))))
        sentences = self._sentences(clauses, "little is known of it but its words")
        return [f"{sentence[:1].upper()}{sentence[1:]}." for sentence in sentences]

    def _sentences(self, clauses: list[np.ndarray], otherwise: str) -> np.ndarray:
        """Join each set's `clauses`, and add those on its buildings and land."""
        if self.data.frontage:
            frontage = self.frontage
            built, uses = np.nan_to_num(frontage.built), np.nan_to_num(frontage.uses)
            storeys = np.maximum(np.round(np.nan_to_num(frontage.height) / STOREY_M), 1)
            size = np.searchsorted([200, 1000], np.nan_to_num(frontage.footprint))
            use = np.where(uses.max(axis=1) > built / 2, uses.argmax(axis=1), -1)
            keys = np.column_stack(
                [np.round(10 * built), storeys * (frontage.measured > built / 2), size, use]
            )
            clauses.append(
                format_rows(keys.astype(int) * (built >= _HARDLY_BUILT)[:, None], _frontage_clause)
            )
        if self.data.land_shares is not None:
            top, shares = _top_two(self.land * np.isin(COVERS, list(_BESIDE)))
            clauses.append(format_rows(np.where(shares >= _MENTIONED, top, -1), _land_clause))
        parts = zip([""] * len(self.metres), *(each.tolist() for each in clauses), strict=True)
        return objects(["; ".join(filter(None, some)) or otherwise for some in parts])


def _top_two(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns of each row's two largest values, and those values. A tie goes to the earlier."""
    first, rest = values.argmax(axis=1), values.copy()
    rest[np.arange(len(rest)), first] = -np.inf
    columns = np.column_stack([first, rest.argmax(axis=1)])
    return columns, np.take_along_axis(values, columns, axis=1)


def _count_clause(layer: str, count: int) -> str:
    return f"{layer}: {count:,}" if count else ""


def _venue_clause(first: int, second: int, of_first: int, of_second: int, rest: int, metres: int) -> str:
    if not of_first:
        return "no venues"
    leading = (first, of_first), (second, of_second)
    parts = [f"{count:,} {NOUNS[GROUPS[group]][count > 1]}" for group, count in leading if count]
    return f"{listed(parts + [f'{rest:,} more'] * bool(rest))} in {metres:,} m"


def _rate_clause(rate: float, prominence: np.ndarray) -> str:
    if rate < 0.25:
        return "few venues"
    groups = [NOUNS[GROUPS[group]][1] for group in np.argsort(-prominence)[:2] if prominence[group] > 0]
    return f"{rate:.1f} venues per 100 m" + (f", above all {listed(groups)}" if groups else "")


def _frontage_clause(tenths: int, storeys: int, size: int, use: int) -> str:
    if not tenths:
        return "hardly a building mapped"
    height = f"{_NUMBERS[storeys] if storeys < len(_NUMBERS) else storeys}-storey" if storeys else ""
    sizes = "small", "" if height else "mid-sized", "large"
    buildings = " ".join(filter(None, [sizes[size], height, "buildings"]))
    return f"{buildings}{f' ({BUILDING_USES[use]})' if use >= 0 else ''} on {10 * tenths}% of the frontage"


def _land_clause(*covers: int) -> str:
    beside = [_BESIDE[COVERS[cover]] for cover in covers if cover >= 0]
    return f"beside {listed(beside)}" if beside else ""


def format_rows(keys: np.ndarray, clause: Callable[..., str]) -> np.ndarray:
    """`clause(*row)` for each row of small whole numbers, worked out once for each that differs."""
    mixed = np.einsum("ij,j->i", keys.astype(np.int64), 1_000_003 ** np.arange(keys.shape[1]))
    _, first, which = np.unique(mixed, return_index=True, return_inverse=True)
    return np.array([clause(*row) for row in keys[first].tolist()], object)[which]
