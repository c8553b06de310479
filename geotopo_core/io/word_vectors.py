"""Read word vectors from GloVe and word2vec files: text or binary, plain or compressed."""

import codecs
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import GeoTopoError
from ..progress import QUIET, Progress
from .addresses import FILE_ERRORS, ZIP_START, PathLike, decompressed

_BLOCK_BYTES = 1 << 20
_WORDS_PER_UPDATE = 10_000
_FORMAT = "Each line must hold a word and its numbers, parted by spaces, as in a GloVe or word2vec file."


def read_word_vectors(
    path: PathLike, wanted: Iterable[str], *, progress: Progress = QUIET
) -> dict[str, np.ndarray]:
    """Return the float32 vectors of those `wanted` words that the file has.

    A word that the file lacks as spelled takes the first entry that differs only in case or in how its
    accents are encoded. These files list the commonest spelling first.
    """
    path, spellings = Path(path), defaultdict(list)
    for word in set(wanted):
        spellings[_fold(word)].append(word)
    exact, alike, seen = dict[str, np.ndarray](), dict[str, np.ndarray](), 0
    try:
        with path.open("rb") as file:
            if file.peek(4).startswith(ZIP_START) or not (stream := decompressed(file)).seekable():
                raise ValueError("it is a zip or Zstandard archive. Unpack it and choose the file of vectors")
            count, size, is_binary = _read_header(stream)
            lines = (line.split(None, 1) for line in stream if not line.isspace())
            entries = _binary_entries(stream, size) if is_binary else lines
            for seen, (name, *numbers) in enumerate(entries, 1):
                if seen % _WORDS_PER_UPDATE == 1:
                    progress(file.tell() / path.stat().st_size)
                # word2vec cuts long words in the middle of a character.
                spelled = name.decode(errors="replace")
                for word in spellings.get(_fold(spelled), ()):
                    if (vector := _parse(spelled, b"".join(numbers), size, is_binary)) is not None:
                        (exact if word == spelled else alike).setdefault(word, vector)
        if seen < count:
            raise ValueError(f"it ends after {seen:,} of its {count:,} words. Fetch it again")
    except (*FILE_ERRORS, ValueError) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise GeoTopoError(f"Cannot read word vectors from '{path.name}': {reason}.") from None
    return alike | exact


def _fold(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).casefold()


def _read_header(stream: Any) -> tuple[int, int, bool]:
    """Return the stated number of words (or 0), the vectors' size, and whether they are binary.

    The stream is left at the first word.
    """
    start = stream.seek(3 if stream.read(3) == codecs.BOM_UTF8 else 0)
    lines = (line for line in iter(lambda: stream.readline(_BLOCK_BYTES), b"") if line.strip())
    fields = next(lines, b"").split()
    if len(fields) == 2 and all(field.isdigit() for field in fields):
        (count, size), start = map(int, fields), stream.tell()
        is_binary = not _are_numbers(next(lines, b"").split()[1:], size)
    elif _are_numbers(fields[1:], len(fields) - 1):
        count, size, is_binary = 0, len(fields) - 1, False
    else:
        shown = b" ".join(fields)[:60].decode(errors="replace")
        raise ValueError(f"it begins with {shown!r}. {_FORMAT}" if shown else "it is empty")
    stream.seek(start)
    return count, size, is_binary


def _binary_entries(stream: Any, size: int) -> Iterator[list[bytes]]:
    buffer, width = b"", 4 * size
    while len(buffer) < _BLOCK_BYTES and (block := stream.read(_BLOCK_BYTES)):
        buffer, start = buffer + block, 0
        while 0 <= (space := buffer.find(b" ", start)) < len(buffer) - width:
            yield [buffer[start:space].lstrip(b"\n"), buffer[space + 1 : space + 1 + width]]
            start = space + 1 + width
        buffer = buffer[start:]


def _parse(word: str, numbers: bytes, size: int, is_binary: bool) -> np.ndarray | None:
    """Parse a vector. Return None for a phrase that begins with `word`, as GloVe's "at home 0.1 0.2"."""
    fields = numbers.split()
    if not is_binary and not _are_numbers(fields[-size:], size):
        raise ValueError(f"the word '{word}' is not followed by {size} numbers. {_FORMAT}")
    if not is_binary and len(fields) > size:
        return None
    vector = np.array(np.frombuffer(numbers, "<f4") if is_binary else list(map(float, fields)), np.float32)
    if not np.isfinite(vector).all():
        raise ValueError(f"the vector of '{word}' holds a value that is not a finite number")
    return vector


def _are_numbers(fields: list[bytes], size: int) -> bool:
    try:
        return len([float(field) for field in fields]) == size > 0
    except ValueError:
        return False
