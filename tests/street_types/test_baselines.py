import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score

import geotopo_core as gt
from geotopo_core.progress import QUIET
from geotopo_core.street_types import baselines
from geotopo_core.street_types.baselines import CombinedLDA, ThreeDLDA, pair_words
from tests.street_types.lda.plain_sampler import planted

COUNTS, SHARES, _ = planted(600, 4, {"text": (200, 30), "venues": (30, 4), "photos": (50, 10)})


def test_combined_lda_is_wmlda_on_one_joined_modality():
    joined = {"all": sparse.hstack(list(COUNTS.values()))}
    combined, plain = CombinedLDA(4, n_iter=20).fit(COUNTS), gt.WMLDA(4, n_iter=20).fit(joined)
    assert np.array_equal(combined.shares_, plain.shares_)
    assert np.array_equal(combined.word_shares_["venues"], plain.word_shares_["all"][:, 200:230])
    assert np.array_equal(combined.transform(COUNTS), plain.transform(joined))


def test_three_d_lda_recovers_planted_types_and_uses_only_partners():
    model = ThreeDLDA(4, n_iter=100).fit(COUNTS)
    for shares in (model.shares_, model.transform(COUNTS)):
        assert adjusted_mutual_info_score(SHARES.argmax(axis=1), shares.argmax(axis=1)) > 0.7
    for name in ("venues", "photos"):
        np.testing.assert_allclose(model.word_shares_[name].sum(axis=1), 1)
        assert set(model.top_words(name, 1).ravel()) <= set(pair_words(COUNTS["text"], COUNTS[name], QUIET))


def test_pairing_prefers_a_telling_word_to_one_that_is_everywhere():
    text = sparse.csr_array([[1, 0, 0], [9, 1, 0], [0, 1, 0], [0, 0, 0]])
    venues = sparse.csr_array([[1, 5, 0], [0, 5, 0], [0, 5, 2], [0, 5, 0]])
    assert pair_words(text, venues, QUIET).tolist() == [0, 2, 1]


def test_pairing_is_the_papers_formula(monkeypatch):
    monkeypatch.setattr(baselines, "_CELLS_PER_CHUNK", 500)
    text, venues = COUNTS["text"].toarray(), COUNTS["venues"].toarray()
    rarity = np.log(len(venues) / np.maximum((venues > 0).sum(axis=0), 1))
    for word, partner in enumerate(pair_words(COUNTS["text"], COUNTS["venues"], QUIET)):
        scores = venues[text[:, word] > 0].sum(axis=0) * rarity
        assert scores[partner] == scores.max()


@pytest.mark.parametrize(
    ("counts", "reason"),
    [
        ({"text": [[1]]}, "one or two others, but there are 1"),
        ({name: [[1]] for name in "abcd"}, "one or two others, but there are 4"),
        ({"text": [[1], [0]], "venues": [[0], [1]]}, "'text' with those of 'venues', but no street has both"),
    ],
)
def test_three_d_lda_says_why_it_cannot_apply(counts, reason):
    with pytest.raises(gt.GeoTopoError, match=reason):
        ThreeDLDA(2).fit(counts)
