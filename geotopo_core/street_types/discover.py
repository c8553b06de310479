"""Find street types in a city's data, or apply those of a saved model, by any of the methods."""

# So that help() shows the short names of the types.
from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..defaults import streets as defaults
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..io.addresses import input_files
from ..io.atomic import PathLike
from ..io.layer import LayerLike
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..themes.discovery import apply_themes, find_themes
from ..utils.parallel import in_background
from .corrections import apply_corrections, example_corrections, read_corrections, with_corrections
from .guides import Guide
from .loading import Source, Weights, check_layers, load_street_data, load_street_model
from .method import Fit, Options
from .model import Correction, StreetModel
from .result import Result
from .use_model import method as default_method

# With more items, the themes are found before the types, since both together would need too much memory.
_MAX_ITEMS_AT_ONCE = 500_000


def discover(
    streets: LayerLike | Town,
    modalities: Sequence[Source] = (),
    *,
    street_fields: Sequence[str] = (),
    n_types: int | None = defaults.N_TYPES,
    method: str = defaults.METHOD,
    weights: Weights | None = None,
    guides: Sequence[Guide] = (),
    corrections: LayerLike | None = None,
    min_words: int = 0,
    random_state: int = defaults.SEED,
    alpha: float = defaults.ALPHA,
    beta: float = defaults.BETA,
    n_iter: int = defaults.N_ITER,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> Result:
    """Find the types of a city's streets, and what each is for.

    Parameters
    ----------
    streets : path, GeoDataFrame, Layer or Town
        Street centrelines. Or an OpenStreetMap extract, which brings its own venues, buildings and land.
    modalities : list
        What lies along the streets: any of `Categories`, `Buildings`, `Land`, `Text` and `Photos`.
    street_fields : list of str
        Fields of the streets that describe them, such as a traffic count.
    n_types : int or None
        The number of types, from 2 to 250. None lets the default method choose.
    guides : list of Guide
        Types to look for, by seed words or example streets.
    weights : dict or list
        How much each layer of items and each street field counts, by name or in that order.
    progress : Progress
        Receives the progress and the log, and can cancel.

    Other Parameters
    ----------------
    method : str
        "geotopo", or the street paper's "wmlda", "clda" and "3dlda", which use words alone.
    corrections : path, GeoDataFrame or Layer
        Lines or points with a field gt_use or gt_name, or a typed layer that was edited by hand.
        They always hold, the model learns from them, and it keeps them.
    min_words : int
        Type only the streets with this many words in every layer of items. The paper uses 3.
    random_state, alpha, beta, n_iter, n_jobs
        The seed, the two priors, the number of sweeps and the threads of the paper's methods.

    Returns
    -------
    Result
        Each street's type and use, and the model. It writes itself as a layer, a map or a report.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> result = gt.discover(TOWN)
    >>> result.uses[0]
    'shopping'
    >>> result.to_file("types.gpkg")
    """
    options = Options(n_types, method, random_state, min_words, alpha, beta, n_iter, n_jobs, guides)
    loading, fitting = progress.stages("Reading the layers", "Fitting the types")
    data = load_street_data(
        streets, modalities, street_fields=street_fields, weights=weights, progress=loading
    )
    data = replace(data, files=[*data.files, *input_files(corrections)])
    fixes = read_corrections(corrections, data.graph.streets, progress)
    if data.is_empty:
        raise GeoTopoError(
            "There is nothing to find types in. Give venues, buildings, land, texts, photos or street fields."
        )
    if method != defaults.METHOD and (data.frontage or data.land is not None):
        if not data.words:
            raise GeoTopoError(f"The method '{method}' reads words alone. Give it venues, texts or photos.")
        progress.log(
            f"The method '{method}' reads words alone, so buildings and land only describe its types."
        )
    check_layers(data, method, progress)
    # The fit has threads of its own. Those of BLAS gain nothing, and crawl when another job wants the cores.
    with threadpool_limits(1, "blas"):
        fit = (_fit_with_themes if method == defaults.METHOD else fit_types)(data, options, fitting, fixes)
    return _finish(data, replace(fit, model=replace(fit.model, sources=data.files)), guides, fitting)


def fit_street_types(streets: LayerLike, words: Sequence[Source], **options: Any) -> Result:
    """Run `discover` on words that were made once for many fits.

    Parameters
    ----------
    streets : the centrelines that the words were made for, in the same order.
    words : results of `street_words` or the tables that hold them, and any `Buildings` and `Land`.
    **options : those of `discover`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN)
    >>> words = gt.street_words(streets, gt.Categories(places))
    >>> [len(gt.fit_street_types(streets, [words], n_types=count).names) for count in (4, 6)]
    [4, 6]
    """
    return discover(streets, words, **options)


def apply_street_types(
    model: StreetModel | PathLike,
    streets: LayerLike | Town,
    modalities: Sequence[Source] = (),
    *,
    street_fields: Sequence[str] | None = None,
    corrections: LayerLike | None = None,
    match_density: bool = False,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> Result:
    """Type streets with a saved model, keeping its types' numbers, names and uses.

    Parameters
    ----------
    model : the model, or its file.
    streets, modalities : as for `discover`. A layer stands for the model's of the same name, or else for
        the next of its kind. One that is left out is unknown, not empty.
    street_fields : needed only where they are not called what the model's were.
    corrections : as for `discover`. They are added to those that the model holds.
    match_density : scale each layer of items to the density that the model was fitted on. Use it for data
        that was collected less fully, and not to compare two years.
    n_jobs : threads for the paper's methods.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Result : as from `discover`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> result = gt.discover(TOWN)
    >>> gt.apply_street_types(result.model, TOWN).names == result.names
    True
    """
    model = load_street_model(model)
    loading, typing = progress.stages("Reading the layers", "Typing the streets")
    data = load_street_data(streets, modalities, street_fields=street_fields, model=model, progress=loading)
    data = replace(data, files=[*data.files, *input_files(corrections)])
    fixes = read_corrections(corrections, data.graph.streets, progress)
    if data.is_empty:
        raise GeoTopoError(f"Give the model some data. It knows: {model.list_modalities()}.")
    for missing in (m.name for m in model.modalities if m.name not in {w.name for w in data.words}):
        progress.warn(f"The model also knows '{missing}', which was not given. The types use the other data.")
    check_layers(data, model.method, progress)
    fit = apply_types(with_corrections(model, fixes), data, n_jobs, match_density, typing)
    themes = apply_themes(model.themes, data, typing.paused()) if model.method == defaults.METHOD else None
    return _finish(data, replace(fit, themes=themes, is_applied=True), (), typing)


def fit_types(
    data: StreetData, options: Options, progress: Progress, corrections: Sequence[Correction] = ()
) -> Fit:
    """Find types. Corrections take no part in that, so that they leave the types as they were."""
    if options.method == defaults.METHOD:
        fit = default_method.fit(data, options, progress)
    else:
        from .lda.method import fit_topics  # the default method need not wait for its kernels

        fit = fit_topics(data, options, progress)
    for figures in fit.validation:
        progress.log(str(figures))
    model = replace(fit.model, corrections=example_corrections(options.guides, data.graph.streets))
    model = with_corrections(model, corrections)
    if fit.road_uses and any(correction.use for correction in model.corrections):
        learned = apply_types(model, data, options.n_jobs, False, progress.paused())
        return replace(learned, choice=fit.choice, validation=fit.validation)
    return apply_corrections(replace(fit, model=model), data.graph, progress.paused())


def apply_types(
    model: StreetModel, data: StreetData, n_jobs: int | None, match_density: bool, progress: Progress
) -> Fit:
    """Type streets with a model and its corrections."""
    if model.method == defaults.METHOD:
        fit = default_method.apply(model, data, match_density, progress)
    else:
        from .lda.method import apply_topics

        fit = apply_topics(model, data, n_jobs, progress)
    return apply_corrections(fit, data.graph, progress.paused())


def _fit_with_themes(
    data: StreetData, options: Options, progress: Progress, corrections: Sequence[Correction]
) -> Fit:
    """Fit the types and find the themes at the same time, since neither depends on the other."""
    n_items = sum(words.tally_for(options.method).used for words in data.words if words.kind != "field")
    if n_items > _MAX_ITEMS_AT_ONCE:
        themes, fit = find_themes(data, progress.paused()), fit_types(data, options, progress, corrections)
    else:
        with in_background(partial(find_themes, data), progress) as found_themes:
            fit, themes = fit_types(data, options, progress, corrections), found_themes()
    return replace(fit, model=replace(fit.model, themes=themes.themes), themes=themes)


def _finish(data: StreetData, fit: Fit, guides: Sequence[Guide], progress: Progress) -> Result:
    """Make the result, and log how many streets got a type and why the others did not."""
    result = Result.from_fit(data, fit, guides, progress.paused())
    typed = np.count_nonzero(result.types)
    progress.log(f"Typed {typed:,} of {len(result.types):,} street segments with {len(result.names)} types.")
    for reason, count in sorted(Counter(result.basis[result.types == 0]).items()):
        progress.log(f"{count:,} segments have {reason}.")
    if fit.themes:
        progress.log(fit.themes.summary())
    progress(1)
    return result
