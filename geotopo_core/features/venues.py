"""What the words of a layer mean as venues."""

from dataclasses import dataclass

import numpy as np

from ..defaults.osm import FURNITURE
from ..defaults.venues import GROUPS
from .words.table import StreetWords
from .words.venue_groups import is_institution, venue_groups


@dataclass(frozen=True, eq=False)
class Meanings:
    """For each word of a layer: its group or "", and whether it is a large institution."""

    groups: np.ndarray
    institutions: np.ndarray
    of_venues: bool

    @classmethod
    def of(cls, words: StreetWords) -> "Meanings":
        count, groups = len(words.vocabulary), None
        if words.kind == "categories":
            totals = np.bincount(words.evidence.indices, words.evidence.data, count)
            groups = venue_groups(words.vocabulary, totals, words.recipe.get("groups", {}))
        if groups is None:
            return cls(np.full(count, "", object), np.zeros(count, bool), False)
        return cls(
            groups,
            np.array([is_institution(word) for word in words.vocabulary]) & (groups != FURNITURE),
            True,
        )

    def columns(self) -> np.ndarray:
        """Words x groups, and a last column for institutions. A venue of no known group is an "other"."""
        groups = np.where((self.groups == "") & self.of_venues, "other", self.groups)
        return np.column_stack([groups[:, None] == np.array(GROUPS), self.institutions]).astype(np.float32)
