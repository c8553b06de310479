"""Typed streets, with all that is known about how they came to be."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np

from ...layer import Layer
from ...spatial.street_graph import StreetGraph
from ...street_types.guides import Guide
from ...street_types.method import Fit, Method, method_named
from ...street_types.model import StreetModel, by_type, renaming
from ...street_types.naming import densities_by_type
from ...street_types.streetscape import Streetscape
from ...words.table import StreetWords, Tally
from .typed_streets import dominant_types, entropy_of, type_columns


@dataclass(frozen=True, eq=False, repr=False)
class Typology:
    """One row for each input street, in input order. Types are numbered from 1, and 0 is none."""

    scape: Streetscape
    fit: Fit
    sources: Sequence[Any] = ()
    guides: Sequence[Guide] = ()

    def __repr__(self) -> str:
        listed = "".join(f"\n{number:4}  {name}" for number, name in enumerate(self.names, 1))
        typed = (self.types > 0).sum()
        return f"{typed:,} of {len(self.types):,} streets typed by '{self.model.method}':{listed}"

    @property
    def graph(self) -> StreetGraph:
        return self.scape.graph

    @property
    def words(self) -> Sequence[StreetWords]:
        return self.scape.words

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
        return self.scape.activity

    @property
    def movement(self) -> np.ndarray:
        """What each street carries: local, collector, main or motorway; None without a road class."""
        return self.scape.movement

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
        return densities_by_type(self.words, self.shares, self.graph)

    @property
    def tallies(self) -> dict[str, Tally]:
        """What became of each modality's items."""
        return {words.name: self.method.tally(words) for words in self.words}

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
        method, min_words = self.method, self.model.options["min_words"]
        words = [modality for modality in self.words if modality.weight]
        present = np.column_stack([method.counted(modality).getnnz(axis=1) > 0 for modality in words])
        packed = np.packbits(present, axis=1)
        _, first, kind = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        basis = np.array([method.own_basis(list(compress(words, present[row]))) for row in first], object)[
            kind
        ]

        untyped = self.types == 0
        basis[untyped] = f"no type: {method.untyped_reason(self.scape)}"
        basis[~self.scape.admitted(min_words)] = f"no type: under {min_words} words in a modality"
        basis[untyped & ~self.graph.has_line] = "no type: no line"
        return basis

    def columns(self) -> dict[str, np.ndarray]:
        """The gt_ fields."""
        described = {
            "gt_activity": np.round(self.activity, 2),
            "gt_movement": self.movement,
            "gt_basis": self.basis,
        }
        return type_columns(self.shares, self.names, self.uses, described)

    def renamed(self, names: Mapping[int, str] | None = None, merge: Iterable[Iterable[int]] = ()) -> Self:
        """The result with new `names` by type number, and with each group in `merge` made one type."""
        merge = [list(group) for group in merge]
        shares = by_type(self.shares, renaming(self.names, names or {}, merge)[1])
        return replace(self, fit=replace(self.fit, model=self.model.renamed(names, merge), shares=shares))
