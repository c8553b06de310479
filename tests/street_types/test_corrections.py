from dataclasses import replace

import numpy as np
import pytest
import shapely

import geotopo_core as gt
from benchmarks.inputs.redrawn import REDRAWINGS
from tests import lined_town as town

HOMES = np.flatnonzero((town.USES == "residential") & (town.Y == 5))[[3, 9, 14]]


@pytest.fixture(scope="module")
def layers():
    return town.layers()


@pytest.fixture(scope="module")
def plain(layers):
    return gt.discover(town.STREETS, layers, n_types=7)


def marking(rows, points=False, **fields):
    shapes = town.STREETS.shapes()[rows]
    columns = {name: np.array(np.broadcast_to(values, len(rows)), object) for name, values in fields.items()}
    return gt.Layer("fixes", shapely.centroid(shapes) if points else shapes, town.STREETS.crs, columns)


def edited(result, field, rows, value):
    values = result.layer().column(field).copy()
    values[rows] = value
    return result.with_fields({field: values}).layer()


@pytest.fixture(scope="module")
def corrected(layers):
    return gt.discover(town.STREETS, layers, n_types=7, corrections=marking(HOMES, gt_use="industrial"))


@pytest.mark.parametrize("points", [False, True])
def test_corrections_hold_are_marked_and_change_little_else(plain, layers, points):
    log, fixes = [], marking(HOMES, points, gt_use=["industrial", "Offices ", "GREEN"])
    result = gt.discover(
        town.STREETS, layers, n_types=7, corrections=fixes, progress=gt.Progress(log=log.append)
    )
    assert (
        list(result.street_uses[HOMES])
        == ["industrial", "office", "green"]
        == list(town.uses_of(result)[HOMES])
    )
    assert [row for row, basis in enumerate(result.basis) if basis.startswith("corrected")] == list(HOMES)
    assert np.delete(result.types != plain.types, HOMES).mean() < 0.01
    assert result.names == plain.names
    assert any(line.startswith("Learning from the corrections changed") for line in log)


@pytest.mark.parametrize("redraw", REDRAWINGS.values(), ids=REDRAWINGS)
def test_a_saved_model_keeps_them_on_redrawn_streets(corrected, layers, redraw, tmp_path):
    corrected.model.save(tmp_path / "town.geotopo")
    moved = replace(town.STREETS, geometry=shapely.transform(town.STREETS.shapes(), lambda xy: xy + 4))
    again = gt.apply_street_types(tmp_path / "town.geotopo", redraw(moved), layers)
    marked = np.char.startswith(again.basis.astype(str), "corrected")
    assert set(again.street_uses[marked]) == {"industrial"}
    assert again.graph.counted_lengths[marked].sum() == pytest.approx(300, abs=25)


def test_on_a_long_row_only_the_corrected_piece_changes(layers):
    row = shapely.line_merge(shapely.multilinestrings(town.STREETS.shapes()[town.Y == 5]))
    streets = replace(town.STREETS, geometry=np.append(town.STREETS.shapes()[town.Y != 5], row))
    result = gt.discover(streets, layers, corrections=marking(HOMES[:1], gt_use="green"))
    assert (result.street_uses[-1], result.basis[-1]) == ("green", "corrected by hand: use, in part")
    assert (
        list(result.pieces.street_uses[result.pieces.layer().numbers("gt_row") == len(streets)]).count(
            "green"
        )
        == 1
    )


def test_one_that_meets_no_street_is_reported_and_kept(corrected, layers):
    warnings, fewer = [], town.STREETS.take(np.delete(np.arange(len(town.STREETS)), HOMES[0]))
    again = gt.apply_street_types(corrected.model, fewer, layers, progress=gt.Progress(warn=warnings.append))
    assert len(again.fit.corrected) == 2 and len(again.model.corrections) == 3
    assert warnings[0].startswith("1 of the corrections no longer meet a street")


def test_a_later_correction_replaces_an_earlier_one(corrected, layers):
    fix = marking(HOMES[:1], points=True, gt_use="residential")
    again = gt.apply_street_types(corrected.model, town.STREETS, layers, corrections=fix)
    assert list(again.street_uses[HOMES]) == ["residential", "industrial", "industrial"]


@pytest.mark.parametrize("method", ["geotopo", "wmlda"])
def test_a_new_name_becomes_a_type_that_survives_renaming_and_saving(layers, method, tmp_path):
    result = gt.discover(
        town.STREETS, layers, n_types=4, method=method, n_iter=20, corrections=marking(HOMES, gt_name="Mews")
    )
    assert result.names[4:] == ["Mews"] and list(np.flatnonzero(result.types == 5)) == list(HOMES)
    result.renamed({5: "Lanes"}).model.save(tmp_path / "town.geotopo")
    again = gt.apply_street_types(tmp_path / "town.geotopo", town.STREETS, layers)
    assert again.names[4:] == ["Lanes"] and list(np.flatnonzero(again.types == 5)) == list(HOMES)
    again.report(tmp_path / "report.html")


def test_a_use_without_a_type_gets_one_even_where_the_model_agrees(layers):
    few = gt.discover(town.STREETS, layers, n_types=2)
    rows = np.flatnonzero(few.street_uses == "industrial")[:3]
    assert len(rows) and "industrial" not in few.uses
    fixes = marking(rows, gt_use="industrial")
    fixed = gt.apply_street_types(few.model, town.STREETS, layers, corrections=fixes)
    assert set(town.uses_of(fixed)[rows]) == {"industrial"}


