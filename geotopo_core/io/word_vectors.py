"""Read word vectors from GloVe and word2vec files: text or binary, plain or gzipped."""

import codecs
import gzip
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from ..errors import GeoTopoError
from ..progress import QUIET, Progress
from .atomic import PathLike

_BLOCK_BYTES = 1 << 20
_WORDS_PER_UPDATE = 10_000
_FORMAT = "Each line must hold a word and its numbers, parted by spaces, as in a GloVe or word2vec file."


def read_word_vectors(
    path: PathLike, wanted: Iterable[str], *, progress: Progress = QUIET
) -> dict[str, np.ndarray]:
    """Return the float32 vectors of those `wanted` words that the file has.

    A word that the file lacks as spelled takes the first entry that differs only in case or in
    how its accents are encoded; these files list the commonest spelling first.
    """
    path = Path(path)
    try:
        with path.open("rb") as raw:
            size, magic = path.stat().st_size, raw.peek(4)
            if magic.startswith(b"PK\x03\x04"):
                raise ValueError("it is a zip archive. Unpack it and choose one of its files")
            stream = cast(BinaryIO, gzip.open(raw) if magic.startswith(b"\x1f\x8b") else raw)  # noqa: SIM115
            return _pick(_Entries(stream), wanted, lambda: progress(raw.tell() / size))
    except (OSError, EOFError, zlib.error, ValueError) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise GeoTopoError(f"Cannot read word vectors from '{path.name}': {reason}.") from None


def _pick(entries: "_Entries", wanted: Iterable[str], report: Callable[[], None]) -> dict[str, np.ndarray]:
    spellings: dict[str, list[str]] = {}
    for word in set(wanted):
        spellings.setdefault(_fold(word), []).append(word)
    vectors: dict[str, np.ndarray] = {}
    exact: set[str] = set()
    for index, (name, numbers) in enumerate(entries):
        if index % _WORDS_PER_UPDATE == 0:
            report()
        # word2vec cuts long words in the middle of a character.
        spelled = name.decode(errors="replace")
        for word in spellings.get(_fold(spelled), ()):
            if word in exact or (word in vectors and word != spelled):
                continue
            vector = entries.vector(spelled, numbers)
            if vector is not None:
                vectors[word] = vector
                if word == spelled:
                    exact.add(word)
    return vectors


def _fold(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).casefold()


class _Entries:
    """A file's words, each with its numbers unparsed, since few of a million words are wanted."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            stream.seek(0)
        self._first = self._next_line()
        fields = self._first.split()
        self._count: int | None = None
        self._binary = False
        if len(fields) == 2 and all(field.isdigit() for field in fields):
            self._count, self._size = map(int, fields)
            start = stream.tell()
            self._first = self._next_line()
            self._binary = not _are_numbers(self._first.split()[1:], self._size)
            if self._binary:
                stream.seek(start)
        else:
            self._size = len(fields) - 1
            if not _are_numbers(fields[1:], self._size):
                shown = self._first[:60].decode(errors="replace").strip()
                raise ValueError(f"it begins with {shown!r}. {_FORMAT}" if shown else "it is empty")

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        seen = 0
        for entry in self._records() if self._binary else self._lines():
            seen += 1
            yield entry
        if self._count is not None and seen < self._count:
            raise ValueError(f"it ends after {seen:,} of its {self._count:,} words. Fetch it again")

    def vector(self, word: str, numbers: bytes) -> np.ndarray | None:
        """Parse a vector. Return None for a phrase that begins with `word`, as GloVe's "at home 0.1 0.2"."""
        if self._binary:
            vector = np.frombuffer(numbers, "<f4").astype(np.float32)
        else:
            fields = numbers.split()
            if len(fields) > self._size and _are_numbers(fields[-self._size :], self._size):
                return None
            if not _are_numbers(fields, self._size):
                raise ValueError(f"the word '{word}' is not followed by {self._size} numbers. {_FORMAT}")
            vector = np.array([float(field) for field in fields], dtype=np.float32)
        if not np.isfinite(vector).all():
            raise ValueError(f"the vector of '{word}' holds a value that is not a finite number")
        return vector

    def _next_line(self) -> bytes:
        lines = iter(lambda: self._stream.readline(_BLOCK_BYTES), b"")
        return next((line for line in lines if line.strip()), b"")

    def _lines(self) -> Iterator[tuple[bytes, bytes]]:
        for line in chain([self._first], self._stream):
            if fields := line.split(None, 1):
                yield fields[0], fields[1] if len(fields) == 2 else b""

    def _records(self) -> Iterator[tuple[bytes, bytes]]:
        buffer, width = b"", 4 * self._size
        while len(buffer) < _BLOCK_BYTES and (block := self._stream.read(_BLOCK_BYTES)):
            buffer, start = buffer + block, 0
            while 0 <= (space := buffer.find(b" ", start)) < len(buffer) - width:
                yield buffer[start:space].lstrip(b"\n"), buffer[space + 1 : space + 1 + width]
                start = space + 1 + width
            buffer = buffer[start:]


def _are_numbers(fields: list[bytes], size: int) -> bool:
    try:
        return len([float(field) for field in fields]) == size > 0
    except ValueError:
        return False
