"""WM-LDA's sampler written straight from the paper's eq. 2: slow, and plain enough to check by eye."""

import numpy as np
from scipy import sparse
from scipy.special import gammaln


class PlainSampler:
    """`matrices` are dense, streets x words. `types[l]` lists the type of each of `tokens[l]`."""

    def __init__(self, matrices, weights, n_types, alpha, beta, seed):
        self.weights, self.n_types, self.alpha, self.beta = np.array(weights, float), n_types, alpha, beta
        self.random = np.random.default_rng(seed)
        self.tokens = [np.repeat(np.argwhere(matrix), matrix[matrix > 0], axis=0) for matrix in matrices]
        self.lengths = np.array([matrix.sum(axis=1) for matrix in matrices])
        self.street_counts = np.zeros((len(matrices), len(matrices[0]), n_types), int)
        self.word_counts = [np.zeros((matrix.shape[1], n_types), int) for matrix in matrices]
        self.types = [self.random.integers(n_types, size=len(tokens)) for tokens in self.tokens]
        for modality, tokens in enumerate(self.tokens):
            for token in range(len(tokens)):
                self.count(modality, token, 1)

    def count(self, modality, token, change):
        (street, word), kind = self.tokens[modality][token], self.types[modality][token]
        self.street_counts[modality, street, kind] += change
        self.word_counts[modality][word, kind] += change

    def conditional(self, modality, token):
        """a times b for each type, once the token has left the counts."""
        street, word = self.tokens[modality][token]
        lambdas = self.weights * (self.lengths[:, street] > 0)
        counts = self.street_counts[:, street]
        a = (
            lambdas
            / lambdas.sum()
            @ ((counts + self.alpha) / (counts + self.alpha).sum(axis=1, keepdims=True))
        )
        words = self.word_counts[modality]
        b = (words[word] + self.beta) / (words.sum(axis=0) + len(words) * self.beta)
        return a * b

    def sweep(self):
        """Returns the mean log probability of a token given the others."""
        logs = []
        for modality, tokens in enumerate(self.tokens):
            for token in range(len(tokens)):
                self.count(modality, token, -1)
                running = np.cumsum(self.conditional(modality, token))
                self.types[modality][token] = np.searchsorted(running, self.random.random() * running[-1])
                self.count(modality, token, 1)
                logs.append(np.log(running[-1]))
        return np.mean(logs)


def log_evidence(counts, prior):
    """The log probability of sequences with these counts, one to a row, under a symmetric Dirichlet."""
    mass = counts.shape[1] * prior
    cells = (gammaln(counts + prior) - gammaln(prior)).sum()
    return cells + (gammaln(mass) - gammaln(counts.sum(axis=1) + mass)).sum()


def planted(n_streets, n_types, shapes, seed=0):
    """Counts, true shares and true word shares. `shapes` maps a modality to (words, tokens a street)."""
    random = np.random.default_rng(seed)
    shares = random.dirichlet(np.full(n_types, 0.1), n_streets)
    word_shares = {name: random.dirichlet(np.full(size, 0.05), n_types) for name, (size, _) in shapes.items()}
    counts = {
        name: sparse.csr_array(random.poisson(length * shares @ word_shares[name]), dtype=np.int32)
        for name, (_, length) in shapes.items()
    }
    return counts, shares, word_shares
