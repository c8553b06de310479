from dataclasses import replace

import numpy as np
import pytest

import geotopo_core as gt
from geotopo_core.defaults.uses import PRIOR_WEIGHTS, USES
from geotopo_core.street_types.use_model.classifier import UseWeights
from geotopo_core.street_types.use_model.features import use_features
from geotopo_core.street_types.use_model.training import LabelledRoads, degraded_features, train
from tests import lined_town as town


@pytest.fixture(scope="module")
def result():
    return gt.discover(town.STREETS, town.layers(), n_types=7)


@pytest.fixture(scope="module")
def labelled(result):
    """The prior, and the town with its campus labelled as offices."""
    features = use_features(result.data)
    prior = UseWeights.from_table(PRIOR_WEIGHTS, list(features))
    names, label = np.unique(np.where(town.USES == "institutional", "office", town.USES), return_inverse=True)
    allowed = names[:, None] == np.array(USES)
    inputs = prior.matrix(features, result.graph.main_road)
    return prior, LabelledRoads(30.0, inputs, label, np.ones(len(label)), allowed, np.ones(len(names), bool))


def test_the_gradient_is_that_of_the_loss(labelled):
    prior, sample = labelled
    at, step = prior.values.astype(float) / 4, 1e-5 * np.random.default_rng(0).normal(size=prior.values.shape)
    difference = (sample.loss(at + step)[0] - sample.loss(at - step)[0]) / 2
    assert difference == pytest.approx(np.sum(sample.loss(at)[1] * step), rel=1e-3)


def test_training_follows_the_labels_and_leaves_unknown_alone(labelled):
    prior, sample = labelled
    trained = train(prior.features, [sample] * 4)
    before, after = (np.array(USES)[(w.values @ sample.inputs).argmax(axis=0)] for w in (prior, trained))
    campus = town.USES == "institutional"
    assert np.mean(before[campus] == "office") < 0.2 < 0.8 < np.mean(after[campus] == "office")
    assert (trained.values[USES.index("unknown")] == prior.values[USES.index("unknown")]).all()


def test_every_weight_has_its_feature_however_little_data_there_is(result):
    wanted = {*UseWeights.shipped().features, *UseWeights.from_table(PRIOR_WEIGHTS).features}
    for features, _ in degraded_features(result.data):
        assert wanted <= features.keys()
        assert all(np.isfinite(values).all() for values in features.values())


def test_stored_weights_are_matched_by_name_and_not_by_position(result):
    stored = result.model.parameters
    turned = {name: stored[name][::-1] for name in ("use_names", "use_features")}
    model = replace(
        result.model, parameters=stored | turned | {"use_weights": stored["use_weights"][::-1, ::-1]}
    )
    np.testing.assert_allclose(
        gt.apply_street_types(model, town.STREETS, town.layers()).shares, result.shares, atol=1e-5
    )
