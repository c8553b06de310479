"""Build a QGIS print layout with a title, a map, a legend, a scale bar and a credit, and export it."""

import math
import textwrap
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from threading import Thread

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsLayoutExporter,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsMapRendererCustomPainterJob,
    QgsPrintLayout,
    QgsProject,
    QgsRectangle,
    QgsTextFormat,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QBuffer, QMarginsF, QRectF, QSizeF
from qgis.PyQt.QtGui import QColor, QFont, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter

import geotopo_core as gt
from geotopo_core.defaults.maps import FAINT_INK, INK, PAPERS_MM
from geotopo_core.errors import GeoTopoError
from geotopo_core.progress import Progress

from ..translation import tr

# On A4, in millimetres. Larger paper has them larger, though less so than itself.
_MARGIN, _GAP, _SCALE_BAR = 12.0, 4.0, 11.0
_LEGEND_SHARE = 0.4
_MM_PER_POINT = 25.4 / 72


def map_layout(
    project: QgsProject, layers: Sequence[QgsMapLayer], plan: "gt.PrintPlan", paper: str, landscape: bool
) -> QgsPrintLayout:
    """`layers` come from the top down. Every item can be edited afterwards, under the id that it is given."""
    width, height = PAPERS_MM[paper][:: -1 if landscape else 1]
    size = (width * height / math.prod(PAPERS_MM["A4"])) ** 0.35
    margin, gap = size * _MARGIN, size * _GAP
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(width, height))
    inner = width - 2 * margin

    title = _label(layout, "title", plan.title, 20 * size, INK, inner)
    credit = _label(layout, "credit", f"{plan.credit} Made with GeoTopo.".strip(), 8 * size, FAINT_INK, inner)
    date = _label(layout, "date", gt.today(), 10 * size, FAINT_INK, inner)
    _place(title, margin, margin)
    top = _place(date, margin, margin + title.rect().height()) + gap / 2
    _place(credit, margin, height - margin - credit.rect().height())
    bottom = height - margin - credit.rect().height() - size * _SCALE_BAR - gap

    room = (_LEGEND_SHARE * inner, bottom - top) if landscape else (inner, _LEGEND_SHARE * (bottom - top))
    legend = _legend(layout, layers, plan.unlisted)
    if not _fit_legend(legend, size, room, landscape):
        message = tr("The legend is too long for {paper} paper. Choose a larger size, or merge some types.")
        raise GeoTopoError(message.format(paper=paper))
    if landscape:
        frame = (inner - legend.rect().width() - gap, bottom - top)
        _place(legend, margin + frame[0] + gap, top)
    else:
        frame = (inner, bottom - top - legend.rect().height() - gap)
        _place(legend, margin, top + frame[1] + size * _SCALE_BAR)
    map = _map(layout, layers, plan, frame)
    _place(_scale_bar(layout, map, size), margin, _place(map, margin, top) + 1)
    legend.setLinkedMap(map)
    return layout


def _add(layout: QgsPrintLayout, item: QgsLayoutItem, name: str) -> None:
    item.setId(name)
    layout.addLayoutItem(item)


def _place(item: QgsLayoutItem, left: float, top: float) -> float:
    """Move an item, and return its lower edge."""
    item.attemptMove(QgsLayoutPoint(left, top))
    return top + item.rect().height()


def _font(points: float) -> QFont:
    font = QFont()
    font.setPointSizeF(points)
    return font


def _text_format(points: float, colour: str) -> QgsTextFormat:
    text_format = QgsTextFormat.fromQFont(_font(points))
    text_format.setColor(QColor(colour))
    return text_format


def _set_text(item: QgsLayoutItemLabel | QgsLegendStyle, points: float, colour: str) -> None:
    if hasattr(item, "setTextFormat"):  # since QGIS 3.24 for labels, and 3.30 for legends
        item.setTextFormat(_text_format(points, colour))
    else:
        item.setFont(_font(points))


def _label(
    layout: QgsPrintLayout, name: str, text: str, points: float, colour: str, width: float
) -> QgsLayoutItem:
    lines = textwrap.wrap(
        gt.inert(text), int(width / (0.6 * points * _MM_PER_POINT)), max_lines=4, placeholder="…"
    )
    label = QgsLayoutItemLabel(layout)
    label.setText("\n".join(lines))
    _set_text(label, points, colour)
    _add(layout, label, name)
    label.attemptResize(QgsLayoutSize(width, 1.4 * len(lines) * points * _MM_PER_POINT))
    return label


def _map(
    layout: QgsPrintLayout, layers: Sequence[QgsMapLayer], plan: "gt.PrintPlan", frame: tuple[float, float]
) -> QgsLayoutItemMap:
    map = QgsLayoutItemMap(layout)
    _add(layout, map, "map")
    map.attemptResize(QgsLayoutSize(*frame))
    map.setCrs(QgsCoordinateReferenceSystem.fromProj(plan.crs))
    map.setLayers(list(layers))
    map.setKeepLayerSet(True)
    map.zoomToExtent(QgsRectangle(*plan.bounds))
    step = 10 ** math.floor(math.log10(map.scale()) - 1)
    map.setScale(step * math.ceil(1.02 * map.scale() / step))
    layout.setReferenceMap(map)
    return map


