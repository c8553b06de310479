"""All that a map shows wherever it is drawn: a layer laid flat, its streets' names, and the land below."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...defaults.maps import GROUNDS
from ...io.layer import Layer, name_field_in
from ...progress import Progress
from ..style.legend import LAND_LABELS
from ..style.look import Look
from ..style.palette import LAND
from .named_streets import NamedStreets, Runs, named_streets, straight_runs
from .sheet import Lines, Sheet, lay_out


@dataclass(frozen=True, eq=False)
class Scene:
    """`layer` holds lines or polygons. `land` has polygons with a `cover`, as `Land.read` gives them.

    Maps of the same layer should share one scene, since each part is worked out once.
    """

    layer: Layer
    land: Layer | None = None
    name_field: str | None = None

    def prepare(self, progress: Progress) -> None:
        """Work the parts out one by one, so that a large city can be cancelled between them."""
        for part in progress.each(["sheet", "streets", "_runs", "grounds"]):
            getattr(self, part)

    @cached_property
    def sheet(self) -> Sheet:
        return lay_out(self.layer)

    @cached_property
    def streets(self) -> NamedStreets:
        field = None if self.sheet.filled else self.name_field or name_field_in(self.layer.columns)
        return named_streets(self.sheet, self.layer.texts(field) if field else [""] * len(self.layer))

    @cached_property
    def grounds(self) -> dict[str, Lines]:
        """The rings of each cover that is in sight, from the bottom up."""
        if self.land is None:
            return {}
        covers = np.array(self.land.texts("cover"), str)
        rings = {
            name: self.sheet.rings_of(self.land.take(np.isin(covers, own))) for name, own in GROUNDS.items()
        }
        return {cover: lines for cover, lines in rings.items() if len(lines.row)}

    @property
    def ground_key(self) -> dict[str, str]:
        """Labels and their colours."""
        return {LAND_LABELS[cover]: LAND[cover] for cover in self.grounds}

    def runs(self, look: Look) -> Runs:
        """Where names can be written. Long runs of the streets that `look` draws widest come first."""
        pens, pen_of = look.pens()
        widths = np.array([max(pen.width, pen.casing_width) for pen in pens])[pen_of]
        street_of = self.streets.street_of
        weight = np.bincount(street_of, widths) / np.maximum(np.bincount(street_of), 1)
        runs = self._runs
        return runs.take(np.argsort(-runs.lengths * weight[runs.street] ** 2, kind="stable"))

    @cached_property
    def _runs(self) -> Runs:
        return straight_runs(self.sheet, self.streets)
