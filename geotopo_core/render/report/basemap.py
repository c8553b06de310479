"""What a report's maps are made of: projected streets and land, a symbology, and numbered places."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from ...io.layer import Layer, name_field_in
from ...progress import Progress
from ..land import land_to_draw
from ..style.palette import LAND
from ..style.symbology import Symbology
from ..wording import LAND_LABELS, percent
from .named_streets import NamedStreets, Runs, named_streets, straight_runs
from .projection import Lines, ProjectedLayer, project


@dataclass(frozen=True, eq=False)
class Basemap:
    """A layer of lines or polygons, projected once for all the maps that show it.

    `land` has polygons with a `cover`, as `Land.read` gives them. `lengths` are the metres that each row
    counts for: give the graph's `counted_lengths`, in which parallel lines count once.
    """

    layer: Layer
    land: Layer | None = None
    name_field: str | None = None
    lengths: np.ndarray | None = None

    def prepare(self, progress: Progress) -> None:
        """Compute the parts one by one, so that a large city can be cancelled between them."""
        for part in progress.each(["lines", "streets", "_runs", "land_rings"]):
            getattr(self, part)

    @cached_property
    def lines(self) -> ProjectedLayer:
        return project(self.layer)

    @cached_property
    def streets(self) -> NamedStreets:
        field = None if self.lines.filled else self.name_field or name_field_in(self.layer.columns)
        return named_streets(self.lines, self.layer.texts(field) if field else [""] * len(self.layer))

    @cached_property
    def land_rings(self) -> list[tuple[str, Lines]]:
        """The colour and the rings of each fill below the streets, in drawing order."""
        if self.land is None:
            return []
        land = land_to_draw(self.land, self.layer)
        rings, covers = self.lines.project_polygons(land), land.column("cover")
        fills = [(colour, covers[rings.row] == cover) for cover, colour in LAND.items()]
        for row in np.flatnonzero(covers == "fade"):
            fills.append((f"#ffffff{round(255 * land.column('opacity')[row]):02x}", rings.row == row))
        return [(colour, rings.take(np.flatnonzero(own))) for colour, own in fills if own.any()]

    @property
    def land_legend(self) -> dict[str, str]:
        """The colour of each kind of land on the map, by its label."""
        return {
            LAND_LABELS[cover]: colour for cover, colour in LAND.items() if colour in dict(self.land_rings)
        }

    def label_runs(self, symbology: Symbology) -> Runs:
        """Return where street names can be written, with the long runs of the widest streets first."""
        strokes, stroke_of = symbology.strokes
        widths = np.array([max(stroke.width, stroke.casing_width) for stroke in strokes])[stroke_of]
        street_of, runs = self.streets.street_of, self._runs
        mean_width = np.bincount(street_of, widths) / np.maximum(np.bincount(street_of), 1)
        return runs.take(np.argsort(-runs.lengths * mean_width[runs.street] ** 2, kind="stable"))

    @cached_property
    def _runs(self) -> Runs:
        return straight_runs(self.lines, self.streets)


class Place(NamedTuple):
    """Some rows of a map's layer that get a numbered marker, and that a table's row can lead to."""

    name: str
    rows: np.ndarray
    note: str = ""


@dataclass(frozen=True, eq=False)
class Map:
    """One map. A template draws it with `still_map(map)` or `interactive_map(map)`."""

    basemap: Basemap
    symbology: Symbology
    title: str = ""
    _: KW_ONLY
    places: Sequence[Place] = ()  # numbered from 1
    notes: Sequence[str | None] | np.ndarray = ()  # what a click tells of each row
    shares: np.ndarray | None = None  # shape (n_rows, n_classes), where a row is a mix of classes

    @cached_property
    def place_points(self) -> np.ndarray:
        """The point on each place's lines that is nearest to their centre, or inside its largest polygon."""
        lines, points = self.basemap.lines, np.full((len(self.places), 2), np.nan)
        for index, place in enumerate(self.places):
            own = np.flatnonzero(np.isin(lines.row, place.rows))
            if len(own) and lines.filled:
                rings = (lines.xy[lines.offsets[ring] : lines.offsets[ring + 1]] for ring in own)
                points[index] = (
                    max(map(shapely.Polygon, rings), key=shapely.area).point_on_surface().coords[0]
                )
            elif len(own):
                first, last = lines.offsets[own], lines.offsets[own + 1] - 1
                middles = (lines.xy[(first + last) // 2] + lines.xy[(first + last + 1) // 2]) / 2
                points[index] = middles[np.linalg.norm(middles - middles.mean(axis=0), axis=1).argmin()]
        return points

    @cached_property
    def class_shares(self) -> np.ndarray:
        """The share of the length, or failing that of the rows, in class 0 and in each class."""
        totals = np.bincount(self.symbology.numbers, self.basemap.lengths, len(self.symbology.labels) + 1)
        return totals / max(totals.sum(), 1e-9)

    @property
    def alt_text(self) -> str:
        labels, shares = [self.symbology.missing, *self.symbology.labels], self.class_shares
        largest = [number for number in np.argsort(-shares, kind="stable")[:5] if shares[number]]
        parts = "; ".join(f"{labels[number]}, {percent(shares[number])}" for number in largest)
        return f"Map: {self.title}. It shows: {parts}."
