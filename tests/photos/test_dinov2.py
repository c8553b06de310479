"""The real network. It is downloaded on the first run."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file

from geotopo_core.errors import GeoTopoError
from geotopo_core.photos.dinov2 import dinov2_onnx
from geotopo_core.photos.embedder import PatchEmbedder
from geotopo_core.photos.weights import DINOV2
from tests.pictures import picture, ramps, save

# A sample of the values that transformers 5.27 on PyTorch 2.13 gives, for a landscape and then a portrait.
TRANSFORMERS = np.loadtxt(Path(__file__).with_name("dinov2_ramps.txt"))


@pytest.fixture(scope="module")
def exact():
    return PatchEmbedder(precision="float32", device="cpu").open()


def test_float32_matches_transformers(exact):
    values = [
        exact.values(np.asarray(ramps().resize(size, 0)))[::48, ::32] for size in ((336, 252), (252, 336))
    ]
    np.testing.assert_allclose(np.concatenate(values), TRANSFORMERS, atol=1e-3)


@pytest.mark.parametrize(("size", "columns"), [((640, 480), 24), ((480, 640), 18)])
def test_int8_keeps_the_bits_and_the_shape_of_the_photo(exact, size, columns, tmp_path):
    photo = save(tmp_path / "photo.jpg", picture(size=size)).read_bytes()
    quantised = PatchEmbedder(device="cpu").open()
    (one,), (other,) = (network.embed([network.decode(photo)]) for network in (exact, quantised))
    assert 0 < np.unpackbits(one ^ other).mean() < 0.16  # 0.04 for real photos, which have fewer flat areas
    assert other[-8] == columns


def test_the_gpu_is_never_swapped_for_the_cpu_in_silence():
    with pytest.raises(GeoTopoError, match="CPU only"):
        PatchEmbedder(precision="int8", device="gpu").open()


def test_int8_cannot_saturate_without_vnni():
    graph = onnx.load_from_string(dinov2_onnx(load_file(DINOV2.find()), int8=True)).graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    matrices = [
        constants[node.input[1]].astype(int) for node in graph.node if node.op_type == "MatMulInteger"
    ]
    assert len(matrices) == 55
    assert 255 * max(np.abs(matrix[0::2] + matrix[1::2]).max() for matrix in matrices) < 2**15
