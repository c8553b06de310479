"""ONNX Runtime sessions on the device that the user asked for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..defaults.photos import DEVICE, DEVICES
from ..errors import GeoTopoError
from ..options import check_choice
from ..parallel import thread_count

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
# TF32 would round float32, and timing the algorithms would let results differ from run to run.
_CUDA_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
_ERRORS_ONLY = 3


@dataclass(frozen=True)
class Session:
    """A loaded network. `device` is where it really runs: "cpu" or "cuda". Threads may share it."""

    runtime: Any
    device: str

    def run(self, feeds: dict[str, np.ndarray]) -> list[np.ndarray]:
        return self.runtime.run(None, feeds)


def open_session(model: bytes | Path, device: str = DEVICE, *, n_threads: int | None = None) -> Session:
    """Load a model on "cpu", on "gpu", or with "auto" on the GPU if that works."""
    check_choice("device", device, DEVICES)
    if device == "gpu" or (device == "auto" and lists_cuda()):
        try:
            return _on_cuda(model, n_threads)
        except GeoTopoError:
            if device == "gpu":
                raise
    return Session(_load(model, [_CPU], n_threads), "cpu")


def lists_cuda() -> bool:
    """Whether ONNX Runtime was built for CUDA. Only a session tells whether CUDA works."""
    return _CUDA in _onnxruntime().get_available_providers()


def _on_cuda(model: bytes | Path, n_threads: int | None) -> Session:
    if not lists_cuda():
        raise _no_gpu("this ONNX Runtime has no CUDA. Replace the package onnxruntime by onnxruntime-gpu")
    try:
        _onnxruntime().preload_dlls()
        runtime = _load(model, [(_CUDA, _CUDA_OPTIONS), _CPU], n_threads)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise _no_gpu(f"CUDA did not start ({error}). Check the NVIDIA driver") from error
    if _CUDA not in runtime.get_providers():
        raise _no_gpu("CUDA did not load. Install the CUDA and cuDNN that your onnxruntime-gpu needs")
    return Session(runtime, "cuda")


def _no_gpu(cause: str) -> GeoTopoError:
    return GeoTopoError(f"The GPU cannot be used: {cause}, or choose the CPU.")


def _load(model: bytes | Path, providers: list[Any], n_threads: int | None) -> Any:
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count(n_threads)
    options.log_severity_level = _ERRORS_ONLY
    # With the fallback, a failing GPU hands over to the CPU and says so on standard output.
    return onnxruntime.InferenceSession(model, options, providers, enable_fallback=0)


def _onnxruntime() -> Any:
    try:
        import onnxruntime
    except ModuleNotFoundError as error:
        advice = "Networks need ONNX Runtime. Install the package onnxruntime, or onnxruntime-gpu for CUDA."
        raise ModuleNotFoundError(advice, name=error.name) from error
    return onnxruntime
