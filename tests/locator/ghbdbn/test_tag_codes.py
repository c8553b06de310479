import numpy as np
import pytest
from scipy import optimize, sparse

from geotopo_core.errors import GeoTopoError
from geotopo_core.geodesy import sphere
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.ghbdbn.sphere_mixture import mixture_components
from geotopo_core.locator.ghbdbn.tag_codes import TagCodes, learn_tag_codes, sparse_codes
from geotopo_core.progress import QUIET


def tagged():
    """Twenty places. `spam` is one author's word at the first, and `sunset` is used all over."""
    place = np.repeat(np.arange(20), 21)
    tags = [[f"place{one}", "holiday"] for one in place]
    authors = np.arange(len(place))
    authors[:10] = 0
    for word, rows in (
        ("spam", range(10)),
        ("shared", range(11, 21)),
        ("sunset", range(0, 420, 21)),
        ("the", [7]),
    ):
        for row in rows:
            tags[row].append(word)
    return Collection.of(np.column_stack([place * 3.0, place]), tags, authors=authors)


def learn(word_vectors=None):
    return learn_tag_codes(tagged(), 20, word_vectors, np.random.default_rng(0), QUIET)


def test_stop_words_and_tags_on_over_a_tenth_of_the_photos_go():
    assert set(tagged().vocabulary) - set(learn().vocabulary) == {"the", "holiday"}


def test_a_code_is_strong_if_many_authors_use_the_tag_in_one_place():
    learned = learn()
    code = dict(zip(learned.vocabulary, learned.codes.toarray(), strict=True))
    assert len({code[f"place{one}"].argmax() for one in range(20)}) == 20
    assert code["shared"].argmax() == code["spam"].argmax() == code["place0"].argmax()
    assert code["shared"].max() > 5 * max(code["spam"].max(), code["sunset"].max())


def test_vectors_from_a_file_decide_the_codes(tmp_path):
    vectors = {f"place{one}": row for one, row in enumerate(np.eye(20))}
    vectors["sunset"] = vectors["place7"]
    path = tmp_path / "vectors.txt"
    path.write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in vectors.items()))
    learned = learn(str(path))
    code = dict(zip(learned.vocabulary, learned.codes.toarray(), strict=True))
    assert code.keys() == vectors.keys()
    np.testing.assert_allclose(code["sunset"], code["place7"], rtol=1e-6)

    path.write_text("chat 1 2\nchien 2 1\n")
    with pytest.raises(GeoTopoError, match="cover 0 of the 23 tags"):
        learn(str(path))


def test_sparse_codes_solve_the_lasso():
    rng = np.random.default_rng(0)
    atoms, vector = np.float32(rng.normal(size=(30, 20))), np.float32(rng.normal(size=20))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)

    def cost(code):
        return ((code @ atoms - vector) ** 2).sum() / 2 + 0.1 * np.linalg.norm(vector) * code.sum()

    best = optimize.minimize(cost, np.zeros(30), bounds=[(0, None)] * 30)
    code = sparse_codes(vector[None], atoms, 0.1, QUIET).toarray()[0]
    assert code.min() == 0 and cost(code) == pytest.approx(best.fun, rel=1e-3)


def test_pooling_takes_the_largest_code():
    codes = TagCodes(["a", "b"], sparse.csr_matrix(np.float32([[3, 1, 0], [2, 4, 0]])))
    pooled = codes.pooled(sparse.csr_matrix(np.float32([[1, 1], [0, 0]])))
    np.testing.assert_allclose(pooled, [[0.6, 0.8, 0], [0, 0, 0]], atol=1e-6)


def test_a_mixture_component_can_span_180_degrees():
    rng = np.random.default_rng(0)
    lonlat = np.repeat([[180, 10], [20, 40]], 50, axis=0) + rng.normal(0, 0.1, (100, 2))
    components = mixture_components(sphere.to_vectors(lonlat), 2, rng)
    assert components.tolist() == [components[0]] * 50 + [1 - components[0]] * 50
