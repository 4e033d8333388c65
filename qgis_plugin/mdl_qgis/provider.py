"""The `mdl` group in the Processing Toolbox."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QIcon

from mdl_gis import __version__

from .algorithms.explain import Explain
from .algorithms.generalize import Generalize
from .algorithms.install import InstallAccelerator
from .algorithms.simplify import Simplify
from .algorithms.simplify_layers import SimplifyLayers
from .algorithms.tiles import Tiles
from .algorithms.vectorize import Vectorize
from .algorithms.web_map import WebMap
from .i18n import tr


class Provider(QgsProcessingProvider):
    #: Emitted from an algorithm's thread when it had to do without Numba.
    ran_uncompiled = pyqtSignal()

    def id(self) -> str:
        return "mdl"

    def name(self) -> str:
        return tr("MDL Simplify")

    def versionInfo(self) -> str:
        return __version__

    def svgIconPath(self) -> str:
        return str(Path(__file__).with_name("icon.svg"))

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def loadAlgorithms(self) -> None:
        for algorithm in (Simplify, SimplifyLayers, Generalize, Explain, Vectorize, WebMap, Tiles, InstallAccelerator):
            self.addAlgorithm(algorithm())
