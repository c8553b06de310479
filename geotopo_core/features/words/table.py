"""One layer's words per street, and the table that carries them between algorithms."""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from scipy import sparse

from ...defaults.streets import METHOD
from ...errors import GeoTopoError
from ...io.layer import Layer
from ...network.street_graph import StreetGraph
from ...utils.arrays import objects, product
from .locations import LocatedCounts
from .mentions import Mentions, mentions_from_json
from .modality import codes_of, renumbering


@dataclass(frozen=True)
class Tally:
    """What became of a layer's items.

    `dropped` counts them by reason, `lost` counts the categories that reached no street, and
    `notes` are sentences on what was moved or damped.
    """

    read: int
    used: int
    dropped: dict[str, int] = field(default_factory=dict)
    lost: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def sentences(self) -> list[str]:
        lines = [f"{self.used:,} of {self.read:,} used."]
        lines += [f"{count:,} left out: {reason}." for reason, count in self.dropped.items()]
        if self.lost:
            lines.append(f"Most lost: {', '.join(f'{word} ({n:,})' for word, n in self.lost.items())}.")
        return lines + self.notes


@dataclass(frozen=True, eq=False)
class StreetWords:
    """The words of one layer on each street, counted in three ways.

    Attributes
    ----------
    counts, tally
        Shape (n_streets, n_words), as the paper counts: every word of every item within the distance.
    evidence, evidence_tally
        The same for the default method: an item weighs at most 1, shared among its words and streets.
    mentions
        Each word once for each author, for themes and searches.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN)
    >>> words = gt.street_words(streets, gt.Categories(places, "group"))
    >>> gt.StreetWords.from_layer(words.to_layer()).vocabulary[:2]
    ['cafes', 'car services']
    """

    name: str
    kind: str
    vocabulary: list[str]
    paper_counts: sparse.csr_matrix | Callable[[], sparse.csr_matrix]  # computed only if a method asks
    tally: Tally
    default_counts: sparse.csr_matrix | LocatedCounts  # the `evidence`, by street or at its locations
    evidence_tally: Tally
    streets_key: str
    weight: float = 1.0
    recipe: dict[str, Any] = field(default_factory=dict)
    values: np.ndarray | None = None  # the numbers of a street field that is a measure
    path: Path | None = None  # the items' file
    count_mentions: Callable[[], list[Mentions]] | None = None

    @cached_property
    def counts(self) -> sparse.csr_matrix:
        return self.paper_counts() if callable(self.paper_counts) else self.paper_counts

    @cached_property
    def evidence(self) -> sparse.csr_matrix:
        return self.located.by_street()

    @property
    def located(self) -> LocatedCounts:
        counts = self.default_counts
        return counts if isinstance(counts, LocatedCounts) else LocatedCounts.on_streets(counts)

    @cached_property
    def mentions(self) -> list[Mentions]:
        if self.count_mentions or self.kind == "field":
            return self.count_mentions() if self.count_mentions else []
        # Tables of earlier releases know no authors, so there a word of text counts at most once a block.
        counts = self.located.words() if self.kind == "categories" else self.located.words().minimum(1)
        return [Mentions(self.kind, self.vocabulary, replace(self.located, counts=counts, item_words=None))]

    @property
    def readable(self) -> bool:
        """Whether a person can read the words. Those of photos are numbers."""
        return self.kind in ("text", "categories", "field")

    def tally_for(self, method: str) -> Tally:
        return self.evidence_tally if method == METHOD else self.tally

    def counts_for(self, method: str) -> sparse.csr_matrix:
        """The default method weighs damped evidence, where the paper's count every word."""
        return self.evidence if method == METHOD else self.counts

    def typical_photos(self, streets: np.ndarray, words: Sequence[str]) -> list[Path]:
        """Return the photos on these streets (a mask) that show these words best (the paper's 4.4.2)."""
        if self.kind != "photos" or not self.mentions:
            return []
        own = self.mentions[0]
        return own.typical_photos(streets[own.located.street], np.isin(own.vocabulary, words))

    def in_vocabulary(self, vocabulary: list[str]) -> "StreetWords":
        """Return the same words in the order of another vocabulary, without those that it lacks."""
        if vocabulary == self.vocabulary:
            return self
        move = renumbering(self.vocabulary, vocabulary)
        counts, evidence = product(self.counts, move), self.located.times(move)
        return replace(self, vocabulary=vocabulary, paper_counts=counts, default_counts=evidence)

    def scaled(self, factor: float) -> "StreetWords":
        """Return the words with all evidence multiplied by `factor`."""
        located = self.located
        return replace(self, default_counts=replace(located, counts=located.counts * np.float32(factor)))

    def on_pieces(self, graph: StreetGraph) -> "StreetWords":
        """Return the words with a row for each piece. Each has the paper's counts of its whole street."""
        counts, evidence = self.counts[graph.pieces.row], self.located.words(self.located.piece_shares(graph))
        values = None if self.values is None else self.values[graph.pieces.row]
        return replace(self, paper_counts=counts, default_counts=evidence, values=values, count_mentions=None)

    def to_layer(self) -> Layer:
        """Return a row for each word on each street. Rows of street 0 hold the settings and the mentions."""
        both = (self.counts.astype(np.complex128) + 1j * self.evidence).tocoo()
        settings = {
            **{key: getattr(self, key) for key in ("name", "kind", "streets_key", "weight", "recipe")},
            "tally": asdict(self.tally),
            "evidence_tally": asdict(self.evidence_tally),
            "shape": self.counts.shape,
            "rows": both.nnz,
        }
        records = [record for mentions in self.mentions for record in mentions.to_json()]
        columns = {
            "street": both.row + 1,
            "word": objects(self.vocabulary)[both.col],
            "count": both.data.real.astype(np.int64),
            "evidence": both.data.imag,
            "along": _along_texts(self.located, both.row, both.col),
            "settings": np.full(both.nnz, None),
            "mentions": np.full(both.nnz, None),
        }
        for name, values in columns.items():
            blank = np.full(1 + len(records), None if values.dtype == object else 0)
            columns[name] = np.concatenate([blank[:1], values, blank[1:]])
        columns["settings"][0], columns["mentions"][1 + both.nnz :] = json.dumps(settings), records
        return Layer(self.name, columns=columns)

    @classmethod
    def from_layer(cls, table: Layer) -> "StreetWords":
        """Read what `to_layer` made, in this release or an earlier one."""
        try:
            settings = json.loads(max(table.texts("settings")))
            n_streets, n_rows = settings.pop("shape")[0], settings.pop("rows")
            settings |= {key: Tally(**settings[key]) for key in ("tally", "evidence_tally")}
            if "mentions" in table.columns:
                records = filter(None, table.texts("mentions"))
                settings["count_mentions"] = mentions_from_json(records, n_streets).copy
            table = table.take(table.numbers("street") > 0)
            if len(table) != n_rows:
                raise ValueError
            codes, vocabulary = codes_of(table.texts("word"))
            at, shape = (table.numbers("street").astype(np.int64) - 1, codes), (n_streets, len(vocabulary))
            counts = sparse.csr_matrix((table.numbers("count").astype(np.int32), at), shape)
            evidence = _read_evidence(table, at, shape)
            words = cls(vocabulary=vocabulary, paper_counts=counts, default_counts=evidence, **settings)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise GeoTopoError(
                f"Layer '{table.name}' is not a whole table of street words. Wrap a layer of items in Text, "
                "Categories or Photos. Make a table with 'Street words', "
                "and keep it in a GeoPackage or a CSV: a shapefile cuts its settings short."
            ) from None
        counts.eliminate_zeros()
        return words.in_vocabulary(sorted(vocabulary))


