"""The job of comparing methods over type counts and seeds (the street paper's sections 4.2 to 4.4.1)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ..defaults import evaluation as defaults
from ..defaults.streets import ALPHA, BETA, N_ITER, SEED
from ..errors import GeoTopoError
from ..features.street_data import admitted_streets
from ..features.words.modality import Modality
from ..features.words.table import StreetWords
from ..io.atomic import PathLike
from ..io.layer import LayerLike
from ..io.word_vectors import read_word_vectors
from ..progress import QUIET, Progress
from ..street_types.loading import load_street_data
from ..street_types.method import method_named
from ..street_types.type_fields import dominant_types
from ..utils.options import check_number
from .agreement import seed_agreements
from .many_fits import Corpus, Run, fit_all, runs_of
from .model_report import Comparison, Typed
from .recommendation import Measured
from .scoring import MEASURES, Scorer, split_words, vector_words

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from distributed import Client


def compare_models(
    streets: LayerLike,
    modalities: Sequence[Modality | StreetWords | LayerLike] = (),
    *,
    street_fields: Sequence[str] = (),
    weights: Mapping[str, float] | Sequence[float] | None = None,
    methods: str | Iterable[str] = defaults.COMPARED_METHODS,
    n_types: int | Iterable[int] = defaults.TYPE_COUNTS,
    n_seeds: int = defaults.N_SEEDS,
    word_vectors: PathLike | None = None,
    held_out: float = defaults.HELD_OUT_SHARE,
    mapped_types: int | None = None,
    min_words: int = 0,
    random_state: int = SEED,
    alpha: float = ALPHA,
    beta: float = BETA,
    n_iter: int = N_ITER,
    executor: "Executor | Client | str | None" = None,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> Comparison:
    """Find out how many types suit the data, and how the methods differ, by fitting each several times.

    Parameters
    ----------
    streets, modalities, street_fields, weights
        As for `discover`. A modality may also be a table of street words.
    methods
        Any of "geotopo", "wmlda", "clda", "3dlda" and "random", which ignores the data.
    n_types
        The numbers of types to try.
    n_seeds
        How often each method is fitted with each number of types.
    word_vectors
        A GloVe or word2vec file, for the street paper's coherence and association.
    held_out
        The share of the words that is hidden from all fits, to measure likelihood on.
    mapped_types
        A number of types with which to map every method, besides the recommended one. With four or fewer,
        each type is also drawn alone, as in the paper's figure 4.
    min_words, random_state, alpha, beta, n_iter
        As for `discover`.
    executor
        A Dask client, a scheduler's address or an Executor. Without one, `n_jobs` threads do the work.
    progress
        Receives the progress and the log, and may cancel.

    Returns
    -------
    A comparison with `recommended`, `scores`, `table()`, `to_file(path)` and `report(path)`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN)
    >>> venues = gt.Categories(places, "group")
    >>> comparison = gt.compare_models(streets, [venues], methods="wmlda", n_types=[3, 6], n_seeds=2)
    >>> comparison.recommended.n_types in (3, 6)
    True
    """
    options = {"alpha": alpha, "beta": beta, "n_iter": n_iter}
    check_number("held_out", held_out, 0, defaults.MAX_HELD_OUT_SHARE)
    runs = runs_of(methods, n_types, range(random_state, random_state + n_seeds), options)
    drawn = [run.method for run in runs if run.method != defaults.RANDOM]
    mapped = runs_of(drawn, mapped_types, [random_state], options) if mapped_types and drawn else []
    data = load_street_data(
        streets, modalities, street_fields=street_fields, weights=weights, progress=progress.part(0, 0.04)
    )
    if data.is_empty:
        raise GeoTopoError("There is nothing to find types in. Give venues, texts, photos or street fields.")
    words = list(data.words)
    admitted = admitted_streets(words, min_words)
    if not admitted.any():
        raise GeoTopoError(f"No street has {min_words} words in every modality. Lower the filter on words.")
    words = [_only(modality, admitted) for modality in words]
    vectors = _vectors(word_vectors, words, progress.part(0.04, 0.06)) if word_vectors else None
    kept, hidden = split_words(words, held_out, random_state)
    # Hiding may take a street below the filter, but never takes its last word.
    corpus = Corpus(replace(data, words=kept), {**options, "min_words": min(min_words, 1)})
    scorer = Scorer(words, hidden, vectors)
    for name in sorted(scorer.vectors.keys() - scorer.covered):
        progress.warn(
            f"Too few words of '{name}' have a vector, so it is measured by NPMI and likelihood alone."
        )

    fitted_as = {run: run._replace(seed=random_state) if _is_unseeded(run) else run for run in runs + mapped}
    everything = list(dict.fromkeys(fitted_as.values()))
    progress.log(f"Fitting {len(everything):,} models to {admitted.sum():,} streets.")
    outcomes, skipped = fit_all(
        _try,
        (corpus, scorer),
        everything,
        executor=executor,
        n_jobs=n_jobs,
        progress=progress.part(0.06, 0.95),
    )
    outcomes = {run: outcomes[alike] for run, alike in fitted_as.items() if alike in outcomes}
    fitted = {run: outcomes[run] for run in runs if run in outcomes}
    settings = {"seeds": n_seeds, "random_state": random_state, "held_out": held_out, "min_words": min_words}
    return Comparison(
        data,
        _measured(fitted, progress.part(0.95, 1)),
        {run: outcome.typed for run, outcome in fitted.items()},
        {run: outcomes[run].typed for run in mapped if run in outcomes},
        skipped,
        {**settings, **options, "word_vectors": Path(word_vectors).name if word_vectors else None},
        [*data.files, word_vectors],
    )


@dataclass(frozen=True, eq=False)
class _Outcome:
    scores: dict[tuple[str, str], float]
    typed: Typed


def _is_unseeded(run: Run) -> bool:
    return run.method != defaults.RANDOM and "random_state" in method_named(run.method).ignores


def _try(shared: tuple[Corpus, Scorer], run: Run, progress: Progress) -> _Outcome:
    corpus, scorer = shared
    fit = corpus.fit(run, progress)
    return _Outcome(
        scorer.scores(fit.shares, fit.word_shares),
        Typed(dominant_types(fit.shares).astype(np.uint8), fit.names, fit.uses),
    )


def _only(words: StreetWords, streets: np.ndarray) -> StreetWords:
    """The words of some streets, without the items behind them, which no fit needs."""
    mask = sparse.diags(streets.astype(np.int8), format="csr", dtype=np.int8)
    counts, evidence = ((mask @ matrix).sorted_indices() for matrix in (words.counts, words.evidence))
    words = replace(words, paper_counts=counts, evidence=evidence, along=None)
    # Words of other streets could only pad the random baseline's top ten.
    present = np.flatnonzero(counts.getnnz(axis=0) + evidence.getnnz(axis=0))
    return words.in_vocabulary([words.vocabulary[index] for index in present])


def _vectors(path: PathLike, words: Sequence[StreetWords], progress: Progress) -> dict[str, np.ndarray]:
    wanted = vector_words(words)
    vectors = read_word_vectors(path, wanted, progress=progress)
    progress.log(f"'{Path(path).name}' has vectors for {len(vectors):,} of {len(wanted):,} words.")
    return vectors


def _measured(outcomes: Mapping[Run, _Outcome], progress: Progress) -> list[Measured]:
    groups = [(key, list(runs)) for key, runs in groupby(outcomes, lambda run: (run.method, run.n_types))]
    rows = []
    for ((method, n_types), runs), step in progress.steps(groups):
        values = {key: [outcomes[run].scores[key] for run in runs] for key in outcomes[runs[0]].scores}
        types = [outcomes[run].typed.types for run in runs]
        values["seed_agreement", ""] = seed_agreements(types, step)
        for (measure, modality), found in values.items():
            if known := [value for value in found if np.isfinite(value)]:
                spread = float(np.std(known, ddof=1)) if len(known) > 1 else np.nan
                rows.append(
                    Measured(measure, modality, method, n_types, float(np.mean(known)), spread, len(known))
                )
    places = {key: place for place, key in enumerate(dict.fromkeys(row[:2] for row in rows))}
    return sorted(rows, key=lambda row: (list(MEASURES).index(row.measure), places[row[:2]]))
