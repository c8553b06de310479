"""What is asked of a method of finding street types, and what it answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import ClassVar

import numpy as np
from scipy import sparse

from ..defaults import streets as defaults
from ..errors import GeoTopoError, Option
from ..features.street_data import StreetData
from ..features.words.table import StreetWords
from ..progress import Progress
from ..themes.street_themes import StreetThemes
from ..utils.options import check_choice, check_whole
from .guides import Guide
from .model import StreetModel

# Loaded by name, so that one method does not wait for another's kernels.
_CLASSES = {
    "geotopo": ("profiles.method", "ProfileMethod"),
    "wmlda": ("lda.method", "WeightedMethod"),
    "clda": ("lda.method", "CombinedMethod"),
    "3dlda": ("lda.method", "PairedMethod"),
}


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
    match_density: bool = False

    def __post_init__(self) -> None:
        method = method_named(self.method)
        if self.n_types is not None:
            check_whole("n_types", self.n_types, 2, defaults.MAX_TYPES)
        check_whole("random_state", self.random_state)
        if not method.takes_guides and (self.n_types is None or self.guides):
            wish = "follow seed words or example streets" if self.n_types else "choose the number of types"
            raise GeoTopoError(f"Only the method '{defaults.METHOD}' can {wish}; '{self.method}' cannot.")
        if len(self.guides) > (self.n_types or defaults.MAX_TYPES):
            raise GeoTopoError(
                f"{len(self.guides)} types are guided, but ", Option("n_types"), f" is only {self.n_types}."
            )
        if len({guide.name for guide in self.guides}) < len(self.guides):
            raise GeoTopoError("Two guided types have the same name. Give each its own.")


@dataclass(frozen=True, eq=False)
class Fit:
    """A model with the shares that it gives to some streets; a row of zeros is an untyped street.

    `trace` has rows of (step, score). `choice` scores each number of types that was tried.
    `road_shares` are roads x types, where the method sees inside a row that runs through junctions.
    `themes` says which roads have each of the model's themes.
    """

    model: StreetModel
    shares: np.ndarray
    trace: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    choice: dict[int, float] = field(default_factory=dict)
    road_shares: np.ndarray | None = None
    themes: StreetThemes | None = None


class Method(ABC):
    label: ClassVar[str]
    # Whether it follows guides, and can choose the number of types.
    takes_guides: ClassVar[bool] = False
    # Whether it reads buildings and land, and knows what a venue is without having met its word.
    reads_frontage: ClassVar[bool] = False
    # What the trace of a fit counts, and what its score is the mean over.
    trace_units: ClassVar[tuple[str, str]]
    # The options that mean nothing to it.
    ignores: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def counted(self, words: StreetWords) -> sparse.csr_matrix:
        """The matrix of streets x words that it reads."""

    @abstractmethod
    def fit(self, data: StreetData, options: Options, progress: Progress) -> Fit:
        """Find types, and name them."""

    @abstractmethod
    def apply(self, model: StreetModel, data: StreetData, options: Options, progress: Progress) -> Fit:
        """Shares of the model's components. The words are in the model's names and vocabularies."""

    @abstractmethod
    def basis(self, data: StreetData) -> np.ndarray:
        """What the type of each street rests on."""

    @abstractmethod
    def untyped_reason(self, data: StreetData) -> str:
        """Why a street with a line may get no type."""

    def upgraded(self, model: StreetModel) -> StreetModel:
        """A stored model of any format, in today's."""
        return model


def method_named(name: str) -> Method:
    check_choice("method", name, defaults.METHODS)
    module, title = _CLASSES[name]
    method: Method = getattr(import_module(f"{__package__}.{module}"), title)()
    return method
