import numpy as np

from geotopo_core.network.orienteering import RewardGraph, find_walks


def random_grid(seed, side=5):
    rng, junctions = np.random.default_rng(seed), np.arange(side * side).reshape(side, side)
    pairs = [np.column_stack([each[:-1].ravel(), each[1:].ravel()]) for each in (junctions, junctions.T)]
    ends = np.vstack([*pairs, pairs[0][:3], [[7, 7]]])
    return RewardGraph(ends, rng.uniform(50, 150, len(ends)), rng.choice([-1.0, 0, 0, 1, 1], len(ends)))


def every_walk(network, passed, edges, end, metres):
    if passed[-1] == end:
        yield np.array(edges)
        return
    for edge in np.flatnonzero((network.ends == passed[-1]).any(axis=1) & (network.lengths <= metres)):
        if (there := network.ends[edge].sum() - passed[-1]) not in passed:
            yield from every_walk(
                network, [*passed, there], [*edges, edge], end, metres - network.lengths[edge]
            )


def test_walks_are_sound_and_nearly_always_the_best_of_all():
    best = []
    for seed in range(20):
        network = random_grid(seed)
        shortest, walk = find_walks(network, 1, 18, 0.7)
        budget, passed = 1.7 * network.lengths[shortest].sum(), network.junctions_along(walk, 1)
        walks = list(every_walk(network, [1], [], 18, budget))
        assert network.lengths[shortest].sum() == min(network.lengths[each].sum() for each in walks)
        assert walk.tolist() in [each.tolist() for each in walks]
        assert len(set(passed)) == len(passed)
        best.append(network.scores[walk].sum() == max(network.scores[each].sum() for each in walks))
    assert np.mean(best) >= 0.9
