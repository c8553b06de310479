"""Update a posterior with the places that a photo's pixels match, by Bayes' rule."""

from collections.abc import Sequence

import numpy as np

from ...defaults.locator import MIN_MATCH_PROBABILITY
from ...geodesy import sphere
from ..recognition.references import Matches
from .posterior import MATCH, Posterior

_METRE = 1 / sphere.EARTH_RADIUS_M
# The distance that holds half of the photos that match a reference, as on London's streets.
_SPREAD = 15 * _METRE
# Matched places this close to the best one verify it too.
_NEARBY = 120 * _METRE
# Tags are compared with a match at this share of the collection's extent, and change its odds within limits.
_TAG_SCALE, _TAG_LIMITS = 0.1, (0.02, 5)


def mix_matches(
    posterior: Posterior, without_tags: Posterior, matches: Sequence[Matches], extent: float
) -> tuple[Posterior, np.ndarray]:
    """Return the new posterior, and each photo's verified training row or -1.

    The odds of a match are multiplied by how much likelier the tags make its surroundings.
    """
    n, width = len(matches), max(_TAG_SCALE * extent, _NEARBY)
    verified, unmatched, probabilities = np.full(n, -1), np.ones(n), []
    for photo, found in enumerate(matches):
        where = np.full(len(found.rows), photo), found.points, width
        tagged, untagged = (each.near(*where) + 1e-4 for each in (posterior, without_tags))
        odds = found.odds * np.clip(tagged / untagged, *_TAG_LIMITS)
        unmatched[photo] = 1 / (1 + odds.sum())
        probabilities.append(odds * unmatched[photo])
        if len(odds):
            nearby = np.linalg.norm(found.points - found.points[odds.argmax()], axis=1) <= _NEARBY
            if probabilities[-1][nearby].sum() >= MIN_MATCH_PROBABILITY:
                verified[photo] = found.rows[odds.argmax()]
                # The radius is conditional on the match. Calibration widens it for the wrong ones.
                unmatched[photo], probabilities[-1] = 1e-6, odds * nearby / odds[nearby].sum()
    photos = np.repeat(np.arange(n), list(map(len, probabilities)))
    spreads, points = np.full(len(photos), _SPREAD), np.concatenate([found.points for found in matches])
    new = photos, points, spreads, spreads, np.full(len(photos), MATCH), np.concatenate(probabilities)
    posterior = posterior._replace(probability=posterior.probability * unmatched[posterior.photo])
    return posterior.with_rows(*new), verified
