"""Fit `MATCH_WEIGHTS`, the log odds that a photo shows a matched place, by conditional logistic regression.

    python -m benchmarks.tuning.match_weights DATA

London's references are matched with other drives. Most have no true match there, so they teach what a
look-alike from the same city scores. Both kinds weigh half.
No query and no other city is used.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from benchmarks.inputs.street_photos import london
from geotopo_core.geodesy import sphere
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.recognition.references import References
from geotopo_core.progress import QUIET

# A run may continue in the rows next to it. The distance within which a match is right.
SAME_DRIVE_ROWS, RIGHT_M = 15, 100


def examples(photos: Collection) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the features of each photo's places, and which of them are right."""
    rows, references = np.arange(len(photos)), References.fit(photos.lonlat, photos.patches, 0, QUIET)
    for row in rows:
        other_drives = (photos.authors != photos.authors[row]) & (np.abs(rows - row) > SAME_DRIVE_ROWS)
        found = references.match(photos.patches[row].tobytes(), other_drives)
        yield (
            found.features,
            sphere.great_circle_m(sphere.to_lonlat(found.points), photos.lonlat[row]) < RIGHT_M,
        )


def fit(found: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    features, right = (np.array(part) for part in zip(*found, strict=True))
    has_match = right.any(axis=1)
    right, balance = np.column_stack([right, ~has_match]), np.where(has_match, 1 / has_match.mean() - 1, 1)

    def loss(weights: np.ndarray) -> float:
        logits = np.column_stack([features @ weights, np.zeros(len(features))])
        return balance @ (logsumexp(logits, axis=1) - logsumexp(logits, axis=1, b=right))

    return minimize(loss, np.zeros(features.shape[2])).x


if __name__ == "__main__":
    print(fit(list(examples(london(Path(sys.argv[1]))[0]))).round(2).tolist())
