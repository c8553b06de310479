"""Translation of what the dialogs show."""

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

from .paths import RESOURCES

CONTEXT = "GeoTopo"


def tr(text: str) -> str:
    return QCoreApplication.translate(CONTEXT, text)


def install_translator() -> QTranslator:
    """Load the translation into QGIS's language, if there is one. It lasts as long as the returned object."""
    translator = QTranslator()
    if translator.load(QLocale(QgsApplication.locale()), "geotopo", "_", str(RESOURCES / "i18n")):
        QCoreApplication.installTranslator(translator)
    return translator
