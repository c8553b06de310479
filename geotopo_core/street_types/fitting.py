"""Any method's fit, and a saved model's use, behind one pair of functions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import row_sums
from ..defaults import streets as defaults
from ..errors import GeoTopoError
from ..options import check_choice, check_whole
from ..progress import Progress
from ..spatial.network import Network
from ..words.table import StreetWords
from .guides import Guide
from .model import ModalityModel, StreetModel, by_type
from .naming import name_types

_STORED_OPTIONS = ("n_types", "method", "random_state", "min_words", "alpha", "beta", "n_iter")
CHOICE_RULE = (
    "The score is how much knowing a street's type tells about it, in nats, less a fixed cost for each "
    "type. It rises while further types are real differences, and falls once they only split like streets."
)


@dataclass(frozen=True)
class Options:
    """The settings of a fit.

    `n_types` None lets the default method choose. `alpha`, `beta` and `n_iter` (sweeps) belong to
    the paper's methods. A street is typed only if it has `min_words` words in every layer of items.
    """

    n_types: int | None = defaults.N_TYPES
    method: str = defaults.METHOD
    random_state: int = defaults.SEED
    min_words: int = 0
    alpha: float = defaults.ALPHA
    beta: float = defaults.BETA
    n_iter: int = defaults.N_ITER
    n_jobs: int | None = None
    guides: Sequence[Guide] = ()

    def __post_init__(self) -> None:
        check_choice("method", self.method, defaults.METHODS)
        if self.n_types is not None:
            check_whole("n_types", self.n_types, 2, defaults.MAX_TYPES)
        check_whole("random_state", self.random_state)
        if self.method != "geotopo" and (self.n_types is None or self.guides):
            wish = (
                "choose the number of types"
                if self.n_types is None
                else "follow seed words or example streets"
            )
            raise GeoTopoError(f"Only the method 'geotopo' can {wish}; '{self.method}' cannot.")
        if len(self.guides) > (self.n_types or defaults.MAX_TYPES):
            raise GeoTopoError(f"{len(self.guides)} types are guided, but n_types is only {self.n_types}.")
        if len({guide.name for guide in self.guides}) < len(self.guides):
            raise GeoTopoError("Two guided types have the same name. Give each its own.")


@dataclass(frozen=True, eq=False)
class Typing:
    """A model with the shares that it gives to some streets; a row of zeros is an untyped street.

    `trace` has rows of (step, score). `choice` scores each number of types that was tried.
    """

    model: StreetModel
    shares: np.ndarray
    trace: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    choice: dict[int, float] = field(default_factory=dict)
    converged: bool | None = None


def fit_types(words: Sequence[StreetWords], network: Network, options: Options, progress: Progress) -> Typing:
    admitted = admitted_streets(words, options.min_words)
    seen = [_without_rows(counted(w, options.method), ~admitted) for w in words]
    _require_data(words, seen, options)
    network.prepare(progress.part(0, 0.05), connections=options.method == "geotopo")
    primary = words[0].name if options.method == "3dlda" else None
    stored = {name: np.array(getattr(options, name)).item() for name in _STORED_OPTIONS}
    extra: dict[str, Any] = {}
    if options.method == "geotopo":
        from .mixture import StreetMixture

        estimator: Any = StreetMixture(options.n_types, options.guides, options.random_state)
        shares = estimator.fit(words, network, admitted, progress.part(0.05, 0.97)).shares_
        extra = {"choice": estimator.choice_, "converged": estimator.converged_}
    else:
        estimator = _sampler(options, words)
        estimator.fit(
            {w.name: counts for w, counts in zip(words, seen, strict=True)},
            progress=progress.part(0.05, 0.97),
        )
        shares = estimator.shares_ * _has_any(words, seen, primary)[:, None]

    modalities = [
        ModalityModel(
            w.name,
            w.kind,
            w.weight,
            w.recipe,
            w.vocabulary,
            estimator.word_shares_[w.name],
            row_sums(m) @ shares,
        )
        for w, m in zip(words, seen, strict=True)
    ]
    progress(0.98)
    n_types = shares.shape[1]
    parameters = getattr(estimator, "parameters_", {})
    model = StreetModel(options.method, [""] * n_types, modalities, np.arange(n_types), stored, parameters)
    model = replace(
        model, names=name_types(model, words, shares, network, [guide.name for guide in options.guides])
    )
    return Typing(model, shares, np.asarray(estimator.trace_, float).reshape(-1, 2), **extra)


def apply_types(
    model: StreetModel, words: Sequence[StreetWords], network: Network, n_jobs: int | None, progress: Progress
) -> Typing:
    """`words` are some of the model's modalities, under its names and in its vocabularies."""
    options = Options(**{**model.options, "n_types": len(model.type_of), "n_jobs": n_jobs})
    admitted = admitted_streets(words, options.min_words)
    seen = [_without_rows(counted(w, model.method), ~admitted) for w in words]
    primary = model.modalities[0].name if model.method == "3dlda" else None
    if not _has_any(words, seen, primary).any():
        raise GeoTopoError(
            "No street has a word that the model knows. Give layers like those it was fitted on."
        )
    if model.method == "geotopo":
        from .mixture import apply_mixture

        network.prepare(progress.part(0, 0.2), connections=True)
        shares = apply_mixture(model, words, network, admitted, progress.part(0.2, 1))
    else:
        sampler = _sampler(options, model.modalities)
        sampler.word_shares_ = {modality.name: modality.word_shares for modality in model.modalities}
        counts = {
            m.name: sparse.csr_matrix((len(admitted), len(m.vocabulary)), dtype=np.int32)
            for m in model.modalities
        }
        counts |= {w.name: matrix for w, matrix in zip(words, seen, strict=True)}
        shares = sampler.transform(counts, progress=progress) * _has_any(words, seen, primary)[:, None]
    return Typing(model, by_type(shares, model.type_of))


