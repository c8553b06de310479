"""The steps that every method's fit takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..features.words.table import StreetWords
from ..io.atomic import PathLike
from ..io.model_file import STREET_TYPES, checking_contents, read_model
from ..progress import Progress
from ..utils.arrays import row_sums
from .method import Fit, Options, method_named
from .model import ModalityModel, StreetModel, by_type

_STORED_OPTIONS = ("n_types", "method", "random_state", "min_words", "alpha", "beta", "n_iter")
CHOICE_RULE = (
    "The score is how much knowing a street's type tells about it, in nats, less a fixed cost for each "
    "type. It rises while further types are real differences, and falls once they only split like streets."
)


def fit_types(data: StreetData, options: Options, progress: Progress) -> Fit:
    return method_named(options.method).fit(data, options, progress)


def apply_types(
    model: StreetModel, data: StreetData, n_jobs: int | None, match_density: bool, progress: Progress
) -> Fit:
    options = Options(
        **{**model.options, "n_types": len(model.type_of)}, n_jobs=n_jobs, match_density=match_density
    )
    return merged(method_named(model.method).apply(model, data, options, progress), model, model.type_of)


def merged(fit: Fit, model: StreetModel, type_of: np.ndarray) -> Fit:
    """With the columns of shares added up into the types of `model`."""
    road_shares = None if fit.road_shares is None else by_type(fit.road_shares, type_of)
    return replace(fit, model=model, shares=by_type(fit.shares, type_of), road_shares=road_shares)


def described_by_sources(present: np.ndarray, describe: Callable[[np.ndarray], str]) -> np.ndarray:
    """`describe(row)` for each row of streets x sources, worked out once for each that differs."""
    packed = np.packbits(present, axis=1)
    _, first, kind = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    return np.array([describe(present[row]) for row in first], object)[kind]


def unnamed_model(
    words: Sequence[StreetWords],
    counts: Mapping[str, sparse.csr_matrix],
    word_shares: Mapping[str, np.ndarray],
    shares: np.ndarray,
    options: Options,
) -> StreetModel:
    """`counts` and `word_shares` go by the modalities' names."""
    modalities = [
        ModalityModel(
            w.name,
            w.kind,
            w.weight,
            w.recipe,
            w.vocabulary,
            word_shares[w.name],
            row_sums(counts[w.name]) @ shares,
        )
        for w in words
    ]
    stored = {name: np.array(getattr(options, name)).item() for name in _STORED_OPTIONS}
    n_types = shares.shape[1]
    return StreetModel(
        options.method, [""] * n_types, modalities, np.arange(n_types), stored, uses=["unknown"] * n_types
    )


def require_data(has_data: np.ndarray, data: StreetData, options: Options) -> None:
    """Stop unless more streets have data than types are asked for."""
    with_data, needed = int(has_data.sum()), options.n_types or max(2, len(options.guides))
    if with_data >= needed:
        return
    if data.words and not any(modality.weight for modality in data.words) and not with_data:
        raise GeoTopoError("Every modality has a weight of 0. Give at least one a larger weight.")
    cure = "Turn off the filter on words" if options.min_words else "Add data, raise the distance"
    found = " ".join(f"'{w.name}': {' '.join(w.tally_for(options.method).sentences())}" for w in data.words)
    raise GeoTopoError(
        f"Only {with_data} streets have any word, too few for {needed} types. "
        f"{cure} or ask for fewer types. {found}"
    )


def restore_street_model(meta: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> StreetModel:
    """Rebuild a model from the contents of its file, migrated to the current format."""
    model = StreetModel.from_stored(meta, arrays)
    return method_named(model.method).upgraded(model)


def load_street_model(model: StreetModel | PathLike) -> StreetModel:
    """Return the model itself, or the one that is saved at this path."""
    if isinstance(model, StreetModel):
        return model
    _, meta, arrays = read_model(model, STREET_TYPES)
    with checking_contents(model):
        return restore_street_model(meta, arrays)
