import sys
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from geotopo_core.defaults.ghbdbn import Sizes
from geotopo_core.errors import GeoTopoError
from geotopo_core.locator.ghbdbn.belief_network import Device, pretrain
from geotopo_core.locator.ghbdbn.fine_tuning import FineTuner, resample_top
from geotopo_core.locator.ghbdbn.onnx_export import to_onnx
from geotopo_core.locator.ghbdbn.rbm import RBM
from geotopo_core.photos.session import open_session
from geotopo_core.progress import QUIET


def some_inputs():
    rng = np.random.default_rng(0)
    groups = rng.normal(size=(5, 14))[rng.integers(5, size=120)] + rng.normal(0, 0.3, (120, 14))
    # Columns in wild units, one of them constant.
    visual = np.float32(groups[:, :8] * [1e4, 1e-4, 1, 1, 1, 1, 1, 0] + 0.1)
    has = np.float32(np.arange(120)[:, None] % 3 != [0, 1])
    return {
        "visual": visual,
        "has_visual": has[:, :1],
        "tags": np.float32(groups[:, 8:]),
        "has_tags": has[:, 1:],
    }


def trained(device):
    inputs = some_inputs()

    def read(rows):
        return {name: values[rows] for name, values in inputs.items()}

    rows_with = {name: np.flatnonzero(inputs[f"has_{name}"]) for name in ("visual", "tags")}
    return pretrain(
        read, rows_with, Sizes(6, (9, 7), (8,), 10, 12, 3), device, np.random.default_rng(0), QUIET
    )


@pytest.fixture(scope="module")
def network():
    return trained(Device())


def test_onnx_runtime_gives_the_training_codes_output(network):
    inputs = some_inputs()
    outputs = open_session(to_onnx(network), "cpu").run(inputs)
    for found, expected in zip(outputs, network.run(inputs, {}), strict=True):
        assert expected.std() > 0.02
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_one_no_data_value_among_many_photos_does_not_wreck_training():
    rng, rows = np.random.default_rng(0), np.arange(60_000)
    visual = np.float32(rng.normal(size=(2, 6))[rows % 2] + rng.normal(0, 0.1, (len(rows), 6)))
    visual[7, 0] = -1e30

    def read(rows):
        return {"visual": visual[rows], "has_visual": np.ones((len(rows), 1), np.float32)}

    network = pretrain(read, {"visual": rows}, Sizes(0, (8,), (), 8, 4, 0), Device(), rng, QUIET)
    assert all(np.abs(layer.weights).max() < 20 for layer in network.layers())
    words = network.run(read(rows[100:200]), {})[1].argmax(axis=1)
    assert not set(words[::2]) & set(words[1::2])


def test_the_values_of_a_missing_modality_do_not_matter(network):
    inputs = some_inputs()
    values, has = inputs["tags"], inputs["has_tags"]
    changed = (network.run(inputs | {"tags": values + 3}, {})[0] != network.run(inputs, {})[0]).any(axis=1)
    assert changed.tolist() == (has[:, 0] == 1).tolist()


def test_fine_tuning_follows_the_gradient_below_the_top(network):
    network, inputs = network.moved(np.copy), some_inputs()
    words = np.random.default_rng(1).integers(12, size=(120, network.top.n_draws))
    tuner, steps = FineTuner(network, Device()), {}
    tuner._adam = SimpleNamespace(step=lambda values, gradient, rate: steps.update({id(values): gradient}))
    tuner.forward(inputs)
    tuner.learn(words, 0)
    for layer in network.layers()[:-1]:
        sides = []
        for shift in (0.02, -0.04):
            layer.weights[2, 3] += shift
            sides.append(np.log(np.take_along_axis(network.run(inputs, {})[1], words, 1)).sum(dtype=float))
        layer.weights[2, 3] += 0.02
        assert steps[id(layer.weights)][2, 3] == pytest.approx(
            (sides[0] - sides[1]) / 0.04, rel=0.02, abs=0.02
        )


def test_resampled_words_follow_eq_12_by_enumeration():
    rng = np.random.default_rng(2)
    weights, visible_bias, hidden_bias = (np.float32(rng.normal(size=shape)) for shape in [(4, 3), 4, 3])
    mean = np.float32([0.2, 0.5, 0.7, 0.4])
    top = RBM(weights, mean, np.ones(4, np.float32), visible_bias, hidden_bias, 2 / 3, n_draws=2)
    joint, phi = np.float32([[1, 0, 1, 1]]), np.float32([[0.6, 0.3, 0.1], [0.2, 0.2, 0.6]])
    expected = np.zeros((3, 3))
    for first, second in product(range(3), repeat=2):
        on = top.down(np.float32([np.bincount([first, second], minlength=3)])) + mean
        expected[first, second] = np.where(joint, on, 1 - on).prod() * phi[0, first] * phi[1, second]

    words, topics = np.zeros((20_000, 2), np.int16), np.tile(np.int16([0, 1]), (20_000, 1))
    probabilities = np.repeat(top.up(top.centre(joint)), 20_000, axis=0)
    for _ in range(60):
        resample_top(top, words, topics, probabilities, phi, rng)
    found = np.bincount(words[:, 0] * 3 + words[:, 1], minlength=9) / 20_000
    np.testing.assert_allclose(found, expected.ravel() / expected.sum(), atol=0.012)


class Elsewhere(np.lib.mixins.NDArrayOperatorsMixin):
    """An array that, like one on a GPU, neither mixes with numpy's nor turns into one unasked."""

    def __init__(self, values):
        self.values = values

    def __array__(self, *args, **kwargs):
        raise TypeError("implicit copy to the host")

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        return elsewhere(getattr(ufunc, method))(*args, **kwargs)

    def __array_function__(self, function, types, args, kwargs):
        if function is np.asarray:
            return Elsewhere(*args)
        return elsewhere(function)(*args, **kwargs)

    def __getattr__(self, name):
        found = getattr(self.values, name)
        return elsewhere(found) if callable(found) else wrapped(found)

    def __len__(self):
        return len(self.values)

    def __getitem__(self, key):
        return wrapped(self.values[key])

    def __setitem__(self, key, value):
        self.values[key] = unwrapped(value)


def wrapped(value):
    return Elsewhere(value) if isinstance(value, np.ndarray) else value


def unwrapped(value):
    assert not isinstance(value, np.ndarray), "a host array met a device array"
    if isinstance(value, list | tuple):
        return type(value)(map(unwrapped, value))
    return value.values if isinstance(value, Elsewhere) else value


def elsewhere(function):
    def call(*args, **kwargs):
        result = function(*unwrapped(args), **{key: unwrapped(value) for key, value in kwargs.items()})
        return kwargs["out"][0] if isinstance(kwargs.get("out"), tuple) else wrapped(result)

    return call


def test_training_works_on_the_arrays_of_another_device(network):
    results = []
    for device in Device(), Device(lambda values: Elsewhere(values.copy()), unwrapped):
        tuner = FineTuner(trained(device) if results else network.moved(np.copy), device)
        tuner.forward(some_inputs())
        tuner.learn(np.zeros((120, 16), np.int16), 0.01)
        results.append(tuner.forward(some_inputs()))
    np.testing.assert_array_equal(*results)


def test_a_missing_gpu_is_an_error_only_if_it_was_asked_for(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert Device.named("auto") == Device()
    with pytest.raises(GeoTopoError, match="needs CuPy"):
        Device.named("gpu")
