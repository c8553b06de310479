"""Finding photo files: in a folder tree, or through a layer's field."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from ..errors import GeoTopoError
from ..io.layer import Layer, fold_name
from ..progress import QUIET, Progress
from .decode import SUFFIXES

PATH = "gt_path"

_USUAL_FIELDS = ("path", "photo", "filepath", "file_path", "file", "image", "filename", "file_name")
_SAMPLED = 200
_NAMED = 5
_ROWS_PER_REPORT = 4096


def photo_files(folder: Path, progress: Progress) -> list[str]:
    """The absolute paths of a tree's photos, sorted. Hidden files and thumbnail folders are passed over."""
    photos: list[str] = []
    others: list[str] = []
    seen = set()

    def refused(error: OSError) -> None:
        progress.warn(f"The folder '{error.filename}' cannot be read: {error.strerror}.")

    for parent, folders, files in os.walk(folder.expanduser().absolute(), onerror=refused, followlinks=True):
        progress(0)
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
        raise GeoTopoError(f"The folder '{folder}' holds no JPEG, PNG, WebP, TIFF or HEIC file.")
    if others:
        names = [Path(other).name for other in sorted(others)[:_NAMED]] + ["..."] * (len(others) > _NAMED)
        progress.log(f"Passed over, since not named as photos ({len(others):,}): {', '.join(names)}")
    return sorted(photos)


def find_path_field(layer: Layer) -> str | None:
    """The field that names photo files, if there is one."""
    if PATH in layer.columns:
        return PATH
    sample = layer.take(slice(None, None, max(len(layer) // _SAMPLED, 1)))  # type: ignore[arg-type]
    found = {}
    for name, values in sample.columns.items():
        if values.dtype.kind in "OU":
            texts = [text for text in map(str.strip, sample.texts(name)) if text]
            if 2 * sum(map(_is_photo, texts)) > len(texts):
                exist = sum(os.path.isfile(_resolved(text, layer)) for text in texts)  # noqa: PTH113
                found[name] = (exist, fold_name(name) in _USUAL_FIELDS)
    best = [name for name in found if found[name] == max(found.values())]
    if len(best) > 1 and found[best[0]][0] and len({tuple(paths_in(sample, name)) for name in best}) > 1:
        raise GeoTopoError(
            f"Fields {' and '.join(best)} of layer '{layer.name}' both name photos. Choose one."
        )
    return best[0] if best else None


def paths_in(layer: Layer, field: str, progress: Progress = QUIET) -> list[str]:
    """A field's paths made absolute. Relative ones start at the layer's own file."""
    return [_resolved(text, layer) for text in progress.each(layer.texts(field), _ROWS_PER_REPORT)]


def _is_photo(name: str) -> bool:
    return name.rstrip('"').lower().endswith(SUFFIXES)


def _path_of_address(address: str) -> str:
    """A host becomes a network share. A # or ? is part of the name, since people do not escape them."""
    path = unquote(address[5:]).replace("\\", "/")
    path = re.sub(r"^//(localhost)?(?=/)", "", path, flags=re.IGNORECASE)
    path = re.sub(r"^/+(?=[A-Za-z]:/)", "", path)
    return re.sub(r"^//+", "//", path)


def _resolved(text: str, layer: Layer) -> str:
    # Windows' "Copy as path" adds quotes.
    text = text.strip().strip('"')
    if text[:5].lower() == "file:":
        text = _path_of_address(text)
    if not text or "://" in text:
        return text
    start = layer.path.absolute().parent if layer.path else Path.cwd()
    path = Path(text.replace("\\", os.sep))
    return str(start / (path.expanduser() if path.parts[:1] == ("~",) else path))
