"""Typed streets as the questions see them, whether from a result or from a saved layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ..defaults.answers import MOST_PIECES_PER_ROW
from ..defaults.streets import USES
from ..errors import GeoTopoError
from ..io.layer import Layer, LayerLike, fold_name
from ..io.layers import read_layer
from ..network.matching import check_streets
from ..network.street_graph import StreetGraph
from ..progress import QUIET, Progress
from ..street_types.typed_streets import dominant_types, read_types, read_uses
from ..street_types.typology import Typology
from ..utils.options import listed

TypedLike: TypeAlias = Typology | LayerLike
# Uses, and types by name or number.
Kinds: TypeAlias = str | int | Sequence[str | int] | None


@dataclass(frozen=True, eq=False)
class Typed:
    """`layer` has the streets' own fields and the gt_ fields. Types are numbered from 1, and 0 is none."""

    layer: Layer
    sources: Sequence[Any]
    result: Typology | None = None

    @classmethod
    def of(cls, typed: TypedLike, progress: Progress = QUIET) -> "Typed":
        if isinstance(typed, Typology):
            return cls(typed.layer(), [*typed.sources, typed.streets.path], typed)
        layer = read_layer(typed, progress=progress.part(0, 0))
        layer.check_filled()
        return cls(layer, [*getattr(layer, "sources", ()), layer.path])

    def finest(self, progress: Progress) -> "Typed":
        """Streets that were drawn whole, piece by piece. A saved layer has only each row's mean."""
        if len(self.graph.pieces) <= MOST_PIECES_PER_ROW * len(self.layer):
            return self
        if self.result:
            return Typed.of(self.result.pieces)
        progress.warn(
            f"The streets of '{self.layer.name}' run through many junctions with one type each. For a finer "
            "answer, use the output 'Street types, piece by piece'."
        )
        return self

    @cached_property
    def graph(self) -> StreetGraph:
        if self.result:
            return self.result.graph
        check_streets(self.layer)
        return StreetGraph(self.layer, ["gt_movement"] * ("gt_movement" in self.layer.columns))

    @cached_property
    def _stored(self) -> tuple[np.ndarray, list[str]]:
        return read_types(self.layer)

    @property
    def shares(self) -> np.ndarray:
        return self._stored[0]

    @cached_property
    def types(self) -> np.ndarray:
        return dominant_types(self.shares)

    @cached_property
    def names(self) -> list[str]:
        """A saved layer does not know the name of a type that leads on no street."""
        names = self.result.names if self.result else self._stored[1]
        return [name or f"Type {number}" for number, name in enumerate(names, 1)]

    @cached_property
    def uses(self) -> list[str]:
        return self.result.uses if self.result else read_uses(self.layer, len(self.names))

    @cached_property
    def has_uses(self) -> bool:
        return set(self.uses) != {"unknown"}

    @cached_property
    def kinds(self) -> tuple[np.ndarray, list[str]]:
        """Types x kinds, and the kinds' names. They are the uses, or if none is known the types."""
        if not self.has_uses:
            return np.eye(len(self.names)), self.names
        uses = [use for use in USES if use in self.uses]
        return (np.array(self.uses)[:, None] == np.array(uses)).astype(float), uses

    @cached_property
    def kind_numbers(self) -> np.ndarray:
        """The kind of each street's main type, from 1."""
        return np.append(0, self.kinds[0].argmax(axis=1) + 1)[self.types]

    def numbers(self, field: str) -> np.ndarray | None:
        """A gt_ field that not every typed layer has."""
        return np.nan_to_num(self.layer.numbers(field)) if field in self.layer.columns else None

    def described(self, types: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "gt_use": np.array([None, *self.uses], object)[types],
            "gt_name": np.array([None, *self.names], object)[types],
        }

    def chosen(self, option: str, kinds: Kinds) -> np.ndarray:
        """For 0 and each type, whether it is among `kinds`. A use that no type has picks none."""
        chosen = np.zeros(len(self.names) + 1, bool)
        for kind in listed(kinds):
            wanted = fold_name(str(kind))
            known = zip(self.names, self.uses, strict=True)
            found = [wanted in (str(n), fold_name(name), use) for n, (name, use) in enumerate(known, 1)]
            if not any(found) and not (wanted in USES and self.has_uses):
                uses = f"Its uses are {', '.join(self.kinds[1])}" if self.has_uses else "It has no uses"
                types = ", ".join(f"{number} '{name}'" for number, name in enumerate(self.names, 1))
                raise GeoTopoError(
                    f"{option} must name a use or a type of '{self.layer.name}', not '{kind}'. {uses}, and "
                    f"its types are {types}."
                )
            chosen[1:] |= found
        return chosen
