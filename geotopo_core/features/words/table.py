"""One modality's words per street, and the table that carries them between algorithms."""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from scipy import sparse

from ...defaults.streets import EVIDENCE_METHODS
from ...errors import GeoTopoError
from ...io.layer import Layer
from ...network.street_graph import StreetGraph
from ...utils.arrays import objects, product
from .mentions import Mentions, mentions_from_json
from .modality import Exemplars, codes_of, renumbering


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
class Stretches:
    """Where the evidence lies on rows that run through junctions: stretches x words.

    The middle of each stretch is so many `metres` along its `street`.
    """

    street: np.ndarray
    metres: np.ndarray
    evidence: sparse.csr_matrix

    def texts(self, streets: np.ndarray, words: np.ndarray) -> np.ndarray:
        """For each of these pairs of a street and a word, "metres:evidence" of its stretches, or None."""
        found, lists = self.evidence.tocoo(), defaultdict(list)
        entries = (self.street[found.row], found.col, self.metres[found.row], found.data)
        for street, word, metres, evidence in zip(*(column.tolist() for column in entries), strict=True):
            lists[street, word].append(f"{metres}:{evidence:.9g}")
        texts, rows = np.full(len(streets), None), np.flatnonzero(np.isin(streets, self.street))
        texts[rows] = [
            " ".join(lists[pair]) for pair in zip(streets[rows].tolist(), words[rows].tolist(), strict=True)
        ]
        return texts

    @classmethod
    def from_texts(
        cls, texts: list[str], streets: np.ndarray, words: np.ndarray, n_words: int
    ) -> "Stretches | None":
        rows = np.repeat(np.arange(len(texts)), [text.count(":") for text in texts])
        if not len(rows):
            return None
        metres, evidence = np.array(" ".join(texts).replace(":", " ").split(), float).reshape(-1, 2).T
        places, stretch = np.unique(streets[rows] + 1j * metres, return_inverse=True)
        matrix = sparse.csr_matrix(
            (evidence.astype(np.float32), (stretch, words[rows])), (len(places), n_words)
        )
        return cls(places.real.astype(int), places.imag, matrix)


