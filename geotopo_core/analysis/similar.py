"""Find the streets that are most like some chosen ones."""

from collections.abc import Sequence

import numpy as np

from ..defaults import answers as defaults
from ..defaults.use_model import CORRIDOR_BANDWIDTH_M, NEIGHBOURHOOD_BANDWIDTH_M
from ..errors import GeoTopoError, Option
from ..geodesy.ground import to_ecef
from ..io.layer import Layer
from ..io.layers import read_layer
from ..network.street_graph import StreetGraph
from ..progress import QUIET, Progress
from ..street_types.result import Result, TypedLike
from ..utils.arrays import kd_tree, row_dots, top_indices
from ..utils.options import check_number, check_whole
from .answer import Answer, by_rank
from .centres import centre_similarities
from .profile import movement_rank, stored_profile
from .typed import street_kinds

# Feature weights: of a street's own types, its venues per 100 m, its traffic role and its profile.
_OWN_WEIGHT, _ACTIVITY_WEIGHT, _MOVEMENT_WEIGHT, _PROFILE_WEIGHT = 1.0, 0.5, 1.0, 0.7
# Averages of the types nearby: the weight, the bandwidth, and whether it spreads into side streets.
_SURROUNDINGS = ((1.0, CORRIDOR_BANDWIDTH_M, False), (2.0, NEIGHBOURHOOD_BANDWIDTH_M, True))
# Similarity is exp(-d² / this), which is 1/e between streets that differ in their own use alone.
_KERNEL_SCALE = 4.0
# A street's mix of venue groups is shrunk towards zero as if it had this many more venues.
_PSEUDO_VENUES = 3.0
_ROWS_PER_STEP = 20_000


def similar_streets(
    typed: TypedLike,
    rows: int | Sequence[int] | np.ndarray,
    n: int = defaults.N_SIMILAR,
    *,
    min_distance: float = 0.0,
    progress: Progress = QUIET,
) -> Answer:
    """Return the streets that are most like some chosen ones, in themselves and in their surroundings.

    Parameters
    ----------
    typed : a `Result` or a typed layer. If it is a `street_profile` too, its measures also count.
        The centres of `high_streets` are compared by their mix of venues, size and density.
    rows : the chosen streets, as positions from 0 or as a mask. They are not among the answers.
    n : how many streets to give.
    min_distance : leave out those within so many metres of a chosen street, to look in other parts of town.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer : the streets with their fields, the most alike first, with `gt_similarity` from 0 to 1 and
        `gt_rank` from 1.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> result = gt.discover(TOWN)
    >>> alike = gt.similar_streets(result, result.streets.texts("name").index("Aleksanterinkatu"), n=3)
    >>> alike.texts("gt_rank")
    ['1', '2', '3']
    """
    check_whole("n", n, 1)
    check_number("min_distance", min_distance)
    reading, comparing = progress.stages("Reading", "Comparing the streets")
    given = typed if isinstance(typed, Result) else read_layer(typed, progress=reading)
    sources: Sequence[object]
    if isinstance(given, Layer) and "gt_similar" in given.columns and "gt_type" not in given.columns:
        layer, sources, unit = given, [given], "centres"
        chosen, middles = _row_positions(rows, len(layer), layer.name), to_ecef(layer.centres(), layer.crs)
        similarity = centre_similarities(layer.columns)[chosen].mean(axis=0)
        usable = np.isfinite(middles[:, 0])
    else:
        streets, unit = Result.read(given), "segments"
        layer, sources, graph = streets.layer(), streets.sources, streets.graph
        chosen, usable = _row_positions(rows, len(layer), layer.name), (streets.types > 0) & graph.has_line
        similarity = _similarity_to(streets, chosen[usable[chosen]], comparing)
        middles = np.where(graph.has_line[:, None], graph.roads.middles[graph.main_road], np.nan)

    usable[chosen] = False
    if min_distance:
        tree = kd_tree(middles[chosen[np.isfinite(middles[chosen, 0])]])
        usable[usable] = np.isinf(tree.query(middles[usable], distance_upper_bound=min_distance)[0])
    others = np.flatnonzero(usable)
    if not len(others):
        problem = f"No other typed street of '{layer.name}' is left."
        raise GeoTopoError(problem, " Choose fewer streets, or lower ", Option("min_distance"), ".")
    best = others[top_indices(np.round(similarity[others], 4), n)]
    added = {"gt_similarity": np.round(similarity[best], 4), "gt_rank": np.arange(1, len(best) + 1)}
    found = Answer.of("similar streets", layer.take(best), added, sources)
    names = list(dict.fromkeys(filter(None, StreetGraph(found).names)))
    most, least = similarity[best[[0, -1]]]
    summary = f"The {len(best):,} most alike {unit} have a similarity of {most:.2f} to {least:.2f}."
    if names:
        summary += f" They lie on {', '.join(names[:10])}{' and more' * (len(names) > 10)}."
    symbology, aliases = by_rank(found, ["The {} most alike", "Alike"]), {"gt_similarity": "Similarity"}
    return found.described(summary, symbology, progress, aliases=aliases, outline="#ffffff", named="TRUE")


