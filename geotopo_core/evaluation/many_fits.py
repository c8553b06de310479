"""Fits of several methods, type counts and seeds to the same words, in parallel."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..defaults.evaluation import COMPARED_METHODS, MAX_FITS, METHOD_LABELS, RANDOM
from ..defaults.streets import METHOD
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..progress import Progress
from ..street_types.fitting import fit_types
from ..street_types.method import Options
from ..utils.options import check_choice, listed
from ..utils.parallel import map_tasks

Summary = TypeVar("Summary")


class Run(NamedTuple):
    method: str
    n_types: int
    seed: int

    @property
    def label(self) -> str:
        return f"{METHOD_LABELS[self.method]}, {self.n_types} types"


@dataclass(frozen=True, eq=False)
class FittedRun:
    """Streets x types, each modality's types x words, and the types' names and uses."""

    shares: np.ndarray
    word_shares: dict[str, np.ndarray]
    names: list[str]
    uses: list[str]


@dataclass(frozen=True, eq=False)
class Corpus:
    """What every fit reads. `options` are those of `discover` that all the runs share."""

    data: StreetData
    options: Mapping[str, Any]

    def fit(self, run: Run, progress: Progress) -> FittedRun:
        if run.method == RANDOM:
            return self._random(run)
        options = Options(run.n_types, run.method, run.seed, n_jobs=1, **self.options)
        fit = fit_types(self.data, options, progress)
        word_shares = {modality.name: modality.word_shares for modality in fit.model.modalities}
        return FittedRun(fit.shares, word_shares, fit.model.names, fit.model.type_uses)

    def _random(self, run: Run) -> FittedRun:
        """The paper's baseline: every distribution is drawn uniformly, whatever the data."""
        rng = np.random.default_rng(run.seed)

        def drawn(rows: int, columns: int) -> np.ndarray:
            weights = rng.standard_exponential((rows, columns)) + np.finfo(float).tiny
            return weights / weights.sum(axis=1, keepdims=True)

        has_words = np.any([words.counts.getnnz(axis=1) > 0 for words in self.data.words], axis=0)
        word_shares = {words.name: drawn(run.n_types, len(words.vocabulary)) for words in self.data.words}
        return FittedRun(
            drawn(len(has_words), run.n_types) * has_words[:, None],
            word_shares,
            [""] * run.n_types,
            ["unknown"] * run.n_types,
        )


def runs_of(
    methods: str | Iterable[str],
    n_types: int | Iterable[int],
    seeds: Sequence[int],
    options: Mapping[str, Any],
) -> list[Run]:
    """Every combination, checked before any work is done."""
    methods = list(dict.fromkeys(listed(methods)))
    counts = listed(n_types)
    if not (methods and counts and seeds):
        raise GeoTopoError("Give at least one method, one number of types and one seed.")
    for method in methods:
        check_choice("Each of methods", method, COMPARED_METHODS)
    for count in counts:
        Options(count or 0, METHOD, seeds[0], **options)
    counts = sorted(set(map(int, counts)))
    if (total := len(methods) * len(counts) * len(seeds)) > MAX_FITS:
        raise GeoTopoError(
            f"That would be {total:,} fits, over the limit of {MAX_FITS:,}. Ask for fewer seeds or type "
            "counts."
        )
    return [Run(method, count, seed) for method in methods for count in counts for seed in seeds]


def fit_all(
    summarise: Callable[[Any, Run, Progress], Summary],
    shared: Any,
    runs: Sequence[Run],
    *,
    executor: Any = None,
    n_jobs: int | None = None,
    progress: Progress,
) -> tuple[dict[Run, Summary], list[str]]:
    """`summarise(shared, run, progress)` for each run that suits the data, and sentences on the others.

    If none does, that is an error.
    """
    # The longest first, so that no worker is left alone with one at the end.
    order = sorted(runs, key=lambda run: -run.n_types)
    attempt = partial(_attempt, summarise)
    finished = map_tasks(
        attempt, shared, order, len(order), executor=executor, n_jobs=n_jobs, progress=progress
    )
    outcomes = {order[index]: outcome for index, outcome in finished}
    summaries: dict[Run, Summary] = {}
    refused: dict[tuple[str, str], set[int]] = {}
    for run in runs:
        if isinstance(outcome := outcomes[run], GeoTopoError):
            refused.setdefault((run.method, str(outcome)), set()).add(run.n_types)
        else:
            summaries[run] = outcome
    if refused and all(run.method == RANDOM for run in summaries):
        raise GeoTopoError(next(iter(refused))[1])
    notes = [
        f"Skipped {METHOD_LABELS[method]} with {', '.join(map(str, sorted(counts)))} types. {reason}"
        for (method, reason), counts in refused.items()
    ]
    for note in notes:
        progress.warn(note)
    return summaries, notes


def _attempt(
    summarise: Callable[[Any, Run, Progress], Summary], shared: Any, run: Run, progress: Progress
) -> Summary | GeoTopoError:
    try:
        # What one fit would tell the user is noise when hundreds tell it.
        return summarise(shared, run, replace(progress, warn=progress.log))
    except GeoTopoError as error:
        return error
