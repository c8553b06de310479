"""Typed streets, with all that is known about how they came to be."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..features.street_data import StreetData
from ..features.words.table import StreetWords, Tally
from ..io.fields import merged_columns
from ..io.layer import Layer
from ..network.street_graph import StreetGraph
from ..progress import Progress
from .fitting import merged
from .guides import Guide
from .method import Fit, Method, method_named
from .model import StreetModel, renaming
from .portraits import Portraits
from .typed_streets import dominant_types, entropy_of, type_columns


@dataclass(frozen=True, eq=False, repr=False)
class Typology:
    """One row for each input street, in input order. Types are numbered from 1, and 0 is none."""

    data: StreetData
    fit: Fit
    sources: Sequence[Any] = ()
    guides: Sequence[Guide] = ()

    def __repr__(self) -> str:
        listed = "".join(f"\n{number:4}  {name}" for number, name in enumerate(self.names, 1))
        typed = (self.types > 0).sum()
        return f"{typed:,} of {len(self.types):,} streets typed by '{self.model.method}':{listed}"

    @property
    def graph(self) -> StreetGraph:
        return self.data.graph

    @property
    def words(self) -> Sequence[StreetWords]:
        return self.data.words

    @property
    def method(self) -> Method:
        return method_named(self.model.method)

    @property
    def uses(self) -> list[str]:
        """What each type is for."""
        return self.model.type_uses

    @property
    def activity(self) -> np.ndarray:
        """Venues per 100 m of each street."""
        return self.graph.on_rows(self.data.activity)

    @property
    def movement(self) -> np.ndarray:
        """What each street carries: local, collector, main or motorway; None without a road class."""
        return self.graph.movement

    @property
    def streets(self) -> Layer:
        return self.graph.streets

    @property
    def model(self) -> StreetModel:
        return self.fit.model

    @property
    def names(self) -> list[str]:
        return self.model.names

    @property
    def shares(self) -> np.ndarray:
        """Streets x types. A typed street's row sums to 1, and any other is zero."""
        return self.fit.shares

    @cached_property
    def types(self) -> np.ndarray:
        return dominant_types(self.shares)

    @cached_property
    def entropy(self) -> np.ndarray:
        return entropy_of(self.shares)

    @cached_property
    def length_shares(self) -> np.ndarray:
        """Each type's share of the typed length, in which a dual carriageway counts once."""
        lengths = np.bincount(self.types, self.graph.counted_lengths, len(self.names) + 1)[1:]
        return lengths / max(lengths.sum(), 1e-9)

    @cached_property
    def densities(self) -> dict[str, np.ndarray]:
        """For each layer of items, how many lie along 100 m of each type, once repeats are damped."""
        return self.data.densities(self.shares)

    @property
    def tallies(self) -> dict[str, Tally]:
        """What became of each modality's items."""
        return {words.name: words.tally_for(self.model.method) for words in self.words}

    @property
    def settings(self) -> dict[str, Any]:
        """All that is needed to repeat the run, as plain values."""
        modalities = [{"name": w.name, "kind": w.kind, "weight": w.weight, **w.recipe} for w in self.words]
        return {
            **self.model.options,
            "modalities": modalities,
            "guides": [asdict(guide) for guide in self.guides],
        }

    @cached_property
    def basis(self) -> np.ndarray:
        """What each street's type rests on, or why it has none."""
        basis = self.method.basis(self.data)
        min_words = self.model.options["min_words"]
        untyped = self.types == 0
        basis[untyped] = f"no type: {self.method.untyped_reason(self.data)}"
        basis[untyped & ~self.data.admitted(min_words)] = f"no type: under {min_words} words in a modality"
        basis[untyped & ~self.graph.has_line] = "no type: no line"
        return basis

    @cached_property
    def why(self) -> np.ndarray:
        """What lines each street, in plain words; None for a street without a type."""
        return np.where(self.types > 0, Portraits.of_streets(self.data).reasons(), np.array(None))

    @cached_property
    def descriptions(self) -> list[str]:
        """A sentence on each type."""
        return self._portraits.descriptions()

    @cached_property
    def type_profile(self) -> dict[str, np.ndarray]:
        """The main measures of each type, under labels with their units."""
        return self._portraits.table()

    @cached_property
    def _portraits(self) -> Portraits:
        rows = np.flatnonzero(self.types)
        at, shape = (self.types[rows] - 1, rows), (len(self.names), len(self.types))
        return Portraits(
            self.data, sparse.csr_matrix((np.ones(len(rows)), at), shape) @ self.graph.road_shares
        )

    def columns(self) -> dict[str, np.ndarray]:
        """The gt_ fields."""
        return dict(self._columns)

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        described = {
            "gt_activity": np.round(self.activity, 2),
            "gt_venues": np.round(self.graph.road_shares @ self.data.venue_counts, 2),
            "gt_movement": self.movement,
            "gt_why": self.why,
            "gt_basis": self.basis,
        }
        return type_columns(self.shares, self.names, self.uses, described)

    def layer(self) -> Layer:
        """The streets with their own fields and the gt_ fields."""
        return replace(self.streets, columns=merged_columns(self.streets.columns, self.columns()))

    def renamed(self, names: Mapping[int, str] | None = None, merge: Iterable[Iterable[int]] = ()) -> Self:
        """The result with new `names` by type number, and with each group in `merge` made one type."""
        merge = [list(group) for group in merge]
        return replace(
            self,
            fit=merged(
                self.fit, self.model.renamed(names, merge), renaming(self.names, names or {}, merge)[1]
            ),
        )

    @cached_property
    def pieces(self) -> Self:
        """The same result with each row cut where it runs through a junction, or is long.

        A piece has its row's fields, and the number of that row from 1 as `gt_row`.
        """
        graph, row = self.graph, self.graph.pieces.row
        columns = merged_columns(self.streets.take(row).columns, {"gt_row": row + 1})
        shares = self.shares[row]
        if self.fit.road_shares is not None:
            cut = graph.pieces.of_cut_row & shares.any(axis=1)
            shares[cut] = graph.piece_roads[cut] @ self.fit.road_shares
        words = [modality.on_pieces(graph) for modality in self.words]
        data = replace(self.data, graph=graph.of_pieces(columns), words=words)
        return replace(self, data=data, fit=replace(self.fit, shares=shares))


def log_tallies(words: Sequence[StreetWords], method: str, progress: Progress) -> None:
    for modality in words:
        tally = modality.tally_for(method)
        say = progress.log if tally.used else progress.warn
        say(f"'{modality.name}' ({len(modality.vocabulary):,} words): {' '.join(tally.sentences())}")


def log_types(result: Typology, progress: Progress) -> None:
    typed = int((result.types > 0).sum())
    progress.log(f"Typed {typed:,} of {len(result.types):,} streets with {len(result.names)} types.")
    reasons, counts = np.unique(result.basis[result.types == 0].astype(str), return_counts=True)
    for reason, count in zip(reasons, counts, strict=True):
        progress.log(f"{count:,} streets have {reason}.")
    progress(1)
