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

_ESTIMATORS = {"wmlda": WMLDA, "clda": CombinedLDA, "3dlda": ThreeDLDA}


def fit_topics(data: StreetData, options: Options, progress: Progress) -> Fit:
    """Sample the topics, and name them."""
    counts = _admitted_counts(data, options.min_words)
    require_data(_with_words(counts, data.words), data, options)
    data.graph.prepare(progress.paused())
    sampler = _sampler(vars(options), data.words).fit(counts, progress=progress)
    shares = sampler.shares_ * _typed(options.method, counts, data.words)[:, None]
    model = unnamed_model(data.words, counts, sampler.word_shares_, shares, options)
    names = name_types(data, data.graph.on_roads(shares), model.uses, progress=progress.paused())
    return replace(Fit.from_shares(replace(model, names=names), shares), trace=sampler.trace_)


def apply_topics(model: StreetModel, data: StreetData, n_jobs: int | None, progress: Progress) -> Fit:
    """Infer the shares of the model's topics. The words are in the model's names and vocabularies."""
    n_streets = len(data.graph.streets)
    counts = {
        m.name: sparse.csr_matrix((n_streets, len(m.vocabulary)), dtype=np.int32) for m in model.modalities
    }
    counts |= _admitted_counts(data, model.options["min_words"])
    typed = _typed(model.method, counts, model.modalities)
    if not typed.any():
        raise GeoTopoError(
            "No street has a word that the model knows. Give layers like those it was fitted on."
        )
    n_topics = len(model.type_of) - model.n_added
    sampler = _sampler(model.options | {"n_types": n_topics, "n_jobs": n_jobs}, model.modalities)
    sampler.word_shares_ = {modality.name: modality.word_shares[:n_topics] for modality in model.modalities}
    return Fit.from_shares(model, sampler.transform(counts, progress=progress) * typed[:, None])


def _sampler(options: dict[str, Any], modalities: Sequence[StreetWords | ModalityModel]) -> WMLDA:
    weights = {m.name: m.weight for m in modalities} if options["method"] == "wmlda" else None
    names = ("n_types", "alpha", "beta", "n_iter", "n_jobs", "random_state")
    return _ESTIMATORS[options["method"]](weights=weights, **{name: options[name] for name in names})


def _typed(
    method: str, counts: dict[str, Any], modalities: Sequence[StreetWords | ModalityModel]
) -> np.ndarray:
    """Mark the streets that get shares. In 3D-LDA, only the first modality's words give them."""
    if method == "3dlda":
        return np.asarray(counts[modalities[0].name].getnnz(axis=1) > 0)
    return _with_words(counts, modalities)


def _with_words(counts: dict[str, Any], modalities: Sequence[StreetWords | ModalityModel]) -> np.ndarray:
    return np.any([(counts[m.name].getnnz(axis=1) > 0) & (m.weight > 0) for m in modalities], axis=0)


def _admitted_counts(data: StreetData, min_words: int) -> dict[str, sparse.csr_matrix]:
    admitted = data.admitted(min_words)
    if admitted.all():
        return {words.name: words.counts for words in data.words}
    keep = sparse.diags(admitted, dtype=np.int32, format="csr")
    return {words.name: (keep @ words.counts).sorted_indices() for words in data.words}
