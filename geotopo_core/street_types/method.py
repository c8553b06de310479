"""What the methods of finding street types share: their options, their output and some steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from ..defaults import streets as defaults
from ..defaults.uses import USES
from ..errors import GeoTopoError, Option
from ..features.street_data import StreetData
from ..features.words.table import StreetWords
from ..network.street_graph import StreetGraph
from ..themes.street_themes import StreetThemes
from ..utils.arrays import row_sums
from ..utils.options import check_choice, check_whole
from .guides import Guide, Validation
from .model import ModalityModel, StreetModel
from .type_fields import dominant_types, per_street

_STORED_OPTIONS = ("n_types", "method", "random_state", "min_words", "alpha", "beta", "n_iter")


@dataclass(frozen=True)
class Options:
    """The settings of a fit.

    `n_types` None lets the default method choose. `alpha`, `beta` and `n_iter` (sweeps) belong to
    the paper's methods. A street is typed only if it has `min_words` words in every layer of items.
    """

    n_types: int | None = defaults.N_TYPES
    method: str = defaults.METHOD
    random_state: int = defaults.SEED
    min_words: int = 0
    alpha: float = defaults.ALPHA
    beta: float = defaults.BETA
    n_iter: int = defaults.N_ITER
    n_jobs: int | None = None
    guides: Sequence[Guide] = ()

    def __post_init__(self) -> None:
        check_choice("method", self.method, defaults.METHODS)
        if self.n_types is not None:
            check_whole("n_types", self.n_types, 2, defaults.MAX_TYPES)
        check_whole("random_state", self.random_state)
        if self.method != defaults.METHOD and (self.n_types is None or self.guides):
            wish = "follow seed words or example streets" if self.n_types else "choose the number of types"
            raise GeoTopoError(f"Only the method '{defaults.METHOD}' can {wish}; '{self.method}' cannot.")
        if len(self.guides) > (self.n_types or defaults.MAX_TYPES):
            raise GeoTopoError(
                f"{len(self.guides)} types are guided, but ", Option("n_types"), f" is only {self.n_types}."
            )
        if len({guide.name for guide in self.guides}) < len(self.guides):
            raise GeoTopoError("Two guided types have the same name. Give each its own.")


@dataclass(frozen=True, eq=False)
class RoadUses:
    """Each road's `probabilities` of the uses, the `reasons` for the likeliest, and where data is `thin`."""

    probabilities: np.ndarray
    reasons: np.ndarray
    thin: Mapping[str, np.ndarray]

    def street_reasons(self, graph: StreetGraph, street_uses: np.ndarray) -> np.ndarray:
        """The reason of each street's longest road that has the street's use, or ""."""
        pairs, reasons = graph.road_metres.tocoo(), np.full(len(street_uses), "", object)
        fitting = np.flatnonzero(
            np.array(USES, object)[self.probabilities.argmax(axis=1)][pairs.col] == street_uses[pairs.row]
        )
        longest_last = fitting[np.argsort(pairs.data[fitting], kind="stable")]
        reasons[pairs.row[longest_last]] = self.reasons[pairs.col[longest_last]]
        return reasons


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, and the shares of its types on each street. A row of zeros is a street without a type."""

    model: StreetModel
    shares: np.ndarray
    # Each street's use, which may differ from its type's; None for a street without one.
    street_uses: np.ndarray
    # Rows of (sweep, log likelihood), from the paper's methods.
    trace: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    # The score of each number of types that was tried.
    choice: dict[int, float] = field(default_factory=dict)
    # The default method works on roads, and so sees inside a row that runs through junctions.
    road_shares: np.ndarray | None = None  # shape (n_roads, n_components)
    road_uses: RoadUses | None = None
    themes: StreetThemes | None = None
    # The gt_basis of each corrected street, by row.
    corrected: Mapping[int, str] = field(default_factory=dict)
    validation: Sequence[Validation] = ()
    is_applied: bool = False

    @classmethod
    def from_shares(cls, model: StreetModel, shares: np.ndarray) -> "Fit":
        """Build from each street's shares of the model's components. A street has the use of its type."""
        shares = model.by_type(shares)
        return cls(model, shares, per_street(model.type_uses, dominant_types(shares)))

    @classmethod
    def from_roads(
        cls, model: StreetModel, data: StreetData, road_shares: np.ndarray, uses: RoadUses
    ) -> "Fit":
        """Average each row's roads by length. A row that mostly has no type gets none."""
        admitted = data.admitted(model.options["min_words"])
        shares, likely = data.graph.on_rows(road_shares).astype(float), data.graph.on_rows(uses.probabilities)
        typed, use = shares.sum(axis=1), likely.argmax(axis=1)
        shares *= np.where(admitted & (typed > 0.5), 1 / np.maximum(typed, 0.5), 0)[:, None]
        if "venue_scales" not in model.parameters:  # format 2 keeps its types
            _pool_divided_uses(shares, use, np.array(list(map(USES.index, model.uses[: shares.shape[1]]))))
        street_uses = per_street(USES, (use + 1) * (admitted & (likely.sum(axis=1) > 0.5)))
        return cls(model, model.by_type(shares), street_uses, road_shares=road_shares, road_uses=uses)


def _pool_divided_uses(shares: np.ndarray, street_uses: np.ndarray, column_uses: np.ndarray) -> None:
    """Keep a use that is divided into types from losing a street to a less likely use with a single type."""
    rows = np.flatnonzero(column_uses[shares.argmax(axis=1)] != street_uses)
    own, largest = shares[rows] * (street_uses[rows, None] == column_uses), shares[rows].max(axis=1)
    is_lost = (own.max(axis=1) < largest) & (own.sum(axis=1) > largest)
    rows, own = rows[is_lost], own[is_lost]
    shares[rows] -= own
    shares[rows, own.argmax(axis=1)] = own.sum(axis=1)


def unnamed_model(
    words: Sequence[StreetWords],
    counts: Mapping[str, sparse.csr_matrix],
    word_shares: Mapping[str, np.ndarray],
    shares: np.ndarray,
    options: Options,
) -> StreetModel:
    """A model whose types have no names or uses yet. `counts` and `word_shares` go by modality."""
    mass = {name: row_sums(matrix) @ shares for name, matrix in counts.items()}
    modalities = [
        ModalityModel(w.name, w.kind, w.weight, w.recipe, w.vocabulary, word_shares[w.name], mass[w.name])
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
