"""Nodes, ways and relations as arrays, whatever the format that they came in."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from ...progress import Progress

# Coordinates are whole numbers, in OpenStreetMap's own precision of about a centimetre.
PER_DEGREE = 10_000_000
NOWHERE = np.iinfo(np.int32).min

Bounds = tuple[float, float, float, float]


class Kind(IntEnum):
    NODE = 0
    WAY = 1
    RELATION = 2


class Elements(NamedTuple):
    """Rows of elements. Their members and their tags lie end to end, and are found by their counts."""

    ids: np.ndarray
    versions: np.ndarray  # 0 where the file does not say
    deleted: np.ndarray
    xy: np.ndarray  # of a node, or the centre that Overpass gives in place of an outline
    member_counts: np.ndarray
    members: np.ndarray  # the nodes of a way, or the ways of a relation
    inner: np.ndarray  # whether a member outlines a hole
    tag_counts: np.ndarray
    keys: np.ndarray  # positions among the keys that were asked for; other tags are left out
    values: np.ndarray

    @classmethod
    def bare(cls, ids: np.ndarray) -> "Elements":
        """Elements of which only the ids are known yet."""
        zeros = np.zeros(len(ids), np.int32)
        members = zeros, np.empty(0, np.int64), np.empty(0, bool)
        tags = zeros, np.empty(0, np.int16), np.empty(0, object)
        nowhere = np.full((len(ids), 2), NOWHERE, np.int32)
        return cls(ids.astype(np.int64, copy=False), zeros, zeros.astype(bool), nowhere, *members, *tags)

    @classmethod
    def joined(cls, parts: Sequence["Elements"]) -> "Elements":
        return cls(*map(np.concatenate, zip(cls.bare(np.empty(0)), *parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Elements":
        return self._mixed(rows, rows, rows, rows)

    def current(self) -> "Elements":
        """Each element once, in the order of ids, in its last version, and not if that deletes it.

        Copies of one version complete each other: Overpass may list a node with its tags, and again without.
        """
        if (self.ids[1:] > self.ids[:-1]).all():
            return self.take(np.flatnonzero(~self.deleted)) if self.deleted.any() else self
        order = np.argsort(self.ids, kind="stable")
        ids, versions = self.ids[order], self.versions[order]
        first = np.flatnonzero(np.append(True, ids[1:] != ids[:-1]))
        newest = np.repeat(np.maximum.reduceat(versions, first), np.diff(first, append=len(ids)))

        def last(has: np.ndarray | bool) -> np.ndarray:
            """Of each element's copies that are not outdated, the last that has something, or else any."""
            rank = (versions == newest) + 2 * (has & ((versions == newest) | (versions == 0)))
            return order[np.maximum.reduceat(rank * len(ids) + np.arange(len(ids)), first) % len(ids)]

        parts = False, self.xy[order, 0] != NOWHERE, self.member_counts[order] > 0, self.tag_counts[order] > 0
        rows = np.array([last(has) for has in parts])
        return self._mixed(*rows[:, ~self.deleted[rows[0]]])

    def _mixed(
        self, rows: np.ndarray, placed: np.ndarray, built: np.ndarray, tagged: np.ndarray
    ) -> "Elements":
        members = runs(starts_of(self.member_counts)[built], self.member_counts[built])
        tags = runs(starts_of(self.tag_counts)[tagged], self.tag_counts[tagged])
        return Elements(
            *(self.ids[rows], self.versions[rows], self.deleted[rows], self.xy[placed]),
            *(self.member_counts[built], self.members[members], self.inner[members]),
            *(self.tag_counts[tagged], self.keys[tags], self.values[tags]),
        )


Batch = tuple[Kind, Elements]


class Span(NamedTuple):
    """What a part of a file holds."""

    kind: Kind
    lowest: int
    highest: int

    @classmethod
    def of(cls, batch: Batch) -> "Span":
        kind, elements = batch
        return cls(kind, elements.ids.min(), elements.ids.max())


class Wanted(NamedTuple):
    """Elements of one kind or any, with sorted ids or any."""

    kind: Kind | None = None
    ids: np.ndarray | None = None

    def may_be_in(self, span: Span) -> bool:
        if self.kind not in (span.kind, None):
            return False
        ids = self.ids
        return ids is None or bool(ids.searchsorted(span.lowest) < ids.searchsorted(span.highest, "right"))


class Source(Protocol):
    """A file that can be gone through again and again, a part at a time."""

    # What the file says that it covers.
    bounds: Bounds | None

    def scan(self, wanted: Wanted, pick: Callable[[Elements], Elements], progress: Progress) -> list[Batch]:
        """What `pick` leaves of each part that may hold what is wanted, in the file's order."""


def starts_of(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts, dtype=np.int64) - counts


def runs(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The positions in all these runs, one run after the other."""
    positions = np.repeat(starts - starts_of(counts), counts)
    positions += np.arange(len(positions))
    return positions


def owners_of(counts: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(counts)), counts)


def find(ids: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted id is among sorted ones, or -1."""
    if not len(ids):
        return np.full(len(wanted), -1)
    rows = np.searchsorted(ids, wanted)
    rows[ids.take(rows, mode="clip") != wanted] = -1
    return rows


def whole_numbers(degrees: np.ndarray) -> np.ndarray:
    """(n, 2) longitudes and latitudes as `Elements.xy`."""
    on_earth = (np.abs(degrees[:, :1]) <= 180) & (np.abs(degrees[:, 1:]) <= 90)
    return np.where(on_earth, np.rint(degrees * PER_DEGREE), NOWHERE).astype(np.int32)
