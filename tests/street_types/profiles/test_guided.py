import numpy as np
import pytest

import geotopo_core as gt
from benchmarks.inputs.planted import PlantedCity, word
from tests import lined_town as town


def test_guided_types_come_first_under_their_names_and_the_model_finds_the_rest():
    streets, modalities, truth = PlantedCity(n_types=8, size=20).build()
    guides = [
        gt.Guide("By words", words=[word("category", 5 * 12 + n).upper() for n in range(3)]),
        gt.Guide("By example", streets=np.flatnonzero(truth == 2)[:4]),
    ]
    result = gt.discover(streets, modalities, n_types=8, guides=guides)
    assert result.names[:2] == ["By words", "By example"]
    assert np.mean((result.types == 1) == (truth == 5)) > 0.98
    assert np.mean((result.types == 2) == (truth == 2)) > 0.98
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
    assert any(line.startswith("Cross-validated accuracy on the example streets: ") for line in log)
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
