import numpy as np
import pytest

from geotopo_core.io.values import labels_of, member


@pytest.mark.parametrize(
    ("value", "labels"),
    [
        ("cafe; bar;", ["cafe", "bar"]),
        ("Arts, Crafts", ["Arts, Crafts"]),
        (7.0, ["7"]),
        (np.array(["a", None, "b"]), ["a", "b"]),
        ('["a, b", "c"]', ["a, b", "c"]),
        ("""["Women's Store", 'Bar']""", ["Women's Store", "Bar"]),
        ("['a > b'\n 'c']", ["a > b", "c"]),
        ("[Women's Store, 'Arts, Crafts']", ["Women's Store", "Arts, Crafts"]),
        ('{cafe,"wine bar"}', ["cafe", "wine bar"]),
        ("{'alternate': array(['x'], dtype=object), 'primary': 'cafe'}", ["cafe"]),
        ({"primary": None, "alternate": ["x"]}, []),
        ([{"id": 13065, "name": "Restaurant", "icon": {}}], ["Restaurant"]),
        ("[closed] bar [old]", ["[closed] bar [old]"]),
        ("(2:cafe,wine bar)", ["cafe", "wine bar"]),
        ("[]", []),
        ("{}", []),
    ],
)
def test_labels(value, labels):
    assert labels_of(value) == labels


def test_a_member_of_each_object_in_a_list():
    assert member('[{"a": {"b": 1}}, {"a": null}, {"a": {"b": 2}}]', ["a", "b"]) == [1, 2]
    assert member("plain", ["a"]) is None
