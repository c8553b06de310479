"""The tags that set each region apart from the rest of its parent."""

import numpy as np

from ..defaults import ghbdbn as defaults
from .collection import Collection
from .regions import Regions
from .tag_counts import authors_per_place, usable_words


def characteristic_tags(tree: Regions, leaves: np.ndarray, photos: Collection) -> list[list[str]]:
    """Ranked by the authors who use a tag in the region, times the share of its uses that fall there."""
    words = usable_words(photos, max_share=1)
    tags, named = photos.tags[:, words], []
    for nodes in tree.paths(leaves):
        uses = authors_per_place(tags, photos.authors, nodes - nodes.min()).T.tocsr()
        totals = np.asarray(uses.sum(axis=0)).ravel()
        for start, stop in zip(uses.indptr[:-1], uses.indptr[1:], strict=True):
            used, count = uses.indices[start:stop], uses.data[start:stop]
            best = np.lexsort((used, -count * count / (totals[used] + 1)))[: defaults.REGION_TAGS]
            named.append([photos.vocabulary[word] for word in words[used[best]]])
    return named
