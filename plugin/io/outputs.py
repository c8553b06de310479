"""Choose a `Destination` for each output parameter, and check them all before any work."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
)

from geotopo_core.errors import GeoTopoError

from ..translation import tr
from .databases import AppendDestination, TableDestination
from .destinations import Destination, FileDestination, LayerFileDestination, TemporaryDestination
from .sources import Source, is_blank


def destinations_of(
    algorithm: QgsProcessingAlgorithm,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
    sources: Mapping[str, list[Source]],
) -> dict[str, Destination]:
    """Return the checked destinations of the outputs that were asked for."""
    inputs = [source for layers in sources.values() for source in layers]
    files = [
        Path(algorithm.parameterAsFile(parameters, definition.name(), context))
        for definition in algorithm.parameterDefinitions()
        if definition.type() == "file" and not is_blank(parameters.get(definition.name()))
    ]
    destinations: dict[str, Destination] = {}
    places: dict[tuple[Path, str], str] = {}
    for definition in algorithm.destinationParameterDefinitions():
        name = definition.name()
        destination = _destination(algorithm, name, parameters.get(name), context)
        if destination is not None:
            destination.check(inputs, files)
            if isinstance(destination, FileDestination) and destination.path.name:
                place = destination.path.resolve(), (destination.table or "").casefold()
                if (first := places.setdefault(place, name)) != name:
                    message = tr(
                        "The outputs {first} and {second} are both '{path}'. Give each its own name."
                    )
                    raise GeoTopoError(message.format(first=first, second=name, path=destination.path))
            destinations[name] = destination
    return destinations


def _destination(
    algorithm: QgsProcessingAlgorithm, name: str, value: Any, context: QgsProcessingContext
) -> Destination | None:
    text = _text(value, context)
    if not text:
        return None
    arguments = (algorithm, name, value, context)
    definition = algorithm.parameterDefinition(name)
    if definition.type() != "sink":
        path = Path(algorithm.parameterAsFileOutput({name: text}, name, context))
        return FileDestination(*arguments, path=path.expanduser().absolute())
    if isinstance(value, QgsProcessingOutputLayerDefinition) and value.useRemapping():
        return AppendDestination(*arguments, target=text)
    if text == "TEMPORARY_OUTPUT" or text.startswith("memory:"):
        return TemporaryDestination(*arguments)
    if text.startswith("ogr:dbname="):
        uri = QgsDataSourceUri(text.removeprefix("ogr:"))
        text, table = uri.database(), uri.table()
    elif database := re.fullmatch(r"(\w{4,}):(?://)?(.*)", text):
        return TableDestination(
            *arguments, provider=database[1].replace("postgis", "postgres"), uri=database[2]
        )
    else:
        text, _, table = text.removeprefix("ogr:").partition("|layername=")
    path = Path(text).expanduser().absolute()
    if not path.suffix:
        path = path.with_suffix(f".{definition.defaultFileExtension()}")
    return LayerFileDestination(*arguments, path=path, table=table)


def _text(value: Any, context: QgsProcessingContext) -> str:
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    if isinstance(value, QgsProperty):
        value = value.valueAsString(context.expressionContext())[0]
    return "" if is_blank(value) else str(value)
