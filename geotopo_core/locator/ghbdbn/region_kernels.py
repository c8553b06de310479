"""The inner loops of the region sampler. Each works on a block of photos, in place."""

import numpy as np
from numba import njit

# A choice this many nats less probable than another one is never drawn.
_NEGLIGIBLE = 15.0
_BLOCK = 16
# The photos' words, those words' topics, and the photos' leaves.
Photos = tuple[np.ndarray, np.ndarray, np.ndarray]


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _draw(weights: np.ndarray, uniform: float) -> int:
    """Draw an index in proportion to float32 weights. Whole blocks are skipped by their sum."""
    total = np.float32(0)
    for index in range(len(weights)):
        total += weights[index]
    left, start = np.float32(uniform) * total, 0
    while start + _BLOCK < len(weights):
        block, total = weights[start : start + _BLOCK], np.float32(0)
        for index in range(_BLOCK):
            total += block[index]
        if left < total:
            break
        left -= total
        start += _BLOCK
    for index in range(start, len(weights)):
        left -= weights[index]
        if left < 0:
            return index
    return len(weights) - 1


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def sample_topics(
    photos: Photos,
    inherited: np.ndarray,
    word_topics: np.ndarray,
    topic_totals: np.ndarray,
    eta: float,
    tables: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Draw each word's topic with phi and the photo's own shares integrated out, and count the tables.

    `inherited` is epsilon times each node's shares. The first word of a photo without content is -1.
    """
    (words, topics, leaves), (n_words, n_topics) = photos, word_topics.shape
    smoothing, mass = np.float32(eta), np.float32(eta * n_words)
    own, weights = np.empty(n_topics, np.float32), np.empty(n_topics, np.float32)
    inverse = np.empty(n_topics, np.float32)
    for topic in range(n_topics):
        inverse[topic] = 1 / (topic_totals[topic] + mass)
    for photo in range(len(words)):
        if words[photo, 0] < 0:
            continue
        prior = inherited[leaves[photo]]
        own[:] = 0
        for topic in topics[photo]:
            own[topic] += 1
        for slot in range(words.shape[1]):
            counts, topic = word_topics[words[photo, slot]], int(topics[photo, slot])
            own[topic] -= 1
            counts[topic] -= 1
            topic_totals[topic] -= 1
            inverse[topic] = 1 / (topic_totals[topic] + mass)
            for other in range(n_topics):
                weights[other] = (own[other] + prior[other]) * (counts[other] + smoothing) * inverse[other]
            topics[photo, slot] = topic = _draw(weights, rng.random())
            own[topic] += 1
            counts[topic] += 1
            topic_totals[topic] += 1
            inverse[topic] = 1 / (topic_totals[topic] + mass)
        for topic in topics[photo]:
            own[topic] -= 1
            tables[leaves[photo], topic] += rng.random() * (prior[topic] + own[topic]) <= prior[topic]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def sample_paths(
    points: np.ndarray,
    photos: Photos,
    size: int,
    nodes: tuple,
    branching: float,
    narrowing: tuple[float, float],
    rng: np.random.Generator,
) -> int:
    """Draw each photo's path by eq. 11. Returns the number of nodes, which have spare room beyond `size`.

    A leaf (`height` 0) stands for itself, and any other node for a new branch below it. The rows of
    `gaussians` are the mean, two whitening axes and the log of the density's peak. `narrowing` is how much
    a new leaf, and any other new node, shrinks the Gaussian that it was drawn from.
    """
    (words, topics, leaves), (parent, height, count, gaussians, inherited) = photos, nodes
    scores, weights = np.empty(len(parent)), np.empty(len(parent), np.float32)
    options = np.empty(len(parent), np.int64)
    seen, ranks = np.zeros(inherited.shape[1], np.float32), np.empty(topics.shape[1], np.float32)
    for photo in range(len(points)):
        node = leaves[photo]
        while node >= 0:
            count[node] -= 1
            node = parent[node]
        # No leaf can fit the topics better than their own frequencies do.
        own, upper_bound = topics[photo, : topics.shape[1] if words[photo, 0] >= 0 else 0], 0.0
        for slot in range(len(own)):
            ranks[slot] = seen[own[slot]]
            seen[own[slot]] += 1
        for topic in own:
            if seen[topic]:
                upper_bound += float(seen[topic] * np.log(seen[topic] / len(own)))
                seen[topic] = 0
        total, norm = 0.0, 1.0
        for topic in range(len(seen)):
            total += inherited[0, topic]
        for slot in range(len(own)):
            norm *= total + slot

        _log_densities(points[photo], gaussians, scores[:size])
        best, n_options = -1e300, 0
        # The photo's last leaf goes first, since its score rules out most others.
        for turn in range(-1, size):
            node = leaves[photo] if turn < 0 else turn
            if scores[node] + upper_bound < best - _NEGLIGIBLE or turn == leaves[photo]:
                continue
            if (count[node] == 0 and node > 0) or size + height[node] > len(parent):
                continue
            probability, above = branching / (count[node] + branching) if height[node] else 1.0, node
            while above > 0:
                probability *= count[above] / (count[parent[above]] + branching)
                above = parent[above]
            for slot in range(len(own)):
                probability *= inherited[node, own[slot]] + ranks[slot]
            scores[node] += np.log(probability / norm + 1e-300)
            best = max(best, scores[node])
            options[n_options] = node
            n_options += 1
        for option in range(n_options):
            weights[option] = np.exp(scores[options[option]] - best)
        node = options[_draw(weights[:n_options], rng.random())]

        while height[node]:
            parent[size], height[size], count[size] = node, height[node] - 1, 0
            for topic in range(len(seen)):
                inherited[size, topic] = inherited[node, topic]
            _copy_gaussian(
                points[photo], gaussians, node, size, narrowing[1] if height[size] else narrowing[0]
            )
            node = size
            size += 1
        leaves[photo] = node
        while node >= 0:
            count[node] += 1
            node = parent[node]
    return size


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _log_densities(point: np.ndarray, gaussians: np.ndarray, out: np.ndarray) -> None:
    x, y, z, g = point[0], point[1], point[2], gaussians
    for node in range(len(out)):
        cosine = g[0, node] * x + g[1, node] * y + g[2, node] * z
        first = g[3, node] * x + g[4, node] * y + g[5, node] * z
        second = g[6, node] * x + g[7, node] * y + g[8, node] * z
        out[node] = g[9, node] - (first * first + second * second + 1e-9) / max(1 + cosine, 1e-15)


@njit(cache=True, nogil=True, error_model="numpy")
def _copy_gaussian(
    point: np.ndarray, gaussians: np.ndarray, source: int, target: int, narrowing: float
) -> None:
    """Give node `target` the narrowed Gaussian of `source`, moved to `point` by parallel transport."""
    cosine = 0.0
    for i in range(3):
        cosine += gaussians[i, source] * point[i]
        gaussians[i, target] = point[i]
    for axis in (3, 6):
        along = 0.0
        for i in range(3):
            along += gaussians[axis + i, source] * point[i] / max(1 + cosine, 1e-15)
        for i in range(3):
            carried = gaussians[axis + i, source] - along * (gaussians[i, source] + point[i])
            gaussians[axis + i, target] = carried * narrowing
    gaussians[9, target] = gaussians[9, source] + 2 * np.log(narrowing)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def resample_words(
    words: np.ndarray,
    topics: np.ndarray,
    probabilities: np.ndarray,
    phi: np.ndarray,
    odds: np.ndarray,
    exp_weights: np.ndarray,
    word_bias: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """One Metropolis-Hastings step per word: propose from eq. 2 times phi, and accept against eq. 12.

    `odds` are those of eq. 3 given the photo's words. `exp_weights` has shape (n_words, n_joint_units).
    The joint units' own states cancel between the proposal and the target.
    """
    weights, moved = np.empty(phi.shape[1], np.float32), np.empty(odds.shape[1], np.float32)
    for photo in range(len(words)):
        current, proposal = odds[photo], probabilities[photo]
        for slot in range(words.shape[1]):
            topic_words = phi[topics[photo, slot]]
            for word in range(len(weights)):
                weights[word] = proposal[word] * topic_words[word]
            old, new = words[photo, slot], _draw(weights, rng.random())
            if new == old:
                continue
            gained, lost, ratio = exp_weights[new], exp_weights[old], 1.0
            for unit in range(len(moved)):
                moved[unit] = current[unit] * gained[unit] / lost[unit]
                ratio *= (np.float32(1) + current[unit]) / (np.float32(1) + moved[unit])
            if rng.random() < ratio * np.exp(word_bias[old] - word_bias[new]):
                words[photo, slot] = new
                for unit in range(len(moved)):
                    current[unit] = moved[unit]
