from itertools import count
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsMemoryProviderUtils,
    QgsProcessing,
    QgsProcessingParameterExtent,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)

import geotopo_core as gt
from geotopo_core.defaults import maps as defaults
from geotopo_core.errors import GeoTopoError

from ...base import Algorithm, Group
from ...io.styling import apply_style
from ...job import Job
from ...parameters import ANY_GEOMETRY, POLYGONS, RARE
from ...translation import tr

if TYPE_CHECKING:
    from geotopo_core.io.layer import Layer

_ORIENTATIONS = ("automatic", "portrait", "landscape")


class PrintMap(Algorithm):
    ID = "printmap"
    TITLE = "Print a map"
    GROUP = Group.STREETS
    COMPILES = False
    HELP = """
        Makes a PDF or PNG of typed streets, with a title, a legend, a scale bar and the data's credit.

        The layer is drawn in its own style, so corridors, changes and your own colours print too. North is
        up, and the scale is true in any coordinate system. The closer the map, the more streets are named.

        If the layer is in the project, the layout is added under Project > Layouts, where you can edit it.
        """

    def flags(self) -> Any:
        # A layout can be built and drawn on the main thread only.
        return super().flags() | self.Flag.FlagNoThreading

    def define(self) -> None:
        self.add_layer(
            "INPUT",
            "Typed streets",
            "Or any styled layer. A selection sets what the map shows.",
            ANY_GEOMETRY,
        )
        self.add_layer(
            "LAND", "Land use", "Its parks and water are drawn under the streets.", POLYGONS, optional=True
        )
        self.add_field(
            "LAND_FIELD", "Field with the land use", "Blank looks for a usual one.", "LAND", **RARE
        )
        self.add_layers(
            "BACKGROUND",
            "Other layers to draw below",
            "Such as buildings or an aerial photo, each in its own style. The first lies on top.",
            QgsProcessing.SourceType.TypeMapLayer,
            optional=True,
        )
        self.add_text("TITLE", "Title", "Blank names the place.", optional=True)
        self.add_text(
            "CREDIT",
            "Credit for the data",
            "Blank takes the rights in the layers' metadata, and credits OpenStreetMap where that is due.",
            optional=True,
        )
        self.add(
            QgsProcessingParameterExtent("EXTENT"), "Extent", "Blank shows the whole layer.", optional=True
        )
        self.add_choice("PAPER", "Paper", "Text grows with the paper.", list(defaults.PAPERS_MM), "A4")
        self.add_choice(
            "ORIENTATION",
            "Orientation",
            "'automatic' follows the shape of the map.",
            _ORIENTATIONS,
            "automatic",
        )
        self.add_integer(
            "DPI",
            "Resolution (dots per inch)",
            "For a PNG, and for pictures in a PDF.",
            defaults.PRINT_DPI,
            minimum=50,
            maximum=1200,
            advanced=True,
        )
        self.add_output_file("OUTPUT", "Map", "A .pdf or .png file.", "PDF files (*.pdf);;PNG files (*.png)")
        self.add_output_text("LAYOUT", "Name of the layout in the project")

    def execute(self, job: Job) -> dict[str, str]:
        from geotopo_core.render.report.captions import credit_of, titled
        from geotopo_core.render.style.legend import UNTYPED_LABEL

        from ...io.layout import Page, export, map_layout

        path = job.file("OUTPUT")
        _check_size(path.suffix.lower(), job["PAPER"], job["DPI"])
        streets = job.layer("INPUT", progress=job.progress.part(0, 0.3))
        crs, extent = _frame(job, streets)
        project, layers = _layers(job, streets)
        rights = [line for layer in layers for line in layer.metadata().rights()]
        credits = dict.fromkeys(filter(None, [*rights, credit_of(streets)]))
        if not (credits or job["CREDIT"]):
            job.progress.warn(tr("The map credits nobody for its data. Fill in 'Credit for the data'."))
        wide = extent.width() > extent.height()
        is_typed = "gt_type" in streets.columns and (streets.numbers("gt_type") > 0).all()
        page = Page(
            job["PAPER"],
            wide if job["ORIENTATION"] == "automatic" else job["ORIENTATION"] == "landscape",
            crs,
            extent,
            job["TITLE"] or (titled(defaults.TITLE, streets) if "gt_p1" in streets.columns else streets.name),
            job["CREDIT"] or " ".join(credits),
            [UNTYPED_LABEL] if is_typed and len(streets) == layers[0].featureCount() else [],
        )
        layout = map_layout(project, layers, page)
        job.progress(0.5)
        export(layout, path, job["DPI"])
        job.progress(0.95)
        if project is not job.context.project():
            return {"LAYOUT": ""}
        names = (f"{page.title} {number}" if number > 1 else page.title for number in count(1))
        layout.setName(name := next(each for each in names if not project.layoutManager().layoutByName(each)))
        project.layoutManager().addLayout(layout)
        for layer in layers:
            if not project.mapLayer(layer.id()):
                project.layerTreeRoot().addLayer(project.addMapLayer(layer, False))
        job.progress.log(tr("The layout '{name}' is under Project > Layouts.").format(name=name))
        return {"LAYOUT": name}


