"""The cities with pedestrian counts, and the measures of their streets."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.inputs.cities import City
from geotopo_core.analysis.calibration import Counts
from geotopo_core.analysis.footfall_model import Measures, amounts_on_roads
from geotopo_core.analysis.walking_data import load_walking_network
from geotopo_core.progress import QUIET

COUNTED = ("san_francisco", "oakland", "toronto", "los_angeles")


@dataclass(frozen=True)
class CountedCity:
    name: str
    measures: Measures
    counts: Counts

    @classmethod
    def load(cls, data: Path, name: str) -> "CountedCity":
        city = City(data, name)
        streets, network = load_walking_network(city.town.streets, city.layers[:2], None, QUIET)
        measures = Measures(network, amounts_on_roads(streets, QUIET), [], QUIET)
        counts = Counts.read(city.folder / "footfall.csv", "count", network, QUIET)
        return cls(name, measures, counts)
