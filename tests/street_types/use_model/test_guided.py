import numpy as np
import pytest

import geotopo_core as gt
from benchmarks.inputs.planted import PlantedCity, word
from tests import lined_town as town


def test_guided_types_come_first_under_their_names_and_the_model_finds_the_rest():
    streets, modalities, truth = PlantedCity(n_types=8, size=20, districts=True).build()
    guides = [
        gt.Guide("By words", words=[word("category", 5 * 12 + n).upper() for n in range(12)]),
        gt.Guide("By example", streets=np.flatnonzero(truth == 2)[:4]),
    ]
    result = gt.discover(streets, modalities, n_types=8, guides=guides)
    assert result.names[:2] == ["By words", "By example"]
    assert np.mean((result.types == 1) == (truth == 5)) > 0.95
    assert np.mean((result.types == 2) == (truth == 2)) > 0.95
    assert len(set(result.types[(truth != 5) & (truth != 2)])) >= 6


def test_examples_of_every_class_type_the_town_and_the_saved_model_does_too(tmp_path):
    rng, log, layers = np.random.default_rng(0), [], town.layers()
    guides = [
        gt.Guide(use[::-1], streets=rng.permutation(np.flatnonzero(use == town.USES))[:6])
        for use in sorted(set(town.USES))
    ]
    result = gt.discover(
        town.STREETS, layers, n_types=len(guides), guides=guides, progress=gt.Progress(log=log.append)
    )
    assert np.mean(town.uses_of(result) == town.USES) > 0.9
    assert result.uses == [name[::-1] for name in result.names]
    assert sum("in areas that were left out" in line for line in log) >= 5
    result.model.save(tmp_path / "town.geotopo")
    assert (
        np.mean(gt.apply_street_types(tmp_path / "town.geotopo", town.STREETS, layers).types == result.types)
        > 0.97
    )


def test_seed_words_find_their_streets_and_one_that_no_street_has_is_skipped():
    warnings = []
    guide = gt.Guide("Going out", words=["Pubs", "nightclub", "crane"])
    result = gt.discover(
        town.STREETS, town.layers(), guides=[guide], progress=gt.Progress(warn=warnings.append)
    )
    assert np.mean(town.USES[result.types == 1] == "nightlife") > 0.7
    assert (result.types[town.USES == "nightlife"] == 1).sum() >= 4
    assert warnings == ["No street has these seed words of type 'Going out': crane. They are skipped."]


@pytest.mark.parametrize(
    ("guide", "message"),
    [
        (gt.Guide("Docks", words=["crane"]), "No street has these seed words of type 'Docks': crane"),
        (gt.Guide("Docks", streets=[10_000]), "must be rows 0 to 611"),
        (gt.Guide("Docks"), "needs example streets"),
    ],
)
def test_a_guide_that_cannot_guide_is_refused(guide, message):
    with pytest.raises(gt.GeoTopoError, match=message):
        gt.discover(town.STREETS, gt.Categories(town.venues()), guides=[guide])


def test_a_guide_whose_name_says_a_use_has_it():
    guide = gt.Guide("Light industry", streets=np.flatnonzero(town.USES == "shopping")[:4])
    assert gt.discover(town.STREETS, gt.Categories(town.venues()), guides=[guide]).uses[0] == "industrial"


def test_a_few_scattered_mentions_take_no_streets():
    venues, warnings = town.venues(), []
    venues.columns["category"][::60] = "antiques"
    guide = gt.Guide("Antiques", words=["antiques"])
    result = gt.discover(
        town.STREETS,
        [gt.Categories(venues), *town.layers()[1:]],
        guides=[guide],
        progress=gt.Progress(warn=warnings.append),
    )
    assert not (result.types == 1).any()
    assert any("stand out on no street" in warning for warning in warnings)


def test_streets_unlike_any_example_are_none_of_these():
    guides = [
        gt.Guide(name, streets=np.flatnonzero(use == town.USES)[::4])
        for name, use in (("A", "residential"), ("B", "shopping"))
    ]
    result = gt.discover(town.STREETS, town.layers(), n_types=2, guides=guides)
    parks = town.USES == "green"
    assert set(result.basis[parks]) == {"no type: none of these"}
    assert set(result.street_uses[parks]) == {"green"}
    assert np.mean(result.types[town.USES == "residential"] == 1) > 0.85


def test_examples_that_cannot_be_told_apart_get_low_figures(tmp_path):
    homes = np.random.default_rng(0).permutation(np.flatnonzero(town.USES == "residential"))
    guides = [
        gt.Guide("Odd", streets=homes[:60]),
        gt.Guide("Even", streets=homes[60:120]),
        gt.Guide("Works", streets=np.flatnonzero(town.USES == "industrial")),
    ]
    result = gt.discover(town.STREETS, town.layers(), n_types=3, guides=guides)
    odd, even, works = result.fit.validation
    assert (odd.recall + even.recall) / 2 < 0.65 and works.recall > 0.9
    assert (result.types[homes[:60]] == 1).all(), "an example always holds"
    result.report(tmp_path / "report.html")
    assert "Precision" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_few_examples_under_the_name_of_a_use_do_not_redefine_it():
    shops = np.flatnonzero(town.USES == "shopping")
    result = gt.discover(town.STREETS, town.layers(), guides=[gt.Guide("residential", streets=shops[:2])])
    assert (result.types[shops[:2]] == 1).all()
    assert set(result.street_uses[shops[4:]]) == {"shopping"} == set(town.uses_of(result)[shops[4:]])
