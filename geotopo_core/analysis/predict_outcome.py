"""Test whether street types predict an outcome (the street paper's section 5)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..defaults import evaluation as defaults
from ..defaults.streets import ALPHA, BETA, METHOD, N_ITER, N_TYPES, SEED
from ..errors import GeoTopoError
from ..evaluation.many_fits import Experiment, parameter_grid
from ..evaluation.outcome import CrossValidation, Effect, FeatureSet, Score, make_folds, type_effects
from ..features.street_data import admitted_streets
from ..features.words.modality import Modality
from ..features.words.table import StreetWords
from ..io.atomic import PathLike
from ..io.fields import merged_columns, table_of
from ..io.layer import Layer, LayerLike, fold_name
from ..io.layers import read_layer
from ..network.matching import check_streets
from ..network.overlay import lonlat_at
from ..progress import QUIET, Progress
from ..render.report import Basemap, Map, Reported, render_finding
from ..render.style.symbology import Columns, Symbology, by_range
from ..render.wording import counted, number
from ..street_types.loading import Source, Weights, load_street_data
from ..street_types.result import Result, TypedLike
from ..street_types.type_fields import dominant_types
from ..utils.options import listed
from .answer import Answer
from .covariates import area_covariates, covariate_columns, profile_covariates
from .events import Events, period_of
from .profile import profile_columns, profile_of, stored_profile
from .typed import theme_masks

_ALIASES = {"gt_actual": "Outcome", "gt_pred": "Predicted", "gt_resid": "Outcome minus predicted"}
# The maps' class breaks: quantiles of the outcome, and of the residuals' sizes.
_OUTCOME_QUANTILES, _RESIDUAL_QUANTILES = (0.5, 0.75, 0.9, 0.98), (0.7, 0.95)


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Reported):
    """The result of `predict_outcome`: cross-validated scores, and the outcome's mean on each type.

    `scores[features][scheme]` has the RMSE, Spearman and predictions under "random" and "spatial" folds.
    `observed` has a value for each street. Folds and predictions have one for each street that is `used`.
    """

    basemap: Basemap
    name: str
    observed: np.ndarray
    used: np.ndarray
    folds: Mapping[str, np.ndarray]
    scores: Mapping[str, Mapping[str, Score]]
    gain: float | None  # the share by which types lower the least error under spatial folds
    effects: Sequence[Effect]
    events: Layer | None  # if the outcome is a count of them
    notes: Sequence[str]
    sources: Sequence[Any]

    def __repr__(self) -> str:
        lines = [
            f"{own['random'].rmse:10.4g}{own['spatial'].rmse:10.4g}  {key}"
            for key, own in self.scores.items()
        ]
        return "\n".join([self.finding, f"RMSE of '{self.name}'", f"{'random':>10}{'spatial':>10}", *lines])

    @property
    def best(self) -> str:
        """The features with the lowest RMSE under spatial folds."""
        return min(self.scores, key=lambda features: self.scores[features]["spatial"].rmse)

    @property
    def distribution(self) -> dict[str, float]:
        """The outcome's minimum, median, mean and maximum, as in the paper's table 2."""
        values = self.observed[self.used]
        return {name: float(getattr(np, name)(values)) for name in ("min", "median", "mean", "max")}

    @property
    def finding(self) -> str:
        """The answer in plain words."""
        return render_finding("prediction.html", found=self, defaults=defaults)

    def by_type(self) -> Layer:
        """Return the `effects` as a table."""
        if not self.effects:
            raise GeoTopoError(f"The streets of '{self.basemap.layer.name}' have no types to compare.")
        return table_of("outcome by type", Effect._fields, self.effects)

    def table(self) -> Layer:
        """Return the scores under both kinds of folds, as in the paper's tables 3 and 4."""
        header = ["features", "rmse_random", "spearman_random", "rmse_spatial", "spearman_spatial"]
        rows = [
            [features, *(value for score in scores.values() for value in (score.rmse, score.spearman))]
            for features, scores in self.scores.items()
        ]
        return table_of("prediction scores", header, rows)

    def layer(self) -> Answer:
        """Return the streets with the `best` out-of-fold predictions. Red ones have more than predicted."""
        columns = {"gt_actual": self.observed}
        for scheme, suffix in ("spatial", ""), ("random", "_r"):
            predicted, fold = np.full(len(self.used), np.nan), np.zeros(len(self.used), np.int32)
            predicted[self.used] = self.scores[self.best][scheme].predicted
            fold[self.used] = self.folds[scheme] + 1
            columns[f"gt_pred{suffix}"] = predicted
            columns[f"gt_resid{suffix}"] = self.observed - predicted
            columns[f"gt_fold{suffix}"] = np.ma.masked_equal(fold, 0)
        # An earlier prediction's fields may be of another outcome, so they are renamed and not replaced.
        streets = replace(self.basemap.layer, columns=merged_columns(self.basemap.layer.columns, columns))
        answer = Answer.of("residuals", streets, {}, self.sources)
        return answer.described(self.finding, _by_residual(columns), QUIET.muted(), aliases=_ALIASES)

    def to_file(self, path: PathLike) -> None:
        """Write the `layer`, styled."""
        self.layer().to_file(path)

    def _page(self) -> tuple[str, Layer, dict[str, Any]]:
        columns, observed = self.layer().columns, np.where(self.used, self.observed, np.nan)
        breaks = sorted(set(_rounded_quantiles(observed[self.used], _OUTCOME_QUANTILES)))
        widths = np.linspace(1, 3.4, len(breaks) + 1)
        outcome = by_range({"outcome": observed}, "outcome", breaks, missing="Left out", widths=widths)
        if np.nanmin(observed) >= breaks[0]:
            outcome = replace(outcome, labels=[f"{breaks[0]:,.10g}", *outcome.labels[1:]])
        residuals = _by_residual(columns)
        pairs = zip(self.used, observed.tolist(), columns["gt_pred"].tolist(), strict=True)
        notes = [used and f"{number(a, 1)}, where {number(b, 1)} is predicted." for used, a, b in pairs]
        values = {
            "period": self.events and period_of(self.events),
            "defaults": defaults,
            "outcome_map": Map(self.basemap, outcome, f"“{self.name}” on each segment", notes=notes),
            "residual_map": Map(self.basemap, residuals, "More or less than predicted", notes=notes),
        }
        return "prediction.html", self.basemap.layer, values


