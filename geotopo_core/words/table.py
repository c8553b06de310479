"""One modality's words per street, and the table that carries them between algorithms."""

import json
import zlib
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import shapely
from scipy import sparse

from ..errors import GeoTopoError
from ..layer import Layer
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
class StreetWords:
    """Streets x words, counted in two ways.

    `counts` are the paper's: every word of every item within the limit. `evidence` is the default
    method's: an item weighs at most 1, shared among its words and streets, and repeats weigh less.
    Each has its tally. `exemplars` finds the files that show each type, where the items are files.
    """

    name: str
    kind: str
    vocabulary: list[str]
    counts: sparse.csr_matrix
    tally: Tally
    evidence: sparse.csr_matrix
    evidence_tally: Tally
    streets_key: str
    weight: float = 1.0
    recipe: dict[str, Any] = field(default_factory=dict)
    exemplars: Exemplars | None = None

    @property
    def readable(self) -> bool:
        """Whether a person can read the words."""
        return self.kind in ("text", "categories", "field")

    def in_vocabulary(self, vocabulary: list[str]) -> "StreetWords":
        """The same words in another numbering; those that it lacks are dropped."""
        if vocabulary == self.vocabulary:
            return self
        move = renumbering(self.vocabulary, vocabulary)
        counts, evidence = (self.counts @ move).sorted_indices(), (self.evidence @ move).sorted_indices()
        return replace(self, vocabulary=vocabulary, counts=counts, evidence=evidence)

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
        return Layer(self.name, columns=columns)

    @classmethod
    def from_layer(cls, table: Layer) -> "StreetWords":
        try:
            settings = json.loads(max(table.texts("settings")))
            shape, rows = tuple(settings.pop("shape")), settings.pop("rows")
            settings |= {key: Tally(**settings[key]) for key in ("tally", "evidence_tally")}
            table = table.take(table.numbers("street") > 0)
            if len(table) != rows:
                raise ValueError
            codes, vocabulary = codes_of(table.texts("word"))
            at = (table.numbers("street").astype(np.int64) - 1, codes)
            counts = sparse.csr_matrix(
                (table.numbers("count").astype(np.int32), at), (shape[0], len(vocabulary))
            )
            evidence = sparse.csr_matrix((table.numbers("evidence").astype(np.float32), at), counts.shape)
            words = cls(vocabulary=vocabulary, counts=counts, evidence=evidence, **settings)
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
