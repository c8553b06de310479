"""Print a styled layer through a QGIS layout."""

from dataclasses import replace
from itertools import count
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsMemoryProviderUtils,
    QgsProcessing,
    QgsProject,
    QgsRenderContext,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)

import geotopo_core as gt
from geotopo_core.defaults import maps as defaults
from geotopo_core.errors import GeoTopoError
from geotopo_core.progress import Progress

from ..base import POLYGONS, RARE, Algorithm, Group, Job, form, tr
from ..io.features import Features
from ..io.layout import export, map_layout
from ..io.project_layers import apply_style

# The title and the credit take much of a landscape page's height, so a squarer map is larger upright.
_LANDSCAPE_ASPECT = 1.25


class PrintMap(Algorithm):
    TITLE = "Print a map"
    GROUP = Group.STREETS
    COMPILES = False
    HELP = """
        Makes a PDF or PNG of typed streets, with a title, a legend, a scale bar and the data's credit.

        The layer is drawn in its own style, so corridors, changes and your own colours print too. North is
        up, and the scale is true in any coordinate system. The closer the map, the more streets are named.

        If the layer is in the project, the layout is added under Project > Layouts, where you can edit it.
        """
    PARAMETERS = (
        form.Layer("INPUT", "Typed streets", form.ANY_GEOMETRY).help(
            "Or any styled layer. A selection sets what the map shows."
        ),
        form.Layer("LAND", "Land use", POLYGONS, optional=True).help(
            "Its parks and water are drawn under the streets."
        ),
        form.Field("LAND_FIELD", "Field with the land use", "LAND", **RARE).help(
            "Blank looks for a usual one."
        ),
        form.Layers(
            "BACKGROUND", "Other layers to draw below", QgsProcessing.SourceType.TypeMapLayer, optional=True
        ).help("Such as buildings or an aerial photo, each in its own style. The first lies on top."),
        form.Text("TITLE", "Title", optional=True).help("Blank names the subject and the place."),
        form.Text("CREDIT", "Credit for the data", optional=True).help(
            "Blank takes the rights in the layers' metadata, and credits OpenStreetMap where that is due."
        ),
        form.Extent("EXTENT", "Extent", optional=True).help("Blank shows the whole layer."),
        form.Choice("PAPER", "Paper", list(defaults.PAPERS_MM), "A4").help("Text grows with the paper."),
        form.Choice("ORIENTATION", "Orientation", ["automatic", "portrait", "landscape"], "automatic").help(
            "'automatic' follows the shape of the map."
        ),
        form.Integer(
            "DPI", "Resolution (dots per inch)", defaults.PRINT_DPI, minimum=50, maximum=1200, advanced=True
        ).help("For a PNG, and for pictures in a PDF."),
        form.OutputFile("OUTPUT", "Map", "PDF files (*.pdf);;PNG files (*.png)").help("A .pdf or .png file."),
        form.OutputText("LAYOUT", "Name of the layout in the project"),
    )

    def flags(self) -> Any:
        # A layout can be built and drawn on the main thread only.
        return super().flags() | self.Flag.FlagNoThreading

    def execute(self, job: Job) -> dict[str, str]:
        def update(fraction: float) -> None:
            # On the main thread, a click on Cancel arrives only when events are processed.
            QgsApplication.processEvents()
            job.progress(fraction)

        reading, drawing = replace(job.progress, update=update).stages(
            "Reading the layers", "Drawing the map"
        )
        path = job.file("OUTPUT")
        _check_size(path.suffix.lower(), job["PAPER"], job["DPI"])
        streets = job.layer("INPUT", progress=reading)
        land = job.layer("LAND", progress=reading.paused()) if job.has("LAND") else None
        project, layers = _layers(job, streets)
        plan = _plan(job, streets, land, layers)
        if not layers[0].crs().isValid():  # as in a CSV file
            layers[0].setCrs(QgsCoordinateReferenceSystem.fromWkt(plan.layer_crs))
        if land is not None:
            layers.insert(1, _parks_and_water(gt.Land(land, job["LAND_FIELD"]), streets, reading.paused()))
        west, south, east, north = plan.bounds
        is_wide = east - west > _LANDSCAPE_ASPECT * (north - south)
        is_landscape = is_wide if job["ORIENTATION"] == "automatic" else job["ORIENTATION"] == "landscape"
        layout = map_layout(project, layers, plan, job["PAPER"], is_landscape)
        export(layout, path, job["DPI"], drawing)
        if project is not job.context.project():
            return {"LAYOUT": ""}
        names = (f"{plan.title} {number}" if number > 1 else plan.title for number in count(1))
        layout.setName(name := next(each for each in names if not project.layoutManager().layoutByName(each)))
        project.layoutManager().addLayout(layout)
        for layer in layers:
            if not project.mapLayer(layer.id()):
                project.layerTreeRoot().addLayer(project.addMapLayer(layer, False))
        job.progress.log(tr("The layout '{name}' is under Project > Layouts.").format(name=name))
        return {"LAYOUT": name}


