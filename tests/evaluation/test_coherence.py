from math import log, sqrt

import numpy as np
import pytest
from scipy import sparse

from geotopo_core.evaluation import scoring as measures
from geotopo_core.utils.arrays import top_indices

VECTORS = {"tea": [2, 0], "cake": [3, 3], "bus": [0, 5], "restaurant": [3, 4], "null": [0, 0]}


def similarities(words_a, words_b):
    """One type per row of words."""
    a, b = (measures.unit_vectors(np.ravel(words), VECTORS) for words in (words_a, words_b))
    top_a, top_b = (np.arange(np.size(words)).reshape(np.shape(words)) for words in (words_a, words_b))
    return measures.cosines(a, top_a, b, top_b)


def test_top_words_are_ranked_with_ties_to_the_earlier_word():
    shares = np.array([[0.1, 0.4, 0.1, 0.4], [0.7, 0.05, 0.15, 0.1]])
    assert top_indices(shares, 3).tolist() == [[1, 3, 0], [0, 2, 3]]
    assert top_indices(np.ones((1, 30)), 3).tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("term", "word"),
    [
        ("Seafood Restaurant", "restaurant"),
        ("thai_restaurant", "restaurant"),
        ("Gym / Spa", "spa"),
        ("-", "-"),
    ],
)
def test_a_category_stands_by_its_last_word(term, word):
    assert measures.last_word(term) == word


def test_coherence_is_the_mean_over_types_of_the_mean_pairwise_cosine():
    words = [["tea", "cake", "bus"], ["Thai Restaurant", "sushi_restaurant", "tea"]]
    first, second = (sqrt(0.5) + 0 + sqrt(0.5)) / 3, (1 + 0.6 + 0.6) / 3
    assert measures.coherence(similarities(words, words)) == pytest.approx((first + second) / 2)


def test_association_takes_each_words_best_match():
    # tea is nearest to cake (0.707, against 0.6), and bus to restaurant (0.8, against 0.707).
    found = measures.association(similarities([["tea", "bus"]], [["cake", "restaurant"]]))
    assert found == pytest.approx((sqrt(0.5) + 0.8) / 2)


def test_words_without_a_vector_are_skipped():
    words = [["tea", "zzz", "restaurant"], ["null", "zzz", "tea"]]
    assert measures.coherence(similarities(words, words)) == pytest.approx(0.6)
    assert measures.association(similarities([["bus", "zzz"]], [["zzz", "restaurant"]])) == pytest.approx(0.8)


def test_no_vectors_at_all_give_no_value():
    vectors, top = measures.unit_vectors(["a", "b"], {}), np.array([[0, 1]])
    assert np.isnan(measures.coherence(measures.cosines(vectors, top, vectors, top)))


def occurrences(rows):
    return sparse.csr_matrix(np.array(rows).T > 0, dtype=np.float32)


def test_npmi_counts_streets_with_words():
    # Of four streets with words, a is on three, b on two of those, and c alone on the last.
    streets = occurrences([[5, 1, 0], [1, 2, 0], [1, 0, 0], [0, 0, 9], [0, 0, 0]])
    top = np.array([[0, 1, 2]])
    a_b = log((2 / 4) / (3 / 4 * 2 / 4)) / -log(2 / 4)
    values = measures.npmi(streets, top, streets, top)
    assert values[0] == pytest.approx(np.array([[1, a_b, -1], [a_b, 1, -1], [-1, -1, 1]]))
    assert measures.coherence(values) == pytest.approx((a_b - 2) / 3)


def test_npmi_between_modalities_counts_streets_with_both():
    text = occurrences([[1, 0, 1], [0, 0, 1], [0, 1, 1]])
    venues = occurrences([[1, 0], [0, 1], [0, 0]])
    values = measures.npmi(text, np.array([[0, 1, 2]]), venues, np.array([[0, 1]]))
    assert values[0] == pytest.approx(np.array([[1, -1], [np.nan, np.nan], [0, 0]]), nan_ok=True)
    assert measures.association(values) == pytest.approx(0.5)