def _rounded_quantiles(values: np.ndarray, quantiles: Sequence[float]) -> list[float]:
    return [float(f"{value:.2g}") for value in np.quantile(values if len(values) else [1], quantiles)]


def _by_residual(columns: Columns) -> Symbology:
    """Style the residuals in five diverging classes."""
    sizes = np.abs(columns["gt_resid"])
    small, large = _rounded_quantiles(sizes[sizes > 0], _RESIDUAL_QUANTILES)
    large = max(large, 2 * small)
    lower = [f"Over {large:,.10g} lower than predicted", f"{small:,.10g} to {large:,.10g} lower"]
    labels = [*lower, f"Within {small:,.10g}", *(label.replace("lower", "higher") for label in lower[::-1])]
    # Yellow in the middle, since grey marks the streets that were left out.
    colours, widths = ("#1b4f9c", "#62a0d1", "#e3d98f", "#ee9350", "#b3261e"), (3.4, 2, 1, 2, 3.4)
    style: dict[str, Any] = {"labels": labels, "missing": "Left out", "colours": colours, "widths": widths}
    return by_range(columns, "gt_resid", [-large, -small, small, large], **style)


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
    weights: Weights | None = None,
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
    """Find which types go with more of an outcome, and how well they predict it under cross-validation.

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
    runs = parameter_grid(methods, n_types, [random_state], options)
    covariates, area_fields = listed(covariates), listed(area_fields)
    if (areas is None) != (not area_fields):
        raise GeoTopoError("For covariates from polygons, give both the layer and its fields.")
    reading, fitting, scoring = progress.stages("Reading the layers", "Fitting the types", "Predicting")
    table, typed = read_layer(streets, progress=reading.paused()), None
    check_streets(table)
    if "gt_p1" in table.columns:
        typed = Result.read(streets if isinstance(streets, Result) else table)
    measures = profile_of(typed) if typed else stored_profile(table)
    has_new_words = bool(modalities or street_fields)
    if typed and not has_new_words:
        data = typed.data
    else:
        lines = typed.streets if typed else table
        data = load_street_data(
            lines, modalities, street_fields=street_fields, weights=weights, progress=reading
        )
        measures |= profile_columns(data)
    # The streets' own types may have come from other words and files than those given here.
    graph, words, events = data.graph, [*(typed.words if typed else ()), *data.words], None
    sources: list[Any] = [*(typed.sources if typed else ()), *data.files]

    if isinstance(outcome, Events):
        points = outcome.read()
        _refuse_events_as_words(outcome, points, modalities, words, sources)
        # An event above a tunnel belongs to the street beside it.
        roads = replace(graph.streets, geometry=graph.street_shapes)
        observed = replace(outcome, source=points).count(roads, reading.paused())
        name = outcome.mean_of or " and ".join(outcome.wanted) or points.name
        events = None if outcome.mean_of else outcome.select(points)
        sources.append(points.path)
    else:
        _refuse_field_as_feature(outcome, [*covariates, *(w.name for w in words if w.kind == "field")])
        observed, name = table.numbers(outcome), outcome
        # A measure must not be predicted from itself, nor from the sums that it is part of.
        profile = profile and fold_name(outcome) not in measures
    used, notes = _usable_streets(graph.has_line, observed, words, min_words, progress)
    places = lonlat_at(graph, 0.5)[used]
    validation = CrossValidation(places, observed[used], n_folds, n_nearest, random_state, reading.paused())
    columns = covariate_columns(graph.streets.take(used), covariates)
    if areas is not None:
        polygons = read_layer(areas, columns=area_fields)
        columns = np.hstack([columns, area_covariates(graph, polygons, area_fields, reading.paused())[used]])
        sources.append(polygons.path)

    types = {f"the layer's {len(typed.names)} types": (typed.shares[used], typed.names)} if typed else {}
    if has_new_words:
        experiment = Experiment(data, {**options, "min_words": min_words}, rows=used)
        fitted, skipped = experiment.fit_all(runs, fitting, n_jobs)
        types |= {run.label: (fit.shares, fit.names) for run, fit in fitted.items()}
        notes += skipped
    if not types:
        progress.warn("No types are tested: the streets have none, and no words were given to find them in.")

    has_profile = profile and measures.keys() - {"gt_length_m"}
    measured = profile_covariates(graph, measures)[used] if has_profile else None
    masks = list(theme_masks(table.take(used)).values())
    themes = np.column_stack(masks).astype(np.float32) if masks else None
    shares_of = {label: shares for label, (shares, _) in types.items()}
    feature_sets = _feature_sets(columns, shares_of, measured, themes, combine)
    scores = {}
    for (label, features), step in scoring.steps(feature_sets.items()):
        scores[label] = validation.score(features, n_jobs=n_jobs, progress=step)
        errors = ", ".join(f"{score.rmse:.4g} with {scheme} folds" for scheme, score in scores[label].items())
        progress.log(f"{label}: RMSE {errors}.")
    gain, effects = _gain_from_types(scores, tuple(types)) if types else None, []
    if types:
        (shares, names), lengths = next(iter(types.values())), graph.counted_lengths[used]
        # With few folds every difference would be unclear, so this test has as many as the streets allow.
        most = min(len(np.unique(places, axis=0)) // defaults.BLOCKS_PER_FOLD, defaults.MAX_FOLDS)
        folds, per_100_m = make_folds(places, most, random_state)["spatial"], events is not None
        effects = type_effects(observed[used], dominant_types(shares), names, folds, lengths, per_100_m)
    basemap = Basemap(graph.streets, data.land, lengths=graph.counted_lengths)
    prediction = Prediction(
        basemap, name, observed, used, validation.folds, scores, gain, effects, events, notes, sources
    )
    progress.log(prediction.finding)
    return prediction


def _usable_streets(
    has_line: np.ndarray,
    observed: np.ndarray,
    words: Sequence[StreetWords],
    min_words: int,
    progress: Progress,
) -> tuple[np.ndarray, list[str]]:
    """Return a mask of the streets to use, and sentences on those left out."""
    if min_words and not words:
        raise GeoTopoError("The filter on words needs the words. Give their layers, or turn the filter off.")
    tests = {"no line": has_line, "no outcome": np.isfinite(observed)}
    if min_words:
        tests[f"under {min_words} words in a modality"] = admitted_streets(words, min_words)
    used, notes = np.ones(len(observed), bool), []
    for reason, passes in tests.items():
        if dropped := int((used & ~passes).sum()):
            notes.append(f"Left out with {reason}: {counted(dropped, 'street segment')}.")
            progress.log(notes[-1])
        used &= passes
    return used, notes


def _feature_sets(
    covariates: np.ndarray,
    types: Mapping[str, np.ndarray],
    profile: np.ndarray | None,
    themes: np.ndarray | None,
    combine: bool,
) -> dict[str, FeatureSet]:
    """Return the sets of features to try. A label joins the names of its parts with " + "."""
    blocks: dict[str, Any] = {"covariates": covariates, "profile": profile, "themes": themes, **types}
    given, nearest = ["covariates"] * bool(covariates.shape[1]), ["nearest streets"]
    # Each baseline is tried alone and, to see what types add to it, together with each set of types.
    sets = [nearest, given, *([label] for label in types)]
    for baseline in [given, nearest + given] if combine else []:
        sets += [baseline, *([*baseline, label] for label in types)]
    if profile is not None:
        sets.append(["profile"])
        if combine:
            sets += [[*given, "profile"], *([*given, "profile", label] for label in types)]
    if themes is not None:
        sets += [["themes"], *(["themes", label] for label in types if combine)]
    return {"mean": FeatureSet()} | {
        " + ".join(parts): FeatureSet(
            [blocks[part] for part in parts if part in blocks], parts[:1] == nearest
        )
        for parts in sets
        if parts
    }


def _gain_from_types(scores: Mapping[str, Mapping[str, Score]], types: tuple[str, ...]) -> float:
    """Return the share by which the sets of `types` lower the least error under spatial folds."""
    # The profile and the themes come from the same data as the types, so they are no baseline for them.
    fair = [label for label in scores if "profile" not in label and "themes" not in label]
    rmse = {label: scores[label]["spatial"].rmse for label in fair}
    without = min(error for label, error in rmse.items() if not label.endswith(types))
    return 1 - min(error for label, error in rmse.items() if label.endswith(types)) / (without or 1)


def _refuse_field_as_feature(outcome: str, fields: Sequence[str]) -> None:
    if fold_name(outcome) in map(fold_name, fields):
        raise GeoTopoError(
            f"The outcome '{outcome}' is also a covariate or a street field, so it would predict itself. "
            "Take it out of those."
        )


def _refuse_events_as_words(
    outcome: Events, events: Layer, modalities: Any, words: Sequence[StreetWords], sources: Sequence[Any]
) -> None:
    """Prevent target leakage: raise if the types were, or would be, found from the events themselves."""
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
