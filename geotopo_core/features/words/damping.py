"""Down-weight repeated items: those of one author, of one template, or at one coordinate."""

import numpy as np

from ...io.layer import Layer
from .modality import ItemWords

# An author or a template is prolific beyond this many items, or this share of the layer.
_PROLIFIC_ITEMS, _PROLIFIC_SHARE = 10, 0.0005
# The log mentions piles of more items than this at one coordinate.
_LOGGED_PILE = 10.0


def damped(count: np.ndarray, full: float = 1.0) -> np.ndarray:
    """Return the total weight of `count` repeats: linear up to `full`, and logarithmic beyond."""
    weights, beyond = np.minimum(count, full), np.flatnonzero(count > full)
    weights[beyond] += full * np.log(count[beyond] / full)
    return weights


def item_weights(items: ItemWords, used: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return a weight of at most 1 for each item, and sentences on what was damped."""
    prolific = float(max(_PROLIFIC_ITEMS, _PROLIFIC_SHARE * used.sum()))
    repeats = [("one spot", spot_codes(items.layer), 1.0, _LOGGED_PILE)]
    repeats += [(shared, codes, prolific, prolific) for shared, codes in items.groups.items()]
    weights, notes = used.astype(np.float32), []
    for shared, codes, full, logged in repeats:
        member = used & (codes >= 0)
        sizes = np.bincount(codes[member])
        size = sizes[codes[member]]
        weights[member] = np.minimum(weights[member], damped(size, full) / size)
        if len(large := sizes[sizes > logged]):
            notes.append(
                f"Damped {large.sum():,} items that share {shared} with many others: "
                f"the largest group, of {large.max():,}, counts as {damped(large, full).max():,.0f}."
            )
    return weights, notes


def spot_codes(layer: Layer) -> np.ndarray:
    """Give one code to the items at the same coordinates."""
    # Sorting one hash per point is several times faster than sorting pairs.
    bits = np.nan_to_num(layer.centres()).view(np.uint64)
    return np.unique(bits[:, 0] * np.uint64(0x9E3779B97F4A7C15) + bits[:, 1], return_inverse=True)[1]