def _check_size(suffix: str, paper: str, dpi: int) -> None:
    if suffix not in (".pdf", ".png"):
        raise GeoTopoError(tr("The map must be a .pdf or a .png file, not '{suffix}'.").format(suffix=suffix))
    width, height = defaults.PAPERS_MM[paper]
    most = int(25.4 * (defaults.MAX_PRINT_PIXELS / (width * height)) ** 0.5)
    if suffix == ".png" and dpi > most:
        message = tr("A PNG of {paper} can have at most {most} dots per inch. Lower that, or write a PDF.")
        raise GeoTopoError(message.format(paper=paper, most=most))


def _frame(job: Job, streets: "Layer") -> tuple[QgsCoordinateReferenceSystem, QgsRectangle]:
    """A coordinate system that is true at the middle of the map, and the map's extent in it."""
    import shapely

    from geotopo_core.geodesy.ground import from_lonlat, to_lonlat
    from geotopo_core.render.report.projection import local_frame

    shapes, crs = streets.shapes(), streets.crs
    if job.parameters.get("EXTENT") not in (None, ""):
        own = job.algorithm.parameterAsExtentCrs(job.parameters, "EXTENT", job.context)
        box = job.algorithm.parameterAsExtent(job.parameters, "EXTENT", job.context)
        if box.isEmpty():
            raise GeoTopoError(
                tr("The extent is empty. Choose the map canvas, a layer, or draw it on the map.")
            )
        shapes, crs = shapely.from_wkt([box.asWktPolygon()]), own.toWkt() if own.isValid() else crs
    definition, bounds = local_frame(shapes, crs, streets.name)
    placed = shapely.transform(
        streets.shapes(), lambda xy: from_lonlat(to_lonlat(xy, streets.crs), definition)
    )
    if not shapely.intersects(shapely.box(*bounds), placed).any():
        raise GeoTopoError(tr("Nothing of '{name}' lies within the extent.").format(name=streets.name))
    return QgsCoordinateReferenceSystem.fromProj(definition), QgsRectangle(*bounds)


def _layers(job: Job, streets: "Layer") -> tuple[QgsProject, list[QgsMapLayer]]:
    """The layers from the top down, in the user's project if the first is there, and else in a new one."""
    from geotopo_core.geodesy.ground import read_crs
    from geotopo_core.io.atomic import check_output
    from geotopo_core.street_types.saved_layers import style_street_types

    source, algorithm = job.source("INPUT"), job.algorithm
    first = source.layer or algorithm.parameterAsVectorLayer(job.parameters, "INPUT", job.context)
    if first is None:
        raise GeoTopoError(
            tr("QGIS cannot draw '{name}'. Save it as a GeoPackage.").format(name=streets.name)
        )
    given = [first, *algorithm.parameterAsLayerList(job.parameters, "BACKGROUND", job.context)]
    # The job looks after vector layers, but a picture to draw below could be the PNG to write.
    output = algorithm.parameterAsFileOutput(job.parameters, "OUTPUT", job.context)
    check_output(output, [layer.source() for layer in given if layer.providerType() == "gdal"])
    own = job.context.project()
    project = own if own and own.mapLayer(first.id()) else QgsProject()
    layers = [layer if project.mapLayer(layer.id()) else _copy(layer, own) for layer in given]
    if not layers[0].crs().isValid():  # as in a CSV file
        layers[0].setCrs(QgsCoordinateReferenceSystem.fromWkt(read_crs(streets.crs).to_wkt()))
    if _is_plain(layers[0]) and "gt_p1" in streets.columns:
        apply_style(layers[0], style_street_types(streets))
    if job.has("LAND"):
        layers.insert(1, _parks_and_water(job))
    return project, layers


def _copy(layer: QgsMapLayer, project: QgsProject | None) -> QgsMapLayer:
    copy = layer.clone()
    # Processing opens a file without the style that is stored with it.
    if not (project and project.mapLayer(layer.id())):
        copy.loadDefaultStyle()
    return copy


def _parks_and_water(job: Job) -> QgsVectorLayer:
    from geotopo_core.render.style.qml import land_qml

    from ...io.features import Features

    still = job.progress.part(0.3, 0.3)
    land = gt.Land(job.layer("LAND"), job["LAND_FIELD"]).read(still)
    features = Features(land)
    layer = QgsMemoryProviderUtils.createMemoryLayer(
        tr("Parks and water"), features.fields, features.wkb_type, features.crs
    )
    features.add_to(layer.dataProvider(), layer.name(), still)
    apply_style(layer, land_qml())
    return layer


def _is_plain(layer: QgsMapLayer) -> bool:
    return (
        isinstance(layer, QgsVectorLayer) and layer.renderer() and layer.renderer().type() == "singleSymbol"
    )
