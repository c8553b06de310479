"""Suggest the streets whose true use would teach the model most (uncertainty sampling)."""

import numpy as np

from ..defaults.answers import N_TO_CHECK
from ..defaults.streets import TO_CHECK
from ..defaults.uses import USES
from ..errors import GeoTopoError
from ..progress import QUIET, Progress
from ..street_types.result import Result, TypedLike
from ..utils.options import check_whole
from .answer import Answer, by_rank

# A street this near one that is already chosen or corrected would teach much the same.
_SPACING_M = 150.0
# A shorter street counts for less, since there is little to see on it.
_FULL_LENGTH_M = 50.0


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
    pairs = np.argsort(-probabilities, axis=1, kind="stable")[:, :2]
    first, second = np.take_along_axis(probabilities, pairs, axis=1).T
    doubt = (1 - first + second) * (streets.types > 0) * np.minimum(graph.lengths / _FULL_LENGTH_M, 1)
    kind = len(USES) * pairs.min(axis=1) + pairs.max(axis=1)
    # The two uses that are confused on most streets get most of the questions.
    weights, asked = np.bincount(kind, doubt) ** 0.25, np.zeros(kind.max() + 1)
    middles = graph.along(rows := np.flatnonzero(graph.has_line), graph.lengths[rows] / 2)
    kind, doubt, chosen = kind[rows], doubt[rows] + 1e-9, []

    def exclude_near(index: int) -> None:
        doubt[np.linalg.norm(middles - middles[index], axis=1) < _SPACING_M] *= 0.01
        doubt[index] = 0

    basis = np.array(layer.texts("gt_basis") if "gt_basis" in layer.columns else [""] * len(layer))
    for index in progress.paused().each(
        np.flatnonzero(np.char.startswith(basis[rows], "corrected")).tolist()
    ):
        exclude_near(index)
    for _ in progress.each(range(min(n, int(np.count_nonzero(doubt))))):
        chosen.append(int(np.argmax(doubt * (weights / (1 + asked) ** 0.25 + 1e-9)[kind])))
        asked[kind[chosen[-1]]] += 1
        exclude_near(chosen[-1])

    added = {
        "gt_rank": np.arange(1, len(chosen) + 1),
        "gt_question": np.array([f"{USES[a]} or {USES[b]}?" for a, b in pairs[rows[chosen]]], object),
        "gt_use": np.full(len(chosen), None),
        "gt_basis": np.full(len(chosen), TO_CHECK, object),
    }
    found = Answer.of("streets to check", layer.take(rows[chosen]), added, streets.sources)
    summary = f"{len(chosen):,} segments to check. Fill in their gt_use, and give the layer as corrections."
    symbology, aliases = by_rank(found, ["Check first", "Check later"]), {"gt_question": "Question"}
    return found.described(summary, symbology, progress, aliases=aliases, outline="#ffffff", named="TRUE")
