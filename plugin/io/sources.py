"""The input layers of a run. The library reads plain files, and QGIS all else."""

import codecs
import locale
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsFeatureSource,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt import sip

import geotopo_core as gt
from geotopo_core.defaults.files import READ_WITHOUT_QGIS
from geotopo_core.errors import GeoTopoError
from geotopo_core.progress import Progress

from ..translation import tr

if TYPE_CHECKING:
    from ..job import Job


class Source:
    """An input file that the library reads, without QGIS."""

    layer: QgsVectorLayer | None = None
    ids: Any  # the features' ids as an array, once they are read

    def __init__(self, address: "gt.Address", name: str | None = None) -> None:
        self.address, self.path = address, Path(address.path).expanduser() if address.path else None
        self.name = name or address.layername or Path(address.path).name.partition(".")[0]

    def read(self, fields: Iterable[Any] | None, progress: Progress) -> "gt.Layer":
        """Read `fields`, or all of them if that is None."""
        layer, self.ids = self._read(None if fields is None else list(filter(None, fields)), progress)
        return replace(layer, name=self.name)

    def is_plain_file(self) -> bool:
        return True

    def shows(self, file: Path, table: str | None = None) -> bool:
        """Tell whether this source is that file, or that table of it."""
        if not (self.path and self.path.exists() and file.exists() and file.samefile(self.path)):
            return False
        return table is None or table.casefold() == (self.address.layername or self._tables()[0]).casefold()

    def _read(self, wanted: list[Any] | None, progress: Progress) -> tuple["gt.Layer", Any]:
        try:
            return gt.read_file(self.address, wanted, progress, row_numbers=True)
        finally:
            allow_curves()

    def _tables(self) -> list[str]:
        tables = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(self.path))
        return [table.name() for table in tables if table.name() != "layer_styles"] or [""]


class LayerSource(Source):
    """An input that QGIS has opened. `features` honours the selection and filters, and `layer` does not."""

    layer: QgsVectorLayer

    def __init__(
        self, layer: QgsVectorLayer, features: QgsFeatureSource | None = None, is_whole: bool = True
    ) -> None:
        self.layer, self._features, self._is_whole = layer, features, is_whole
        self._uri = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        encoding = layer.dataProvider().encoding() if layer.isValid() else ""
        if encoding in ("", "System"):
            encoding = locale.getencoding() if encoding and os.name == "nt" else None
        address = gt.Address(
            self._uri.get("path") or "", self._uri.get("layerName") or None, encoding, crs_text(layer.crs())
        )
        super().__init__(address, layer.name())
        if "|layerid=" in layer.source():
            self.address = replace(address, layername=self._tables()[self._uri["layerId"]])

    def _read(self, wanted: list[Any] | None, progress: Progress) -> tuple["gt.Layer", Any]:
        if sip.isdeleted(self.layer):
            raise GeoTopoError(
                tr("The layer '{name}' was removed before it was read.").format(name=self.name)
            )
        if self.is_plain_file():
            return super()._read(wanted, progress)
        from .reading import read_features

        # Given the bare path of a file with several layers, QGIS takes the first without a word.
        is_bare = self.layer.providerType() == "ogr" and self.layer.source() == self.address.path
        if is_bare and self.layer.dataProvider().subLayerCount() > 1 and len(tables := self._tables()) > 1:
            message = tr(
                "'{path}' holds several layers: {names}. Name one, as in '{path}|layername={first}'."
            )
            raise GeoTopoError(message.format(path=self.path, names=", ".join(tables), first=tables[0]))
        return read_features(self._features, self.address, wanted, not self._is_whole, progress)

    def is_plain_file(self) -> bool:
        """Tell whether the file itself holds what QGIS shows: no selection, filter, edit or added field."""
        layer, uri = self.layer, self._uri
        with suppress(LookupError, RuntimeError):  # an unknown encoding, or a layer that was removed
            return bool(
                codecs.lookup(self.address.encoding or "utf-8")
                and self._is_whole
                and layer.providerType() == "ogr"
                and _library_reads(self.address)
                and not (layer.isEditable() or layer.subsetString())
                and not any(uri.get(key) for key in ("openOptions", "geometryType", "vsiPrefix"))
                and layer.fields().names() == layer.dataProvider().fields().names()
            )
        return False


def allow_curves() -> None:
    """Undo pyogrio's setting that straightens curves, since it may share its GDAL with all of QGIS."""
    from osgeo import ogr

    ogr.SetNonLinearGeometriesEnabledFlag(True)


def is_blank(value: Any) -> bool:
    return value is None or value == NULL or (isinstance(value, str | list) and not value)


def file_source(value: Any, context: QgsProcessingContext) -> Source | None:
    """Return a source for the path of a file that is not loaded. QGIS is slower, and may lack its driver."""
    if isinstance(value, str) and not QgsProcessingUtils.mapLayerFromString(value, context, False):
        address = gt.Address.of(value)
        with suppress(GeoTopoError):  # whoever opens the file will say what is wrong
            gt.recover_geopackage(Path(address.path.partition("|")[0]))
        is_stated = address.encoding or address.crs
        # QGIS stops GDAL from decoding a shapefile, so it is the one to say the encoding.
        is_clear = _library_reads(address) and not address.path.lower().endswith(".shp")
        if "|" not in (address.layername or "") and (is_stated or is_clear):
            return Source(address)
    return None


def open_sources(job: "Job", name: str) -> list[Source]:
    """Return the sources given for a parameter of one layer or of several."""
    given, sources = job.parameters[name], []
    for value in given if isinstance(given, list) else [given]:
        if source := file_source(value, job.context):
            sources.append(source)
        elif job.algorithm.parameterDefinition(name).type() == "source":
            sources.append(_layer_source(job, name, value))
        else:
            for layer in job.algorithm.parameterAsLayerList({name: [value]}, name, job.context):
                if isinstance(layer, QgsVectorLayer):
                    sources.append(LayerSource(layer, QgsProcessingFeatureSource(layer, job.context)))
                elif layer.providerType() == "gdal":  # a picture, which a printed map must not replace
                    sources.append(Source(gt.Address(layer.source())))
    return sources


def _layer_source(job: "Job", name: str, value: Any) -> Source:
    features, is_whole = job.algorithm.parameterAsSource({name: value}, name, job.context), True
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        expression = getattr(value, "filterExpression", "")  # since QGIS 3.32
        is_whole = not (value.selectedFeaturesOnly or value.featureLimit >= 0 or expression)
        value = value.source
    layer = job.algorithm.parameterAsVectorLayer({name: value}, name, job.context)
    if features is None or layer is None:
        raise GeoTopoError(job.algorithm.invalidSourceError({name: value}, name))
    return LayerSource(layer, features, is_whole)


def _library_reads(address: "gt.Address") -> bool:
    path = Path(address.path)
    with suppress(OSError):
        if path.is_dir():
            return any([*path.glob("*.parquet"), *path.glob("*=*")])
        # While QGIS keeps a log of changes to a GeoPackage, a second copy of SQLite in it would ruin that.
        return path.suffix.lower() in READ_WITHOUT_QGIS and path.exists() and not Path(f"{path}-wal").exists()
    return False


def crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    """Return the EPSG code, or else WKT, or None for no CRS."""
    if not crs.isValid():
        return None
    if crs.authid().startswith("EPSG:"):
        return crs.authid()
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)
