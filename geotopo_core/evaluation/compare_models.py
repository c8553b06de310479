"""Compare methods over numbers of types and seeds (the street paper's sections 4.2 to 4.4.1)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_mutual_info_score

from ..defaults import evaluation as defaults
from ..defaults.streets import ALPHA, BETA, METHOD, N_ITER, SEED
from ..errors import GeoTopoError
from ..features.street_data import StreetData, admitted_streets
from ..features.words.modality import Modality, codes_of
from ..features.words.table import StreetWords
from ..io.atomic import PathLike
from ..io.fields import table_of
from ..io.layer import Layer, LayerLike
from ..io.word_vectors import read_word_vectors
from ..progress import QUIET, Progress
from ..render.report import Basemap, Map, Reported, render_finding
from ..render.style.symbology import by_class, by_type
from ..render.wording import UNTYPED_LABEL
from ..street_types.loading import load_street_data
from ..themes.discovery import find_themes
from ..themes.excess import log_likelihood_ratio
from ..utils.arrays import cross_table, membership
from ..utils.options import check_number
from .many_fits import Experiment, FittedRun, Run, parameter_grid
from .scoring import MEASURES, Scorer, last_word, split_words


class Measured(NamedTuple):
    """The mean and standard deviation of a measure over `runs` seeds, or pairs of seeds."""

    measure: str
    modality: str
    method: str
    n_types: int
    mean: float
    spread: float
    runs: int


class Recommendation(NamedTuple):
    """A method and a number of types, and the facts that they were chosen by."""

    method: str
    n_types: int
    tried: list[int]  # numbers of types
    gain: float  # its likelihood or NPMI, min-max scaled over the legible numbers of types
    agreement: float | None  # adjusted mutual information between two seeds
    unsteady: list[int]  # larger numbers of types, on which runs agree too little


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Reported):
    """The result of `compare_models`. `runs` are the scored fits, and `maps` those with `mapped_types`."""

    data: StreetData
    scores: list[Measured]
    runs: Mapping[Run, FittedRun]
    maps: Mapping[Run, FittedRun]
    skipped: list[str]
    settings: Mapping[str, Any]
    sources: Sequence[Any]
    theme_scores: Sequence[Measured] = ()

    def __repr__(self) -> str:
        return f"{len(self.runs):,} fits compared. {self.finding}"

    @cached_property
    def recommended(self) -> Recommendation:
        """Choose the fewest types that bring most of the gain, among those that are legible and repeatable.

        It is made for the default method, or else for the first of the paper's that was compared.
        """
        method = min({row.method for row in self.scores}, key=defaults.COMPARED_METHODS.index)
        tried, measure = list(self.curve("typed", method)), self.criteria[0]
        detail, agreement = self.curve(measure, method), self.curve("seed_agreement", method)
        legible = [n for n in tried if n <= max(defaults.LEGIBLE_TYPES, tried[0])]
        best = max(agreement.get(n, 0) for n in legible)
        least = min(defaults.STEADY_AGREEMENT, best - defaults.STEADY_SLACK)
        steady = [n for n in legible if agreement.get(n, best) >= least]
        gains = {n: detail.get(n, 0) - min(detail.get(other, 0) for other in legible) for n in legible}
        most = max(gains[n] for n in steady)
        chosen = next(n for n in steady if gains[n] >= defaults.ENOUGH_GAIN * most)

        gain = gains[chosen] / (max(gains.values()) or 1)
        unsteady = [n for n in legible if n > chosen and n not in steady]
        return Recommendation(method, chosen, tried, gain, agreement.get(chosen), unsteady)

    @property
    def finding(self) -> str:
        """The recommendation and its reasons, in plain words."""
        return render_finding("models.html", found=self, defaults=defaults)

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(row.measure for row in self.scores))

    @property
    def criteria(self) -> tuple[str, str]:
        """The measures that the recommendation goes by: of the detail captured, and of stability."""
        return "likelihood" if "likelihood" in self.measures else "npmi", "seed_agreement"

    def score(self, measure: str, method: str, n_types: int, modality: str = "") -> Measured:
        """Look up one score. `modality` is "" for the measures of a whole fit."""
        for row in (*self.scores, *self.theme_scores):
            if row[:4] == (measure, modality, method, n_types):
                return row
        known = ", ".join(dict.fromkeys(f"{row.measure} '{row.modality}'" for row in self.scores))
        raise GeoTopoError(
            f"There is no {measure} '{modality}' for {method} with {n_types} types. Known: {known}."
        )

    def table(self) -> Layer:
        """Return a row for each score."""
        return table_of("comparison", Measured._fields, [*self.scores, *self.theme_scores])

    def curve(self, measure: str, method: str) -> dict[int, float]:
        """Return a measure by number of types, as the mean over the modalities."""
        rows = [row for row in self.scores if (row.measure, row.method) == (measure, method)]
        counts = sorted({row.n_types for row in rows})
        return {n: float(np.mean([row.mean for row in rows if row.n_types == n])) for n in counts}

    def series(self, measure: str) -> dict[str, dict[str, np.ndarray]]:
        """Return a measure by modality and method, as three rows: numbers of types, means and spreads."""
        groups: dict[str, dict[str, list[Any]]] = {}
        for row in (row for row in self.scores if row.measure == measure):
            label = defaults.METHOD_LABELS[row.method]
            groups.setdefault(row.modality, {}).setdefault(label, []).append(row[3:6])
        return {name: {k: np.transpose(v) for k, v in rows.items()} for name, rows in groups.items()}

    def _matched_maps(self, basemap: Basemap) -> Iterator[Map]:
        """Map each method, like the paper's figure 4, with one colour for the types that overlap most."""
        for run, (types, names, *_) in self.maps.items():
            reference = next(iter(self.maps.values())).types
            numbers = match_type_numbers(types, reference, run.n_types)
            labels = [names[own - 1] for own in np.argsort(numbers)[1:]]
            yield Map(basemap, by_class(numbers[types], labels, missing=UNTYPED_LABEL), run.label)

    def _page(self) -> tuple[str, Layer, dict[str, Any]]:
        graph, (method, n_types, *_) = self.data.graph, self.recommended
        basemap = Basemap(graph.streets, self.data.land, lengths=graph.counted_lengths)
        fields = {"gt_activity": graph.on_rows(self.data.activity), "gt_movement": graph.movement}

        def map_of(run: Run, note: str = "") -> Map:
            types, names, uses, *_ = self.runs[run]
            return Map(basemap, by_type(names, uses, {"gt_type": types, **fields}), run.label + note)

        first_seed = [run for run in self.runs if run.seed == self.settings["random_state"]]
        by_count = [run for run in first_seed if run.method == method]
        by_method = [run for run in first_seed if run.n_types == n_types]
        at = [run.n_types for run in by_count].index(n_types)
        methods = dict.fromkeys(row.method for row in self.scores)
        rivals = [run for run in by_method if run.method not in (method, defaults.RANDOM)]
        criteria = [measure for measure in self.criteria if measure in self.measures]
        values = {
            "chosen_map": map_of(by_count[at], " (recommended)"),
            "other_counts": [map_of(run) for run in by_count[:at][-1:] + by_count[at + 1 :][:1]],
            "other_methods": list(map(map_of, rivals)),
            "matched_maps": list(self._matched_maps(basemap)),
            "curves": {name: {each: self.curve(name, each) for each in methods} for name in criteria},
            "typed_shares": {run.method: self.curve("typed", run.method)[n_types] for run in by_method},
        }
        return "models.html", graph.streets, values | {"defaults": defaults, "MEASURES": MEASURES}


