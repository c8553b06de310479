from dataclasses import replace

import numpy as np
import pytest

import geotopo_core as gt
from tests import lined_town as town


@pytest.fixture(scope="module")
def result():
    typed = gt.discover(town.STREETS, town.layers(), n_types=7)
    return typed.with_fields({"row": np.arange(len(typed.types))})


def test_the_streets_are_doubtful_and_apart(result):
    asked = gt.streets_to_check(result, 10)
    rows = asked.numbers("row").astype(int)
    assert result.shares[rows].max(axis=1).max() < np.quantile(result.shares.max(axis=1), 0.15)
    gaps = np.linalg.norm(asked.centres()[:, None] - asked.centres(), axis=2)
    assert np.sort(gaps, axis=1)[:, 1].min() > 140
    assert all(
        use in text for use, text in zip(result.street_uses[rows], asked.texts("gt_question"), strict=True)
    )


def test_answers_that_agree_count_too_and_are_not_asked_again(result, tmp_path):
    asked = gt.streets_to_check(result, 4)
    rows = asked.numbers("row").astype(int)
    answers = np.append(result.street_uses[rows[:3]], None)
    replace(asked, columns={**asked.columns, "gt_use": answers}).to_file(tmp_path / "answers.gpkg")
    after = gt.apply_street_types(
        result.model, town.STREETS, town.layers(), corrections=tmp_path / "answers.gpkg"
    )
    assert sorted(after.fit.corrected) == sorted(rows[:3])
    again = gt.streets_to_check(after.with_fields({"row": np.arange(len(after.types))}), 10_000)
    assert len(again) == len(after.types) - 3


def test_types_without_uses_are_refused():
    typed = gt.discover(town.STREETS, gt.Categories(town.venues()), method="wmlda", n_types=2, n_iter=5)
    with pytest.raises(gt.GeoTopoError, match="do not differ in use"):
        gt.streets_to_check(typed)
