from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln

from geotopo_core.defaults.ghbdbn import Priors
from geotopo_core.geodesy import sphere
from geotopo_core.locator.ghbdbn import region_kernels as kernels
from geotopo_core.locator.ghbdbn.region_sampler import RegionSampler, first_tree, seat
from geotopo_core.locator.regions.tree import fit_regions, from_plane, posterior, summarise, to_plane

KM = 1000 / sphere.EARTH_RADIUS_M


def frame(lon, lat):
    """A place, and east and north there."""
    up = sphere.to_vectors(np.array([lon, lat], float))
    east = np.array([-np.sin(np.radians(lon)), np.cos(np.radians(lon)), 0])
    return up, np.stack([east, np.cross(up, east)])


@pytest.mark.parametrize("place", [(13, 51), (180, -17), (40, 90)])
def test_conjugate_update_against_worked_values(place):
    # In km: the mean is (2, 1), S = [[8, 2], [2, 2]], and the parent at (0, 0) has variances 10 and 20.
    # H = [[5, 0], [0, 10]] + S + 3/4 [[4, 2], [2, 1]], and eq. 6's factor is 5 / (4 * (4 + 3 - 1)).
    up, axes = frame(*place)
    points = from_plane(np.array([[0, 0], [2, 2], [4, 1]]) @ axes * KM, up)
    parent = axes.T @ np.diag([10, 20]) @ axes * KM**2
    priors = Priors(shrink=0.5, mean_strength=1, freedom=4)
    mean, covariance = posterior(*summarise(points, np.zeros(3, int), 1), up[None], parent[None], priors)
    np.testing.assert_allclose(to_plane(mean[0], up) @ axes.T / KM, [1.5, 0.75], atol=1e-5)
    expected = np.array([[16, 3.5], [3.5, 12.75]]) * 5 / 24
    np.testing.assert_allclose(axes @ covariance[0] @ axes.T / KM**2, expected, atol=2e-4)


def test_a_parents_shape_is_carried_along_the_great_circle():
    (start, here), (stop, there) = frame(0, 0), frame(120, 0)
    shape = np.array([[3, 1], [1, 2]]) * 1e-4
    priors = Priors(shrink=1, mean_strength=1e-12, freedom=2)
    parent = (here.T @ shape @ here)[None]
    _, covariance = posterior(np.ones(1), stop[None], np.zeros((1, 3, 3)), start[None], parent, priors)
    np.testing.assert_allclose(there @ covariance[0] @ there.T, shape, rtol=1e-5)


def test_the_mean_of_179_9_and_minus_179_9_is_180():
    points = sphere.to_vectors(np.array([[179.9, 0], [-179.9, 0]]))
    tree, _ = fit_regions([np.array([1, 1])], points, Priors())
    np.testing.assert_allclose(np.abs(tree.lonlat), [[180, 0], [180, 0]], atol=1e-9)


def test_the_prior_of_a_path_is_the_product_of_its_restaurants():
    points = sphere.to_vectors(np.random.default_rng(0).random((9, 2)))
    leaves = np.repeat([3, 4, 5], [4, 2, 3])
    tree, _ = fit_regions([leaves == 5, leaves], points, Priors())
    np.testing.assert_allclose(np.exp(tree.log_prior(1)[3:]), [0.6 * 4 / 7, 0.6 * 2 / 7, 0.3 * 3 / 4])


