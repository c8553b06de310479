"""Cache vectors on disk, keyed by the photo's bytes and the network's fingerprint."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from ..progress import Progress
from .decode import Unreadable, read_photo

# Raise it when decoding changes what a network sees.
_LAYOUT = 1
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


def content_key(photo: bytes) -> bytes:
    return hashlib.sha256(photo).digest()


class VectorCache:
    """One network's vectors in SQLite. Without a folder, or after a disk error, it acts as empty."""

    def __init__(self, folder: Path | None, fingerprint: str, progress: Progress) -> None:
        self._warn = progress.warn
        self._database: sqlite3.Connection | None = None
        if folder is None:
            return
        name = content_key(f"{_LAYOUT} {fingerprint}".encode()).hex()[:24]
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
                if row := self._database.execute(query, [content_key(read_photo(path))]).fetchone():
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
