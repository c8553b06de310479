"""Read and write model files: a zip of one JSON document and plain numpy arrays."""

import json
import math
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ..defaults.files import MAX_MODEL_BYTES, MAX_MODEL_JSON_BYTES
from ..errors import GeoTopoError
from .atomic import PathLike, atomic_path

FORMAT = "geotopo-model"
VERSION = 3
STREET_TYPES, PHOTO_LOCATOR = "street_types", "photo_locator"
KINDS = {STREET_TYPES: "a model of street types", PHOTO_LOCATOR: "a photo locator"}
_MANIFEST = "model.json"
# What rebuilds each kind. It is named and not imported, so that opening one kind loads no code of the other.
_RESTORED_BY = {
    STREET_TYPES: "geotopo_core.street_types.loading:restore_street_model",
    PHOTO_LOCATOR: "geotopo_core.locator.estimator:PhotoLocator.from_stored",
}


def write_model(
    path: PathLike,
    kind: str,
    meta: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    *,
    inputs: Iterable[PathLike | None] = (),
) -> None:
    """Save a model. `meta` is whatever JSON holds. The same model always gives the same bytes."""
    manifest = {"format": FORMAT, "version": VERSION, "kind": kind, "arrays": list(arrays), "meta": meta}
    text = json.dumps(manifest, default=lambda value: value.tolist()).encode()
    _check_size(path, len(text), len(text) + sum(np.asarray(array).nbytes for array in arrays.values()))
    with atomic_path(path, inputs=inputs) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.compress_type = _compression(np.asarray(array))
            with archive.open(member, "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, np.asarray(array), version=(1, 0), allow_pickle=False)


def read_model(path: PathLike, kind: str | None = None) -> tuple[str, dict[str, Any], dict[str, np.ndarray]]:
    """Return the kind, the JSON part and the arrays of a saved model. It must be of `kind`, if given."""
    try:
        with Path(path).expanduser().open("rb") as stream:
            if stream.read(2) != b"PK":
                raise _not_a_model(path)
            with zipfile.ZipFile(stream) as archive:
                manifest = _read_manifest(path, archive, kind)
                arrays = {name: _read_array(archive, f"{name}.npy") for name in manifest["arrays"]}
                return manifest["kind"], dict(manifest["meta"]), arrays
    except (GeoTopoError, MemoryError):
        raise
    except OSError as error:
        raise GeoTopoError(f"Could not open the model '{path}': {error.strerror}. Check the path.") from error
    except Exception as error:  # zip, JSON and numpy have a dozen ways to fail on damaged bytes
        raise damaged(path, error) from error


def load(path: PathLike) -> Any:
    """Open the street model or photo locator in a .geotopo file of this release or an earlier one.

    Parameters
    ----------
    path : the file.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> gt.discover(TOWN, n_types=4).model.save("helsinki.geotopo")
    >>> len(gt.load("helsinki.geotopo").names)
    4
    """
    return load_model(path, None)


def load_model(path: PathLike, kind: str | None) -> Any:
    """Read a file and rebuild its model. A missing or misshapen entry counts as damage."""
    kind, meta, arrays = read_model(path, kind)
    restore = resolve_name(_RESTORED_BY[kind])
    try:
        return restore(meta, arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise damaged(path, error) from error


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Prefix the names of one component's arrays, to keep them apart from the others'."""
    return {prefix + name: values for name, values in arrays.items()}


def section(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Select the arrays that `prefixed` named, under their own names again."""
    return {name.removeprefix(prefix): values for name, values in arrays.items() if name.startswith(prefix)}


def damaged(path: PathLike, cause: object) -> GeoTopoError:
    return GeoTopoError(f"The model '{path}' is truncated or damaged ({cause}). Copy it or save it again.")


def _not_a_model(path: PathLike) -> GeoTopoError:
    return GeoTopoError(f"'{path}' is not a GeoTopo model. Choose a .geotopo file that GeoTopo saved.")


def _compression(array: np.ndarray) -> int:
    """Compress only what shrinks well, such as counts. Deflating weights would take minutes."""
    sample = array.flat[:16384].tobytes()
    return zipfile.ZIP_DEFLATED if len(zlib.compress(sample, 1)) < len(sample) / 3 else zipfile.ZIP_STORED


def _check_size(path: PathLike, json_bytes: int, all_bytes: int) -> None:
    for what, size, limit in ("text", json_bytes, MAX_MODEL_JSON_BYTES), ("data", all_bytes, MAX_MODEL_BYTES):
        if size > limit:
            raise GeoTopoError(
                f"The model '{path}' holds {size >> 20:,} MB of {what}, and the limit is {limit >> 20:,} MB. "
                "Make it from fewer items."
            )


def _read_manifest(path: PathLike, archive: zipfile.ZipFile, kind: str | None) -> dict[str, Any]:
    if _MANIFEST not in archive.namelist():
        raise _not_a_model(path)
    size = archive.getinfo(_MANIFEST).file_size
    _check_size(path, size, sum(member.file_size for member in archive.infolist()))
    with archive.open(_MANIFEST) as stream:
        manifest = json.loads(stream.read(size))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _not_a_model(path)
    if manifest["version"] > VERSION or manifest["kind"] not in KINDS:
        raise GeoTopoError(
            f"The model '{path}' was saved by a newer GeoTopo (format {manifest['version']}; this one reads "
            f"format {VERSION}). Update GeoTopo."
        )
    if kind not in (None, manifest["kind"]):
        raise GeoTopoError(f"'{path}' is {KINDS[manifest['kind']]}. Choose {KINDS[kind]} here.")
    return manifest


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as stream:
        # numpy allocates whatever the header asks for, so hold the header to the member's size first.
        if np.lib.format.read_magic(stream) != (1, 0):
            raise ValueError(f"{name} is not in the .npy format 1.0")
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if stream.tell() + math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size:
            raise ValueError(f"{name} has the wrong size")
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)
