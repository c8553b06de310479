"""Compare methods over numbers of types and seeds (the street paper's sections 4.2 to 4.4.1)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score

from ..defaults import evaluation as defaults
from ..defaults.streets import ALPHA, BETA, METHOD, N_ITER, SEED
from ..errors import GeoTopoError
from ..features.street_data import StreetData, admitted_streets
from ..features.words.modality import Modality, codes_of
from ..features.words.table import StreetWords
from ..io.atomic import PathLike
from ..io.layer import LayerLike
from ..io.word_vectors import read_word_vectors
from ..progress import QUIET, Progress
from ..street_types.loading import load_street_data
from ..themes.discovery import find_themes
from ..themes.excess import log_likelihood_ratio
from ..utils.arrays import membership
from ..utils.options import check_number
from .many_fits import Experiment, FittedRun, Run, runs_of
from .model_report import Comparison, Measured
from .scoring import MEASURES, Scorer, last_word, split_words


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
    executor: Any = None,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> Comparison:
    """Find out how many types suit the data, and how the methods differ, by fitting each several times.

    Parameters
    ----------
    streets, modalities, street_fields, weights : as for `discover`. A modality may be a table of words.
    methods : any of "geotopo", "wmlda", "clda", "3dlda" and "random", which ignores the data.
    n_types : the numbers of types to try.
    n_seeds : how often each method is fitted with each number of types.
    word_vectors : a GloVe or word2vec file, for the street paper's coherence and association.
    held_out : the share of the words that is hidden from all fits, to measure likelihood on.
    mapped_types : a number of types with which to map every method, besides the recommended one. With four
        or fewer, each type is also drawn alone, as in the paper's figure 4.
    min_words, random_state, alpha, beta, n_iter : as for `discover`.
    executor : a Dask client, a scheduler's address or an Executor. Without one, `n_jobs` threads do the work.
    progress : receives the progress and the log, and can cancel.

    Returns
    -------
    A comparison with `recommended`, `scores`, `table()`, `to_file(path)` and `report(path)`.
    With the method "geotopo", `theme_scores` and the table also measure the themes, as the method "themes".

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN)
    >>> venues = gt.Categories(places, "group")
    >>> comparison = gt.compare_models(streets, [venues], methods="wmlda", n_types=[3, 6], n_seeds=2)
    >>> comparison.recommended.n_types in (3, 6)
    True
    """
    options: dict[str, Any] = {"alpha": alpha, "beta": beta, "n_iter": n_iter}
    check_number("held_out", held_out, 0, defaults.MAX_HELD_OUT_SHARE)
    runs = runs_of(methods, n_types, range(random_state, random_state + n_seeds), options)
    drawn = [run.method for run in runs if run.method != defaults.RANDOM]
    mapped = runs_of(drawn, mapped_types, [random_state], options) if mapped_types and drawn else []
    reading, fitting, comparing = progress.stages(
        "Reading the layers", "Fitting the models", "Comparing them"
    )
    data = load_street_data(
        streets, modalities, street_fields=street_fields, weights=weights, progress=reading
    )
    if data.is_empty:
        raise GeoTopoError("There is nothing to find types in. Give venues, texts, photos or street fields.")
    if not (admitted := admitted_streets(data.words, min_words)).any():
        raise GeoTopoError(f"No street has {min_words} words in every modality. Lower the filter on words.")
    words, vectors = [_only(modality, admitted) for modality in data.words], None
    if word_vectors:
        wanted = {last_word(term) for w in words if w.readable and w.kind != "field" for term in w.vocabulary}
        vectors = read_word_vectors(word_vectors, wanted, progress=reading.paused())
        progress.log(
            f"'{Path(word_vectors).name}' has vectors for {len(vectors):,} of {len(wanted):,} words."
        )
    kept, hidden = split_words(words, held_out, random_state)
    scorer = Scorer(words, hidden, vectors)
    for name in sorted(scorer.vectors.keys() - scorer.covered):
        progress.warn(f"Too few words of '{name}' have a vector, so only NPMI and likelihood measure it.")

    # Hiding may take a street below the filter, but never takes its last word.
    experiment = Experiment(replace(data, words=kept), {**options, "min_words": min(min_words, 1)}, scorer)
    # The default method ignores its seed, so it is fitted once for all seeds.
    same_as = {run: run._replace(seed=random_state) if run.method == METHOD else run for run in runs + mapped}
    distinct = list(dict.fromkeys(same_as.values()))
    progress.log(f"Fitting {len(distinct):,} models to {admitted.sum():,} street segments.")
    fits, skipped = experiment.fit_all(distinct, fitting, n_jobs, executor)
    fitted, maps = (
        {run: fits[same_as[run]] for run in own if same_as[run] in fits} for own in (runs, mapped)
    )
    settings = {"seeds": n_seeds, "random_state": random_state, "held_out": held_out, "min_words": min_words}
    options = settings | options | {"word_vectors": Path(word_vectors).name if word_vectors else None}
    scores = _summarise(fitted, comparing)
    themes = _score_themes(data, words, scorer, comparing.paused()) if METHOD in drawn else []
    return Comparison(data, scores, fitted, maps, skipped, options, [*data.files, word_vectors], themes)


def _score_themes(
    data: StreetData, words: Sequence[StreetWords], scorer: Scorer, progress: Progress
) -> list[Measured]:
    """Measure the themes as topics, whose top words are those that stand out most on their streets."""
    themes = find_themes(data, progress).columns(data.graph)["gt_theme"]
    codes, names = codes_of([name or "" for name in themes])
    if not names:
        return []
    members, ranks = membership(codes, len(names)), {}
    for modality in words:
        seen, totals = (members @ modality.evidence).toarray(), modality.evidence.T @ np.ones(len(codes))
        expected = np.outer(seen.sum(axis=1), totals / max(totals.sum(), 1e-9))
        ranks[modality.name] = log_likelihood_ratio(seen, expected) + 1e-9 * seen
    found = scorer.word_scores(ranks).items()
    return [
        Measured(*key, "themes", len(names), value, np.nan, 1) for key, value in found if np.isfinite(value)
    ]


def _only(words: StreetWords, streets: np.ndarray) -> StreetWords:
    """Keep the words of some streets, without the items behind them, which no fit needs."""
    mask = sparse.diags(streets.astype(np.int8), format="csr", dtype=np.int8)
    counts, evidence = ((mask @ matrix).sorted_indices() for matrix in (words.counts, words.evidence))
    words = replace(words, paper_counts=counts, default_counts=evidence, along=None, count_mentions=None)
    # Words of other streets could only pad the random baseline's top ten.
    present = np.flatnonzero(counts.getnnz(axis=0) + evidence.getnnz(axis=0))
    return words.in_vocabulary([words.vocabulary[index] for index in present])


def _summarise(fits: Mapping[Run, FittedRun], progress: Progress) -> list[Measured]:
    """Return each measure's mean and standard deviation over the seeds, in the order of `MEASURES`."""
    rows = []
    for (method, n_types), step in progress.steps(dict.fromkeys(run[:2] for run in fits)):
        seeds = [fit for run, fit in fits.items() if run[:2] == (method, n_types)]
        values = {key: [fit.scores[key] for fit in seeds] for key in seeds[0].scores}
        values["seed_agreement", ""] = seed_agreements([fit.types for fit in seeds], step)
        for key, found in values.items():
            if known := [value for value in found if np.isfinite(value)]:
                spread = float(np.std(known, ddof=1)) if len(known) > 1 else np.nan
                rows.append(Measured(*key, method, n_types, float(np.mean(known)), spread, len(known)))
    keys = [row[:2] for row in rows]
    return sorted(rows, key=lambda row: (list(MEASURES).index(row.measure), keys.index(row[:2])))


def seed_agreements(runs: Sequence[np.ndarray], progress: Progress = QUIET) -> list[float]:
    """Return the adjusted mutual information of every two runs' types, over the streets that both typed."""
    pairs = progress.each(list(combinations(runs, 2)))
    return [float(adjusted_mutual_info_score(*np.array(pair)[:, np.min(pair, axis=0) > 0])) for pair in pairs]
