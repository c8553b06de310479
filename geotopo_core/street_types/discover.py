"""Streets and what lines them in, street types out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from ..defaults import streets as defaults
from ..errors import GeoTopoError
from ..features.words.table import StreetWords
from ..io.layer import LayerLike
from ..osm.town import Town
from ..progress import QUIET, Progress
from .fitting import fit_types
from .guides import Guide
from .loading import Source, Weights, load_street_data
from .method import Options, method_named
from .result import Result


def discover(
    streets: LayerLike | Town,
    modalities: Sequence[Source] = (),
    *,
    street_fields: Sequence[str] = (),
    n_types: int | None = defaults.N_TYPES,
    method: str = defaults.METHOD,
    weights: Weights = None,
    guides: Sequence[Guide] = (),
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
    streets : centrelines. Or an OpenStreetMap extract, or the `Town` read from one, which brings its own
        places, buildings and land.
    modalities : any of `Categories`, `Buildings`, `Land`, `Text` and `Photos`, or what `street_words` made.
    street_fields : fields of the streets that describe them. A number is a measure.
    n_types : 2 to 250, or None to have the default method choose.
    method : "geotopo", or the street paper's "wmlda", "clda" and "3dlda", which read words alone.
    weights : the say of each layer of items and street field, by name or in that order.
    guides : types to look for, by seed words or example streets.
    min_words : type only the streets with so many words in every layer of items. The paper has 3.
    random_state, alpha, beta, n_iter, n_jobs : the seed, priors, sweeps and threads of the paper's methods.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Result : each street's type and shares, the types' names and uses, and the model.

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
    if data.is_empty:
        raise GeoTopoError(
            "There is nothing to find types in. Give venues, buildings, land, texts, photos or street fields."
        )
    if not method_named(method).reads_frontage and (data.frontage or data.land is not None):
        if not data.words:
            raise GeoTopoError(f"The method '{method}' reads words alone. Give it venues, texts or photos.")
        progress.log(
            f"The method '{method}' reads words alone, so buildings and land only describe its types."
        )
    log_tallies(data.words, method, progress)
    # The fit has threads of its own. Those of BLAS gain nothing, and crawl when another job wants the cores.
    with threadpool_limits(1, "blas"):
        fit = fit_types(data, options, fitting)
    result = Result.from_fit(data, replace(fit, model=replace(fit.model, sources=data.files)), guides)
    log_types(result, progress)
    return result


def fit_street_types(
    streets: LayerLike,
    words: Sequence[StreetWords | Source],
    *,
    street_fields: Sequence[str] = (),
    n_types: int | None = defaults.N_TYPES,
    method: str = defaults.METHOD,
    weights: Weights = None,
    guides: Sequence[Guide] = (),
    min_words: int = 0,
    random_state: int = defaults.SEED,
    alpha: float = defaults.ALPHA,
    beta: float = defaults.BETA,
    n_iter: int = defaults.N_ITER,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> Result:
    """`discover`, from words that were made once for many fits.

    Parameters
    ----------
    streets : the centrelines that the words were made for, in the same order.
    words : results of `street_words` or the tables that hold them, and any `Buildings` and `Land`.

    The other parameters and the result are those of `discover`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN)
    >>> words = gt.street_words(streets, gt.Categories(places))
    >>> [len(gt.fit_street_types(streets, [words], n_types=count).names) for count in (4, 6)]
    [4, 6]
    """
    return discover(
        streets,
        words,
        street_fields=street_fields,
        n_types=n_types,
        method=method,
        weights=weights,
        guides=guides,
        min_words=min_words,
        random_state=random_state,
        alpha=alpha,
        beta=beta,
        n_iter=n_iter,
        n_jobs=n_jobs,
        progress=progress,
    )


def log_tallies(words: Sequence[StreetWords], method: str, progress: Progress) -> None:
    """Log how many of each modality's items were used, and why the others were not."""
    for modality in words:
        tally = modality.tally_for(method)
        log = progress.log if tally.used else progress.warn
        log(f"'{modality.name}' ({len(modality.vocabulary):,} words): {' '.join(tally.sentences())}")


def log_types(result: Result, progress: Progress) -> None:
    """Log how many streets got a type, and why the others did not."""
    typed = int((result.types > 0).sum())
    progress.log(f"Typed {typed:,} of {len(result.types):,} streets with {len(result.names)} types.")
    reasons, counts = np.unique(result.basis[result.types == 0].astype(str), return_counts=True)
    for reason, count in zip(reasons, counts, strict=True):
        progress.log(f"{count:,} streets have {reason}.")
    progress(1)