def match_type_numbers(types: np.ndarray, reference: np.ndarray, n_types: int) -> np.ndarray:
    """Return a new number for 0 and each type, so that `types` agree most with `reference`."""
    table = cross_table(types, reference, (n_types + 1, n_types + 1))
    return np.append(0, linear_sum_assignment(table[1:, 1:], maximize=True)[1] + 1)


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
    runs = parameter_grid(methods, n_types, range(random_state, random_state + n_seeds), options)
    real_methods, mapped = [run.method for run in runs if run.method != defaults.RANDOM], []
    if mapped_types and real_methods:
        mapped = parameter_grid(real_methods, mapped_types, [random_state], options)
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
    words, vectors = [_restrict_to_streets(modality, admitted) for modality in data.words], None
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
    themes = _score_themes(data, words, scorer, comparing.paused()) if METHOD in real_methods else []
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


def _restrict_to_streets(words: StreetWords, streets: np.ndarray) -> StreetWords:
    """Keep the words of some streets, without the items behind them, which no fit needs."""
    mask = sparse.diags(streets.astype(np.int8), format="csr", dtype=np.int8)
    counts, evidence = ((mask @ matrix).sorted_indices() for matrix in (words.counts, words.evidence))
    words = replace(words, paper_counts=counts, default_counts=evidence, count_mentions=None)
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
