"""Load a folder of photos, or a layer with a field of paths, as a Layer with the files' metadata."""

import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ..errors import GeoTopoError
from ..geodesy.ground import WGS84
from ..io.fields import merged_columns
from ..io.layer import Layer, fold_name
from ..io.layers import read_layer
from ..io.tables import located
from ..progress import QUIET, Progress
from .decode import RAW_SUFFIXES, SUFFIXES
from .geotags.sidecars import Sidecars

PATH, KEYWORDS, CAPTION, AUTHOR = "gt_path", "gt_keywords", "gt_caption", "gt_author"
TIME, CAMERA, PROBLEM = "gt_time", "gt_camera", "gt_problem"

_USUAL_FIELDS = ("path", "photo", "filepath", "file_path", "file", "image", "filename", "file_name")
_N_SAMPLED_ROWS = 200
_N_LOGGED_NAMES = 5
_ROWS_PER_REPORT = 4096


def photo_layer(
    source: Any, path_field: str | None = None, *, described: bool = True, progress: Progress = QUIET
) -> Layer:
    """Return a row for each photo of a folder, or a layer's own rows, with the files' metadata.

    Adds `gt_path`, `gt_keywords` (joined by "; "), `gt_caption`, `gt_author`, `gt_time`, `gt_camera` and
    `gt_problem`, the reason why a photo cannot be read or located. A layer's geometry or coordinate columns
    give the locations; without them the files and their sidecars do.
    A layer that names no files comes back as it is, located if it can be.
    Unless `described`, files are opened only if they must give the locations.
    """
    if is_photo_folder(source):
        folder = Path(source).expanduser().absolute()
        paths = photo_files(folder, progress)
        layer = Layer(folder.name, columns={PATH: _column(paths)})
    else:
        layer = located(read_layer(source, progress=progress.paused()), required=False)
        path_field = path_field or _find_path_field(layer)
        if path_field is None:
            return layer
        paths = paths_in(layer, path_field, progress)

    added = {PATH: paths}
    # An earlier run's fields stay: the files may be gone, and the user may have mended a keyword.
    if layer.geometry is None or (described and not {KEYWORDS, TIME} <= layer.columns.keys()):
        sidecars_in = cache(Sidecars)
        found = [sidecars_in(Path(path).parent).read_metadata(path) for path in progress.each(paths)]
        kept = layer.columns if layer.geometry is not None and KEYWORDS in layer.columns else {}
        if layer.geometry is None:
            lonlat = np.array([each.lonlat for each in found]).reshape(-1, 2)
            layer = replace(layer, geometry=lonlat, crs=WGS84)
        texts = {
            KEYWORDS: ["; ".join(each.keywords) for each in found],
            CAPTION: [each.caption for each in found],
            AUTHOR: [each.author for each in found],
            TIME: [each.taken for each in found],
            CAMERA: [each.camera for each in found],
            PROBLEM: [each.problem(placed) for each, placed in zip(found, layer.placed(), strict=True)],
        }
        added |= {name: values for name, values in texts.items() if name not in kept}
    return with_fields(layer, {name: _column(values) for name, values in added.items()})


def with_fields(layer: Layer, added: dict[str, np.ndarray]) -> Layer:
    """Return the layer with the `added` fields, which replace an earlier run's of the same names."""
    own = {name: values for name, values in layer.columns.items() if name not in added}
    return replace(layer, columns=merged_columns(own, added))


def texts_or_blanks(layer: Layer, field: str) -> list[str]:
    """Return a field as text, or "" for each row if the layer lacks it."""
    return layer.texts(field) if field in layer.columns else [""] * len(layer)


def is_photo_folder(source: Any) -> bool:
    # A file geodatabase is a folder too.
    is_path = isinstance(source, str | Path) and Path(source).suffix.lower() != ".gdb"
    return is_path and Path(source).expanduser().is_dir()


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


def _find_path_field(layer: Layer) -> str | None:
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


def _column(texts: list[str]) -> np.ndarray:
    return np.array([text or None for text in texts], object)
