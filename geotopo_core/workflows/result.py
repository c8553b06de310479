"""Typed streets, with all that is known about how they came to be."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..files.atomic import PathLike
from ..files.fields import merged_columns
from ..files.layers import write_layer
from ..layer import Layer
from ..spatial.network import Network
from ..street_types.fitting import Typing, admitted_streets, counted
from ..street_types.guides import Guide
from ..street_types.model import StreetModel, by_type, renaming
from ..street_types.naming import densities_by_type
from ..style.qml import types_qml
from ..words.table import StreetWords, Tally
from .typed_streets import dominant_types, entropy_of, type_columns


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One row for each input street, in input order. Types are numbered from 1, and 0 is none."""

    network: Network
    words: Sequence[StreetWords]
    typing: Typing
    sources: Sequence[Any] = ()
    guides: Sequence[Guide] = ()

    def __repr__(self) -> str:
        listed = "".join(f"\n{number:4}  {name}" for number, name in enumerate(self.names, 1))
        typed = (self.types > 0).sum()
        return f"{typed:,} of {len(self.types):,} streets typed by '{self.model.method}':{listed}"

    @property
    def streets(self) -> Layer:
        return self.network.streets

    @property
    def model(self) -> StreetModel:
        return self.typing.model

    @property
    def names(self) -> list[str]:
        return self.model.names

    @property
    def shares(self) -> np.ndarray:
        """Streets x types. A typed street's row sums to 1, and any other is zero."""
        return self.typing.shares

    @cached_property
    def types(self) -> np.ndarray:
        return dominant_types(self.shares)

    @cached_property
    def entropy(self) -> np.ndarray:
        return entropy_of(self.shares)

    @cached_property
    def length_shares(self) -> np.ndarray:
        """Each type's share of the typed length, in which a dual carriageway counts once."""
        lengths = np.bincount(self.types, self.network.counted_lengths, len(self.names) + 1)[1:]
        return lengths / max(lengths.sum(), 1e-9)

    @cached_property
    def densities(self) -> dict[str, np.ndarray]:
        """For each layer of items, how many lie along 100 m of each type, once repeats are damped."""
        return densities_by_type(self.words, self.shares, self.network)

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
        method, min_words = self.model.method, self.model.options["min_words"]
        words = [modality for modality in self.words if modality.weight]
        present = np.column_stack([counted(modality, method).getnnz(axis=1) > 0 for modality in words])
        packed = np.packbits(present, axis=1)
        _, first, kind = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        basis = np.array([_basis(words, present[row], method) for row in first], object)[kind]

        untyped = self.types == 0
        reasons = {"geotopo": "not connected to any data", "3dlda": f"no words in {self.words[0].name}"}
        basis[untyped] = f"no type: {reasons.get(method, 'no words')}"
        basis[~admitted_streets(self.words, min_words)] = f"no type: under {min_words} words in a modality"
        basis[untyped & ~self.network.has_line] = "no type: no line"
        return basis

    def columns(self) -> dict[str, np.ndarray]:
        """The gt_ fields."""
        return type_columns(self.shares, self.names, self.basis)

    def style(self) -> str:
        return types_qml(self.names)

    def renamed(
        self, names: Mapping[int, str] | None = None, merge: Iterable[Iterable[int]] = ()
    ) -> "Result":
        """The result with new `names` by type number, and with each group in `merge` made one type."""
        merge = [list(group) for group in merge]
        shares = by_type(self.shares, renaming(self.names, names or {}, merge)[1])
        return replace(
            self, typing=replace(self.typing, model=self.model.renamed(names, merge), shares=shares)
        )

    def to_file(self, path: PathLike) -> None:
        """Write the streets with their own fields and the gt_ fields, styled by type."""
        typed = replace(self.streets, columns=merged_columns(self.streets.columns, self.columns()))
        write_layer(typed, path, qml=self.style(), inputs=self.sources)

    def report(self, path: PathLike, **options: Any) -> None:
        """Write one HTML file that explains the types."""
        from .reporting import write_report

        write_report(self, path, **options)

    def to_png(self, path: PathLike, **options: Any) -> None:
        from .reporting import write_map

        write_map(self, path, **options)


def _basis(words: Sequence[StreetWords], present: np.ndarray, method: str) -> str:
    own = [modality for modality, has in zip(words, present, strict=True) if has]
    names = ", ".join(modality.name for modality in own)
    if method != "geotopo" or any(modality.kind != "field" for modality in own):
        return f"own data: {names}"
    return f"inferred: neighbours, {names}" if own else "inferred: neighbours"
