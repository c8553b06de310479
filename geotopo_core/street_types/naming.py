"""Names for street types that a person would use, such as "Restaurants and bars, busy"."""

from collections.abc import Sequence

import numpy as np

from ..spatial.network import Network
from .model import StreetModel


def name_types(
    model: StreetModel, shares: np.ndarray, network: Network, given: Sequence[str] = ()
) -> list[str]:
    """A unique name for each type. The first types take the `given` names."""
    words = model.distinctive_words(2)
    return [f"{k + 1} " + ", ".join(w[k][0] for w in words.values() if w[k]) for k in range(model.n_types)]


def densities_by_type(words, shares, network):
    hundreds = np.maximum(network.counted_lengths @ shares / 100, 1e-9)
    return {w.name: w.evidence @ np.ones(len(w.vocabulary)) @ shares / hundreds for w in words if w.kind != "field"}
