"""From a user's guides to the roads that show each, and to the model's parameters for them."""

from collections.abc import Sequence

import numpy as np

from ...defaults.streets import USES
from ...errors import GeoTopoError
from ...io.model_file import prefixed, section
from ...progress import Progress
from ..guides import Guide, seed_columns
from .guided import Guided, fit_guided
from .mixture import softmax
from .profile import Profile


def learn_guides(
    profile: Profile,
    parameters: dict[str, np.ndarray],
    guides: Sequence[Guide],
    city: np.ndarray,
    exhaustive: bool,
    progress: Progress,
) -> Guided:
    """Adds what it learns to the `parameters` of the `profile`."""
    data, graph = profile.data, profile.data.graph
    columns = seed_columns(guides, data, progress)
    parameters |= prefixed("seeds_", {str(index): column for index, column in enumerate(columns)})
    borrowing = section("borrow_", parameters).values()
    parameters |= {
        "guide_uses": np.zeros(len(guides), int),
        "seed_reach": np.array(max(borrowing, default=0)),
    }
    examples = []
    for guide, richness in zip(guides, profile.seeds, strict=True):
        shown = np.unique(graph.road_metres[guide.rows(len(graph.streets))].indices)
        seeded = np.flatnonzero(
            richness > 0.5 * np.sort(richness)[-max(int(np.sum(richness > 0.05)) // 20, 1)]
        )
        examples.append(np.union1d(shown, seeded))
        if not len(examples[-1]):
            raise GeoTopoError(
                f"Type '{guide.name}' needs example streets, or seed words that lie on a street."
            )
    guided, accuracy = fit_guided(profile.features, examples, city, exhaustive, progress)
    if accuracy is not None and any(len(guide.streets) for guide in guides):
        progress.log(f"Cross-validated accuracy on the example streets: {accuracy:.0%}.")
    parameters |= {"guide_claims": guided.claims, "guide_choice": guided.choice}
    # A guided type takes the use that sets it apart from the city, and not the city's commonest.
    likely, shares = softmax(profile.scores), guided.shares(profile.features)
    own = shares @ likely.T / shares.sum(axis=1, keepdims=True)
    telling = own * np.log(own / likely[:, city].mean(axis=1))
    found = np.where(own.max(axis=1) > 0.75, own.argmax(axis=1), telling.argmax(axis=1))
    parameters["guide_uses"] = np.array(
        [USES.index(g.use) if g.use else use for g, use in zip(guides, found, strict=True)]
    )
    return guided