def _row_positions(rows: int | Sequence[int] | np.ndarray, count: int, name: str) -> np.ndarray:
    """Check a position, positions or a mask, and return the distinct positions."""
    given = np.atleast_1d(np.asarray(rows))
    if given.dtype == bool and given.shape == (count,):
        given = np.flatnonzero(given)
    if not given.size:
        raise GeoTopoError(f"No street is chosen. Choose at least one of '{name}'.")
    if given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= count:
        raise GeoTopoError(f"rows must be positions in '{name}', from 0 to {count - 1:,}, or a mask of them.")
    return np.unique(given)


def _similarity_to(streets: Result, examples: np.ndarray, progress: Progress) -> np.ndarray:
    """Return each street's mean similarity to the example rows."""
    if not len(examples):
        raise GeoTopoError("None of the chosen streets has a type. Choose streets that have one.")
    describing, comparing = progress.stages("Describing the streets", "Comparing them")
    streets.graph.prepare(describing.paused())
    features = _features(streets, describing)
    squares, similarity = row_dots(features, features), np.empty(len(features))
    examples = examples[:: -(-len(examples) // defaults.MOST_EXAMPLES)]
    # The mean of similarities, and not the similarity to a mean street, which in a mixed choice is like none.
    for step in comparing.slices(len(features), _ROWS_PER_STEP):
        distances = squares[step, None] + squares[examples] - 2 * features[step] @ features[examples].T
        similarity[step] = np.exp(-np.maximum(distances, 0) / _KERNEL_SCALE).mean(axis=1)
    return similarity


def _features(streets: Result, progress: Progress) -> np.ndarray:
    """Return the features that streets are compared by, shape (n_streets, n_features)."""
    graph, profile = streets.graph, stored_profile(streets.layer())
    activity = np.nan_to_num(profile.get("gt_activity", np.zeros(len(streets.types))))
    mix = np.column_stack([streets.shares, activity])

    def scaled(mix: np.ndarray) -> np.ndarray:
        # Between the square roots of shares, Euclidean distance is the Hellinger distance.
        mix = np.maximum(mix, 0, dtype=np.float32)
        return np.column_stack([np.sqrt(mix[:, :-1]), _ACTIVITY_WEIGHT * np.log1p(mix[:, -1])])

    by_kind, on_roads = streets.shares @ street_kinds(streets).of_types, graph.on_roads(mix)
    features = [_OWN_WEIGHT * scaled(mix), _OWN_WEIGHT * np.sqrt(by_kind)]
    for weight, bandwidth_m, turning in progress.each(_SURROUNDINGS):
        average = graph.roads.average(on_roads, bandwidth_m, turning=turning)
        features.append(weight * scaled(graph.on_rows(average)))
    features.append(_MOVEMENT_WEIGHT * movement_rank(graph) / 3)

    if counts := [profile[name] for name in defaults.VENUE_FIELDS if name in profile]:
        venues = np.column_stack(counts)
        features.append(
            _PROFILE_WEIGHT * np.sqrt(venues / (venues.sum(axis=1, keepdims=True) + _PSEUDO_VENUES))
        )
    for name in (name for name in (*defaults.FRONTAGE_FIELDS, *defaults.LAND_FIELDS) if name in profile):
        # Shares count as they are, and sizes by ratio. A size that is not known counts as the median.
        values = profile[name] / 100 if name.endswith("_pct") else np.log1p(profile[name]) / 2
        known = np.isfinite(values)
        features.append(_PROFILE_WEIGHT * (values - (np.median(values[known]) if known.any() else 0)))
    return np.nan_to_num(np.column_stack([feature.astype(np.float32) for feature in features]), copy=False)
