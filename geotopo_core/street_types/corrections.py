"""Corrections: streets whose use or type the user has set, in a layer of their own or by editing a typed one.

The example streets of guides are corrections too.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from scipy import sparse

from ..defaults.streets import TO_CHECK, TYPE_CORRECTED, USE_CORRECTED
from ..defaults.uses import USE_TABLE, USES
from ..errors import GeoTopoError
from ..geodesy.ground import WGS84, lonlat_of, to_ecef, to_lonlat
from ..io.layer import Layer, LayerLike, fields_named
from ..io.layers import read_layer
from ..io.tables import located
from ..network.assignment import assign
from ..network.matching import check_crs
from ..network.overlay import lying_on
from ..network.street_graph import StreetGraph
from ..progress import Progress
from .guides import Guide, use_called
from .method import Fit
from .model import Correction, StreetModel
from .type_fields import dominant_types, read_types, written_values

# A line corrects the streets that run the same way this close to it, and a point the nearest this close.
_LINE_DISTANCE_M, _POINT_DISTANCE_M = 20.0, 40.0
# A point this close to a line lies on it: about half a metre.
_ON_LINE_DEGREES = 5e-6


def read_corrections(source: LayerLike | None, streets: Layer, progress: Progress) -> list[Correction]:
    """Read lines or points with a field gt_use or gt_name. Of a typed layer, only the edits count.

    If the `streets` are a typed layer themselves, their own edits come first.
    """
    own = corrections_in(streets) if _is_typed(streets) else []
    if source is None:
        return own
    layer = located(read_layer(source))
    if not (given := corrections_in(layer)):
        progress.warn(f"Layer '{layer.name}' holds no corrections: no gt_use or gt_name was set by hand.")
    return own + given


def corrections_in(layer: Layer) -> list[Correction]:
    """Return a correction for each row whose gt_use or gt_name the user has set."""
    uses, names = _user_values(layer, earlier=True)
    rows = np.flatnonzero((uses != "") | (names != ""))
    return list(map(Correction, _as_wkt(layer, rows), uses[rows], names[rows]))


def example_corrections(guides: Sequence[Guide], streets: Layer) -> list[Correction]:
    """Return a correction for each example street of the guides."""
    return [
        Correction(geometry, guide.use or "", guide.name, is_example=True)
        for guide in guides
        for geometry in _as_wkt(streets, guide.rows(len(streets)))
    ]


def _as_wkt(layer: Layer, rows: np.ndarray) -> list[str]:
    if not len(rows):
        return []
    check_crs(layer)
    shapes = layer.take(rows).shapes()
    if len(bad := rows[shapely.is_empty(shapes) | ~np.isin(shapely.get_dimensions(shapes), (0, 1))]):
        raise GeoTopoError(
            f"Row {bad[0] + 1} of layer '{layer.name}' is no line or point, so it marks no street."
        )
    xy, owner = shapely.get_coordinates(shapes, return_index=True)
    if len(bad := rows[owner[np.isnan(lonlat := to_lonlat(xy, layer.crs)).any(axis=1)]]):
        raise GeoTopoError(
            f"Row {bad[0] + 1} of layer '{layer.name}' is not on the earth. Check its coordinate system."
        )
    return list(shapely.to_wkt(shapely.transform(shapes, lambda _: lonlat), rounding_precision=7))


def _user_values(layer: Layer, *, earlier: bool) -> tuple[np.ndarray, np.ndarray]:
    """The use and the type's name that the user gave each row, or "".

    With `earlier`, the corrections that an earlier run marked in a typed layer count too.
    """

    def texts(name: str) -> np.ndarray:
        field = next(iter(fields_named(layer.columns, [name])), None)
        return np.array([text.strip() for text in layer.texts(field)] if field else [""] * len(layer), object)

    if not fields_named(layer.columns, ["gt_use", "gt_name"]):
        raise GeoTopoError(
            f"Layer '{layer.name}' needs a field gt_use with a use, or gt_name with a type's name."
        )
    uses, names = texts("gt_use"), texts("gt_name")
    if "gt_written" in layer.columns or _is_typed(layer):
        (old_uses, old_names), basis = written_values(layer), texts("gt_basis").astype(str)
        use_marked, type_marked = (
            earlier & np.char.startswith(basis, mark) for mark in (USE_CORRECTED, TYPE_CORRECTED)
        )
        if _is_typed(layer):
            names = np.where(names == np.array(old_names, object), _names_by_number(layer, names), names)
        new_use, new_name = uses != np.array(old_uses, object), names != np.array(old_names, object)
        # A new value in one field replaces the old one in the other.
        uses = np.where(new_use | (basis == TO_CHECK) | (use_marked | type_marked) & ~new_name, uses, "")
        names = np.where(new_name | type_marked & ~new_use, names, "")
    known = {text: Guide(text).use for text in set(uses) - {""}}
    for text in (text for text, use in known.items() if use is None):
        raise GeoTopoError(
            f"Row {np.argmax(uses == text) + 1} of layer '{layer.name}' has the gt_use '{text}', which is no "
            f"use. Choose one of {', '.join(USES)}; or put a type's name into gt_name."
        )
    return np.array([known.get(text, "") for text in uses], object), names


def _is_typed(layer: Layer) -> bool:
    return {"gt_type", "gt_name", "gt_p1"} <= layer.columns.keys()


def _names_by_number(layer: Layer, names: np.ndarray) -> np.ndarray:
    """The `names`, but that of the new type where gt_type was changed from the one with the largest share."""
    shares, type_names, _ = read_types(layer)
    chosen = np.nan_to_num(layer.numbers("gt_type")).astype(int).clip(0, len(type_names) + 1)
    share = np.pad(shares, ((0, 0), (1, 1)))[np.arange(len(chosen)), chosen]
    new = np.array(["", *type_names, ""], object)[chosen]
    return np.where((new != "") & ((share < shares.max(axis=1) - 1e-4) | (share == 0)), new, names)


def with_corrections(model: StreetModel, corrections: Sequence[Correction]) -> StreetModel:
    """Add corrections to the model's own. Of two with the same geometry, the later holds."""
    new = [Correction(each.geometry, *_resolved(model, each.use, each.name)) for each in corrections]
    new = list({each.geometry: each for each in new}.values())
    replaced = {each.geometry for each in new}
    return replace(
        model, corrections=[*(old for old in model.corrections if old.geometry not in replaced), *new]
    )


