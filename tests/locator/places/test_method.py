import numpy as np
import pytest
from scipy import sparse

from geotopo_core.geodesy import sphere
from geotopo_core.locator.places.decision import credible_radius, decide
from geotopo_core.locator.places.index import EncodedPhotos, PlaceIndex
from geotopo_core.locator.places.posterior import Posterior
from geotopo_core.locator.places.scorer import Scorer, train_scorer
from geotopo_core.locator.places.term_counts import AUTHORS, COVER, MASS, count_terms
from geotopo_core.locator.places.tree import grow_tree
from geotopo_core.progress import QUIET
from tests.photo_album import WORLD, album


@pytest.fixture(scope="module")
def photos():
    made = album(120, spots=WORLD, scatter_m=500)
    terms = sparse.csr_matrix((np.random.default_rng(0).random((120, 6)) < 0.3).astype(np.float32))
    authors = np.unique(made.authors, return_inverse=True)[1]
    return EncodedPhotos(made.lonlat, terms, (made.visual / 5).astype(np.float32), authors)


def test_children_divide_their_parent(photos):
    tree = grow_tree(photos.lonlat, np.ones(120), [0])
    assert sorted(tree.order) == list(range(120))
    for place in np.flatnonzero(np.diff(tree.first)):
        children = np.arange(tree.first[place], tree.first[place + 1])
        assert [*tree.start[children], tree.stop[place]] == [tree.start[place], *tree.stop[children]]
    assert sphere.great_circle_m(sphere.to_lonlat(tree.centre[tree.leaf]), photos.lonlat).max() < 50


def test_a_million_photos_on_one_spot_are_one_place():
    assert len(grow_tree(np.full((10**6, 2), 12.5), np.ones(10**6), [0]).parent) == 1


def test_usage_equals_a_count_by_hand(photos):
    tree, has = grow_tree(photos.lonlat, np.ones(120), [0]), photos.terms.toarray() > 0
    term_counts = count_terms(tree, photos.terms, photos.authors, QUIET)
    for term in range(6):
        expected = {}
        for place in range(len(tree.parent)):
            inside = np.isin(np.arange(120), tree.order[tree.start[place] : tree.stop[place]])
            users = [photos.authors == author for author in set(photos.authors[inside & has[:, term]])]
            if users:
                mass = sum(inside[own & has[:, term]].mean() for own in users)
                expected[place] = len(users), mass, np.mean([has[own & inside, term].mean() for own in users])
        entries = slice(*term_counts.starts[term : term + 2])
        assert term_counts.place[entries].tolist() == list(expected)
        np.testing.assert_allclose(
            term_counts.counts[entries][:, [AUTHORS, MASS, COVER]], list(expected.values()), 1e-5
        )


def test_gradients_equal_finite_differences(photos):
    index = PlaceIndex(photos, np.zeros((6, 2), np.float32), [0])
    (batch,) = index.batches(photos.take(np.arange(12)))
    scorer, rng = train_scorer([batch], 10, 3, [0], QUIET), np.random.default_rng(1)

    def loss(part_at, change):
        moved = Scorer(*(part + change if at == part_at else part for at, part in enumerate(scorer)))
        return -batch.weights.astype(float) @ np.log(moved.probabilities(batch.choices)[batch.right])

    for part_at, gradient in enumerate(scorer.gradients(batch)):
        change = (3e-4 * np.sign(gradient) * rng.random(gradient.shape)).astype(np.float32)
        assert (loss(part_at, change) - loss(part_at, -change)) / 2 == pytest.approx(
            (gradient * change).sum(), rel=0.03
        )


def test_a_posterior_sums_to_one(photos):
    index = PlaceIndex(photos, np.zeros((6, 2), np.float32), [0])
    posterior = index.posterior(index.queries(photos), train_scorer([], 10, 0, [0], QUIET))
    np.testing.assert_allclose(posterior.total(1), 1, 1e-5)


def test_the_answer_is_at_a_likely_place_and_not_between_two():
    # The likeliest single place is far from the two that agree.
    lonlat = np.array([(100.0, 0), (2.35, 48.85), (2.36, 48.85)])
    points, _ = decide(posterior_of(lonlat, np.zeros(3), [0.4, 0.35, 0.25]))
    assert sphere.great_circle_m(sphere.to_lonlat(points[0]), lonlat[1:]).min() < 30


def test_the_credible_radius_holds_four_fifths_of_a_kernel():
    posterior = posterior_of(np.array([(2.35, 48.85)]), np.array([1e-3]), [1.0])
    assert credible_radius(posterior, posterior.centre)[0] == pytest.approx(2e-3, 0.03)


def posterior_of(lonlat, spreads, shares):
    n = len(lonlat)
    return Posterior(
        np.array([0, n]), sphere.to_vectors(lonlat), spreads, spreads, np.zeros(n, np.int64), np.array(shares)
    )
