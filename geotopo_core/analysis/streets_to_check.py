"""Suggest the streets whose true use would teach the model most (active learning by margin sampling)."""

import numpy as np

from ..defaults.answers import N_TO_CHECK
from ..defaults.streets import TO_CHECK
from ..defaults.uses import USES
from ..errors import GeoTopoError
from ..progress import QUIET, Progress
from ..street_types.result import Result, TypedLike
from ..utils.options import check_whole
from .answer import Answer, by_rank
from .typed import is_corrected

# A street this near one that is already chosen or corrected would teach much the same.
_SPACING_M = 150.0
# A shorter street counts for less, since there is little to see on it.
_FULL_LENGTH_M = 50.0
# Each pair of uses gets questions by its total uncertainty to this power, so that rare pairs get some too.
_DAMPING = 0.25


def streets_to_check(typed: TypedLike, n: int = N_TO_CHECK, *, progress: Progress = QUIET) -> Answer:
    """Return the streets whose use is most in doubt, spread over the city and over the kinds of doubt.

    Fill in their gt_use, also where the model was right, and give the layer to `discover` or
    `apply_street_types` as `corrections`. Those that you leave empty are skipped.

    Parameters
    ----------
    typed : a `Result` or a typed layer.
    n : how many streets to give.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer : the streets with their fields, an empty `gt_use`, `gt_rank` from 1, and a `gt_question`
        such as "shopping or residential?".

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> gt.streets_to_check(gt.discover(TOWN), n=3).texts("gt_rank")
    ['1', '2', '3']
    """
    check_whole("n", n, 1)
    streets = Result.read(typed, progress=progress.paused())
    layer, graph = streets.layer(), streets.graph
    if len(set(streets.uses)) < 2:
        raise GeoTopoError(
            f"The types of '{layer.name}' do not differ in use. Type it with the default method."
        )
    probabilities = streets.shares @ (np.array(streets.uses)[:, None] == np.array(USES))
    top_two = np.argsort(-probabilities, axis=1, kind="stable")[:, :2]
    first, second = np.take_along_axis(probabilities, top_two, axis=1).T
    length_weight = np.minimum(graph.lengths / _FULL_LENGTH_M, 1)
    uncertainty = (1 - first + second) * (streets.types > 0) * length_weight
    pair = len(USES) * top_two.min(axis=1) + top_two.max(axis=1)
    pair_weights, n_asked = np.bincount(pair, uncertainty) ** _DAMPING, np.zeros(pair.max() + 1)
    rows = np.flatnonzero(graph.has_line)
    middles = graph.along(rows, graph.lengths[rows] / 2)
    pair, uncertainty, chosen = pair[rows], uncertainty[rows] + 1e-9, []

    def exclude_near(index: int) -> None:
        uncertainty[np.linalg.norm(middles - middles[index], axis=1) < _SPACING_M] *= 0.01
        uncertainty[index] = 0

    for index in progress.paused().each(np.flatnonzero(is_corrected(layer)[rows]).tolist()):
        exclude_near(index)
    for _ in progress.each(range(min(n, int(np.count_nonzero(uncertainty))))):
        priorities = pair_weights / (1 + n_asked) ** _DAMPING + 1e-9
        chosen.append(int(np.argmax(uncertainty * priorities[pair])))
        n_asked[pair[chosen[-1]]] += 1
        exclude_near(chosen[-1])

    added = {
        "gt_rank": np.arange(1, len(chosen) + 1),
        "gt_question": np.array([f"{USES[a]} or {USES[b]}?" for a, b in top_two[rows[chosen]]], object),
        "gt_use": np.full(len(chosen), None),
        "gt_basis": np.full(len(chosen), TO_CHECK, object),
    }
    found = Answer.of("streets to check", layer.take(rows[chosen]), added, streets.sources)
    summary = f"{len(chosen):,} segments to check. Fill in their gt_use, and give the layer as corrections."
    symbology, aliases = by_rank(found, ["Check first", "Check later"]), {"gt_question": "Question"}
    return found.described(summary, symbology, progress, aliases=aliases, outline="#ffffff", named="TRUE")
