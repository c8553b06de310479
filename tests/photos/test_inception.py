"""The real network. It is downloaded on the first run."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

import geotopo_core as gt
from geotopo_core.errors import GeoTopoError
from geotopo_core.photos import image_networks as networks
from geotopo_core.photos.inception import inception_onnx
from geotopo_core.photos.weights import INCEPTION
from tests.pictures import KINDS, cosine, logged, picture, ramps, save

# What benchmarks/rivals/timm_rival.py gives for `ramps()`, with timm 1.0.32 on PyTorch 2.14.
TIMM = np.loadtxt(Path(__file__).with_name("timm_ramps.txt")).ravel()


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    sizes = [(1920, 640), (2001, 1503), (320, 240)]
    made = [
        save(folder / f"{kind}.jpg", picture(kind, size=size))
        for kind, size in zip(KINDS, sizes, strict=True)
    ]
    return [save(folder / "ramps.png", ramps()), *made]


@pytest.fixture(scope="module")
def exact(photos):
    return gt.embed_photos(photos, "float32", cache=False)


def test_float32_matches_timm(exact):
    np.testing.assert_allclose(exact[0], TIMM, atol=1e-3)


def test_int8_keeps_the_cosine_whatever_the_batch(photos, exact):
    lines, progress = logged()
    together = gt.embed_photos(photos, device="cpu", n_jobs=2, progress=progress)
    assert cosine(together, exact).min() > 0.99
    assert "(int8): 4 computed on CPU" in lines[0]
    np.testing.assert_array_equal(
        gt.embed_photos(photos[2], device="cpu", cache=False, n_jobs=1), together[2:3]
    )
    np.testing.assert_array_equal(gt.embed_photos(photos[::-1], device="cpu"), together[::-1])


def test_int8_cannot_saturate_without_vnni():
    graph = onnx.load_from_string(inception_onnx(INCEPTION.find(), "int8")).graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    kernels = [constants[node.input[3]].astype(int) for node in graph.node if node.op_type == "QLinearConv"]
    sums = [np.abs(kernel[:, 0::2] + kernel[:, 1::2]).max() for kernel in kernels if kernel.shape[1] > 1]
    assert len(sums) == 92
    assert 255 * max(sums) < 2**15


def test_half_precision_is_checked_against_float32():
    half, full = (networks.Inception(INCEPTION.find(), name, "cpu") for name in ("float16", "float32"))
    assert cosine(half.embed([ramps()])[0].astype(float), TIMM) > 0.999
    assert networks.agrees(half, full)
    half.embed = lambda pictures: np.full((1, 2048), np.nan)
    assert not networks.agrees(half, full)


def test_offline_weights_come_from_a_folder(tmp_path, monkeypatch):
    shutil.copy(INCEPTION.find(), tmp_path)
    monkeypatch.setenv("GEOTOPO_INCEPTION", str(tmp_path))
    assert INCEPTION.find() == INCEPTION.find(tmp_path) == tmp_path / "model.safetensors"


def test_wrong_weights_are_refused(tmp_path):
    with pytest.raises(GeoTopoError, match="no file"):
        INCEPTION.find(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(GeoTopoError, match="damaged"):
        INCEPTION.find(tmp_path)


def test_a_failed_download_says_how_to_work_offline(tmp_path, monkeypatch):
    monkeypatch.delenv("GEOTOPO_INCEPTION", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(GeoTopoError, match="on another computer"):
        INCEPTION.find()
