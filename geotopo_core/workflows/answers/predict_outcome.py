"""The job of testing whether street types predict an outcome (the street paper's section 5)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...defaults import evaluation as defaults
from ...defaults.streets import METHOD, N_TYPES, SEED
from ...errors import GeoTopoError
from ...evaluation.outcome import CrossValidation, Features
from ...files.layers import read_layer
from ...layer import Layer, fold_name
from ...options import listed
from ...progress import QUIET, Progress
from ...spatial.matching import check_streets
from ...spatial.overlay import lonlat_at
from ...spatial.street_graph import StreetGraph
from ...street_types.streetscape import Streetscape, admitted_streets
from ...words.modality import Modality
from ...words.table import StreetWords
from ..evaluate.many_fits import Corpus, Run, fit_all, runs_of
from ..streets.result import Result
from ..streets.survey import survey
from ..streets.typed_streets import read_types
from .covariates import area_covariates, covariate_columns
from .events import Events
from .prediction import Prediction


def predict_outcome(
    streets: Any,
    outcome: str | Events,
    modalities: Sequence[Any] = (),
    *,
    covariates: str | Sequence[str] = (),
    areas: Any = None,
    area_fields: str | Sequence[str] = (),
    street_fields: Sequence[str] = (),
    weights: Mapping[str, float] | Sequence[float] | None = None,
    methods: str | Iterable[str] = (METHOD,),
    n_types: int | Iterable[int] = (N_TYPES,),
    combine: bool = True,
    min_words: int = 0,
    n_folds: int = defaults.N_FOLDS,
    n_nearest: int = defaults.NEAREST_STREETS,
    random_state: int = SEED,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
    **options: Any,
) -> Prediction:
    """Predict `outcome`, a numeric field of the streets or `Events`, by cross-validation.

    Types are those that `streets` already has, if it is a Result or a typed layer, and those fitted to
    `modalities` and `street_fields` with each of `methods` and `n_types`. `covariates` are fields of the
    streets, and `area_fields` are fields of the polygons in `areas`. With `combine`, types are also tried
    together with the covariates and the nearest streets. `options` are alpha, beta and n_iter.
    """
    runs = runs_of(methods, n_types, [random_state], options)
    covariates, area_fields = listed(covariates), listed(area_fields)
    if (areas is None) != (not area_fields):
        raise GeoTopoError("For covariates from polygons, give both the layer and its fields.")
    result = streets if isinstance(streets, Result) else None
    layer = result.streets if result else read_layer(streets)
    check_streets(layer)
    if modalities or street_fields:
        scape, sources = survey(layer, modalities, street_fields, weights, progress.part(0, 0.1))
    else:
        scape, sources = Streetscape(StreetGraph(layer), []), [layer.path]
    graph, words = scape.graph, scape.words
    known_words = [*words, *(result.words if result else ())]
    sources += result.sources if result else ()
    if isinstance(outcome, Events):
        events = outcome.read()
        _refuse_events_as_words(outcome, events, modalities, known_words, sources)
        observed = replace(outcome, source=events).count(layer, progress.part(0.1, 0.12))
        name, sources = " and ".join(outcome.wanted) or events.name, [*sources, events.path]
    else:
        _refuse_field_as_feature(outcome, [*covariates, *(w.name for w in known_words if w.kind == "field")])
        observed, name = layer.numbers(outcome), outcome

    if min_words and not known_words:
        raise GeoTopoError("The filter on words needs the words. Give their layers, or turn the filter off.")
    usable = {"no line": graph.has_line, "no outcome": np.isfinite(observed)}
    if min_words:
        usable[f"under {min_words} words in a modality"] = admitted_streets(known_words, min_words)
    used, notes = _used(usable, progress)
    validation = CrossValidation(
        lonlat_at(graph, 0.5)[used],
        observed[used],
        n_folds=n_folds,
        n_nearest=n_nearest,
        random_state=random_state,
        progress=progress.part(0.12, 0.16),
    )
    columns = covariate_columns(layer.take(used), covariates)
    if areas is not None:
        polygons = read_layer(areas, columns=area_fields)
        columns = np.hstack(
            [columns, area_covariates(graph, polygons, area_fields, progress.part(0.16, 0.2))[used]]
        )
        sources.append(polygons.path)

    types = {}
    if result or "gt_p1" in layer.columns:
        shares = result.shares if result else read_types(layer)[0]
        types[f"the layer's {shares.shape[1]} types"] = shares[used]
    if words:
        corpus = Corpus(scape, {**options, "min_words": min_words})
        fitted, skipped = fit_all(
            _shares, (corpus, used), runs, n_jobs=n_jobs, progress=progress.part(0.2, 0.5)
        )
        types |= {run.label: shares for run, shares in fitted.items()}
        notes += skipped
    if not types:
        progress.warn("No types are tested: the streets have none, and no words were given to find them in.")

    candidates = _candidates(columns, types, combine)
    scores = {}
    for (label, features), step in progress.part(0.5 if words else 0.2, 1).steps(candidates.items()):
        scores[label] = validation.score(features, n_jobs=n_jobs, progress=step)
        errors = ", ".join(f"{score.rmse:.4g} with {scheme} folds" for scheme, score in scores[label].items())
        progress.log(f"{label}: RMSE {errors}.")
    return Prediction(layer, name, observed, used, validation.folds, scores, notes, sources)


def _shares(shared: tuple[Corpus, np.ndarray], run: Run, progress: Progress) -> np.ndarray:
    corpus, used = shared
    return corpus.fit(run, progress).shares[used].astype(np.float32)


def _used(usable: Mapping[str, np.ndarray], progress: Progress) -> tuple[np.ndarray, list[str]]:
    used, notes = np.ones(len(next(iter(usable.values()))), bool), []
    for reason, passes in usable.items():
        if dropped := int((used & ~passes).sum()):
            notes.append(f"{dropped:,} streets are left out: {reason}.")
            progress.log(notes[-1])
        used &= passes
    return used, notes


def _candidates(
    covariates: np.ndarray, types: Mapping[str, np.ndarray], combine: bool
) -> dict[str, Features]:
    candidates = {"mean": Features(), "nearest streets": Features(nearest=True)}
    has_covariates = covariates.shape[1] > 0
    if has_covariates:
        candidates["covariates"] = Features([covariates])
    candidates |= {label: Features([shares]) for label, shares in types.items()}
    if combine and has_covariates:
        candidates |= {
            f"covariates + {label}": Features([covariates, shares]) for label, shares in types.items()
        }
        candidates["nearest streets + covariates"] = Features([covariates], nearest=True)
    if combine:
        rest = "nearest streets + covariates" if has_covariates else "nearest streets"
        candidates |= {
            f"{rest} + {label}": Features([covariates, s], nearest=True) for label, s in types.items()
        }
    return candidates


def _refuse_field_as_feature(outcome: str, fields: Sequence[str]) -> None:
    if fold_name(outcome) in map(fold_name, fields):
        raise GeoTopoError(
            f"The outcome '{outcome}' is also a covariate or a street field, so it would predict itself. "
            "Take it out of those."
        )


def _refuse_events_as_words(
    outcome: Events, events: Layer, modalities: Any, words: Sequence[StreetWords], sources: Sequence[Any]
) -> None:
    same_object = any(
        isinstance(one, Modality) and one.source is outcome.source for one in listed(modalities)
    )
    # Words keep only the name and the size of their layer, and one file may hold several layers.
    same_file = events.path is not None and events.path.resolve() in [p.resolve() for p in sources if p]
    if same_object or any(
        w.name == events.name or (same_file and w.tally.read == len(events))
        for w in words
        if w.kind != "field"
    ):
        raise GeoTopoError(
            f"The events of '{events.name}' also describe the streets, so the types would hold the outcome. "
            "Find the types without that layer or, if two layers only share a name, rename one."
        )
