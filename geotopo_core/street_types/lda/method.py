"""The street paper's three topic models as methods of finding street types."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ...errors import GeoTopoError
from ...features.street_data import StreetData
from ...features.words.table import StreetWords
from ...progress import Progress
from ..baselines import CombinedLDA, ThreeDLDA
from ..method import Fit, Method, Options, describe_sources, require_data, unnamed_model
from ..model import ModalityModel, StreetModel
from ..naming import name_types
from .wmlda import WMLDA


class WeightedMethod(Method):
    label = "WM-LDA"
    estimator: ClassVar[type[WMLDA]] = WMLDA

    def counted(self, words: StreetWords) -> sparse.csr_matrix:
        return words.counts

    def fit(self, data: StreetData, options: Options, progress: Progress) -> Fit:
        counts = _admitted_counts(data, options.min_words)
        require_data(_with_words(counts, data.words), data, options)
        data.graph.prepare(progress.paused())
        sampler = self._sampler(options, data.words).fit(counts, progress=progress)
        shares = sampler.shares_ * self._typed(counts, data.words)[:, None]
        model = unnamed_model(data.words, counts, sampler.word_shares_, shares, options)
        names = name_types(data, data.graph.on_roads(shares), model.uses)
        return Fit(replace(model, names=names), shares, sampler.trace_)

    def apply(self, model: StreetModel, data: StreetData, options: Options, progress: Progress) -> Fit:
        n_streets = len(data.graph.streets)
        counts = {
            m.name: sparse.csr_matrix((n_streets, len(m.vocabulary)), dtype=np.int32)
            for m in model.modalities
        }
        counts |= _admitted_counts(data, options.min_words)
        typed = self._typed(counts, model.modalities)
        if not typed.any():
            raise GeoTopoError(
                "No street has a word that the model knows. Give layers like those it was fitted on."
            )
        sampler = self._sampler(options, model.modalities)
        sampler.word_shares_ = {modality.name: modality.word_shares for modality in model.modalities}
        return Fit(model, sampler.transform(counts, progress=progress) * typed[:, None])

    def basis(self, data: StreetData) -> np.ndarray:
        present = {words.name: words.counts.getnnz(axis=1) > 0 for words in data.words if words.weight}
        return describe_sources(present, lambda names: f"own data: {', '.join(names)}")

    def untyped_reason(self, data: StreetData) -> str:
        return "no words"

    def _typed(self, counts: dict[str, Any], modalities: Sequence[StreetWords | ModalityModel]) -> np.ndarray:
        return _with_words(counts, modalities)

    def _weights(self, modalities: Sequence[StreetWords | ModalityModel]) -> dict[str, float] | None:
        return {modality.name: modality.weight for modality in modalities}

    def _sampler(self, options: Options, modalities: Sequence[StreetWords | ModalityModel]) -> WMLDA:
        names = ("n_types", "alpha", "beta", "n_iter", "n_jobs", "random_state")
        return self.estimator(
            weights=self._weights(modalities), **{key: getattr(options, key) for key in names}
        )


class CombinedMethod(WeightedMethod):
    label = "Combined LDA"
    estimator: ClassVar[type[WMLDA]] = CombinedLDA

    def _weights(self, modalities: Sequence[StreetWords | ModalityModel]) -> None:
        return None


class PairedMethod(CombinedMethod):
    """Only the words of the first modality give a street its shares."""

    label = "3D-LDA"
    estimator = ThreeDLDA

    def untyped_reason(self, data: StreetData) -> str:
        return f"no words in {data.words[0].name}"

    def _typed(self, counts: dict[str, Any], modalities: Sequence[StreetWords | ModalityModel]) -> np.ndarray:
        return np.asarray(counts[modalities[0].name].getnnz(axis=1) > 0)


def _with_words(counts: dict[str, Any], modalities: Sequence[StreetWords | ModalityModel]) -> np.ndarray:
    return np.any([(counts[m.name].getnnz(axis=1) > 0) & (m.weight > 0) for m in modalities], axis=0)


def _admitted_counts(data: StreetData, min_words: int) -> dict[str, sparse.csr_matrix]:
    admitted = data.admitted(min_words)
    if admitted.all():
        return {words.name: words.counts for words in data.words}
    keep = sparse.diags(admitted, dtype=np.int32, format="csr")
    return {words.name: (keep @ words.counts).sorted_indices() for words in data.words}