@dataclass(frozen=True, eq=False)
class StreetWords:
    """Streets x words, counted in two ways.

    `counts` are the paper's: every word of every item within the limit. `evidence` is the default
    method's: an item weighs at most 1, shared among its words and streets, and repeats weigh less.
    Each has its tally. `exemplars` finds the files that show each type, where the items are files.
    `values` are the numbers of a street field that is a measure, and `path` is the items' file.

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
    paper_counts: sparse.csr_matrix | Callable[[], sparse.csr_matrix]
    tally: Tally
    evidence: sparse.csr_matrix
    evidence_tally: Tally
    streets_key: str
    weight: float = 1.0
    recipe: dict[str, Any] = field(default_factory=dict)
    exemplars: Exemplars | None = None
    stretches: Stretches | None = None
    values: np.ndarray | None = None
    path: Path | None = None
    count_mentions: Callable[[], list[Mentions]] | None = None

    @cached_property
    def mentions(self) -> list[Mentions]:
        """The words counted once for each author, for themes and searches."""
        if self.count_mentions or self.kind == "field":
            return self.count_mentions() if self.count_mentions else []
        # Tables of earlier releases know no authors, so there a word of text counts once a street at most.
        counts = self.evidence if self.kind == "categories" else self.evidence.minimum(1)
        rows = np.arange(counts.shape[0])
        if self.stretches:
            rows = np.setdiff1d(rows, self.stretches.street)
        along = self.stretches or Stretches(rows[:0], rows[:0], counts[:0])
        street, metres = np.append(rows, along.street), np.append(0.0 * rows, along.metres)
        return [
            Mentions(
                self.kind,
                self.vocabulary,
                street,
                metres,
                sparse.vstack([counts[rows], along.evidence], "csr"),
            )
        ]

    @cached_property
    def counts(self) -> sparse.csr_matrix:
        """They may be put off until now, since the default method does not read them."""
        return self.paper_counts() if callable(self.paper_counts) else self.paper_counts

    @property
    def readable(self) -> bool:
        """Whether a person can read the words."""
        return self.kind in ("text", "categories", "field")

    def tally_for(self, method: str) -> Tally:
        return self.evidence_tally if method in EVIDENCE_METHODS else self.tally

    def in_vocabulary(self, vocabulary: list[str]) -> "StreetWords":
        """The same words in another numbering; those that it lacks are dropped."""
        if vocabulary == self.vocabulary:
            return self
        move = renumbering(self.vocabulary, vocabulary)
        counts, evidence = (self.counts @ move).sorted_indices(), (self.evidence @ move).sorted_indices()
        stretches = self.stretches and replace(self.stretches, evidence=self.stretches.evidence @ move)
        return replace(
            self, vocabulary=vocabulary, paper_counts=counts, evidence=evidence, stretches=stretches
        )

    def scaled(self, factor: float) -> "StreetWords":
        """With each item's evidence weighing `factor`."""
        stretches = self.stretches and replace(
            self.stretches, evidence=self.stretches.evidence * np.float32(factor)
        )
        return replace(self, evidence=self.evidence * np.float32(factor), stretches=stretches)

    def on_roads(self, graph: StreetGraph) -> sparse.csr_matrix:
        """Roads x words of the evidence."""
        return self._spread(graph, graph.piece_roads.T.tocsr())

    def on_pieces(self, graph: StreetGraph) -> "StreetWords":
        """With a row for each piece. The paper's counts are not divided: each piece has its row's."""
        row = graph.pieces.row
        evidence = self._spread(graph, sparse.identity(len(row), np.float32, "csr"))
        values = None if self.values is None else self.values[row]
        return replace(
            self,
            paper_counts=self.counts[row],
            evidence=evidence,
            stretches=None,
            exemplars=None,
            values=values,
        )

    def _spread(self, graph: StreetGraph, sums: sparse.csr_matrix) -> sparse.csr_matrix:
        """`sums` @ pieces x words. A row's evidence goes where its stretches say, or else by length."""
        pieces, by_length = graph.pieces, np.ones(len(graph.streets), np.float32)
        if self.stretches:
            by_length[self.stretches.street] = 0
        weights = (pieces.row_shares * by_length[pieces.row]).astype(np.float32)
        by_row = sums @ sparse.csr_matrix((weights, (np.arange(len(pieces)), pieces.row)))
        if not self.stretches:
            return product(by_row, self.evidence)
        by_stretch = sums[:, pieces.at(self.stretches.street, self.stretches.metres)]
        return product(
            sparse.hstack([by_row, by_stretch], "csr"),
            sparse.vstack([self.evidence, self.stretches.evidence], "csr"),
        )

    def to_layer(self) -> Layer:
        """A row for each word on each street. The first row holds the settings alone."""
        either = (self.counts.astype(np.complex128) + 1j * self.evidence).tocoo()
        settings = {
            **{key: getattr(self, key) for key in ("name", "kind", "streets_key", "weight", "recipe")},
            "tally": asdict(self.tally),
            "evidence_tally": asdict(self.evidence_tally),
            "shape": self.counts.shape,
            "rows": either.nnz,
        }
        columns = {
            "street": np.append(0, either.row + 1),
            "word": np.append(np.array(None), np.array(self.vocabulary, object)[either.col]),
            "count": np.append(0, either.data.real).astype(np.int64),
            "evidence": np.append(0, either.data.imag),
            "settings": np.append(np.array(json.dumps(settings), object), np.full(either.nnz, None)),
        }
        if self.stretches:
            columns["along"] = np.append(np.array(None), self.stretches.texts(either.row, either.col))
        records = objects([record for mentions in self.mentions for record in mentions.to_json()])
        blanks = {
            name: np.full(len(records), None if c.dtype == object else 0, c.dtype)
            for name, c in columns.items()
        }
        columns = {name: np.append(values, blanks[name]) for name, values in columns.items()}
        return Layer(
            self.name, columns=columns | {"mentions": np.append(np.full(either.nnz + 1, None), records)}
        )

    @classmethod
    def from_layer(cls, table: Layer) -> "StreetWords":
        try:
            settings = json.loads(max(table.texts("settings")))
            shape, rows = tuple(settings.pop("shape")), settings.pop("rows")
            settings |= {key: Tally(**settings[key]) for key in ("tally", "evidence_tally")}
            if "mentions" in table.columns:
                records = list(filter(None, table.texts("mentions")))
                settings["count_mentions"] = mentions_from_json(records).copy
            table = table.take(table.numbers("street") > 0)
            if len(table) != rows:
                raise ValueError
            codes, vocabulary = codes_of(table.texts("word"))
            at = (table.numbers("street").astype(np.int64) - 1, codes)
            counts = sparse.csr_matrix(
                (table.numbers("count").astype(np.int32), at), (shape[0], len(vocabulary))
            )
            evidence = sparse.csr_matrix((table.numbers("evidence").astype(np.float32), at), counts.shape)
            if "along" in table.columns:
                settings["stretches"] = Stretches.from_texts(table.texts("along"), *at, len(vocabulary))
            words = cls(vocabulary=vocabulary, paper_counts=counts, evidence=evidence, **settings)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise GeoTopoError(
                f"Layer '{table.name}' is not a whole table of street words. Wrap a layer of items in Text, "
                "Categories or Photos. Make a table with 'Street words', "
                "and keep it in a GeoPackage or a CSV: a shapefile cuts its settings short."
            ) from None
        counts.eliminate_zeros()
        evidence.eliminate_zeros()
        return words.in_vocabulary(sorted(vocabulary))


def streets_key(streets: Layer) -> str:
    """A short mark of the streets and their order, since a table names a street by its row."""
    corners = np.nan_to_num(shapely.bounds(streets.shapes())[:, :2]).astype(np.float32)
    return f"{len(streets)}-{zlib.crc32(corners.tobytes()):08x}"
