"""`Embedder`: the choice of network, precision and device. It is small, so it can be sent to workers."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..defaults import photos as defaults
from ..errors import GeoTopoError
from ..progress import QUIET, Progress
from ..utils.options import check_choice
from .weights import DINOV2, INCEPTION

if TYPE_CHECKING:
    from .image_networks import ImageNetwork

# The networks last opened in this process, by their requested and their resolved settings.
_KEPT = 4
_open: dict[tuple["Embedder", str], "ImageNetwork"] = {}
_opening = threading.Lock()


@dataclass(frozen=True)
class Embedder:
    """How photos become vectors. Give it wherever a function takes `network`.

    Parameters
    ----------
    file : path, optional
        An .onnx image model of your own, or Inception-v3's safetensors file or its folder. By default,
        Inception-v3 is downloaded once from Hugging Face.
    precision : {"auto", "float32", "float16", "int8"}
        Of Inception-v3. "auto" is int8 on a CPU, and float16 on a GPU that proves accurate in it.
    device : {"auto", "cpu", "gpu"}
        "auto" takes the GPU if it works. "gpu" stops with the cause if it does not.
    mean, std : three floats each
        Your own model gets `(value / 255 - mean) / std` for red, green and blue, unless it takes bytes.
        The defaults are ImageNet's.
    side : int
        The size of the pictures in pixels, where your own model leaves it open.

    Examples
    --------
    >>> vit = gt.Embedder("vit.onnx", mean=(0.5, 0.5, 0.5), std=(0.5, 0.5, 0.5))
    >>> photos = gt.Photos("photos/", network=vit)
    >>> vit.side
    224
    """

    file: str | Path | None = None
    precision: str = defaults.PRECISION
    device: str = defaults.DEVICE
    mean: tuple[float, ...] = defaults.OWN_MEAN
    std: tuple[float, ...] = defaults.OWN_STD
    side: int = defaults.OWN_SIDE

    def __post_init__(self) -> None:
        check_choice("precision", self.precision, defaults.PRECISIONS)
        check_choice("device", self.device, defaults.DEVICES)
        if self.is_own and self.precision not in ("auto", "float32"):
            raise GeoTopoError(
                f"'{self.file}' runs in the precision that it was saved in. Leave that at auto."
            )
        if self.file:
            object.__setattr__(self, "file", Path(self.file).expanduser().absolute())
        for option in ("mean", "std"):
            object.__setattr__(self, option, tuple(map(float, getattr(self, option))))
        if not (len(self.mean) == len(self.std) == 3 and min(self.std) > 0):
            raise GeoTopoError(
                "mean and std need three numbers each, for red, green and blue, with std above 0."
            )

    @property
    def is_own(self) -> bool:
        return Path(self.file or "").suffix.lower() == ".onnx"

    def following(self, record: dict[str, Any]) -> "Embedder":
        """Return a copy whose open settings come from the `record` in a saved model."""
        if self.is_own:
            mean, std, side = record.get("preparation", (self.mean, self.std, self.side))
            return replace(self, mean=mean, std=std, side=side)
        if record["network"] != defaults.INCEPTION_NAME:
            raise GeoTopoError(
                f"The model was made with vectors from {record['network']}. Give that network or its vectors."
            )
        if self.precision != "auto" or (record["precision"], self.device) == ("int8", "gpu"):
            return self
        return replace(self, precision=record["precision"])

    def open(self, job: str = "", progress: Progress = QUIET) -> "ImageNetwork":
        """Return the loaded network. A user's file may change, so it is loaded anew for each `job`."""
        key = (self, job if self.is_own else "")
        while not _opening.acquire(timeout=0.2):
            progress.check()
        try:
            if key not in _open:
                network = self._load(progress)
                _open[key] = _open[self.settled(network.record), key[1]] = network
                for old in list(_open)[:-_KEPT]:
                    del _open[old]
            return _open[key]
        finally:
            _opening.release()

    def settled(self, record: dict[str, Any]) -> "Embedder":
        """Return a copy with "auto" replaced by the precision in use, so that all workers agree."""
        return self if self.is_own else replace(self, precision=record["precision"])

    def _load(self, progress: Progress) -> "ImageNetwork":
        from .image_networks import Inception, OwnNetwork, Preparation, open_pretrained

        if self.file and self.is_own:
            return OwnNetwork(Path(self.file), Preparation(self.mean, self.std, self.side), self.device)
        return open_pretrained(Inception, INCEPTION.find(self.file, progress), self.precision, self.device)


class PatchEmbedder(Embedder):
    """Computes DINOv2's patch codes in place of Inception's vector. `file` is a copy of its weights."""

    def _load(self, progress: Progress) -> "ImageNetwork":
        from .dinov2 import Dinov2
        from .image_networks import open_pretrained

        return open_pretrained(Dinov2, DINOV2.find(self.file, progress), self.precision, self.device)
