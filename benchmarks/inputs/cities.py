"""The cities with independent labels, and the two scores of a typology against them."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

import geotopo_core as gt
from geotopo_core.data import TOWN
from geotopo_core.defaults.uses import BUSINESS
from geotopo_core.features.street_data import StreetData
from geotopo_core.io.tables import located
from geotopo_core.street_types.loading import load_street_data

LABELLED = ("san_francisco", "oakland", "cambridge_ma", "tokyo", "amsterdam", "toronto", "vienna", "dublin")
OTHERS = ("helsinki", "monaco", "dresden")
# Well-known streets, model-labelled. They guide the weights of the uses that zoning does not tell apart.
TUNING_STREETS = Path(__file__).with_name("known_streets.csv")


@dataclass(frozen=True)
class Labels:
    rows: np.ndarray
    classes: np.ndarray


@dataclass(frozen=True)
class City:
    data: Path
    name: str

    @property
    def folder(self) -> Path:
        return self.data / ("" if self.name == "san_francisco" else "cities") / self.name

    @cached_property
    def town(self) -> gt.Town:
        if self.name in ("helsinki", "monaco"):
            return gt.read_osm(TOWN if self.name == "helsinki" else self.data / "osm" / "monaco.osm.pbf")
        files = ("streets.gpkg", "venues.csv", "buildings.gpkg", "landuse.gpkg")
        return gt.Town(*(located(gt.read_layer(self.folder / file)) for file in files))

    @property
    def layers(self) -> list:
        town = self.town
        return [gt.Categories(town.places, name="venues"), gt.Buildings(town.buildings), gt.Land(town.land)]

    @cached_property
    def street_data(self) -> StreetData:
        return load_street_data(self.town.streets, self.layers)

    @cached_property
    def labels(self) -> dict[str, Labels]:
        """The authority's classes as "official", and model-labelled streets as "known" and "tuning"."""
        files = {
            "official": self.folder / "labels.csv",
            "known": self.folder / "known_streets.csv",
            "tuning": TUNING_STREETS,
        }
        if self.name == "helsinki":
            files["known"] = self.data / "osm" / "helsinki_known_streets.csv"
        found = {kind: self._read(path) for kind, path in files.items() if path.exists()}
        return {kind: labels for kind, labels in found.items() if len(labels.rows)}

    def _read(self, path: Path) -> Labels:
        with path.open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if row.get("city", self.name) == self.name]
        streets, classes = self.town.streets, np.array([row["class"] for row in rows], object)
        if rows and "segment_id" in rows[0]:
            place = {segment: index for index, segment in enumerate(streets.texts("segment_id"))}
            return Labels(np.array([place[row["segment_id"]] for row in rows]), classes)
        points = shapely.points(
            np.array([[float(row["lon"]), float(row["lat"])] for row in rows]).reshape(-1, 2)
        )
        return Labels(gt.assign(points, streets.shapes(), streets.crs, 500, nearest=True).street, classes)


def uses_of(label: str, labels: set[str]) -> tuple[str, ...]:
    """The uses that count as this class, in a set that has these `labels`."""
    if label in ("commercial", "centre"):
        return BUSINESS
    if label in ("shopping", "shopping area"):
        return tuple(use for use in BUSINESS[:3] if use == "shopping" or use not in labels)
    return (label,)


def mean_f1(truth: np.ndarray, said: np.ndarray) -> float:
    """Over the classes. "outside" marks the streets that are of none."""
    classes = sorted(set(truth) - {"outside"})
    return float(
        np.mean(
            [
                2 * np.sum((truth == c) & (said == c)) / (np.sum(truth == c) + np.sum(said == c))
                for c in classes
            ]
        )
    )


def naming(truth: np.ndarray, uses: np.ndarray) -> float:
    """Each street is taken at its use, with nothing matched."""
    truth = np.where(truth == "centre", "commercial", truth)
    class_of = {use: label for label in set(truth) for use in uses_of(label, set(truth))}
    return mean_f1(truth, np.array([class_of.get(use, "") for use in uses], object))


def separation(truth: np.ndarray, types: np.ndarray) -> float:
    """Each type is given the class that serves the score best, by changing one at a time."""
    classes, row = np.unique(truth.astype(str), return_inverse=True)
    column = np.unique(types, return_inverse=True)[1]
    table = np.zeros((len(classes), column.max() + 1))
    np.add.at(table, (row, column), 1)

    def score(given: np.ndarray) -> float:
        said = given == np.arange(len(classes))[:, None]
        f1 = 2 * (table * said).sum(axis=1) / (table.sum(axis=1) + said @ table.sum(axis=0))
        return float(f1[classes != "outside"].mean())

    given = (table / np.sqrt(table.sum(axis=1, keepdims=True))).argmax(axis=0)
    while True:
        before = score(given)
        for kind in range(len(given)):
            tried = [np.where(np.arange(len(given)) == kind, label, given) for label in range(len(classes))]
            given = max([given, *tried], key=score)
        if score(given) <= before:
            return before
