"""Use the deep belief network's top-layer words as the words of street typing."""

import hashlib
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ...defaults import photos as defaults
from ...errors import GeoTopoError
from ...features.words.modality import ItemWords, Modality
from ...io.atomic import PathLike
from ...io.guesses import radii
from ...io.layer import RADIUS
from ...io.tables import located
from ...progress import Progress
from ..estimator import PhotoLocator, load_locator
from ..reading import PhotoReading


@dataclass(frozen=True, eq=False)
class NetworkWords(Modality):
    """Photos, as the words that a "ghbdbn" or "flat" `locator` draws from their pixels and tags together.

    Parameters
    ----------
    source : layer or folder
        Located photos.
    locator : PhotoLocator or path
        One with a deep belief network.
    max_distance, fallback_distance : float
        As for `Photos`.
    reading : dict
        Keywords of `locate_photos`, such as `tag_fields`, where the photos are not read as those of the
        training were.

    Examples
    --------
    >>> words = gt.NetworkWords("located.gpkg", "ghbdbn.geotopo")  # for `discover` or `street_words`
    >>> words.kind
    'photos'
    """

    kind: ClassVar[str] = "photos"
    fronts_street: ClassVar[bool] = False

    locator: PhotoLocator | PathLike
    _: KW_ONLY
    max_distance: float = defaults.MAX_DISTANCE_M
    fallback_distance: float = 0.0
    reading: dict[str, Any] = field(default_factory=dict)

    def read(self, progress: Progress, recipe: dict[str, Any] | None = None) -> ItemWords:
        locator, reading = load_locator(self.locator), PhotoReading(**self.reading)
        method = locator.belief_network_method()
        weights = method.belief_network_.top.weights
        made_by = f"a photo locator's network@{hashlib.sha256(weights.tobytes()).hexdigest()[:12]}"
        if recipe and recipe["network"] != made_by:
            raise GeoTopoError(f"The model was made with words from {recipe['network']}. Give the same one.")
        describing, coding = progress.stages("Describing the photos", "Running the network")
        layer = located(reading.layer(self._stated(), progress.paused()))
        wanted = layer.placed() & ~self.unsure(layer)
        photos = reading.for_model(
            layer, locator.provenance_.recipe, wanted, locator.n_dimensions_, describing
        ).take(wanted)
        counts = sparse.identity(len(layer), np.int32, "csr")[:, wanted] @ method.top_words(photos, coding)
        return ItemWords(
            replace(layer, columns={RADIUS: radii(layer)}),
            counts,
            [f"word{index:04}" for index in range(counts.shape[1])],
            recipe={"network": made_by, "precision": "float32", "dimensions": counts.shape[1]},
        )
