"""Find street types in a city's data."""

# So that help() shows the short names of the types.
from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..defaults import streets as defaults
from ..defaults.venues import LISTED_TWICE
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..features.venues import check_categories
from ..features.words.table import StreetWords
from ..io.addresses import input_files
from ..io.layer import LayerLike
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..themes.discovery import find_themes
from ..utils.parallel import in_background
from .corrections import read_corrections
from .fitting import fit_types
from .guides import Guide
from .loading import Source, Weights, load_street_data
from .method import Fit, Options
from .result import Result

# With more items, the themes are found before the types, since both together would need too much memory.
_MAX_ITEMS_AT_ONCE = 500_000


def discover(
    streets: LayerLike | Town,
    modalities: Sequence[Source] = (),
    *,
    street_fields: Sequence[str] = (),
    n_types: int | None = defaults.N_TYPES,
    method: str = defaults.METHOD,
    weights: Weights = None,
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
    options = replace(options, corrections=read_corrections(corrections, data.graph.streets, progress))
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
        fit = (
            _fit_with_themes(data, options, fitting)
            if method == defaults.METHOD
            else fit_types(data, options, fitting)
        )
    fit = replace(fit, model=replace(fit.model, sources=data.files))
    return log_types(Result.from_fit(data, fit, guides), progress)


def _fit_with_themes(data: StreetData, options: Options, progress: Progress) -> Fit:
    """Fit the types and find the themes at the same time, since neither depends on the other."""
    with in_background(partial(find_themes, data), progress) as found_themes:
        if (
            sum(words.tally_for(options.method).used for words in data.words if words.kind != "field")
            > _MAX_ITEMS_AT_ONCE
        ):
            found_themes()
        fit = fit_types(data, options, progress)
        themes = found_themes()
    return replace(fit, model=replace(fit.model, themes=themes.themes), themes=themes)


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


def check_layers(data: StreetData, method: str, progress: Progress) -> None:
    """Log how many of each layer's items were used, and check that the venues' categories are understood."""
    for words in data.words:
        log_tally(words, method, progress)
    if method == defaults.METHOD:
        check_categories(data.words, data.frontage is not None or data.land is not None, progress)


def log_tally(words: StreetWords, method: str, progress: Progress) -> None:
    tally = words.tally_for(method)
    # So many duplicates suggest that a file was appended to itself, or joined to another table.
    is_doubled = tally.dropped.get(LISTED_TWICE, 0) > tally.read / 4
    log = progress.warn if is_doubled or not tally.used else progress.log
    log(f"'{words.name}' ({len(words.vocabulary):,} words): {' '.join(tally.sentences())}")


def log_types(result: Result, progress: Progress) -> Result:
    """Log how many streets got a type, and why the others did not. Return the result."""
    typed = int((result.types > 0).sum())
    progress.log(f"Typed {typed:,} of {len(result.types):,} street segments with {len(result.names)} types.")
    reasons, counts = np.unique(result.basis[result.types == 0].astype(str), return_counts=True)
    for reason, count in zip(reasons, counts, strict=True):
        progress.log(f"{count:,} segments have {reason}.")
    if result.fit.themes:
        progress.log(result.fit.themes.summary())
    progress(1)
    return result
