"""Compute the vectors of photo files, on threads or a cluster, with a cache on disk."""

import hashlib
import sqlite3
import uuid
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import GeoTopoError
from ..progress import Progress
from ..utils.folders import cache_folder
from ..utils.parallel import map_tasks, thread_count
from .decode import NOT_FOUND, Unreadable, read_photo
from .embedder import Embedder

# Receives a photo's row and its vector.
Keep = Callable[[int, np.ndarray], object]

_PHOTOS_PER_TASK = 16
_TASKS_PER_THREAD = 8
_LISTED = 20
# Raise it when decoding changes what a network sees.
_CACHE_LAYOUT = 1
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


@dataclass(frozen=True, eq=False)
class PhotoVectors:
    """`values` has a float32 row for each photo. Where it is NaN, `problems` has the reason, else None."""

    values: np.ndarray
    problems: np.ndarray
    network: dict[str, Any]


class VectorSource(ABC):
    """The vectors of `n_photos`. `record` names the network, its precision and its dimensions."""

    n_photos: int
    record: dict[str, Any]

    @abstractmethod
    def fill(self, keep: Keep, progress: Progress) -> dict[int, str]:
        """Hand each row's vector to `keep`, in any order. Returns the reason for each row that has none."""

    def collect(self, progress: Progress) -> PhotoVectors:
        values = np.full((self.n_photos, self.record["dimensions"]), np.nan, np.float32)
        problems = self.fill(values.__setitem__, progress)
        reasons = np.array([problems.get(row) for row in range(self.n_photos)], object)
        return PhotoVectors(values, reasons, self.record)


class _Report(NamedTuple):
    """A worker's network, its vectors by row and content key, and the reason for each row without one."""

    record: dict[str, Any]
    fingerprint: str
    device: str
    fallback: str
    batch: int
    vectors: dict[tuple[int, bytes], np.ndarray]
    problems: dict[int, str]


