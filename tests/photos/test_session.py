import sys
from types import SimpleNamespace

import onnxruntime
import pytest

import geotopo_core as gt
from geotopo_core.errors import GeoTopoError
from geotopo_core.photos import session
from geotopo_core.photos.session import lists_cuda, open_session
from tests.pictures import logged, save

pytestmark = pytest.mark.skipif(lists_cuda(), reason="these are about machines without CUDA")


@pytest.fixture
def cuda(monkeypatch):
    """onnxruntime-gpu and a driver, as far as a CPU can play them. Tests change what is wrong with them."""
    state = SimpleNamespace(has_driver=True, code=0, version=13020, loads=True, runs=True)
    providers, real = ["CUDAExecutionProvider", "CPUExecutionProvider"], onnxruntime.InferenceSession

    def driver():
        if not state.has_driver:
            raise OSError
        return SimpleNamespace(
            cuInit=lambda _: state.code,
            cuDriverGetVersion=lambda version: setattr(version.contents, "value", state.version),
        )

    def fail(*_):
        raise RuntimeError("no kernel image")

    def load(model, options, wanted, **_):
        runtime = real(model, options, providers[1:])
        if len(wanted) > 1 and state.loads:
            runtime.get_providers = lambda: providers
            runtime.run = runtime.run if state.runs else fail
        return runtime

    monkeypatch.setattr(session, "_nvidia_driver", driver)
    for name, value in {
        "get_available_providers": lambda: providers,
        "preload_dlls": lambda: (
            state.loads or sys.stdout.write("Failed to load libcublas.so.13\nPlease follow")
        ),
        "cuda_version": "13.0",
        "InferenceSession": load,
    }.items():
        monkeypatch.setattr(onnxruntime, name, value, raising=False)
    return state


def test_the_gpu_is_refused_with_its_cause(colours):
    opened = open_session(colours.file)
    assert (opened.device, opened.fallback) == ("cpu", "")
    with pytest.raises(GeoTopoError, match="GPU cannot be used: this ONNX Runtime has no CUDA"):
        open_session(colours.file, "gpu")


def test_a_gpu_that_works_is_taken(colours, cuda):
    assert open_session(colours.file).device == "cuda"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"has_driver": False}, "no NVIDIA driver"),
        ({"code": 100}, "finds no card"),
        ({"version": 12040}, "is for CUDA 12, and CUDA 13 is needed"),
        ({"loads": False}, "Failed to load libcublas"),
        ({"runs": False}, "no kernel image"),
    ],
)
def test_a_fallback_names_its_cause(colours, cuda, fault, cause, capsys):
    vars(cuda).update(fault)
    opened = open_session(colours.file)
    assert opened.device == "cpu" and cause in opened.fallback
    with pytest.raises(GeoTopoError, match=cause):
        open_session(colours.file, "gpu")
    assert capsys.readouterr().out == ""


def test_the_log_of_a_run_has_the_cause(cuda, tmp_path, monkeypatch):
    monkeypatch.setattr("geotopo_core.photos.embedder._open", {})
    cuda.has_driver = False
    lines, progress = logged()
    gt.embed_photos(save(tmp_path / "a.jpg"), progress=progress)
    assert "The GPU cannot be used: this computer has no NVIDIA driver. The CPU runs instead." in lines
