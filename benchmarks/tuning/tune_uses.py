"""Train the use classifier on the labelled cities, and write its weights into the library.

python -m benchmarks.tuning.tune_uses DATA
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.inputs.cities import LABELLED, OTHERS, City, uses_of
from geotopo_core.data import USE_WEIGHTS
from geotopo_core.defaults.uses import USES
from geotopo_core.street_types.use_model.classifier import UseWeights
from geotopo_core.street_types.use_model.training import LabelledRoads, degraded_features, train

# A set of this many well-known streets counts as much as a city's official labels.
KNOWN_STREETS = 130
# The roads that are sampled from each class: of the whole data, and of a version that lacks some.
ROADS_PER_CLASS, ROADS_PER_DEGRADED_CLASS = 600, 100


def labelled_roads(city: City) -> Iterator[tuple[list[str], LabelledRoads]]:
    """The names of the features and a sample, for each version of the city and each of its label sets."""
    graph, rng = city.street_data.graph, np.random.default_rng(0)
    motorways = np.flatnonzero(graph.movement == "motorway")
    for features, weight in degraded_features(city.street_data):
        columns = UseWeights(list(features), np.empty(0))
        for kind, labels in city.labels.items():
            rows, classes = labels.rows, np.where(labels.classes == "centre", "commercial", labels.classes)
            official = kind == "official"
            # Zoning leaves motorways out. Without a road class, they teach what a through road looks like.
            if features["unclassed"].mean() > 0.99 and "green" in classes and official:
                rows, classes = np.append(rows, motorways), np.append(classes, ["through"] * len(motorways))
            names, label, sizes = np.unique(classes.astype(str), return_inverse=True, return_counts=True)
            allowed = np.array([np.isin(USES, uses_of(name, set(names))) for name in names])
            allowed[names == "residential", USES.index("unknown")] = True
            allowed[names == "outside"] = ~allowed[names != "outside"].any(axis=0)
            most = ROADS_PER_CLASS if weight == 1 else ROADS_PER_DEGRADED_CLASS
            counts = np.maximum(sizes / (most * np.where(sizes == sizes.max(), 3, 1)), 1)[label]
            kept = rng.random(len(label)) * counts < 1
            sample = LabelledRoads(
                weight * (1 if official else len(rows) / KNOWN_STREETS),
                columns.matrix(features, graph.main_road[rows[kept]]),
                label[kept],
                counts[kept],
                allowed,
                names != "outside",
            )
            yield columns.features, sample


def trained(samples: Sequence[tuple[list[str], LabelledRoads]]) -> UseWeights:
    return train(samples[0][0], [sample for _, sample in samples])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    weights = trained([sample for name in LABELLED + OTHERS for sample in labelled_roads(City(data, name))])
    USE_WEIGHTS.write_text(json.dumps(weights.to_table(), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
