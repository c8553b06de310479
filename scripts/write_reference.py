"""Writes what follows from the algorithms' own texts: docs/algorithms.md and the file for translators.

Run it after changing a dialog: scripts/in_qgis python -m scripts.write_reference
"""

import ast
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from qgis.core import QgsApplication

from plugin import translation
from plugin.base import Algorithm, Group
from plugin.paths import RESOURCES, ROOT
from plugin.provider import algorithm_classes

PAGE = ROOT / "docs" / "algorithms.md"
STRINGS = RESOURCES / "i18n" / "geotopo.ts"

INTRODUCTION = """# Algorithms

They are in the Processing Toolbox under GeoTopo. Scripts call them as `geotopo:ID`; see
[batch use](batch.md). A parameter marked (A) is under Advanced. `scripts/write_reference.py` writes this page
from the dialogs' own texts.
"""
KINDS = {"source": "layer", "multilayer": "layers", "sink": "output layer", "fileDestination": "output file"}
KINDS |= {"string": "text", "boolean": "true or false"}


def algorithms() -> list[Algorithm]:
    made = [each() for each in algorithm_classes()]
    for algorithm in made:
        algorithm.initAlgorithm()
    return sorted(made, key=lambda algorithm: (list(Group).index(algorithm.GROUP), algorithm.name()))


def page() -> str:
    lines = [INTRODUCTION, "| Group | Algorithm | Does |", "| --- | --- | --- |"]
    lines += [
        _row(each.group(), f"[`{each.name()}`](#{each.name()})", each.shortDescription())
        for each in algorithms()
    ]
    for algorithm in algorithms():
        lines += ["", f"## {algorithm.name()}", "", f"**{algorithm.displayName()}.** "]
        lines[-1] += algorithm.shortHelpString().replace("\n", "\n\n")
        lines += ["", "| Parameter | Takes | Default | Meaning |", "| --- | --- | --- | --- |"]
        lines += map(_parameter, algorithm.parameterDefinitions())
        figures = [
            each for each in algorithm.outputDefinitions() if not algorithm.parameterDefinition(each.name())
        ]
        if figures:
            lines += [
                "",
                "Also returns " + ", ".join(f"`{e.name()}` ({e.description()})" for e in figures) + ".",
            ]
    return "\n".join(lines) + "\n"


def _parameter(parameter: Any) -> str:
    kind = KINDS.get(parameter.type(), parameter.type())
    if kind == "enum":
        kind = ("any of " if parameter.allowMultiple() else "") + ", ".join(
            f"`{o}`" for o in parameter.options()
        )
    elif kind == "field":
        kind = f"field{'s' * parameter.allowMultiple()} of `{parameter.parentLayerParameterName()}`"
    elif kind == "file" and parameter.behavior() == parameter.Behavior.Folder:
        kind = "folder"
    default = parameter.defaultValue()
    if default is None:
        default = "" if parameter.flags() & parameter.Flag.FlagOptional else "required"
    elif isinstance(default, list):
        default = ", ".join(default)
    elif isinstance(default, bool | float):
        default = str(default).lower().removesuffix(".0")
    name = f"`{parameter.name()}`" + " (A)" * bool(parameter.flags() & parameter.Flag.FlagAdvanced)
    return _row(name, kind, str(default), f"{parameter.description()}. {parameter.help()}")


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|").replace("*", "\\*") for cell in cells) + " |"


def strings() -> str:
    """The source file for Qt Linguist."""
    with patch.object(translation, "QCoreApplication") as application:
        application.translate.side_effect = lambda context, text: text
        page()
    shown = [call.args[1] for call in application.translate.call_args_list]
    root = Element("TS", version="2.1", sourcelanguage="en")
    context = SubElement(root, "context")
    SubElement(context, "name").text = translation.CONTEXT
    for text in sorted({*shown, *_messages()}):
        message = SubElement(context, "message")
        SubElement(message, "source").text = text
        SubElement(message, "translation", type="unfinished")
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n<!DOCTYPE TS>\n' + tostring(root, "unicode") + "\n"


def _messages() -> Iterator[str]:
    for file in (ROOT / "plugin").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            match node:
                case ast.Call(func=ast.Name(id="tr"), args=[ast.Constant(value=str(text))]):
                    yield text


if __name__ == "__main__":
    # Without an application, QGIS writes its style database into the current folder.
    application = QgsApplication([], False)
    application.initQgis()
    PAGE.write_text(page(), encoding="utf-8")
    STRINGS.parent.mkdir(exist_ok=True)
    STRINGS.write_text(strings(), encoding="utf-8")
