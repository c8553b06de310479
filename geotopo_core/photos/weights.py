"""Where Inception's weights come from: a folder that the user names, or Hugging Face, once."""

import hashlib
import os
import threading
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from ..defaults import photos as defaults
from ..errors import Cancelled, GeoTopoError
from ..progress import QUIET, Progress

_FILE = "model.safetensors"
_MEGABYTES = 95
_PAGE = f"https://huggingface.co/{defaults.INCEPTION_REPOSITORY}/tree/{defaults.INCEPTION_REVISION}"


def inception_weights(given: str | Path | None = None, progress: Progress = QUIET) -> Path:
    """The checked file. `given`, or else the variable GEOTOPO_INCEPTION, is the file or its folder."""
    given = given or os.environ.get("GEOTOPO_INCEPTION")
    path = Path(given).expanduser() if given else _from_hub(progress)
    if path.is_dir():
        path /= _FILE
    if not path.is_file():
        raise GeoTopoError(f"There is no file '{path}'. Get {_FILE} from {_PAGE}.")
    with path.open("rb") as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest() != defaults.INCEPTION_SHA256:
            raise GeoTopoError(
                f"'{path}' is damaged, or is not Inception-v3. Delete it and get {_FILE} from {_PAGE}. "
                "A network of your own must be an .onnx file."
            )
    return path


def _from_hub(progress: Progress) -> Path:
    from huggingface_hub import try_to_load_from_cache

    known = try_to_load_from_cache(defaults.INCEPTION_REPOSITORY, _FILE, revision=defaults.INCEPTION_REVISION)
    if isinstance(known, str):
        return Path(known)
    progress.warn(f"Downloading Inception-v3 ({_MEGABYTES} MB) from huggingface.co. This happens once.")
    download = _Download()
    download.start()
    try:
        while not wait([download.path], 0.2).done:
            progress(min(download.received / (_MEGABYTES * 1e6), 1))
    finally:
        download.unwanted = True
    if error := download.path.exception():
        raise GeoTopoError(
            f"Inception-v3 could not be downloaded ({error}). Without a connection, get {_FILE} from "
            f"{_PAGE} on another computer, and give that file or its folder as the network."
        ) from error
    return Path(download.path.result())


class _Download(threading.Thread):
    """A thread of its own, so that cancelling need not wait for a stalled connection."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.path: Future[str] = Future()
        self.received = 0.0
        self.unwanted = False

    def run(self) -> None:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        download = self

        class Counter(tqdm):
            """There may be two of them for the same bytes: as they arrive, and as they are written."""

            def __init__(self, *_: Any, initial: float = 0, **__: Any) -> None:
                super().__init__(disable=True)
                self.received = initial

            def update(self, n: float | None = 1) -> None:
                if download.unwanted:
                    raise Cancelled
                self.received += n or 0
                download.received = max(download.received, self.received)

        try:
            self.path.set_result(
                hf_hub_download(
                    defaults.INCEPTION_REPOSITORY,
                    _FILE,
                    revision=defaults.INCEPTION_REVISION,
                    token=False,
                    tqdm_class=Counter,
                )
            )
        except Exception as error:  # handed to the waiting thread
            self.path.set_exception(error)