def _plan(
    job: Job, streets: "gt.Layer", land: "gt.Layer | None", layers: list[QgsMapLayer]
) -> "gt.PrintPlan":
    """Take the library's plan, with the title and credit that the user or the layers' metadata give."""
    box, crs = job["EXTENT"], job.algorithm.parameterAsExtentCrs(job.parameters, "EXTENT", job.context)
    below = [name for one in layers[1:] if isinstance(one, QgsVectorLayer) for name in one.fields().names()]
    renderer = layers[0].renderer()
    plan = gt.plan_print(
        streets,
        *((None, None) if box is None else (box.asWktPolygon(), crs.toWkt())),
        styled_by=renderer.usedAttributes(QgsRenderContext()) if renderer else (),
        fields_below=[*below, *(land.columns if land else ())],
        # A selection sets the extent, but the other streets are drawn too.
        is_whole=len(streets) == layers[0].featureCount(),
    )
    rights = [line for layer in layers for line in layer.metadata().rights()]
    if not (credit := job["CREDIT"] or " ".join(dict.fromkeys([*rights, plan.credit])).strip()):
        job.progress.warn(tr("The map credits nobody for its data. Fill in 'Credit for the data'."))
    return plan._replace(title=job["TITLE"] or layers[0].metadata().title() or plan.title, credit=credit)


def _check_size(suffix: str, paper: str, dpi: int) -> None:
    if suffix not in (".pdf", ".png"):
        raise GeoTopoError(tr("The map must be a .pdf or a .png file, not '{suffix}'.").format(suffix=suffix))
    width, height = defaults.PAPERS_MM[paper]
    most = int(25.4 * (defaults.MAX_PRINT_PIXELS / (width * height)) ** 0.5)
    if suffix == ".png" and dpi > most:
        message = tr("A PNG of {paper} can have at most {most} dots per inch. Lower that, or write a PDF.")
        raise GeoTopoError(message.format(paper=paper, most=most))


def _layers(job: Job, streets: "gt.Layer") -> tuple[QgsProject, list[QgsMapLayer]]:
    """Return the user's project if the input is in it, or else a new one, and the layers from the top."""
    source, algorithm = job.source("INPUT"), job.algorithm
    first = source.layer or algorithm.parameterAsVectorLayer(job.parameters, "INPUT", job.context)
    if first is None:
        raise GeoTopoError(
            tr("QGIS cannot draw '{name}'. Save it as a GeoPackage.").format(name=streets.name)
        )
    given = [first, *algorithm.parameterAsLayerList(job.parameters, "BACKGROUND", job.context)]
    own = job.context.project()
    project = own if own and own.mapLayer(first.id()) else QgsProject()
    layers = [layer if project.mapLayer(layer.id()) else _copy(layer, own) for layer in given]
    if "gt_p1" in streets.columns and isinstance(layers[0].renderer(), QgsSingleSymbolRenderer):
        apply_style(layers[0], gt.style_street_types(streets))
    return project, layers


def _copy(layer: QgsMapLayer, project: QgsProject | None) -> QgsMapLayer:
    copy = layer.clone()
    # Processing opens a file without the style that is stored with it.
    if not (project and project.mapLayer(layer.id())):
        copy.loadDefaultStyle()
    return copy


def _parks_and_water(land: "gt.Land", streets: "gt.Layer", progress: Progress) -> QgsVectorLayer:
    features = Features(gt.land_to_draw(land.read(progress), streets))
    layer = QgsMemoryProviderUtils.createMemoryLayer(
        tr("Parks and water"), features.fields, features.wkb_type, features.crs
    )
    features.add_to(layer.dataProvider(), layer.name(), progress)
    apply_style(layer, gt.land_qml())
    return layer
