"""The default model as a method of finding street types."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from ...errors import GeoTopoError
from ...progress import Progress
from ...words.table import StreetWords, Tally
from ..fitting import require_data, unnamed_model
from ..method import Fit, Method, Options
from ..model import StreetModel
from ..naming import name_types
from ..streetscape import Streetscape
from .mixture import StreetMixture, apply_mixture


class ProfileMethod(Method):
    label = "GeoTopo's default model"
    takes_guides = True
    trace_units = ("round", "street")
    ignores = ("alpha", "beta", "n_iter")

    def counted(self, words: StreetWords) -> sparse.csr_matrix:
        return words.evidence

    def tally(self, words: StreetWords) -> Tally:
        return words.evidence_tally

    def fit(self, scape: Streetscape, options: Options, progress: Progress) -> Fit:
        admitted = scape.admitted(options.min_words)
        require_data(_with_words(scape) & admitted, scape, options)
        scape.graph.prepare(progress.part(0, 0.05), connections=True)
        mixture = StreetMixture(options.n_types, options.guides, options.random_state)
        shares = mixture.fit(scape.words, scape.graph, admitted, progress.part(0.05, 0.97)).shares_
        counts = {words.name: words.evidence for words in scape.words}
        model = unnamed_model(scape.words, counts, mixture.word_shares_, shares, options)
        names = name_types(model, scape, shares, [guide.name for guide in options.guides], forms=True)
        model = replace(model, names=names, parameters=mixture.parameters_)
        return Fit(model, shares, np.array(mixture.trace_, float), mixture.choice_, mixture.converged_)

    def apply(
        self, model: StreetModel, scape: Streetscape, options: Options, progress: Progress
    ) -> np.ndarray:
        admitted = scape.admitted(options.min_words)
        if not (_with_words(scape) & admitted).any():
            raise GeoTopoError(
                "No street has a word that the model knows. Give layers like those it was fitted on."
            )
        scape.graph.prepare(progress.part(0, 0.2), connections=True)
        return apply_mixture(model, scape.words, scape.graph, admitted, progress.part(0.2, 1))

    def own_basis(self, sources: Sequence[StreetWords]) -> str:
        names = ", ".join(modality.name for modality in sources)
        if any(modality.kind != "field" for modality in sources):
            return f"own data: {names}"
        return f"inferred: neighbours, {names}" if sources else "inferred: neighbours"

    def untyped_reason(self, scape: Streetscape) -> str:
        return "not connected to any data"


def _with_words(scape: Streetscape) -> np.ndarray:
    return np.any([(w.evidence.getnnz(axis=1) > 0) & (w.weight > 0) for w in scape.words], axis=0)
