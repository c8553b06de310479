"""Open ONNX Runtime sessions on the CPU or the GPU, and explain why a GPU cannot be used."""

import ctypes
import io
import os
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..defaults.photos import DEVICE, DEVICES
from ..errors import GeoTopoError
from ..utils.options import check_choice

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
# TF32 would round float32, and timing the algorithms would let results differ from run to run.
_CUDA_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
_ERRORS_ONLY = 3
# cuDNN is loaded, and the card is found to be too old, only when a convolution runs.
_PROBE = """<ir_version: 8, opset_import: ["" : 17]>
    probe (float[1, 1, 2, 2] x) => (float[1, 1, 1, 1] y) { y = Conv(x, x) }"""


class Session(NamedTuple):
    """A loaded network, which threads may share.

    `device` is where it really runs: "cpu" or "cuda". `fallback` tells the user why "auto" left the GPU out.
    """

    runtime: Any
    device: str
    fallback: str = ""

    def run(self, feeds: dict[str, np.ndarray]) -> list[np.ndarray]:
        return self.runtime.run(None, feeds)


def open_session(model: bytes | Path, device: str = DEVICE) -> Session:
    """Load a model on "cpu", on "gpu", or with "auto" on the GPU if that works."""
    check_choice("device", device, DEVICES)
    fallback = ""
    if may_use_gpu(device):
        try:
            check_gpu()
            return Session(_on_cuda(model), "cuda")
        except GeoTopoError as error:
            if device == "gpu":
                raise
            fallback = f"{error} The CPU runs instead."
    return Session(_load(model, [_CPU]), "cpu", fallback)


def may_use_gpu(device: str) -> bool:
    return device == "gpu" or (device == "auto" and lists_cuda())


def lists_cuda() -> bool:
    """Return whether ONNX Runtime was built for CUDA. Only a session tells whether CUDA works."""
    return _CUDA in _onnxruntime().get_available_providers()


def check_gpu() -> None:
    """Run a small network on the GPU, or raise an error that names the cause."""
    from onnx.parser import parse_model

    if not lists_cuda():
        raise _no_gpu("this ONNX Runtime has no CUDA. Replace onnxruntime by onnxruntime-gpu[cuda,cudnn]")
    _check_driver()
    runtime = _on_cuda(parse_model(_PROBE).SerializeToString())
    try:
        runtime.run(None, {"x": np.ones((1, 1, 2, 2), np.float32)})
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise _no_gpu(f"the card does not run a network ({error})") from error


def _check_driver() -> None:
    try:
        driver = _nvidia_driver()
    except OSError:
        raise _no_gpu("this computer has no NVIDIA driver") from None
    if code := driver.cuInit(0):
        raise _no_gpu(f"the NVIDIA driver finds no card that it can use (CUDA error {code})")
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.pointer(version))
    offered, needed = version.value // 1000, int(_onnxruntime().cuda_version.partition(".")[0] or 0)
    if offered < needed:
        raise _no_gpu(f"the NVIDIA driver is for CUDA {offered}, and CUDA {needed} is needed. Update it")


def _nvidia_driver() -> Any:
    return ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")


def _on_cuda(model: bytes | Path) -> Any:
    try:
        # It prints what it cannot load, which would also spoil the JSON of qgis_process.
        with redirect_stdout(io.StringIO()) as printed:
            _onnxruntime().preload_dlls()
        runtime = _load(model, [(_CUDA, _CUDA_OPTIONS), _CPU])
    except Exception as error:
        raise _no_gpu(f"CUDA did not start ({error})") from error
    if _CUDA not in runtime.get_providers():
        cause = printed.getvalue().partition("\n")[0] or "no cause was given"
        raise _no_gpu(f"CUDA did not load ({cause}). Install onnxruntime-gpu[cuda,cudnn]")
    return runtime


def _no_gpu(cause: str) -> GeoTopoError:
    return GeoTopoError(f"The GPU cannot be used: {cause}.")


def _load(model: bytes | Path, providers: list[Any]) -> Any:
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    # Each thread takes whole photos, which keeps the cores busier than sharing out each layer.
    options.intra_op_num_threads = 1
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
