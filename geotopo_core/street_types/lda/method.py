"""The street paper's three topic models as methods of finding street types."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ...errors import GeoTopoError
from ...features.street_data import StreetData
from ...features.words.table import StreetWords
from ...progress import Progress
from ..baselines import CombinedLDA, ThreeDLDA
from ..method import Fit, Options, require_data, unnamed_model
from ..model import ModalityModel, StreetModel
from ..naming import name_types
from .wmlda import WMLDA

Modalities = Sequence[StreetWords | ModalityModel]

_ESTIMATORS = {"wmlda": WMLDA, "clda": CombinedLDA, "3dlda": ThreeDLDA}


def fit_topics(data: StreetData, options: Options, progress: Progress) -> Fit:
    """Sample the topics, and name them."""
    counts = _admitted_counts(data, options.min_words, progress.paused())
    require_data(_with_words(counts, data.words), data, options)
    sampler = _sampler(vars(options), data.words).fit(counts, progress=progress)
    shares = sampler.shares_
    shares[~_with_words(counts, data.words, options.method)] = 0
    model = unnamed_model(data.words, counts, sampler.word_shares_, shares, options)
    names = name_types(data, data.graph.on_roads(shares), model.uses, progress=progress.paused())
    return replace(Fit.from_shares(replace(model, names=names), shares), trace=sampler.trace_)


def apply_topics(model: StreetModel, data: StreetData, n_jobs: int | None, progress: Progress) -> Fit:
    """Infer the shares of the model's topics. The words are in the model's names and vocabularies."""
    n_streets, n_topics = len(data.graph.streets), len(model.type_of) - model.n_added
    counts = {m.name: sparse.csr_matrix((n_streets, len(m.vocabulary))) for m in model.modalities}
    counts |= _admitted_counts(data, model.options["min_words"], progress.paused())
    typed = _with_words(counts, model.modalities, model.method)
    if not typed.any():
        raise GeoTopoError(
            "No street has a word that the model knows. Give layers like those it was fitted on."
        )
    sampler = _sampler(model.options | {"n_types": n_topics, "n_jobs": n_jobs}, model.modalities)
    sampler.word_shares_ = {modality.name: modality.word_shares[:n_topics] for modality in model.modalities}
    shares = sampler.transform(counts, progress=progress)
    shares[~typed] = 0
    return Fit.from_shares(model, shares)


def _sampler(options: dict[str, Any], modalities: Modalities) -> WMLDA:
    names = ("n_types", "alpha", "beta", "n_iter", "n_jobs", "random_state")
    weights = {modality.name: modality.weight for modality in modalities}
    return _ESTIMATORS[options["method"]](weights=weights, **{name: options[name] for name in names})


def _with_words(counts: dict[str, Any], modalities: Modalities, method: str = "") -> np.ndarray:
    """Mark the streets with a word that counts. In 3D-LDA, only the first modality's words give shares."""
    if method == "3dlda":
        return counts[modalities[0].name].getnnz(axis=1) > 0
    return np.any([(counts[m.name].getnnz(axis=1) > 0) & (m.weight > 0) for m in modalities], axis=0)


def _admitted_counts(data: StreetData, min_words: int, progress: Progress) -> dict[str, sparse.csr_matrix]:
    counts = {words.name: words.counts for words in progress.each(data.words)}
    if not min_words:
        return counts
    keep = sparse.diags(data.admitted(min_words), dtype=np.int32, format="csr")
    return {name: (keep @ matrix).sorted_indices() for name, matrix in counts.items()}
