import onnxruntime
import pytest

from geotopo_core.errors import GeoTopoError
from geotopo_core.photos.session import lists_cuda, open_session

pytestmark = pytest.mark.skipif(lists_cuda(), reason="these are about machines without CUDA")


def test_the_gpu_is_refused_with_its_cause(colours):
    assert open_session(colours.file).device == "cpu"
    with pytest.raises(GeoTopoError, match="GPU cannot be used: this ONNX Runtime has no CUDA"):
        open_session(colours.file, "gpu")


def test_cuda_that_is_listed_but_does_not_load_is_not_believed(colours, monkeypatch):
    listed = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None, raising=False)
    session = onnxruntime.InferenceSession
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda model, *_, **__: session(model, providers=listed[1:])
    )
    assert open_session(colours.file).device == "cpu"
    with pytest.raises(GeoTopoError, match="CUDA did not load"):
        open_session(colours.file, "gpu")
