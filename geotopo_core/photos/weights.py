"""Find the weights of a pretrained network: in a file that the user names, or on Hugging Face."""

import hashlib
import os
import threading
from concurrent.futures import Future, wait
from pathlib import Path
from typing import NamedTuple

from ..defaults import photos as defaults
from ..errors import GeoTopoError
from ..progress import QUIET, Progress

_FILE = "model.safetensors"


class DownloadFailed(GeoTopoError):
    """The weights are not on this machine, and Hugging Face did not send them."""


class Weights(NamedTuple):
    """A pinned file on Hugging Face. The environment variable `variable` may name a local copy."""

    title: str
    variable: str
    megabytes: int
    repository: str
    revision: str
    sha256: str

    def find(self, given: str | Path | None = None, progress: Progress = QUIET) -> Path:
        """Return the checked file. `given` is the file or its folder. Without it, download once."""
        given = given or os.environ.get(self.variable)
        path = _file_in(given) if given else self._download(progress)
        if not path.is_file():
            raise GeoTopoError(f"There is no file '{path}'. Get {self._where}.")
        if not self.is_at(path):
            raise GeoTopoError(
                f"'{path}' is damaged, or is not {self.title}. Get {self._where}. "
                "A network of your own must be an .onnx file."
            )
        return path

    def is_at(self, given: str | Path) -> bool:
        """Return whether a file, or the one in a folder, holds these weights."""
        if not _file_in(given).is_file():
            return False
        with _file_in(given).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256

    @property
    def _where(self) -> str:
        return f"{_FILE} from https://huggingface.co/{self.repository}/tree/{self.revision}"

    def _download(self, progress: Progress) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if isinstance(known := try_to_load_from_cache(self.repository, _FILE, revision=self.revision), str):
            return Path(known)
        progress.warn(f"Downloading {self.title} ({self.megabytes} MB) from huggingface.co, once.")
        path: Future[str] = Future()

        def download() -> None:
            try:
                path.set_result(hf_hub_download(self.repository, _FILE, revision=self.revision, token=False))
            except Exception as error:  # handed to the waiting thread
                path.set_exception(error)

        # In its own thread, so that cancelling need not wait for a stalled connection.
        threading.Thread(target=download, daemon=True).start()
        while not wait([path], 0.2).done:
            progress.check()
        if error := path.exception():
            raise DownloadFailed(
                f"{self.title} could not be downloaded ({error}). Without a connection, get {self._where} "
                "on another computer, and give that file or its folder as the network."
            ) from error
        return Path(path.result())


def _file_in(given: str | Path) -> Path:
    path = Path(given).expanduser()
    return path / _FILE if path.is_dir() else path


INCEPTION = Weights("Inception-v3", "GEOTOPO_INCEPTION", 95, *defaults.INCEPTION_FILE)
DINOV2 = Weights("DINOv2", "GEOTOPO_DINOV2", 88, *defaults.DINOV2_FILE)
