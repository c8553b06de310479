import pytest

from geotopo_core.evaluation.compare_models import Comparison, Measured

COUNTS = (2, 5, 10, 20, 50)


def scores(likelihood, agreement, method="geotopo"):
    curves = {"likelihood": likelihood, "seed_agreement": agreement, "typed": [1] * len(likelihood)}
    return [
        Measured(measure, "", method, n, value, 0, 3)
        for measure, values in curves.items()
        for n, value in zip(COUNTS, values, strict=False)
    ]


@pytest.mark.parametrize(
    ("likelihood", "agreement", "n_types", "said"),
    [
        (
            [-5, -4.5, -4.1, -4, -3],
            [0.9] * 5,
            10,
            "Fewer miss real differences between streets, and up to 20 add little",
        ),
        ([-5, -4.9, -4.5, -4, -3], [0.9] * 5, 20, "More than 20 types cannot be told apart"),
        ([-5, -4.8, -4.5, -4], [1, 0.8, 0.5, 0.4], 5, "With 10 types, the map changes too much"),
        ([-5, -4.5, -4], [0.4, 0.35, 0.3], 10, "another map in places"),
        ([-4, -4.5, -5], [], 2, "not known whether a second"),
        ([-4], [0.9], 2, "No other number was tried"),
    ],
)
def test_the_fewest_steady_types_that_tell_most(likelihood, agreement, n_types, said):
    found = Comparison(None, scores(likelihood, agreement), {}, {}, [], {}, [])
    assert found.finding.startswith(f"Use {n_types} types") and said in found.finding


def test_the_random_baseline_is_not_recommended():
    both = scores([-1, 0], [], "random") + scores([-3, -2], [], "wmlda")
    assert Comparison(None, both, {}, {}, [], {}, []).recommended.method == "wmlda"