def planted(rng):
    """Three cities, one on 180 degrees and one on the pole. Two of a city's three spots share a place."""
    spots = np.array([[-25, 0], [25, 10], [25, 10]])
    truth = np.repeat(np.arange(9), 60)
    points = np.empty((len(truth), 3))
    for spot in range(9):
        up, axes = frame(*[(180, -17), (13, 51), (0, 90)][spot // 3])
        points[truth == spot] = from_plane((spots[spot % 3] + rng.normal(0, 2, (60, 2))) @ axes * KM, up)
    return points, 4 * truth[:, None] + rng.integers(4, size=(len(truth), 16)), truth


def agreement(found, truth):
    """The share of photos in the best one-to-one match, or less."""
    pairs = Counter(zip(found.tolist(), truth.tolist(), strict=True))
    best = {one: max((n, other) for (other, own), n in pairs.items() if own == one) for one in set(truth)}
    return sum({other: n for n, other in best.values()}.values()) / len(truth)


# Coordinates alone could reach 2/3. Splitting a leaf by content is slower than merging two.
@pytest.mark.parametrize(("start", "least"), [("one region", 0.85), ("too many regions", 0.95)])
def test_the_sampler_recovers_a_planted_tree(start, least):
    rng = np.random.default_rng(0)
    points, words, truth = planted(rng)
    one = [np.zeros(len(points))] * 2
    tree = one if start == "one region" else first_tree(points, 36, 2, rng)
    topics = rng.integers(20, size=words.shape)
    sampler = RegionSampler(points, words, topics, tree, 36, 20, rng)
    assert agreement(sampler.leaves, truth) < 0.5
    for _ in range(300):
        sampler.sweep()
    _, cities, spots = sampler.tree.paths(sampler.leaves)
    assert agreement(cities, truth // 3) > 0.98
    assert agreement(spots, truth) > least
    np.testing.assert_allclose(sampler.tree.shares.sum(axis=1), 1)


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_counts_add_up_at_any_depth(depth):
    rng = np.random.default_rng(1)
    points, words, _ = planted(rng)
    words[::3] = -1
    start = first_tree(points, 20, depth, rng)
    sampler = RegionSampler(points, words, words % 5, start, 36, 5, rng)
    sampler.priors = Priors(branching=50)
    for _ in range(5):
        sampler.sweep()
    tree = sampler.tree
    assert (tree.level[sampler.leaves] == depth).all()
    assert (tree.level[1:] == tree.level[tree.parent[1:]] + 1).all()
    below = np.bincount(tree.parent[1:], tree.count[1:], len(tree)) + np.bincount(sampler.leaves)
    assert below.tolist() == tree.count.tolist()


def test_a_path_is_drawn_by_eq_11():
    up, _ = frame(13, 51)
    parent = np.array([-1, 0, 1, 1, 0, 0])
    height = np.array([2, 1, 0, 0, 0, 0])
    count = np.array([9, 9, 6, 3, 0, 0])
    offsets, spreads = np.array([0.0, 1, 2, -1]), np.array([4.0, 3, 2, 1])
    gaussians = np.zeros((10, 6))
    for node in range(4):
        mean, own = frame(13, 51 + np.degrees(offsets[node] * KM))
        gaussians[:, node] = [*mean, *(own / (spreads[node] * KM)).ravel(), -2 * np.log(spreads[node])]
    inherited = np.float32([[2, 2], [3, 1], [1, 3], [3.5, 0.5], [0, 0], [0, 0]])
    topics, rng = np.int16([[0, 0, 1]]), np.random.default_rng(0)

    drawn = Counter()
    for _ in range(6000):
        leaves, parents = np.array([2]), parent.copy()
        state = parents, height.copy(), count.copy(), gaussians, inherited
        kernels.sample_paths(up[None], (topics, topics, leaves), 4, state, 1.5, (1.0, 1.0), rng)
        drawn[{4: 1, 5: 0}.get(leaves[0], leaves[0])] += 1

    a, b = inherited[:4].T
    prior = np.array([1.5, 8 * 1.5 / 9.5, 8 * 5 / 9.5, 8 * 3 / 9.5])
    expected = prior * a * (a + 1) * b * np.exp(-((offsets / spreads) ** 2) / 2) / spreads**2
    np.testing.assert_allclose(
        [drawn[node] / 6000 for node in range(4)], expected / expected.sum(), atol=0.02
    )


def test_topics_follow_the_enumerated_posterior():
    words, prior, eta = np.int16([[0, 0, 1]]), np.float32([[1.5, 0.5]]), 0.3
    expected = {}
    for state in product(range(2), repeat=3):
        counts = np.zeros((2, 2))
        np.add.at(counts, (words[0], state), 1)
        totals = counts.sum(axis=0)
        logs = gammaln(totals + prior).sum() + gammaln(counts + eta).sum() - gammaln(totals + 2 * eta).sum()
        expected[state] = np.exp(logs)

    topics, counts, totals = np.int16([[0, 0, 0]]), np.float32([[2, 0], [1, 0]]), np.array([3.0, 0])
    rng, seen = np.random.default_rng(0), Counter()
    for _ in range(10_000):
        kernels.sample_topics(
            (words, topics, np.array([0])), prior, counts, totals, eta, np.zeros((1, 2)), rng
        )
        seen[tuple(topics[0])] += 1e-4
    for state, weight in expected.items():
        assert seen[state] == pytest.approx(weight / sum(expected.values()), abs=0.02)


def test_tables_fill_as_in_a_chinese_restaurant():
    tables = seat(np.full((4000, 1), 5.0), np.full((4000, 1), 2.0), np.random.default_rng(0))
    assert tables.mean() == pytest.approx(sum(2 / (2 + seated) for seated in range(5)), abs=0.05)
