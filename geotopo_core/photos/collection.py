"""Load a folder of photos, or a layer with a field of paths, as a Layer with the files' metadata."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..geodesy.ground import WGS84
from ..io.fields import merged_columns
from ..io.layer import Layer
from ..io.layers import read_layer
from ..io.tables import located
from ..progress import QUIET, Progress
from .folders import PATH, find_path_field, paths_in, photo_files
from .geotags.position import NO_LOCATION
from .geotags.sidecars import Sidecars
from .metadata import Metadata

KEYWORDS, CAPTION, AUTHOR, PROBLEM = "gt_keywords", "gt_caption", "gt_author", "gt_problem"
TIME, CAMERA = "gt_time", "gt_camera"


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
    if isinstance(source, str | Path) and _is_photo_folder(Path(source).expanduser()):
        folder = Path(source).expanduser().absolute()
        layer = Layer(folder.name, columns={PATH: np.array(photo_files(folder, progress), object)})
        paths = layer.texts(PATH)
    else:
        layer = located(read_layer(source, progress=progress.paused()), required=False)
        path_field = path_field or find_path_field(layer)
        if path_field is None:
            return layer
        paths = paths_in(layer, path_field, progress)

    added = {PATH: _column(paths)}
    # An earlier run's fields stay: the files may be gone, and the user may have mended a keyword.
    if layer.geometry is None or (described and not {KEYWORDS, TIME} <= layer.columns.keys()):
        sidecars, had_locations = Sidecars(), layer.geometry is not None
        found = [sidecars.read_metadata(path) for path in progress.each(paths)]
        if not had_locations:
            lonlat = np.array([each.lonlat for each in found]).reshape(-1, 2)
            layer = replace(layer, geometry=lonlat, crs=WGS84)
        kept = layer.columns if had_locations and KEYWORDS in layer.columns else {}
        columns = _metadata_columns(found, layer.placed())
        added |= {name: values for name, values in columns.items() if name not in kept}
    return with_fields(layer, added)


def with_fields(layer: Layer, added: dict[str, np.ndarray]) -> Layer:
    """Return the layer with the `added` fields, which replace an earlier run's of the same names."""
    own = {name: values for name, values in layer.columns.items() if name not in added}
    return replace(layer, columns=merged_columns(own, added))


def _is_photo_folder(path: Path) -> bool:
    # A file geodatabase is a folder too.
    return path.suffix.lower() != ".gdb" and path.is_dir()


def _metadata_columns(found: list[Metadata], placed: np.ndarray) -> dict[str, np.ndarray]:
    problems = [
        each.problem if not each.readable else None if is_placed else each.problem or NO_LOCATION
        for each, is_placed in zip(found, placed, strict=True)
    ]
    return {
        KEYWORDS: _column(["; ".join(each.keywords) for each in found]),
        CAPTION: _column([each.caption for each in found]),
        AUTHOR: _column([each.author for each in found]),
        TIME: _column([each.taken for each in found]),
        CAMERA: _column([each.camera for each in found]),
        PROBLEM: _column(problems),
    }


def _column(texts: Sequence[str | None]) -> np.ndarray:
    return np.array([text or None for text in texts], object)
