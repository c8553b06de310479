"""Writes that either finish or leave the earlier file as it was."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import GeoTopoError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Path:
    """The real path of an output. Call it before a long job, so that a bad path fails at once."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise GeoTopoError(f"The output '{path}' is a folder. Give the name of a file.")
    if target.exists() and any(
        source and Path(source).exists() and target.samefile(source) for source in inputs
    ):
        raise GeoTopoError(f"The output '{path}' is also an input, which would be lost. Choose another name.")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise GeoTopoError(f"The output '{path}' is read-only or not a plain file. Choose another name.")
    return target


@contextmanager
def atomic_path(path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> Iterator[Path]:
    """A path to write to, which replaces `path` if the block ends without an error.

    It has the same name in a hidden folder beside `path`. Files written next to it move with it.
    """
    target = check_output(path, inputs)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=".geotopo-", suffix=".partial", dir=target.parent, ignore_cleanup_errors=True
        ) as folder:
            draft = Path(folder, target.name)
            yield draft
            files = [*(file for file in Path(folder).iterdir() if file != draft), draft]
            for file in files:
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            for file in files:
                file.replace(target.with_name(file.name))
    except OSError as error:
        raise unwritable(path, error.strerror or error) from error


def unwritable(path: PathLike, cause: object) -> GeoTopoError:
    return GeoTopoError(
        f"Could not write '{path}': {str(cause).rstrip('.')}. Check that the disk has room, that you may "
        "write to the folder and that no other program has the file open."
    )
