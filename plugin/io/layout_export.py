"""Write a print layout as a PDF or a PNG, in a way that can be cancelled.

QgsLayoutExporter draws a map in one call that cannot be interrupted. So it draws the page without the map
here, and a render job adds the map from a worker thread.
"""

import time
from collections.abc import Callable
from pathlib import Path
from threading import Thread

from qgis.core import Qgis, QgsLayoutExporter, QgsMapRendererCustomPainterJob, QgsPrintLayout
from qgis.PyQt.QtCore import QBuffer, QMarginsF, QRectF, QSizeF
from qgis.PyQt.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter

from geotopo_core.progress import Progress


def export(layout: QgsPrintLayout, path: Path, dpi: int, progress: Progress) -> None:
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