def streets_key(streets: Layer) -> str:
    """Return a checksum of the streets and their order, since a table names a street by its row."""
    corners = np.nan_to_num(shapely.bounds(streets.shapes())[:, :2]).astype(np.float32)
    return f"{len(streets)}-{zlib.crc32(corners.tobytes()):08x}"


def _along_texts(located: LocatedCounts, streets: np.ndarray, words: np.ndarray) -> np.ndarray:
    """For each pair of a street and a word, list its evidence as "metres:evidence", or give None."""
    texts, lists = np.full(len(streets), None), defaultdict(list)
    placed = np.flatnonzero(np.isfinite(located.metres))
    found = replace(located, counts=located.counts[placed]).words().tocoo()
    entries = (located.street[placed[found.row]], found.col, located.metres[placed[found.row]], found.data)
    for street, word, metres, evidence in zip(*(column.tolist() for column in entries), strict=True):
        lists[street, word].append(f"{metres}:{evidence:.9g}")
    rows = np.flatnonzero(np.isin(streets, located.street[placed]))
    pairs = zip(streets[rows].tolist(), words[rows].tolist(), strict=True)
    texts[rows] = [" ".join(lists[pair]) for pair in pairs]
    return texts


def _read_evidence(table: Layer, at: tuple[np.ndarray, np.ndarray], shape: tuple[int, int]) -> LocatedCounts:
    """Read each row's evidence: at the distances that `along` lists, or else spread over its street."""
    texts = table.texts("along") if "along" in table.columns else []
    listed = np.repeat(np.arange(len(texts)), [text.count(":") for text in texts])
    metres, evidence = np.array(" ".join(texts).replace(":", " ").split(), float).reshape(-1, 2).T
    spread = np.setdiff1d(np.flatnonzero(table.numbers("evidence")), listed)
    streets, words = (column[np.append(listed, spread)] for column in at)
    places, place = np.unique(streets + 1j * np.append(metres, np.full(len(spread), -1)), return_inverse=True)
    values = np.append(evidence, table.numbers("evidence")[spread])
    counts = sparse.csr_matrix((values, (place, words)), (len(places), shape[1]), np.float32)
    metres = np.where(places.imag < 0, np.nan, places.imag)
    return LocatedCounts(shape[0], places.real.astype(int), metres, counts)
