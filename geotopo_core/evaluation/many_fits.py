"""Fit several methods, numbers of types and seeds to the same data, in parallel."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..defaults.evaluation import COMPARED_METHODS, MAX_FITS, METHOD_LABELS, RANDOM
from ..defaults.streets import METHOD
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..progress import Progress
from ..street_types.discover import fit_types
from ..street_types.method import Options
from ..street_types.type_fields import dominant_types
from ..utils.options import check_choice, listed
from ..utils.parallel import map_tasks
from .scoring import Scorer


class Run(NamedTuple):
    """The parameters of one fit."""

    method: str
    n_types: int
    seed: int

    @property
    def label(self) -> str:
        return f"{METHOD_LABELS[self.method]}, {self.n_types} types"


class FittedRun(NamedTuple):
    """What is kept of a fit: each street's type, the types' names and uses, and its scores or its shares."""

    types: np.ndarray
    names: list[str]
    uses: list[str]
    scores: dict[tuple[str, str], float]
    shares: np.ndarray


@dataclass(frozen=True, eq=False)
class Experiment:
    """What all the runs share. Shares are kept for the streets in `rows` alone, since they are large."""

    data: StreetData
    options: Mapping[str, Any]  # as for `discover`
    scorer: Scorer | None = None
    rows: np.ndarray | slice = field(default_factory=lambda: slice(0))

    def fit_all(
        self, runs: Sequence[Run], progress: Progress, n_jobs: int | None, executor: Any = None
    ) -> tuple[dict[Run, FittedRun], list[str]]:
        """Return the runs that suit the data, and sentences on the others. If none does, that is an error."""
        # The longest first, so that no worker is left alone with one at the end.
        order = sorted(runs, key=lambda run: -run.n_types)
        tasks = map_tasks(_fit, self, order, len(order), executor=executor, n_jobs=n_jobs, progress=progress)
        outcomes = {order[index]: outcome for index, outcome in tasks}
        fitted, refused = {}, dict[tuple[str, str], dict[str, None]]()
        for run in runs:
            if isinstance(outcome := outcomes[run], GeoTopoError):
                refused.setdefault((METHOD_LABELS[run.method], str(outcome)), {})[str(run.n_types)] = None
            else:
                fitted[run] = outcome
        if refused and all(run.method == RANDOM for run in fitted):
            raise GeoTopoError(next(iter(refused))[1])
        notes = [f"Skipped {name} with {', '.join(ns)} types. {why}" for (name, why), ns in refused.items()]
        for note in notes:
            progress.warn(note)
        return fitted, notes


def _fit(experiment: Experiment, run: Run, progress: Progress) -> FittedRun | GeoTopoError:
    """Fit and score one run. An error is returned, so that it does not stop the other runs."""
    data, n_types = experiment.data, run.n_types
    if run.method == RANDOM:
        # The paper's baseline: every distribution is drawn uniformly, whatever the data.
        rng, names, uses = np.random.default_rng(run.seed), [""] * n_types, ["unknown"] * n_types
        word_shares = {w.name: rng.dirichlet(np.ones(len(w.vocabulary)), n_types) for w in data.words}
        has_words = np.any([words.counts.getnnz(axis=1) > 0 for words in data.words], axis=0)
        shares = rng.dirichlet(np.ones(n_types), len(has_words)) * has_words[:, None]
    else:
        options = Options(n_types, run.method, run.seed, n_jobs=1, **experiment.options)
        try:
            # One fit's warning is noise when hundreds give it.
            fit = fit_types(data, options, replace(progress, warn=progress.log))
        except GeoTopoError as error:
            return error
        shares, names, uses = fit.shares, fit.model.names, fit.model.type_uses
        word_shares = {modality.name: modality.word_shares for modality in fit.model.modalities}
    scores = experiment.scorer.scores(shares, word_shares) if experiment.scorer else {}
    types = dominant_types(shares).astype(np.uint8)
    return FittedRun(types, names, uses, scores, shares[experiment.rows].astype(np.float32))


def parameter_grid(
    methods: str | Iterable[str],
    n_types: int | Iterable[int],
    seeds: Sequence[int],
    options: Mapping[str, Any],
) -> list[Run]:
    """Check the options, and return every combination."""
    methods, counts = list(dict.fromkeys(listed(methods))), listed(n_types)
    if not (methods and counts and seeds):
        raise GeoTopoError("Give at least one method, one number of types and one seed.")
    for method in methods:
        check_choice("Each of methods", method, COMPARED_METHODS)
    for count in counts:
        Options(count or 0, METHOD, seeds[0], **options)
    counts = sorted(set(map(int, counts)))
    if (total := len(methods) * len(counts) * len(seeds)) > MAX_FITS:
        raise GeoTopoError(f"That would be {total:,} fits, over the limit of {MAX_FITS:,}. Use fewer seeds.")
    return [Run(method, count, seed) for method in methods for count in counts for seed in seeds]
