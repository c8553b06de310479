"""Compute the vectors of photo files, on threads or a cluster, with a cache on disk."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..defaults import photos as defaults
from ..errors import GeoTopoError
from ..progress import QUIET, Progress
from ..utils.folders import cache_folder
from ..utils.parallel import map_tasks, thread_count
from .cache import VectorCache, content_key
from .decode import NOT_FOUND, Unreadable, read_photo
from .embedder import Embedder
from .folders import photo_files

if TYPE_CHECKING:
    from distributed import Client

Keep = Callable[[int, np.ndarray], object]
# A row, its file's content key, and its vector or the reason why it has none.
Outcome = tuple[int, bytes, np.ndarray | str]

_PHOTOS_PER_TASK = 16
_TASKS_PER_THREAD = 8
_LISTED = 20


def embed_photos(
    paths: Iterable[str | Path] | str | Path,
    precision: str = defaults.PRECISION,
    *,
    network: str | Path | Embedder | None = None,
    device: str = defaults.DEVICE,
    cache: bool = True,
    executor: "Client | str | None" = None,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> np.ndarray:
    """Turn photo files into vectors.

    Parameters
    ----------
    paths : paths, or a folder
        A folder's photos come in the order of their paths.
    precision : {"auto", "float32", "float16", "int8"}
        "auto" is int8 on a CPU, and float16 on a GPU that proves accurate in it.
    network : path or Embedder, optional
        An ONNX image model, or a copy of Inception-v3's weights, which are otherwise downloaded once.
        An `Embedder` brings its own precision and device.
    device : {"auto", "cpu", "gpu"}
        "auto" takes the GPU if it works.
    cache : bool
        Whether to use and keep vectors in the user's cache.
    executor : dask.distributed.Client or str, optional
        A cluster to run on, or its scheduler's address.
    n_jobs : int, optional
        The number of threads. By default, one for each core.
    progress : Progress
        Receives the progress and the warnings, and can cancel.

    Returns
    -------
    ndarray of float32
        A row for each photo: Inception-v3's 2,048 pooled values, or the output of `network`. A file that
        cannot be read gets a row of NaN and a warning.

    Examples
    --------
    >>> from PIL import Image
    >>> Image.new("RGB", (64, 48), "teal").save("wall.jpg")
    >>> gt.embed_photos(["wall.jpg"]).shape
    (1, 2048)
    """
    if isinstance(paths, str | Path):
        paths = photo_files(Path(paths), progress) if Path(paths).expanduser().is_dir() else [paths]
    files = [str(Path(path).expanduser().absolute()) for path in paths]
    embedder = Embedder.of(network, precision, device)
    source = FileVectors(files, embedder, progress.paused(), executor, cache=cache, n_jobs=n_jobs)
    vectors = np.full((len(files), source.record["dimensions"]), np.nan, np.float32)
    source.fill(vectors.__setitem__, progress)
    return vectors


@dataclass(frozen=True)
class _NetworkInfo:
    """What a worker reports of the network that it has loaded."""

    record: dict[str, Any]
    fingerprint: str
    device: str
    fallback: str
    batch: int


class FileVectors:
    """The vectors of files, or of those in the mask `wanted`. Making one loads the network."""

    def __init__(
        self,
        paths: Sequence[str],
        embedder: Embedder,
        progress: Progress,
        executor: Any = None,
        *,
        wanted: np.ndarray | None = None,
        cache: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self._paths = {row: path for row, path in enumerate(paths) if wanted is None or wanted[row]}
        self._folder = cache_folder() if cache else None
        self._threads = thread_count(n_jobs)
        self._map = partial(map_tasks, executor=executor, n_jobs=n_jobs)
        job = uuid.uuid4().hex
        ((_, (self._network, _)),) = self._map(_embed, (embedder, job), [[]], 1, progress=progress)
        if self._network.fallback:
            progress.warn(self._network.fallback)
        self.record = self._network.record
        self._shared = (embedder.settled(self.record), job)

    def fill(self, keep: Keep, progress: Progress) -> dict[int, str]:
        """Hand each row's vector to `keep`, in any order. Returns the reason for each row that has none."""
        problems: dict[int, str] = {}
        counts: Counter[str] = Counter()
        cache = VectorCache(self._folder, self._network.fingerprint, progress)

        def report(_: float = 0) -> None:
            progress((counts.total() + len(problems)) / max(len(self._paths), 1))

        def uncached() -> Iterator[tuple[int, str]]:
            for row, path in self._paths.items():
                report()
                if (vector := _look_up(cache, path)) is None:
                    yield row, path
                else:
                    keep(row, vector)
                    counts["from the cache"] += 1

        tasks, channel = self._tasks(uncached()), replace(progress.muted(), update=report)
        with closing(cache):
            for _, (worker, outcomes) in self._map(
                _embed, self._shared, tasks, len(self._paths), progress=channel
            ):
                self._check(worker, outcomes)
                computed = {}
                for row, key, vector in outcomes:
                    if isinstance(vector, str):
                        problems[row] = vector
                    else:
                        keep(row, vector)
                        computed[key] = vector
                        counts[f"computed on {worker.device.upper()}"] += 1
                if worker.fingerprint == self._network.fingerprint:
                    cache.put(computed)
        origins = ", ".join(f"{count:,} {origin}" for origin, count in counts.items()) or "none"
        progress.log(f"Vectors of {self.record['network']} ({self.record['precision']}): {origins}.")
        list_problems(problems, self._paths, progress)
        return problems

    def _tasks(self, photos: Iterator[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
        """Group the photos into tasks that are small enough for the threads to finish together."""
        share = len(self._paths) // (_TASKS_PER_THREAD * self._threads)
        while task := list(islice(photos, max(min(share, _PHOTOS_PER_TASK), self._network.batch))):
            yield task

    def _check(self, worker: _NetworkInfo, outcomes: list[Outcome]) -> None:
        """Raise an error if a worker has another network, or cannot see the photos."""
        if worker.record != self.record:
            raise GeoTopoError(
                f"The network is {self.record['network']} on one worker and {worker.record['network']} on "
                "another. Give all workers the same file."
            )
        for row, _, vector in outcomes:
            if isinstance(vector, str) and vector == NOT_FOUND and Path(self._paths[row]).is_file():
                raise GeoTopoError(
                    f"A worker cannot see '{self._paths[row]}'. Mount the photos there on all workers."
                )


def list_problems(
    problems: dict[int, str], paths: Sequence[str] | dict[int, str], progress: Progress
) -> None:
    """Warn of the first files that cannot be used, each with its reason, and count the rest."""
    entries = sorted(problems.items())
    for row, reason in entries[:_LISTED]:
        progress.warn(f"{paths[row] or f'Row {row + 1}'}: {reason}.")
    for reason, count in Counter(reason for _, reason in entries[_LISTED:]).items():
        progress.warn(f"{count:,} more: {reason}. 'Describe photos' lists every file.")


def _look_up(cache: VectorCache, path: str) -> np.ndarray | None:
    try:
        return cache.get(content_key(read_photo(path))) if cache.usable else None
    except Unreadable:
        return None


def _embed(
    choice: tuple[Embedder, str], photos: list[tuple[int, str]], progress: Progress
) -> tuple[_NetworkInfo, list[Outcome]]:
    embedder, job = choice
    network = embedder.open(job, progress)
    outcomes: list[Outcome] = []
    for start in range(0, len(photos), network.batch):
        pictures = {}
        for row, path in photos[start : start + network.batch]:
            progress.check()
            try:
                # The key is of the very bytes that are decoded, in case the file is being changed.
                photo = read_photo(path)
                pictures[row, content_key(photo)] = network.decode(photo)
            except Unreadable as reason:
                outcomes.append((row, b"", str(reason)))
        if pictures:
            for (row, key), vector in zip(pictures, network.embed(list(pictures.values())), strict=True):
                outcomes.append(
                    (row, key, vector if np.isfinite(vector).all() else "the network gave no numbers")
                )
    session = network.session
    return _NetworkInfo(
        network.record, network.fingerprint, session.device, session.fallback, network.batch
    ), outcomes
