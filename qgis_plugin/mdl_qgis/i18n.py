"""Translation of the plugin's own text."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QTranslator


def tr(text: str) -> str:
    # pylupdate files a bare tr() under this context.
    return QCoreApplication.translate("@default", text)


def install_translator() -> QTranslator | None:
    """Use translations/mdl_LOCALE.qm if there is one. It stays in use for as long as the caller keeps the result."""
    translator = QTranslator()
    if not translator.load(f"mdl_{QgsApplication.locale()}", str(Path(__file__).with_name("translations"))):
        return None
    QCoreApplication.installTranslator(translator)
    return translator
