"""What the plugin adds to the desktop, and takes away again."""

from __future__ import annotations

from typing import Any

from qgis.gui import QgsGui
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QAction

from ..i18n import tr
from .offer import AcceleratorOffer
from .preview import Preview
from .wrappers import Factory


class Desktop:
    def __init__(self, iface: Any, provider: Any) -> None:
        self.iface, self.offer, self.preview = iface, AcceleratorOffer(iface.messageBar()), Preview(iface)
        provider.ran_uncompiled.connect(self.offer.show)
        self.factory = Factory()
        QgsGui.processingGuiRegistry().addParameterWidgetFactory(self.factory)
        iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.preview)
        self.preview.hide()
        self.action = QAction(provider.icon(), tr("Live Preview"), iface.mainWindow())
        self.action.triggered.connect(self.open_preview)
        iface.addPluginToVectorMenu(tr("MDL Simplify"), self.action)
        iface.addVectorToolBarIcon(self.action)

    def open_preview(self) -> None:
        if self.iface.activeLayer() is not None and self.preview.layers.findText(self.iface.activeLayer().name()) >= 0:
            self.preview.layers.setLayer(self.iface.activeLayer())
        self.preview.setUserVisible(True)

    def remove(self) -> None:
        self.iface.removePluginVectorMenu(tr("MDL Simplify"), self.action)
        self.iface.removeVectorToolBarIcon(self.action)
        self.preview.detach()
        self.iface.removeDockWidget(self.preview)
        self.preview.deleteLater()
        self.action.deleteLater()
        QgsGui.processingGuiRegistry().removeParameterWidgetFactory(self.factory)
