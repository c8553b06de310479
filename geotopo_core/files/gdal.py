"""Reading through GDAL, batch by batch, so that a job can be cancelled and no error goes unseen."""

import ctypes
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import nanoarrow as na
import pyogrio
from nanoarrow.c_array import allocate_c_array
from pyogrio._err import _ERROR_STACK, capture_errors
from pyogrio.errors import DataLayerError, DataSourceError

from ..errors import GeoTopoError
from .atomic import PathLike

Outcome = TypeVar("Outcome")

GDAL_ERRORS = (DataSourceError, DataLayerError)
_BATCH = 8192  # a row of photos holds 5 kB, and cancel waits for a batch
_GET_NEXT = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)

# FlatGeobuf's own batch reader puts geometries on the wrong rows after a feature that has none.
pyogrio.set_gdal_config_options({"OGR_FLATGEOBUF_STREAM_BASE_IMPL": True})


def existing(path: PathLike) -> Path:
    """The path of a local file. GDAL would also take an address or a connection string."""
    found = Path(path).expanduser()
    if not str(path).strip() or not found.exists():
        raise GeoTopoError(f"The file '{path}' does not exist. Check the path.")
    return found.absolute()


def unreadable(path: Path, cause: object) -> GeoTopoError:
    # GDAL's advice on naming a driver is not for our users.
    reason = str(cause).split("; It might help")[0].rstrip(". ")
    return GeoTopoError(
        f"Could not read '{path}': {reason}. Check that the file is complete and opens in QGIS."
    )


def checked(call: Callable[[], Outcome]) -> Outcome:
    """The call's outcome, unless GDAL reported an error. A stream ends at an error as if it were complete."""
    with capture_errors():
        try:
            outcome = call()
        except BaseException as error:  # capture_errors must be left normally, to remove its handler
            failure: BaseException | None = error
        else:
            failure = next((DataLayerError(str(error)) for error in _ERROR_STACK.get()), None)
    if failure:
        raise failure
    return outcome


def _next_batch(stream: Any) -> Any:
    """The next batch or None. nanoarrow's own call holds the GIL, which would freeze QGIS's window."""
    batch = allocate_c_array(stream.get_schema())
    # get_next is the second member of Arrow's C stream.
    get_next = _GET_NEXT((ctypes.c_size_t * 2).from_address(stream._addr())[1])
    if get_next(stream._addr(), batch._addr()):
        raise DataLayerError("it is damaged")
    return batch if batch.is_valid() else None


@contextmanager
def open_batches(
    path: Path, address: str | None = None, **options: Any
) -> Iterator[tuple[dict, Iterator[Any]]]:
    """A layer's description, and its rows as Arrow batches. There is at least one, which may be empty."""

    def batches(stream: Any, pool: Executor) -> Iterator[Any]:
        fetch = partial(_next_batch, stream)
        batch = checked(fetch) or na.c_array([], stream.get_schema())
        while batch is not None:
            # GDAL reads on while Python unpacks.
            upcoming = pool.submit(checked, fetch)
            yield batch
            batch = upcoming.result()

    try:
        opened = pyogrio.raw.open_arrow(address or path, use_pyarrow=False, batch_size=_BATCH, **options)
        with opened as (meta, capsule), na.c_array_stream(capsule) as stream, ThreadPoolExecutor(1) as pool:
            yield meta, batches(stream, pool)
    except GDAL_ERRORS as error:
        raise unreadable(path, error) from error
    except UnicodeDecodeError as error:
        near = (
            error.object[max(error.start - 15, 0) : error.end + 15]
            .decode(errors="replace")
            .replace("\0", " ")
        )
        raise GeoTopoError(
            f"'{path}' is not in UTF-8 (near {near!r}). Save it again as UTF-8; in Excel, as 'CSV UTF-8'."
        ) from None
