"""Atomic writes: they either finish, or leave the earlier file as it was."""

import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from ..defaults.files import SHAPEFILE_NAMES_SUFFIX
from ..errors import GeoTopoError
from .addresses import PathLike, input_files

# An earlier output's sidecar files must go with it, or the new one would be read wrongly.
_SIDECARS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg", ".qpj", ".qix", ".sbn", ".sbx", SHAPEFILE_NAMES_SUFFIX),
    ".csv": (".csvt",),
}
_LOCK_TIMEOUT_S = 5.0
_ON_WINDOWS = os.name == "nt"


def check_output(path: PathLike, inputs: Iterable[Any] = ()) -> Path:
    """Check that an output can be written and is no file of `inputs`. Return its real path."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise GeoTopoError(f"The output '{path}' is a folder. Give the name of a file.")
    sources = input_files(list(inputs))
    # A folder is a data set of Parquet files. Other files there are no input.
    if target.suffix.lower() == ".parquet" and any(source.resolve() in target.parents for source in sources):
        sources.append(target)
    sources += [part for source in sources for part in _sidecars(source)]
    for file in filter(Path.exists, [target, *_sidecars(target)]):
        if any(source.exists() and file.samefile(source) for source in sources):
            raise GeoTopoError(
                f"The output '{path}' is also an input, which would be lost. Choose another name."
            )
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise GeoTopoError(f"The output '{path}' is read-only or not a plain file. Choose another name.")
    folder = next(filter(Path.exists, target.parents), target.parent)
    with explaining_write_errors(path), hidden_draft(folder / target.name):
        # Excel keeps out other writers. Elsewhere, closing the file would drop this process's locks on it.
        if _ON_WINDOWS and target.exists():
            target.open("rb+").close()
    return target


@contextmanager
def atomic_path(path: PathLike, *, inputs: Iterable[Any] = ()) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` if the block ends without an error.

    It has the same name in a hidden folder beside `path`. Files written next to it move with it. If it is
    not written, nothing changes. Windows cannot replace a file that is open, as a layer is in QGIS, so such a
    file gets the new content in place. If that is refused too, the error says where the result was kept.
    """
    target = check_output(path, inputs)
    with explaining_write_errors(path), hidden_draft(target) as draft:
        yield draft
        if any(draft.parent.iterdir()):
            _publish(draft, target)


@contextmanager
def hidden_draft(target: Path) -> Iterator[Path]:
    """Yield a path of the same name on the same disk, in a folder that is deleted after the block."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # On Windows, tempfile tries for ever where it may not write, and its 0o700 would stay with the files.
    folder = target.with_name(f".geotopo-{secrets.token_hex(4)}.partial")
    folder.mkdir(0o777 if _ON_WINDOWS else 0o700)
    try:
        yield folder / target.name
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_style_of_input(output: Path, inputs: Iterable[Any]) -> bool:
    """Tell whether the .qml beside an output belongs to an input of the same name, and must stay."""
    style = output.resolve().with_suffix(".qml")
    return style.exists() and style in (one.resolve().with_suffix(".qml") for one in input_files([*inputs]))


def unwritable(path: PathLike, cause: object) -> GeoTopoError:
    """Make the error for an output that cannot be written."""
    return GeoTopoError(
        f"Could not write '{path}': {str(cause).rstrip('.')}. Check that the disk has room, that you may "
        "write to the folder and that no other program has the file open."
    )


@contextmanager
def explaining_write_errors(path: PathLike, *errors: type[Exception]) -> Iterator[None]:
    """Turn the system's errors, and a writer's own `errors`, into ones that name the output."""
    errors += (OSError,)
    try:
        yield
    except errors as error:
        raise unwritable(path, getattr(error, "strerror", None) or error) from error


def _sidecars(path: Path) -> list[Path]:
    return [path.with_suffix(suffix) for suffix in _SIDECARS.get(path.suffix.lower(), ())]


def _is_model(path: Path) -> bool:
    """A model is a zip whose first member is model.json."""
    with path.open("rb") as file:
        return file.read(40)[30:] == b"model.json"


def _publish(draft: Path, target: Path) -> None:
    # A model that was loaded earlier is an input too, though no job is told its path.
    if target.exists() and draft.exists() and _is_model(target) and not _is_model(draft):
        raise GeoTopoError(
            f"The output '{target}' is a saved model, which would be lost. Choose another name."
        )
    files = sorted(draft.parent.iterdir(), key=lambda file: file == draft)
    for file in files:
        flush_to_disk(file)
    if target.exists() and draft.exists():
        shutil.copymode(target, draft)
    moves = [(file, target.with_name(file.name)) for file in files]
    try:
        _move(moves, draft, target)
    except PermissionError:
        try:
            _write_in_place(moves, target)
        except (PermissionError, sqlite3.Error) as error:
            kept = draft.parent.rename(target.with_name(f"{target.stem}-{secrets.token_hex(2)}"))
            raise GeoTopoError(
                f"Could not replace '{target}', which another program holds. "
                f"The new result is in '{kept / target.name}'."
            ) from error


def _move(moves: list[tuple[Path, Path]], draft: Path, target: Path) -> None:
    if companions := list(filter(Path.exists, _sidecars(target))):
        # The main file leaves first and arrives last, so that old and new parts never open as one layer.
        earlier = filter(Path.exists, [target, *companions])
        moves = [*((file, draft.with_name(f"{file.name}.earlier")) for file in earlier), *moves]
    try:
        for source, destination in moves:
            source.replace(destination)
    except BaseException:
        # Ctrl-C may come just as a move ends, so only the disk can tell which moves were made.
        if moves[-1][0].exists():
            for source, destination in reversed(moves):
                if destination.exists() and not source.exists():
                    destination.replace(source)
        raise


def _write_in_place(moves: list[tuple[Path, Path]], target: Path) -> None:
    """Overwrite files that are open. On an error, restore their earlier content."""
    outdated = [file for file in _sidecars(target) if file.exists() and file not in dict(moves).values()]
    with hidden_draft(target) as backup, ExitStack() as undo:
        for source, file in [*((None, file) for file in outdated), *moves]:
            if source and file.suffix.lower() == ".sqlite" and file.exists():
                _restore_database(source, file)
                continue
            if file.exists():
                file.open("rb+").close()
                undo.callback(shutil.copyfile, shutil.copyfile(file, backup.with_name(file.name)), file)
            else:
                undo.callback(file.unlink, missing_ok=True)
            if source:
                shutil.copyfile(source, file)
                flush_to_disk(file)
            else:
                _discard(file)
        undo.pop_all()


def _discard(file: Path) -> None:
    try:
        file.unlink()
    except PermissionError:
        file.write_bytes(b"")  # GDAL does without an empty index


def _restore_database(source: Path, target: Path) -> None:
    """Copy by SQLite's backup. After a copy of bytes, a reader would mix cached pages with new ones."""

    def give_up_if_locked(status: int, *_: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise sqlite3.OperationalError("database is locked")

    with (
        closing(sqlite3.connect(source)) as new,
        closing(sqlite3.connect(target, _LOCK_TIMEOUT_S)) as old,
    ):
        new.backup(old, progress=give_up_if_locked)


def flush_to_disk(file: Path) -> None:
    """Sync a file. GDAL ignores a full disk at its last write, so test that more bytes still fit."""
    with file.open("rb+") as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.write(bytes(2**16))
        stream.truncate(size)
        os.fsync(stream.fileno())
