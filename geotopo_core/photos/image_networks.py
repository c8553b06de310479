"""The networks that turn images into vectors: Inception-v3, or a user's ONNX file."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from PIL import Image

from ..defaults import photos as defaults
from ..errors import GeoTopoError
from .decode import open_upright
from .inception import inception_onnx
from .session import Session, may_use_gpu, open_session

# A GPU needs several pictures at once. The size is fixed, so that no vector depends on its batch.
_GPU_BATCH = 16
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


class ImageNetwork(ABC):
    """`record` goes into layers and model files. `fingerprint` changes whenever the vectors would."""

    session: Session
    size: tuple[int, int]
    batch = 1
    reduced_decoding = True
    record: dict[str, Any]
    fingerprint: str

    def decode(self, photo: bytes) -> Image.Image:
        return open_upright(photo, self.size, reduced=self.reduced_decoding)

    def embed(self, pictures: list[Image.Image]) -> np.ndarray:
        """Return a row for each of at most `batch` decoded pictures."""
        pixels = np.zeros((self.batch, pictures[0].height, pictures[0].width, 3), np.uint8)
        pixels[: len(pictures)] = [np.asarray(picture) for picture in pictures]
        return self._run(pixels)[: len(pictures)]

    @abstractmethod
    def _run(self, pixels: np.ndarray) -> np.ndarray:
        """Return the vectors of RGB bytes with shape (batch, height, width, 3)."""


class Inception(ImageNetwork):
    size = (defaults.INCEPTION_SIDE, defaults.INCEPTION_SIDE)

    def __init__(self, weights: Path, precision: str, device: str) -> None:
        model = inception_onnx(weights, precision)
        self.session = open_session(model, device)
        self.batch = _GPU_BATCH if self.session.device == "cuda" else 1
        self.reduced_decoding = precision != "float32"
        self.record = {
            "network": defaults.INCEPTION_NAME,
            "precision": precision,
            "dimensions": defaults.INCEPTION_DIMENSIONS,
        }
        self.fingerprint = digest(model, self.session.device)

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        (vectors,) = self.session.run({"pixels": pixels})
        # Lower precisions lose nothing in float16, which halves the cache and the layers.
        return vectors if self.record["precision"] == "float32" else vectors.astype(np.float16)


def open_pretrained(
    kind: Callable[..., ImageNetwork], weights: Path, precision: str, device: str
) -> ImageNetwork:
    """Load Inception or DINOv2. "auto" is int8 on a CPU and float32 on a GPU, or Inception's float16."""
    if (precision, device) == ("int8", "gpu"):
        raise GeoTopoError("int8 runs on the CPU only. For the GPU choose auto, float16 or float32.")
    if precision != "auto":
        return kind(weights, precision, "cpu" if precision == "int8" else device)
    fallback = ""
    if may_use_gpu(device):
        exact = kind(weights, "float32", device)
        if exact.session.device == "cuda":
            has_half = kind is Inception and agrees(half := kind(weights, "float16", "gpu"), exact)
            return half if has_half else exact
        fallback = exact.session.fallback
    network = kind(weights, "int8", "cpu")
    network.session = network.session._replace(fallback=fallback)
    return network


def agrees(network: ImageNetwork, reference: ImageNetwork) -> bool:
    """Return whether two networks' vectors keep `MIN_COSINE`, on images from smooth to detailed."""
    random = np.random.default_rng(0)
    for side in (6, 24, 96):
        noise = Image.fromarray(random.integers(0, 256, (side, side, 3), np.uint8)).resize(network.size)
        a, b = (each.embed([noise])[0].astype(float) for each in (network, reference))
        if not a @ b >= defaults.MIN_COSINE * np.linalg.norm(a) * np.linalg.norm(b):
            return False
    return True


class Preparation(NamedTuple):
    """A user's network takes `(value / 255 - mean) / std`, at `side` pixels if it fixes no size."""

    mean: tuple[float, ...]
    std: tuple[float, ...]
    side: int


class OwnNetwork(ImageNetwork):
    """An image model with one input, channels first or last.

    The vector is its first flat output; failing that its first output, averaged over tokens or positions.
    """

    def __init__(self, path: Path, preparation: Preparation, device: str) -> None:
        self._preparation = preparation
        try:
            # Loading draws in weights that lie in other files, so the fingerprint covers them.
            model = onnx.load(path).SerializeToString()
            self.session = open_session(model, device)
            self._read_input()
            dimensions = self.embed([Image.new("RGB", self.size)]).shape[1]
        except (GeoTopoError, ImportError):
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise GeoTopoError(f"'{path}' is not an ONNX image model that runs here: {error}") from error
        identity = digest(model, preparation)
        self.record = {
            "network": f"{path.name}@{identity[:12]}",
            "precision": "own",
            "dimensions": dimensions,
            "preparation": [list(preparation.mean), list(preparation.std), preparation.side],
        }
        self.fingerprint = f"{identity} {self.session.device}"

    def _read_input(self) -> None:
        inputs = self.session.runtime.get_inputs()
        shape = [side if isinstance(side, int) and side > 0 else 0 for side in inputs[0].shape]
        if len(inputs) != 1 or len(shape) != 4 or inputs[0].type not in _INPUT_TYPES:
            raise ValueError("it must have one input: a batch of RGB pictures, in floats or bytes.")
        self._name, self._type = inputs[0].name, _INPUT_TYPES[inputs[0].type]
        self._channels_last = shape[3] == 3
        height, width = shape[1:3] if self._channels_last else shape[2:]
        self.size = (width or self._preparation.side, height or self._preparation.side)
        self.batch = shape[0] or (_GPU_BATCH if self.session.device == "cuda" else 1)

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        if self._type != np.uint8:
            pixels = (pixels / 255 - self._preparation.mean) / self._preparation.std
        if not self._channels_last:
            pixels = pixels.transpose(0, 3, 1, 2)
        outputs = self.session.run({self._name: np.ascontiguousarray(pixels, self._type)})
        output = next((each for each in outputs if each.ndim == 2), outputs[0]).astype(np.float32)
        if output.ndim == 4 and (not self._channels_last or output.shape[2:] == (1, 1)):
            output = output.transpose(0, 2, 3, 1)
        return output.mean(axis=tuple(range(1, output.ndim - 1)))


def digest(model: bytes, settings: object) -> str:
    digest = hashlib.sha256(model)
    digest.update(repr(settings).encode())
    return digest.hexdigest()
