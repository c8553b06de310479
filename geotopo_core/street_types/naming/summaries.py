"""Totals and means over each type's roads, from which its name is made."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...defaults.frontage import COVERS
from ...defaults.uses import USES
from ...defaults.venues import GROUPS
from ...features.street_data import StreetData
from ...features.words.lexicon import plain_words
from ...utils.arrays import membership
from ..portraits import Portraits
from ..type_fields import dominant_types


@dataclass(frozen=True, eq=False)
class TypeSummaries:
    """The arguments of `name_types`. A `number` is a type's index, from 0."""

    uses: Sequence[str]
    data: StreetData
    shares: np.ndarray
    leading: np.ndarray
    business: np.ndarray

    @cached_property
    def profiles(self) -> Portraits:
        members = membership(dominant_types(self.shares) - 1, len(self.uses))
        # The shares stand in for a type that leads on no street.
        idle = np.flatnonzero(members.getnnz(axis=1) == 0)
        places = sparse.identity(members.shape[0], format="csr")[:, idle]
        return Portraits(self.data, members + places @ sparse.csr_matrix(1e-6 * self.shares.T[idle]))

    @cached_property
    def use_metres(self) -> np.ndarray:
        """Types x uses: the length of street on which each use is the likeliest."""
        by_use = membership(self.leading, len(USES)).multiply(self.data.graph.roads.lengths)
        return np.asarray((self.profiles.members @ by_use.T).toarray())

    @cached_property
    def business_around(self) -> np.ndarray:
        return self.profiles.mean(self.business)

    @cached_property
    def words(self) -> list[np.ndarray]:
        """For each modality, types x words."""
        members = self.profiles.members.astype(np.float32)
        return [(members @ evidence).toarray().astype(float) for evidence in self.data.evidence]

    @cached_property
    def categories(self) -> list[dict[str, Counter[str]]]:
        """For each type and group, the number of each category."""
        found: list[dict[str, Counter[str]]] = [{group: Counter() for group in GROUPS} for _ in self.uses]
        for words, meanings, counts in zip(self.data.words, self.data.meanings, self.words, strict=True):
            for column in np.flatnonzero(np.isin(meanings.groups, GROUPS)):
                label = " ".join(plain_words(words.vocabulary[column].rpartition(">")[2].rpartition("=")[2]))
                for number, count in enumerate(counts[:, column].tolist()):
                    found[number][meanings.groups[column]][label] += count
        return found

    def venues(self, number: int, *groups: str) -> float:
        return float(self.profiles.venues[number, np.isin(GROUPS, groups)].sum())

    def land(self, number: int, *covers: str) -> float:
        return float(self.profiles.land[number, np.isin(COVERS, covers)].sum())

    def per_100_m(self, number: int, amount: float) -> float:
        return float(100 * amount / max(self.profiles.metres[number], 1e-9))

    def with_word(self, number: int, group: str, *words: str) -> float:
        return sum(
            count
            for label, count in self.categories[number][group].items()
            if set(words) & set(label.split())
        )

    def of_same_use(self, number: int) -> list[int]:
        return [other for other, use in enumerate(self.uses) if use == self.uses[number] and other != number]


def normalised(amounts: np.ndarray) -> np.ndarray:
    """Scaled to a sum of 1."""
    return amounts / max(amounts.sum(), 1e-9)
