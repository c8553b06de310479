"""The job of testing whether street types predict an outcome (the street paper's section 5)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..defaults import evaluation as defaults
from ..defaults.streets import ALPHA, BETA, METHOD, N_ITER, N_TYPES, SEED
from ..errors import GeoTopoError
from ..evaluation.folds import make_folds
from ..evaluation.many_fits import Corpus, Run, fit_all, runs_of
from ..evaluation.outcome import CrossValidation, Effect, Features, effects_of
from ..features.street_data import admitted_streets
from ..features.words.modality import Modality
from ..features.words.table import StreetWords
from ..io.layer import Layer, LayerLike, fold_name
from ..io.layers import read_layer
from ..network.overlay import lonlat_at
from ..progress import QUIET, Progress
from ..street_types.loading import Source, Weights, build_graph, load_street_data
from ..street_types.result import Result, TypedLike
from ..street_types.type_fields import dominant_types
from ..utils.options import listed
from .covariates import area_covariates, covariate_columns, profile_covariates
from .events import Events
from .prediction import Prediction
from .profile import profile_columns, profile_of, stored_profile


def predict_outcome(
    streets: TypedLike,
    outcome: str | Events,
    modalities: Sequence[Source] = (),
    *,
    covariates: str | Sequence[str] = (),
    areas: LayerLike | None = None,
    area_fields: str | Sequence[str] = (),
    profile: bool = True,
    street_fields: Sequence[str] = (),
    weights: Weights = None,
    methods: str | Iterable[str] = (METHOD,),
    n_types: int | Iterable[int] = (N_TYPES,),
    combine: bool = True,
    min_words: int = 0,
    n_folds: int = defaults.N_FOLDS,
    n_nearest: int = defaults.NEAREST_STREETS,
    random_state: int = SEED,
    alpha: float = ALPHA,
    beta: float = BETA,
    n_iter: int = N_ITER,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> Prediction:
    """Which types go with more of an outcome, and how well they predict it under cross-validation.

    Parameters
    ----------
    streets : a `Result`, a typed layer or its `street_profile`; or plain streets with `modalities`.
    outcome : a numeric field of the streets, or `Events`.
    modalities, street_fields, weights : as for `discover`, to find types by `methods` and `n_types`.
    covariates : fields of the streets to compare the types with.
    areas, area_fields : polygons such as census tracts, and their fields, as further covariates.
    profile : also try the streets' measures, as far as they are known.
    combine : also try the types together with the covariates, the profile and the nearest streets.
    min_words : use only the streets with so many words in every layer of items.
    n_folds : the streets are split into so many parts, and each is predicted from the others.
    n_nearest : how many streets make the baseline "nearest streets".
    random_state, alpha, beta, n_iter, n_jobs : as for `discover`. The seed also draws the folds.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Prediction : `scores`, `best`, `effects`, the tables `table()` and `by_type()`, `to_file(path)` for the
        residuals, and `report(path)`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> town = gt.read_osm(TOWN)
    >>> result = gt.discover(town.streets, [gt.Buildings(town.buildings), gt.Land(town.land)], n_types=4)
    >>> found = gt.predict_outcome(result, gt.Events(town.places, "group", "cafes"), n_folds=3)
    >>> found.effects[0].ratio > 1
    True
    >>> found.to_file("residuals.gpkg")
    """
    options = {"alpha": alpha, "beta": beta, "n_iter": n_iter}
    runs = runs_of(methods, n_types, [random_state], options)
    covariates, area_fields = listed(covariates), listed(area_fields)
    if (areas is None) != (not area_fields):
        raise GeoTopoError("For covariates from polygons, give both the layer and its fields.")
    table = (
        streets.layer() if isinstance(streets, Result) else read_layer(streets, progress=progress.paused())
    )
    typed = (
        Result.read(streets if isinstance(streets, Result) else table) if "gt_p1" in table.columns else None
    )
    layer, data = typed.streets if typed else table, None
    graph = typed.graph if typed else build_graph(layer, (), progress.paused())
    sources = [*typed.sources] if typed else [*getattr(table, "sources", ()), table.path]
    measures = profile_of(typed) if typed else stored_profile(table)
    if modalities or street_fields:
        data = load_street_data(
            layer, modalities, street_fields=street_fields, weights=weights, progress=progress.part(0, 0.1)
        )
        graph, sources, measures = data.graph, [*sources, *data.files], measures | profile_columns(data)
    known_words = [*(data.words if data else ()), *(typed.words if typed else ())]
    if isinstance(outcome, Events):
        events = outcome.read()
        _refuse_events_as_words(outcome, events, modalities, known_words, sources)
        observed = replace(outcome, source=events).count(layer, progress.part(0.1, 0.12))
        name = outcome.mean_of or " and ".join(outcome.wanted) or events.name
        sources = [*sources, events.path]
    else:
        _refuse_field_as_feature(outcome, [*covariates, *(w.name for w in known_words if w.kind == "field")])
        observed, name = table.numbers(outcome), outcome
        # A measure must not be predicted from itself, nor from the sums that it is part of.
        profile = profile and fold_name(outcome) not in measures

    if min_words and not known_words:
        raise GeoTopoError("The filter on words needs the words. Give their layers, or turn the filter off.")
    usable = {"no line": graph.has_line, "no outcome": np.isfinite(observed)}
    if min_words:
        usable[f"under {min_words} words in a modality"] = admitted_streets(known_words, min_words)
    used, notes = _used(usable, progress)
    places = lonlat_at(graph, 0.5)[used]
    validation = CrossValidation(
        places,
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

    found: dict[str, tuple[np.ndarray, list[str]]] = {}
    if typed:
        found[f"the layer's {len(typed.names)} types"] = typed.shares[used], typed.names
    if data:
        corpus = Corpus(data, {**options, "min_words": min_words})
        fitted, skipped = fit_all(
            _shares, (corpus, used), runs, n_jobs=n_jobs, progress=progress.part(0.2, 0.5)
        )
        found |= {run.label: types for run, types in fitted.items()}
        notes += skipped
    if not found:
        progress.warn("No types are tested: the streets have none, and no words were given to find them in.")

    measured = (
        profile_covariates(graph, measures)[used] if profile and measures.keys() - {"gt_length_m"} else None
    )
    candidates = _candidates(columns, {label: types[0] for label, types in found.items()}, measured, combine)
    scores = {}
    for (label, features), step in progress.part(0.5 if data else 0.2, 1).steps(candidates.items()):
        scores[label] = validation.score(features, n_jobs=n_jobs, progress=step)
        errors = ", ".join(f"{score.rmse:.4g} with {scheme} folds" for scheme, score in scores[label].items())
        progress.log(f"{label}: RMSE {errors}.")

    # A longer street has more events, so those are compared by length.
    counted = isinstance(outcome, Events) and not outcome.mean_of
    exposure = graph.lengths[used] / 100 if counted else np.ones(used.sum())
    effects = (
        _effects(observed[used], exposure, places, *next(iter(found.values())), random_state) if found else []
    )
    unit = "per 100 m" if counted else "per street"
    prediction = Prediction(
        layer, name, observed, used, validation.folds, scores, notes, sources, effects, unit
    )
    progress.log(prediction.finding)
    return prediction


def _effects(
    outcome: np.ndarray,
    exposure: np.ndarray,
    places: np.ndarray,
    shares: np.ndarray,
    names: list[str],
    seed: int,
) -> list[Effect]:
    """A few folds would leave every difference unclear, so this test takes as many as there is room for."""
    count = min(len(np.unique(places, axis=0)) // defaults.BLOCKS_PER_FOLD, defaults.MAX_FOLDS)
    return effects_of(
        outcome, exposure, dominant_types(shares), names, make_folds(places, count, seed)["spatial"]
    )


def _shares(shared: tuple[Corpus, np.ndarray], run: Run, progress: Progress) -> tuple[np.ndarray, list[str]]:
    corpus, used = shared
    fitted = corpus.fit(run, progress)
    return fitted.shares[used].astype(np.float32), fitted.names


def _used(usable: Mapping[str, np.ndarray], progress: Progress) -> tuple[np.ndarray, list[str]]:
    used, notes = np.ones(len(next(iter(usable.values()))), bool), []
    for reason, passes in usable.items():
        if dropped := int((used & ~passes).sum()):
            notes.append(f"{dropped:,} streets are left out: {reason}.")
            progress.log(notes[-1])
        used &= passes
    return used, notes


def _candidates(
    covariates: np.ndarray, types: Mapping[str, np.ndarray], profile: np.ndarray | None, combine: bool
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
    if profile is not None:
        rest = "covariates + profile" if combine and has_covariates else "profile"
        candidates["profile"] = Features([profile])
        if combine:
            candidates[rest] = Features([covariates, profile])
            candidates |= {
                f"{rest} + {label}": Features([covariates, profile, s]) for label, s in types.items()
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
