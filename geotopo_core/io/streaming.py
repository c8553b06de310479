"""Read one very large text field of a GeoPackage a batch at a time, so that it is never all in memory."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..progress import Progress
from .addresses import split_address, unreadable
from .layer import CrsLike, Layer, LayerLike
from .layers import read_layer

_BATCH_ROWS = 1024


@dataclass(frozen=True)
class StreamedTexts:
    """The values of a field in row order, with "" for NULL. Each iteration reads the file again."""

    path: Path
    table: str
    field: str

    def __iter__(self) -> Iterator[str]:
        import pyogrio

        from .gdal import ERRORS

        options = {"columns": [self.field], "read_geometry": False, "batch_size": _BATCH_ROWS}
        try:
            with pyogrio.open_arrow(self.path, layer=self.table, use_pyarrow=True, **options) as (_, reader):
                for batch in reader:
                    yield from (text or "" for text in batch[self.field].to_pylist())
        except (*ERRORS, UnicodeDecodeError) as error:
            raise unreadable(self.path, error) from error


def read_without_field(
    source: LayerLike, field: str, crs: CrsLike | None, progress: Progress
) -> tuple[Layer, StreamedTexts] | None:
    """Read a GeoPackage's layer but for `field`, which is streamed. None for any other kind of source."""
    if not (isinstance(source, str | os.PathLike) and split_address(source)[0].lower().endswith(".gpkg")):
        return None
    import pyogrio

    bare = read_layer(source, columns=[], progress=progress.paused())
    others = list(pyogrio.read_info(bare.path, layer=bare.name)["fields"])
    if field not in others or bare.path is None:
        return None
    others.remove(field)
    layer = read_layer(source, columns=others, crs=crs, progress=progress)
    return layer, StreamedTexts(bare.path, bare.name, field)
