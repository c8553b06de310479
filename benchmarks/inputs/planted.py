"""A generated city whose types differ in their words alone."""

from dataclasses import dataclass

import numpy as np
import shapely

import geotopo_core as gt

CRS = "EPSG:32633"
BLOCK_M = 100.0
CORNER = np.array([500_000.0, 5_000_000.0])


def grid(size: int) -> gt.Layer:
    """The blocks' sides in a grid of size x size junctions."""
    starts = [(x, y, dx, dy) for x in range(size) for y in range(size) for dx, dy in ((1, 0), (0, 1))]
    lines = [[(x, y), (x + dx, y + dy)] for x, y, dx, dy in starts if max(x + dx, y + dy) < size]
    return gt.Layer("streets", shapely.linestrings(CORNER + BLOCK_M * np.array(lines)), CRS)


def word(modality: str, number: int) -> str:
    return f"{modality}{number}x"


@dataclass(frozen=True)
class PlantedCity:
    """Every street has the same form and the same expected number of items.

    A type has `words_per_type` words of its own, which make up `purity` of what is said on its
    streets. Types lie in `districts`, or else fall on the streets at random.
    """

    n_types: int = 10
    size: int = 30
    districts: bool = False
    items_per_street: float = 6
    words_per_type: int = 12
    purity: float = 0.7
    seed: int = 0

    def build(self) -> tuple[gt.Layer, list[gt.Text | gt.Categories], np.ndarray]:
        """The streets, their texts and venues, and each street's true type from 0."""
        rng, streets = np.random.default_rng(self.seed), grid(self.size)
        truth = rng.integers(self.n_types, size=len(streets))
        if self.districts:
            centres = streets.centres()
            hubs = centres[rng.choice(len(centres), 3 * self.n_types, replace=False)]
            truth = np.linalg.norm(centres[:, None] - hubs, axis=2).argmin(axis=1) % self.n_types

        def items(name: str, field: str, length: int) -> gt.Layer:
            street = np.repeat(np.arange(len(streets)), rng.poisson(self.items_per_street, len(streets)))
            at = shapely.line_interpolate_point(streets.shapes()[street], rng.uniform(5, 95, len(street)))
            shape = (len(street), length)
            types = np.where(
                rng.random(shape) < self.purity, truth[street, None], rng.integers(self.n_types, size=shape)
            )
            numbers = types * self.words_per_type + rng.integers(self.words_per_type, size=shape)
            texts = np.array([" ".join(word(field, number) for number in row) for row in numbers], object)
            xy = shapely.get_coordinates(at) + rng.normal(0, 3, (len(street), 2))
            return gt.Layer(name, xy, CRS, {field: texts})

        return (
            streets,
            [gt.Text(items("texts", "text", 5)), gt.Categories(items("venues", "category", 1))],
            truth,
        )
