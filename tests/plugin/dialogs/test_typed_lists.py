import pytest
from geotopo.plugin.dialogs import typed_lists
from qgis.core import QgsProcessingException


@pytest.mark.parametrize(
    ("read", "text", "expected"),
    [
        (typed_lists.weights, "", []),
        (typed_lists.weights, "1, 2.5", [1, 2.5]),
        (typed_lists.weights, "0,5; 2", [0.5, 2]),
        (typed_lists.weights, "my texts = 1,venues=2,", {"my texts": 1, "venues": 2}),
        (
            typed_lists.named_lists,
            "Night: bar, pub;\nSchool=school",
            {"Night": ["bar", "pub"], "School": ["school"]},
        ),
        (typed_lists.names, "1=Shops, busy; 4: Quiet", {1: "Shops, busy", 4: "Quiet"}),
        (typed_lists.groups, "2+5, 3 + 7+8", [[2, 5], [3, 7, 8]]),
        (typed_lists.groups, "2,5; 3,7", [[2, 5], [3, 7]]),
    ],
)
def test_lists_read_as_meant(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (typed_lists.weights, "texts=0,5"),
        (typed_lists.weights, "texts=heavy"),
        (typed_lists.named_lists, "bar, pub"),
        (typed_lists.names, "1=Shops, 2=Homes"),
        (typed_lists.names, "1=Shops; 1=Homes"),
        (typed_lists.groups, "2; 5"),
    ],
)
def test_an_unclear_list_is_refused(read, text):
    with pytest.raises(typed_lists.Unreadable):
        read(text)


def test_the_refusal_gives_the_labels_example(run, odd_streets):
    said = r"'Types to merge' cannot be read at '2'. Write it like this: 2\+5; 3\+7\+8"
    with pytest.raises(QgsProcessingException, match=said):
        run("renamestreettypes", INPUT=odd_streets, MERGE="2; 5")
