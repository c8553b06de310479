"""The two topic models that the street paper compares WM-LDA with. Both ignore `weights`."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from ..errors import GeoTopoError
from ..progress import Progress
from .lda.sampler import Chain
from .lda.wmlda import WMLDA, Corpus, Matrices

_CELLS_PER_CHUNK = 4_000_000


class CombinedLDA(WMLDA):
    """Ordinary LDA on all modalities joined into one vocabulary.

    `word_shares_` holds each modality's columns of the one phi, so a type's shares sum to 1 over all
    modalities together.
    """

    def _corpus(self, matrices: Matrices) -> Corpus:
        return [sparse.csr_array(sparse.hstack(list(matrices.values()), format="csr"))], np.ones(1)


class ThreeDLDA(WMLDA):
    """3D-LDA (Roller and Schulte im Walde, 2013), with the street paper's pairing by TF-IDF.

    The first modality is the primary one. Each of its tokens forms a tuple with its word's partner in
    each other modality, and the tuple takes one type. So only primary words give a street its shares.
    """

    def _corpus(self, matrices: Matrices) -> Corpus:
        return list(matrices.values())[:1], np.ones(1)

    def _make_chain(self, matrices: Matrices, progress: Progress, **_: Any) -> Chain:
        if len(matrices) not in (2, 3):
            raise GeoTopoError(
                f"3D-LDA needs a primary modality and one or two others, but there are {len(matrices)} in "
                "all. Give it two or three, or choose another method."
            )
        (primary_name, primary), *others = matrices.items()
        for name, matrix in others:
            if not (np.diff(primary.indptr).astype(bool) & np.diff(matrix.indptr).astype(bool)).any():
                raise GeoTopoError(
                    f"3D-LDA pairs the words of {primary_name!r} with those of {name!r}, but no street has "
                    "both. Leave that modality out, or choose another method."
                )
        partners = np.column_stack([pair_words(primary, matrix, progress) for _, matrix in others])
        sizes = [matrix.shape[1] for _, matrix in others]
        return super()._make_chain(matrices, progress, partners=partners, partner_sizes=sizes)


def pair_words(primary: sparse.csr_array, other: sparse.csr_array, progress: Progress) -> np.ndarray:
    """Return, for each primary word, the other modality's word of highest TF-IDF on its streets.

    Of equal scores, the commoner word wins; so a word that never meets one gets the commonest.
    """
    n_streets, n_words = other.shape
    on_streets = np.bincount(other.indices, minlength=n_words)
    commonest_first = np.argsort(-on_streets, kind="stable")
    idf = np.log(n_streets / np.maximum(on_streets[commonest_first], 1))
    ranked = other[:, commonest_first]
    streets_of = sparse.csr_array(primary.T > 0, dtype=np.int32)
    # Chunks are bounded both in the products they take and in the scores they hold.
    cost = np.cumsum(streets_of @ np.diff(other.indptr).astype(np.int64) // 16 + n_words)
    bounds = np.flatnonzero(np.diff(cost // _CELLS_PER_CHUNK, prepend=-1, append=-1))
    partners = np.empty(primary.shape[1], np.int64)
    for first, stop in pairwise(bounds):
        progress.check()
        partners[first:stop] = ((streets_of[first:stop] @ ranked).toarray() * idf).argmax(axis=1)
    return commonest_first[partners]