class FileVectors(VectorSource):
    """The vectors of files, or of those in the mask `wanted`. Making one loads the network."""

    def __init__(
        self,
        paths: Sequence[str],
        embedder: Embedder,
        progress: Progress,
        executor: Any = None,
        wanted: np.ndarray | None = None,
        cache: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self._paths, self.n_photos = paths, len(paths)
        self._rows = [row for row in range(len(paths)) if wanted is None or wanted[row]]
        self._folder = cache_folder() if cache else None
        self._map = partial(map_tasks, _embed, executor=executor, n_jobs=n_jobs)
        job = uuid.uuid4().hex
        # An empty task makes a worker load the network, and tell what it has chosen.
        ((_, loaded),) = self._map((embedder, job), [[]], 1, progress=progress)
        if loaded.fallback:
            progress.warn(loaded.fallback)
        self.record, self._fingerprint = loaded.record, loaded.fingerprint
        self._shared = (embedder.settled(self.record), job)
        # Tasks are small enough for the threads to finish together.
        share = len(self._rows) // (_TASKS_PER_THREAD * thread_count(n_jobs))
        self._task_size = max(min(share, _PHOTOS_PER_TASK), loaded.batch)

    def fill(self, keep: Keep, progress: Progress) -> dict[int, str]:
        problems: dict[int, str] = {}
        counts: Counter[str] = Counter()
        cache = _Cache(self._folder, self._fingerprint, progress)

        def move_bar(_: float = 0) -> None:
            progress((counts.total() + len(problems)) / max(len(self._rows), 1))

        def uncached() -> Iterator[tuple[int, str]]:
            for row in self._rows:
                move_bar()
                if (vector := cache.get(self._paths[row])) is None:
                    yield row, self._paths[row]
                else:
                    keep(row, vector)
                    counts["from the cache"] += 1

        photos, working = uncached(), replace(progress.muted(), update=move_bar)
        tasks = iter(lambda: list(islice(photos, self._task_size)), [])
        with closing(cache):
            for _, report in self._map(self._shared, tasks, len(self._rows), progress=working):
                self._check(report)
                problems |= report.problems
                for (row, _), vector in report.vectors.items():
                    keep(row, vector)
                    counts[f"computed on {report.device.upper()}"] += 1
                if report.fingerprint == self._fingerprint:
                    cache.put({key: vector for (_, key), vector in report.vectors.items()})
        origins = ", ".join(f"{count:,} {origin}" for origin, count in counts.items()) or "none"
        progress.log(f"Vectors of {self.record['network']} ({self.record['precision']}): {origins}.")
        list_problems(problems, self._paths, progress)
        return problems

    def _check(self, report: _Report) -> None:
        """Raise an error if a worker has another network, or cannot see the photos."""
        if report.record != self.record:
            raise GeoTopoError(
                f"The network is {self.record['network']} on one worker and {report.record['network']} on "
                "another. Give all workers the same file."
            )
        for row, reason in report.problems.items():
            if reason == NOT_FOUND and Path(self._paths[row]).is_file():
                raise GeoTopoError(
                    f"A worker cannot see '{self._paths[row]}'. Mount the photos there on all workers."
                )


def list_problems(problems: dict[int, str], paths: Sequence[str], progress: Progress) -> None:
    """Warn of the first files that cannot be used, each with its reason, and count the rest."""
    entries = sorted(problems.items())
    for row, reason in entries[:_LISTED]:
        progress.warn(f"{paths[row] or f'Row {row + 1}'}: {reason}.")
    for reason, count in Counter(reason for _, reason in entries[_LISTED:]).items():
        progress.warn(f"{count:,} more: {reason}. 'Describe photos' lists every file.")


def _embed(choice: tuple[Embedder, str], photos: list[tuple[int, str]], progress: Progress) -> _Report:
    embedder, job = choice
    network, vectors, problems = embedder.open(job, progress), {}, {}
    for batch in progress.slices(len(photos), network.batch):
        pictures = {}
        for row, path in photos[batch]:
            progress.check()
            try:
                # The key is of the very bytes that are decoded, in case the file is being changed.
                photo = read_photo(path)
                pictures[row, _content_key(photo)] = network.decode(photo)
            except Unreadable as reason:
                problems[row] = str(reason)
        embedded: Any = network.embed(list(pictures.values())) if pictures else []
        for (row, key), vector in zip(pictures, embedded, strict=True):
            if np.isfinite(vector).all():
                vectors[row, key] = vector
            else:
                problems[row] = "the network gave no numbers"
    _, device, fallback = network.session
    return _Report(network.record, network.fingerprint, device, fallback, network.batch, vectors, problems)


def _content_key(photo: bytes) -> bytes:
    return hashlib.sha256(photo).digest()


class _Cache:
    """One network's vectors in SQLite. Without a folder, or after a disk error, it acts as empty."""

    def __init__(self, folder: Path | None, fingerprint: str, progress: Progress) -> None:
        self._warn = progress.warn
        self._database: sqlite3.Connection | None = None
        if folder is None:
            return
        name = _content_key(f"{_CACHE_LAYOUT} {fingerprint}".encode()).hex()[:24]
        self._path = folder / f"vectors-{name}.sqlite"
        with self._guarded():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path)
            self._database.execute("PRAGMA journal_mode = WAL")
            self._database.execute("PRAGMA synchronous = NORMAL")
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (photo BLOB PRIMARY KEY, bytes, vector)"
            )

    def get(self, path: str) -> np.ndarray | None:
        """Return the vector of the photo in this file, if it is known."""
        if self._database is not None:
            with suppress(Unreadable), self._guarded():
                query = "SELECT bytes, vector FROM vectors WHERE photo = ?"
                if row := self._database.execute(query, [_content_key(read_photo(path))]).fetchone():
                    return np.frombuffer(row[1], np.uint8 if row[0] == 1 else f"f{row[0]}")
        return None

    def put(self, vectors: dict[bytes, np.ndarray]) -> None:
        """Store and commit the vectors, so that a killed run keeps them."""
        if self._database is not None:
            rows = [(key, vector.itemsize, vector.tobytes()) for key, vector in vectors.items()]
            with self._guarded(), self._database:
                self._database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.close()
            self._warn(f"The cache '{self._path}' failed ({error}), so this run's vectors are not kept.")
            if getattr(error, "sqlite_errorname", "") in _DAMAGED:
                self._path.unlink(missing_ok=True)