def counted(words: StreetWords, method: str) -> sparse.csr_matrix:
    """The matrix that a method reads."""
    return words.evidence if method == "geotopo" else words.counts


def admitted_streets(words: Sequence[StreetWords], min_words: int) -> np.ndarray:
    """The paper's filter. A street field has one word a street, so it takes no part."""
    admitted = np.ones(words[0].counts.shape[0], bool)
    for modality in words:
        if min_words and modality.kind != "field":
            admitted &= row_sums(modality.counts) >= min_words
    return admitted


def _without_rows(matrix: sparse.csr_matrix, rows: np.ndarray) -> sparse.csr_matrix:
    if not rows.any():
        return matrix
    matrix = matrix.copy()
    matrix.data[np.repeat(rows, np.diff(matrix.indptr))] = 0
    matrix.eliminate_zeros()
    return matrix


def _has_any(
    words: Sequence[StreetWords], seen: Sequence[sparse.csr_matrix], only: str | None = None
) -> np.ndarray:
    """The streets with a word that counts. 3D-LDA reads `only` its primary modality."""
    counts = [w.weight > 0 if only is None else w.name == only for w in words]
    return np.any([(m.getnnz(axis=1) > 0) & c for m, c in zip(seen, counts, strict=True)], axis=0)


def _require_data(words: Sequence[StreetWords], seen: Sequence[sparse.csr_matrix], options: Options) -> None:
    with_data = int(_has_any(words, seen).sum())
    needed = options.n_types or max(2, len(options.guides))
    if with_data >= needed:
        return
    if not any(modality.weight for modality in words):
        raise GeoTopoError("Every modality has a weight of 0. Give at least one a larger weight.")
    cure = "Turn off the filter on words" if options.min_words else "Add data, raise the distance"
    found = " ".join(f"'{w.name}': {' '.join(w.tally.sentences())}" for w in words)
    raise GeoTopoError(
        f"Only {with_data} streets have any word, too few for {needed} types. "
        f"{cure} or ask for fewer types. {found}"
    )


def _sampler(options: Options, modalities: Sequence[StreetWords] | Sequence[ModalityModel]) -> Any:
    from .baselines import CombinedLDA, ThreeDLDA
    from .wmlda import WMLDA

    settings = {
        key: getattr(options, key) for key in ("n_types", "alpha", "beta", "n_iter", "n_jobs", "random_state")
    }
    if options.method == "wmlda":
        return WMLDA(weights={modality.name: modality.weight for modality in modalities}, **settings)
    return {"clda": CombinedLDA, "3dlda": ThreeDLDA}[options.method](**settings)
