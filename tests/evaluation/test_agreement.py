from math import log, sqrt

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.analysis.compare_with_plan import compatible_pairs, phi_coefficients
from geotopo_core.evaluation.compare_models import match_type_numbers, seed_agreements
from tests import planned_town as town


def plan_agreement(types, classes):
    streets = town.typed_streets(np.resize(types, 144), plan=np.resize(np.array(classes, object), 144))
    return gt.compare_with_plan(streets.take(np.arange(len(types))), "plan")


def test_adjusted_mutual_information_of_two_by_two():
    # Two pairs match two pairs in one deal of three, with information log 2, and else share none.
    by_chance = log(2) / 3
    assert plan_agreement([1, 1, 2, 2], ["b", "b", "a", "a"]).ami == pytest.approx(1)
    crossed = plan_agreement([1, 1, 2, 2], ["a", "b", "a", "b"])
    assert crossed.ami == pytest.approx((0 - by_chance) / (log(2) - by_chance))


def test_the_table_skips_streets_outside_the_plan_and_keeps_untyped_ones():
    found = plan_agreement([1, 1, 3, 0, 2], ["shops", "homes", "homes", "homes", ""])
    assert [row.type for row in found.closest] == [0, 1, 3]
    assert found.classes == ["homes", "shops"]
    assert found.counts.tolist() == [[1, 0], [1, 1], [0, 0], [1, 0]]


def test_a_type_does_not_just_go_with_the_largest_class():
    # Type 2 has three homes and two shops, but those are all the shops and few of the homes.
    found = plan_agreement([1] * 10 + [2] * 5, ["homes"] * 13 + ["shops"] * 2)
    phi = (10 * 2 - 0 * 3) / sqrt(10 * 5 * 13 * 2)
    assert phi_coefficients(found.counts[1:3]) == pytest.approx(np.array([[phi, -phi], [-phi, phi]]))
    assert compatible_pairs(found.counts[1:3]).tolist() == [[True, False], [False, True]]


def test_a_type_goes_with_the_class_that_holds_most_of_it_as_well_as_with_a_rare_one():
    table = np.array([[74, 20, 6], [620, 5, 75], [10, 0, 190]])
    assert compatible_pairs(table).tolist() == [
        [True, True, False],
        [True, False, False],
        [False, False, True],
    ]


def test_a_class_that_says_little_of_use_goes_with_its_commonest():
    homes, bars, shops = [4500, 45], [0, 25], [500, 30]
    assert compatible_pairs(np.array([homes, bars, shops]))[:, 1].tolist() == [True, True, False]


def test_seeds_are_compared_in_pairs_on_typed_streets():
    runs = [np.array(types) for types in ([1, 1, 2, 2, 0], [2, 2, 1, 1, 1], [1, 2, 1, 2, 0])]
    assert seed_agreements(runs) == pytest.approx([1, -0.5, -0.5])
    assert seed_agreements(runs[:1]) == []


def test_numbers_are_matched_one_to_one():
    types, reference = np.array([0, 3, 3, 1, 1, 1, 2, 2]), np.array([1, 1, 1, 2, 2, 3, 2, 3])
    assert match_type_numbers(types, reference, 3).tolist() == [0, 2, 3, 1]