def _resolved(model: StreetModel, use: str, name: str) -> tuple[str, str]:
    """Spell a type's name as the model does, and fill in the use that the name implies."""
    folded = [own.casefold() for own in model.names]
    if name and name.casefold() in folded:
        index = folded.index(name.casefold())
        return use or model.type_uses[index], model.names[index]
    return use or (name and Guide(name).use) or "", "" if use_called(name) else name


def _match(
    corrections: Sequence[Correction], graph: StreetGraph, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Pair the corrections with the pieces of street that they lie on. The pairs come by correction."""
    if not corrections:
        return np.zeros(0, int), np.zeros(0, int)
    shapes = shapely.from_wkt([each.geometry for each in corrections])
    pieces = StreetGraph(graph.piece_lines, whole=graph)
    is_line = shapely.get_dimensions(shapes) == 1
    found = [np.zeros((2, 0), int)]
    if is_line.any():
        lines = StreetGraph(Layer("corrections", shapes[is_line], WGS84))
        shares = lying_on(lines, pieces, _LINE_DISTANCE_M, progress)
        pairs, best = shares.tocoo(), np.ravel(shares.argmax(axis=1))
        # Half of a piece must be covered, give or take half of the step at which the lines are sampled.
        covered = (
            pairs.data * lines.lengths[pairs.row] >= pieces.lengths[pairs.col] / 2 - _LINE_DISTANCE_M / 4
        )
        kept = covered | (pairs.col == best[pairs.row]) & (np.ravel(shares.sum(axis=1))[pairs.row] >= 0.5)
        retracing = _retracing(shapes[is_line], pieces)
        kept &= ~np.isin(pairs.row, retracing[0])
        line, piece = np.hstack([retracing, [pairs.row[kept], pairs.col[kept]]])
        found.append(np.array([np.flatnonzero(is_line)[line], piece]))
    if not is_line.all():
        points, owner = shapely.get_coordinates(shapes[~is_line], return_index=True)
        streets = pieces.streets
        near = assign(points, streets.shapes(), streets.crs, _POINT_DISTANCE_M, nearest=True, item_crs=WGS84)
        found.append(np.array([np.flatnonzero(~is_line)[owner[near.item]], near.street]))
    correction, piece = np.hstack(found)
    # A street that is drawn twice, once for each direction, is corrected twice.
    same = np.flatnonzero(np.isin(graph.pieces.segment, graph.pieces.segment[piece]))
    middles = np.round(pieces.along(same, pieces.lengths[same] / 2))
    place = np.unique(middles, axis=0, return_inverse=True)[1].ravel()
    at_place = sparse.csr_matrix((np.ones(len(same)), (place, same)), (len(same), len(graph.pieces)))
    order = np.argsort(correction, kind="stable")
    twins = at_place[place[np.searchsorted(same, piece[order])]].tocoo()
    return correction[order][twins.row], twins.col


def _retracing(lines: np.ndarray, pieces: StreetGraph) -> np.ndarray:
    """Pair each line with the pieces that have both ends on it, if they cover it; shape (2, n_pairs).

    This finds a street whose bends were simplified, and that no longer runs the same way as its line.
    """
    rows = np.flatnonzero(pieces.has_line)
    starts, ends = (
        shapely.points(lonlat_of(pieces.along(rows, part * pieces.lengths[rows]))) for part in (0, 1)
    )
    boxes = shapely.box(*(shapely.bounds(lines) + _ON_LINE_DEGREES * np.array([-1, -1, 1, 1])).T)
    pairs = shapely.STRtree(starts).query(boxes)
    for points in starts, ends:
        pairs = pairs[:, shapely.distance(lines[pairs[0]], points[pairs[1]]) < _ON_LINE_DEGREES]
    own, piece = lines[pairs[0]], rows[pairs[1]]
    spans = np.sort([shapely.line_locate_point(own, points[pairs[1]]) for points in (starts, ends)], axis=0)
    # On a loop, the start and the end are one point, and a piece spans the shorter way round.
    (first, last), total = spans, shapely.length(own)
    other_way = np.where(first < total - last, [last, total], [0 * first, first])
    spans = np.where(shapely.is_closed(own) & (last - first > total / 2), other_way, spans)
    midway = to_ecef(shapely.get_coordinates(shapely.line_interpolate_point(own, spans.mean(axis=0))), WGS84)
    gap_m = np.linalg.norm(midway - pieces.along(piece, pieces.lengths[piece] / 2), axis=1)
    # A crescent and its main road share their ends, so each span of a line goes to the nearest piece only.
    taken, kept = defaultdict[int, list[np.ndarray]](list), np.zeros(len(piece), bool)
    for index in np.argsort(gap_m, kind="stable")[: np.sum(gap_m < _LINE_DISTANCE_M)]:
        (low, high), others = spans[:, index], taken[pairs[0, index]]
        if high - low > 2 * sum(max(min(high, end) - max(low, start), 0) for start, end in others):
            kept[index] = True
            others.append(spans[:, index])
    covered = np.bincount(pairs[0], kept * (spans[1] - spans[0]), len(lines)) > 0.95 * shapely.length(lines)
    return np.array([pairs[0], piece])[:, kept & covered[pairs[0]]]


def corrected_roads(
    model: StreetModel, graph: StreetGraph, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The roads whose use the model's corrections give, and each use's index in `USES`."""
    corrections = [each for each in model.corrections if each.use]
    index, piece = _match(corrections, graph, progress)
    roads = graph.roads.of_segment[graph.pieces.segment[piece]]
    use_of = {road: USES.index(corrections[each].use) for road, each in zip(roads, index, strict=True)}
    return np.array(list(use_of), int), np.array(list(use_of.values()), int)


def apply_corrections(fit: Fit, graph: StreetGraph, progress: Progress) -> Fit:
    """Set the use and type of each street that a correction of the model lies on. Warn of those on none."""
    corrections = fit.model.corrections
    index, piece = _match(corrections, graph, progress)
    # A long row takes the correction that covers most of it. Of two on one piece, the later holds.
    covered: dict[tuple[int, int], float] = {}
    for own, each in dict(zip(piece.tolist(), index.tolist(), strict=True)).items():
        key = graph.pieces.row[own], each
        covered[key] = covered.get(key, 0) + graph.pieces.row_shares[own]
    winner = dict(sorted(covered, key=covered.__getitem__))
    fit = _override_rows(fit, {row: corrections[each][1:3] for row, each in winner.items()})
    in_part = {row: f"{fit.corrected[row]}, in part" for row in winner if covered[row, winner[row]] < 0.5}
    in_part |= {row: "example of its type" for row, each in winner.items() if corrections[each].is_example}
    if corrections and not graph.whole:
        lost = np.setdiff1d(np.arange(len(corrections)), index)
        progress.log(f"Streets that a correction or an example holds: {len(winner):,}.")
        places = shapely.centroid(shapely.from_wkt([corrections[each].geometry for each in lost[:5]]))
        if len(lost):
            progress.warn(
                f"{len(lost):,} of the corrections no longer meet a street, such as at (lon, lat) "
                f"{'; '.join(f'{at.x:.5f}, {at.y:.5f}' for at in places)}. The model keeps them."
            )
    return replace(fit, corrected={**fit.corrected, **in_part})


def apply_edits(fit: Fit, layer: Layer) -> Fit:
    """Honour what was edited by hand in a typed layer since it was written. `fit` holds what was written."""
    (uses, names), types = _user_values(layer, earlier=False), dominant_types(fit.shares)
    for number, old in enumerate(fit.model.names, 1):
        # One new name on all the streets of a type renames it.
        if len(new := set(names[types == number])) == 1 and not new & {"", old, *fit.model.names}:
            fit, names[types == number] = replace(fit, model=fit.model.renamed({number: new.pop()})), ""
    if "gt_use" in layer.columns:
        fit = replace(fit, street_uses=np.array([use or None for use in written_values(layer)[0]], object))
    rows = np.flatnonzero((uses != "") | (names != "")).tolist()
    return _override_rows(fit, {row: _resolved(fit.model, uses[row], names[row]) for row in rows})


def _override_rows(fit: Fit, answers: dict[int, tuple[str, str]]) -> Fit:
    """Set the use and the type of these rows. A name or a use that has no type gets a new one."""
    if not answers:
        return fit
    model, uses, types = fit.model, fit.street_uses.copy(), {}
    # The classes of a user's own typology cut across uses, so confirming a use keeps the class.
    has_typology = any(each.is_example for each in model.corrections)
    for row, (use, name) in answers.items():
        shares = np.pad(fit.shares[row], (0, model.n_types - fit.shares.shape[1]))
        if name:
            fitting = np.array(model.names) == name
        elif has_typology and use == uses[row] and shares.any():
            fitting = shares > 0
        else:
            type_uses = np.array(model.type_uses)
            fitting = type_uses == (use if use in type_uses else USE_TABLE[use].parent or use)
            name = USE_TABLE[use].label
            fitting |= np.array(model.names) == name
        uses[row] = use or uses[row] or "unknown"
        if not fitting.any():
            model = model.with_type(name, uses[row])
        types[row] = int(np.argmax(fitting * (shares + 1e-9))) if fitting.any() else model.n_types - 1
    shares = np.pad(fit.shares, ((0, 0), (0, model.n_types - fit.shares.shape[1])))
    shares[list(types)] = np.eye(model.n_types)[list(types.values())]
    corrected = {row: TYPE_CORRECTED if name else USE_CORRECTED for row, (_, name) in answers.items()}
    return replace(fit, model=model, shares=shares, street_uses=uses, corrected=corrected)
