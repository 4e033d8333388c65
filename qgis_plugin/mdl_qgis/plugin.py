"""What QGIS starts and stops."""

from __future__ import annotations

import traceback
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsMessageLog

from . import library
from .i18n import install_translator, tr


class Plugin:
    """Registers the provider. Numba is not imported until an algorithm runs."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.translator = install_translator()
        self.provider: Any = None
        self.desktop: Any = None

    def initProcessing(self) -> None:
        if self.provider is not None:
            return
        library.attach()
        try:
            from .provider import Provider
        except Exception:
            # The library imports NumPy and GDAL. A broken one must not get in QGIS's way.
            message = tr("MDL Simplify is off, because a Python package that it needs did not load:")
            QgsMessageLog.logMessage(f"{message}\n{traceback.format_exc()}", "MDL", Qgis.MessageLevel.Critical)
            return
        self.provider = Provider()
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        if self.provider is not None:
            from .gui.desktop import Desktop

            self.desktop = Desktop(self.iface, self.provider)

    def unload(self) -> None:
        if self.desktop is not None:
            self.desktop.remove()
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.provider = self.desktop = None
        library.detach()
