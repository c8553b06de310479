"""Find photo files in a folder tree, or through a layer's field of paths."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from ..errors import GeoTopoError
from ..io.layer import Layer, fold_name
from ..progress import QUIET, Progress
from .decode import RAW_SUFFIXES, SUFFIXES

PATH = "gt_path"

_USUAL_FIELDS = ("path", "photo", "filepath", "file_path", "file", "image", "filename", "file_name")
_N_SAMPLED_ROWS = 200
_N_LOGGED_NAMES = 5
_ROWS_PER_REPORT = 4096


def photo_files(folder: Path, progress: Progress) -> list[str]:
    """Return the sorted, absolute paths of a tree's photos, without hidden files and thumbnail folders."""
    photos: list[str] = []
    others: list[str] = []
    seen = set()

    def refused(error: OSError) -> None:
        progress.warn(f"The folder '{error.filename}' cannot be read: {error.strerror}.")

    for parent, folders, files in os.walk(folder.expanduser().absolute(), onerror=refused, followlinks=True):
        progress.check()
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "@eaDir", "__MACOSX")))
        for name in files:
            path = f"{parent}{os.sep}{name}"
            if (legible := path.encode(errors="replace").decode()) != path:
                progress.warn(f"{legible}: its name is not in Unicode, so no layer can hold it. Rename it.")
            elif not name.startswith(".") and not name.lower().endswith((".xmp", ".json")):
                (photos if _is_photo(name) else others).append(path)
    if not photos:
        raise GeoTopoError(f"The folder '{folder}' holds no JPEG, PNG, WebP, TIFF, HEIC or RAW file.")
    if others:
        names = ", ".join(Path(other).name for other in sorted(others)[:_N_LOGGED_NAMES])
        more = ", ..." if len(others) > _N_LOGGED_NAMES else ""
        progress.log(f"Passed over, since not named as photos ({len(others):,}): {names}{more}")
    return sorted(photos)


def find_path_field(layer: Layer) -> str | None:
    """Return the field whose values are photo files, if there is one."""
    if PATH in layer.columns:
        return PATH
    sample = layer.take(slice(None, None, max(len(layer) // _N_SAMPLED_ROWS, 1)))  # type: ignore[arg-type]
    found = {}
    for name, values in sample.columns.items():
        if values.dtype.kind in "OU":
            texts = [text for text in map(str.strip, sample.texts(name)) if text]
            if 2 * sum(map(_is_photo, texts)) > len(texts):
                exist = sum(os.path.isfile(_absolute_path(text, layer)) for text in texts)  # noqa: PTH113
                found[name] = (exist, fold_name(name) in _USUAL_FIELDS)
    best = [name for name in found if found[name] == max(found.values())]
    if len(best) > 1 and found[best[0]][0] and len({tuple(paths_in(sample, name)) for name in best}) > 1:
        raise GeoTopoError(
            f"Fields {' and '.join(best)} of layer '{layer.name}' both name photos. Choose one."
        )
    return best[0] if best else None


def paths_in(layer: Layer, field: str, progress: Progress = QUIET) -> list[str]:
    """Return a field's paths as absolute ones. A relative path starts at the layer's folder."""
    return [_absolute_path(text, layer) for text in progress.each(layer.texts(field), _ROWS_PER_REPORT)]


def _is_photo(name: str) -> bool:
    return name.rstrip('"').lower().endswith(SUFFIXES + RAW_SUFFIXES)


def _file_url_to_path(address: str) -> str:
    """Convert a file: URL to a path. A # or ? is kept in the name, since people do not escape them."""
    path = unquote(address[5:]).replace("\\", "/")
    path = re.sub(r"^//(localhost)?(?=/)", "", path, flags=re.IGNORECASE)
    path = re.sub(r"^/+(?=[A-Za-z]:/)", "", path)
    return re.sub(r"^//+", "//", path)


def _absolute_path(text: str, layer: Layer) -> str:
    # Windows' "Copy as path" adds quotes.
    text = text.strip().strip('"')
    if text[:5].lower() == "file:":
        text = _file_url_to_path(text)
    if not text or "://" in text:
        return text
    start = layer.path.absolute().parent if layer.path else Path.cwd()
    path = Path(text.replace("\\", os.sep))
    return str(start / (path.expanduser() if path.parts[:1] == ("~",) else path))