def test_the_model_learns_from_many_answers(plain, layers):
    edge = np.flatnonzero((town.USES == "residential") & (plain.street_uses != "residential"))
    agreeing = np.flatnonzero(plain.street_uses == town.USES)[::12]
    asked = np.append(edge[::2], agreeing)
    after = gt.apply_street_types(
        plain.model, town.STREETS, layers, corrections=marking(asked, gt_use=town.USES[asked])
    )
    assert np.mean(after.street_uses[edge[1::2]] == "residential") > 0.3


@pytest.mark.parametrize("field", ["gt_use", "gt_name", "gt_type"])
def test_an_edit_by_hand_reaches_every_algorithm_and_the_next_run(plain, layers, field, tmp_path):
    number, street = plain.uses.index("shopping") + 1, np.flatnonzero((town.Y == 5) & (abs(town.X - 8) < 3))
    value = {"gt_use": "shopping", "gt_name": plain.names[number - 1], "gt_type": number}[field]
    gt.write_layer(edited(plain, field, street, value), path := tmp_path / "edited.gpkg")
    renamed = gt.rename_street_types(path, {number: "High streets"}, model=plain.model)
    assert set(np.array(renamed.layer().texts("gt_name"))[street]) == {"High streets"}
    assert len(gt.corridors(path)) == len(gt.corridors(plain)) + 1
    renamed.to_file(tmp_path / "renamed.gpkg")
    for again in (
        gt.apply_street_types(renamed.model, town.STREETS, layers),
        gt.apply_street_types(plain.model, town.STREETS, layers, corrections=path),
        gt.discover(town.STREETS, layers, corrections=tmp_path / "renamed.gpkg"),
        gt.discover(path, layers),
    ):
        assert sorted(again.fit.corrected) == list(street)
        assert set(again.street_uses[street]) == {"shopping"}


def test_one_new_name_on_a_whole_type_renames_it(plain):
    read = gt.Result.read(edited(plain, "gt_name", plain.types == 1, "High streets"))
    assert read.names == ["High streets", *plain.names[1:]] and not read.fit.corrected


def test_a_layer_of_an_earlier_release_can_be_edited_too(plain):
    layer = edited(plain, "gt_use", HOMES, "green")
    old = replace(
        layer,
        columns={
            name: values for name, values in layer.columns.items() if name not in ("gt_written", "gt_theme")
        },
    )
    assert sorted(gt.Result.read(old).fit.corrected) == list(HOMES)


@pytest.mark.parametrize(
    ("fixes", "message"),
    [
        (
            marking(HOMES, gt_use=["green", "shoping", "green"]),
            "Row 2 of layer 'fixes' has the gt_use 'shoping'",
        ),
        (replace(marking(HOMES, gt_use="green"), crs="EPSG:4326"), "Row 1 .* is not on the earth"),
        (marking(HOMES, use="green"), "needs a field gt_use"),
        (replace(town.land(), columns={"gt_use": np.full(4, "green", object)}), "no line or point"),
    ],
)
def test_a_correction_that_cannot_be_followed_is_refused(layers, fixes, message):
    with pytest.raises(gt.GeoTopoError, match=message):
        gt.discover(town.STREETS, layers, corrections=fixes)


def test_no_output_replaces_the_corrections(layers, tmp_path):
    gt.write_layer(marking(HOMES, gt_use="green"), path := tmp_path / "fixes.gpkg")
    with pytest.raises(gt.GeoTopoError, match="input"):
        gt.discover(town.STREETS, layers, corrections=path).to_file(path)


def test_thirty_corrections_that_contradict_the_model_change_few_other_streets(plain, layers):
    parks, works = (np.flatnonzero(use == town.USES)[::2] for use in ("green", "industrial"))
    rows = np.append(parks[:15], works[:15])
    after = gt.apply_street_types(
        plain.model, town.STREETS, layers, corrections=marking(rows, gt_use="residential")
    )
    assert 0 < np.delete(after.street_uses != plain.street_uses, rows).sum() <= 0.03 * len(town.STREETS)


@pytest.mark.parametrize(
    "bends",
    [
        [(0, 0), (0, 25), (25, 25)],
        [(0, 0), (0, 22), (22, 22), (44, 22), (44, 0), (44, -22), (22, -22), (0, -22), (0, 0)],
    ],
    ids=["corner", "loop"],
)
def test_a_correction_follows_bends_that_were_straightened(layers, bends):
    points = shapely.get_coordinates(town.STREETS.shapes()[HOMES[0]])[0] + np.array(bends) + 25
    fix = replace(marking(HOMES[:1], gt_use="green"), geometry=shapely.linestrings([points]))
    chords = shapely.linestrings(np.stack([points[:-2:2], points[2::2]], axis=1))
    n_old = len(town.STREETS)
    streets = town.STREETS.take(np.append(np.arange(n_old), [HOMES[0]] * len(chords)))
    streets = replace(streets, geometry=np.append(town.STREETS.shapes(), chords))
    result = gt.discover(streets, layers, corrections=fix)
    assert sorted(result.fit.corrected) == list(range(n_old, len(streets)))
    assert set(result.street_uses[n_old:]) == {"green"}


def test_no_evidence_is_said_to_have_decided_a_corrected_street(plain, layers):
    row = next(row for row, why in enumerate(plain.why) if why.startswith("decided by"))
    fixes = marking([row], gt_use=plain.street_uses[row])
    assert "decided by" not in gt.discover(town.STREETS, layers, n_types=7, corrections=fixes).why[row]