def _scale_bar(layout: QgsPrintLayout, map: QgsLayoutItemMap, size: float) -> QgsLayoutItem:
    bar, metres = QgsLayoutItemScaleBar(layout), gt.round_distance(map.extent().width() / 8)
    _add(layout, bar, "scale bar")
    bar.setLinkedMap(map)
    bar.setStyle("Line Ticks Up")
    units = QgsUnitTypes.DistanceUnit
    bar.setUnits(units.DistanceKilometers if metres >= 1000 else units.DistanceMeters)
    bar.setUnitLabel("km" if metres >= 1000 else "m")
    bar.setUnitsPerSegment(metres / 1000 if metres >= 1000 else metres)
    bar.setNumberOfSegments(2)
    bar.setNumberOfSegmentsLeft(0)
    bar.setHeight(1.5 * size)
    bar.setLabelBarSpace(size)
    bar.setTextFormat(_text_format(8 * size, INK))
    bar.attemptResize(QgsLayoutSize(1, 1))  # which QGIS raises to the least that it needs
    return bar


def _legend(
    layout: QgsPrintLayout, layers: Sequence[QgsMapLayer], unlisted: Collection[str]
) -> QgsLayoutItem:
    legend = QgsLayoutItemLegend(layout)
    _add(layout, legend, "legend")
    legend.setAutoUpdateModel(False)
    legend.setWrapString("\n")
    legend.setSplitLayer(True)
    legend.setBoxSpace(0)
    legend.setColumnSpace(_GAP)
    model = legend.model()
    model.rootGroup().removeAllChildren()
    for layer in layers:
        if isinstance(layer, QgsVectorLayer):
            node = model.rootGroup().addLayer(layer)
            labels = [entry.data(0) for entry in model.layerLegendNodes(node)]
            for index, label in enumerate(labels):
                wrapped = textwrap.fill(gt.inert(label), 38, max_lines=2, placeholder="…")
                QgsMapLayerLegendUtils.setLegendNodeUserLabel(node, index, wrapped)
            listed = [index for index, label in enumerate(labels) if label not in unlisted]
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, listed)
            QgsLegendRenderer.setNodeLegendStyle(node, QgsLegendStyle.Style.Hidden)
            model.refreshLayerLegend(node)
    return legend


def _fit_legend(legend: QgsLayoutItemLegend, size: float, room: tuple[float, float], landscape: bool) -> bool:
    """Use the largest text that fits the `room`: in few columns beside the map, and in many below it."""
    for points in (9.5 * size, 8.5 * size, 8, 7, 6):
        _set_text(legend.rstyle(QgsLegendStyle.Style.SymbolLabel), points, INK)
        legend.setSymbolHeight(0.3 * points)
        legend.setSymbolWidth(0.8 * points)
        legend.rstyle(QgsLegendStyle.Style.Symbol).setMargin(QgsLegendStyle.Side.Top, 0.2 * points)
        for columns in range(1, 9) if landscape else range(8, 0, -1):
            legend.setColumnCount(columns)
            needed = QgsLegendRenderer(legend.model(), legend.legendSettings()).minimumSize()
            if needed.width() <= room[0] and needed.height() <= room[1]:
                legend.attemptResize(QgsLayoutSize(needed.width(), needed.height()))
                return True
    return False


def export(layout: QgsPrintLayout, path: Path, dpi: int, progress: Progress) -> None:
    """Write a layout as a PDF or a PNG, in a way that can be cancelled."""
    size, content = layout.pageCollection().page(0).rect().size(), QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    if path.suffix.lower() == ".pdf":
        writer = QPdfWriter(content)
        writer.setResolution(dpi)
        writer.setPageSize(QPageSize(size, QPageSize.Unit.Millimeter))
        writer.setPageMargins(QMarginsF())
        _draw(layout, writer, dpi, progress)
    else:
        image = QImage((size * (dpi / 25.4)).toSize(), QImage.Format.Format_RGB32)
        image.setDotsPerMeterX(round(dpi / 0.0254))
        image.setDotsPerMeterY(round(dpi / 0.0254))
        image.fill(0xFFFFFF)
        _draw(layout, image, dpi, progress)
        # After a cancel, the thread finishes in the background and touches no file.
        saving = Thread(target=image.save, args=(content, "PNG"), daemon=True)
        saving.start()
        _wait(saving.is_alive, progress)
    path.write_bytes(content.data().data())


def _draw(layout: QgsPrintLayout, device: QPaintDevice, dpi: int, progress: Progress) -> None:
    # QgsLayoutExporter draws a map in one call that cannot be interrupted. So it draws the page without the
    # map, and a render job adds the map from a worker thread.
    map, context, painter = layout.referenceMap(), layout.renderContext(), QPainter(device)
    context.setDpi(dpi)
    context.setTextRenderFormat(Qgis.TextRenderFormat.AlwaysText)
    scale = device.width() / layout.pageCollection().page(0).rect().width()
    size = QSizeF(map.rect().size() * scale)
    job = QgsMapRendererCustomPainterJob(map.mapSettings(map.extent(), size, dpi, True), painter)
    try:
        map.setVisibility(False)
        QgsLayoutExporter(layout).renderPage(painter, 0)
        painter.translate(map.pos() * scale)
        painter.setClipRect(QRectF(0, 0, size.width(), size.height()))
        job.start()
        _wait(job.isActive, progress)
    finally:
        job.cancel()
        map.setVisibility(True)
        painter.end()


def _wait(is_busy: Callable[[], bool], progress: Progress) -> None:
    """Wait for another thread. `progress` must process Qt's events, by which a render job ends."""
    while is_busy():
        progress.check()
        time.sleep(0.02)
