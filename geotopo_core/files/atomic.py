"""Writes that either finish or leave the earlier file as it was."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import GeoTopoError

PathLike = str | os.PathLike[str]

# Files that describe an output. Those of an earlier one would make the new one read wrongly.
_COMPANIONS = {".shp": (".shx", ".dbf", ".prj", ".cpg", ".qpj", ".qix", ".sbn", ".sbx"), ".csv": (".csvt",)}


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Path:
    """The real path of an output. Call it before a long job, so that a bad path fails at once."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise GeoTopoError(f"The output '{path}' is a folder. Give the name of a file.")
    sources = [Path(source).expanduser() for source in inputs if source]
    for file in filter(Path.exists, [target, *_companions(target)]):
        if any(source.exists() and file.samefile(source) for source in sources):
            raise GeoTopoError(
                f"The output '{path}' is also an input, which would be lost. Choose another name."
            )
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise GeoTopoError(f"The output '{path}' is read-only or not a plain file. Choose another name.")
    return target


@contextmanager
def atomic_path(path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> Iterator[Path]:
    """A path to write to, which replaces `path` if the block ends without an error.

    It has the same name in a hidden folder beside `path`. Files written next to it move with it. If it is
    not written, nothing changes.
    """
    target = check_output(path, inputs)
    try:
        with hidden_draft(target) as draft:
            yield draft
            if any(draft.parent.iterdir()):
                _publish(draft, target)
    except OSError as error:
        raise unwritable(path, error.strerror or error) from error


@contextmanager
def hidden_draft(target: Path) -> Iterator[Path]:
    """A path of the same name on the same disk, in a folder that is gone after the block."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        ".partial", ".geotopo-", target.parent, ignore_cleanup_errors=True
    ) as folder:
        yield Path(folder, target.name)


def styles_an_input(output: Path, inputs: Iterable[PathLike | None]) -> bool:
    """Whether the style file beside an output belongs to an input of the same name, and must stay."""
    style = output.resolve().with_suffix(".qml")
    return style.exists() and any(Path(one).resolve().with_suffix(".qml") == style for one in inputs if one)


def unwritable(path: PathLike, cause: object) -> GeoTopoError:
    return GeoTopoError(
        f"Could not write '{path}': {str(cause).rstrip('.')}. Check that the disk has room, that you may "
        "write to the folder and that no other program has the file open."
    )


def _companions(path: Path) -> list[Path]:
    return [path.with_suffix(suffix) for suffix in _COMPANIONS.get(path.suffix.lower(), ())]


def _publish(draft: Path, target: Path) -> None:
    files = sorted(draft.parent.iterdir(), key=lambda file: file == draft)
    for file in files:
        _settle(file)
    if target.exists() and draft.exists():
        shutil.copymode(target, draft)
    moves = [(file, target.with_name(file.name)) for file in files]
    if companions := list(filter(Path.exists, _companions(target))):
        # The main file leaves first and arrives last, so that old and new parts never open as one layer.
        earlier = filter(Path.exists, [target, *companions])
        moves = [*((file, draft.with_name(f"{file.name}.earlier")) for file in earlier), *moves]
    try:
        for source, destination in moves:
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(moves):
            if destination.exists() and not source.exists():
                destination.replace(source)
        raise


def _settle(file: Path) -> None:
    """Get a file onto the disk. GDAL keeps quiet if its last bytes find no room, but then more find none."""
    with file.open("rb+") as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.write(bytes(2**16))
        stream.truncate(size)
        os.fsync(stream.fileno())
