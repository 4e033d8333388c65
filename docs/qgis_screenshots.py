"""Take the pictures in qgis.md from the real desktop: `MDL_QGIS_PREFIX=DIR python docs/qgis_screenshots.py`.

This file starts QGIS on a virtual screen, and QGIS then runs it again.
"""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import Any

#: West, south, east and north of the view.
VIEW = (-84.295, 36.555, -84.215, 36.625)


def take_pictures() -> None:
    import processing
    from on_screen import pause, wait_for
    from qgis.core import QgsFillSymbol, QgsRectangle
    from qgis.PyQt.QtCore import Qt, QTimer
    from qgis.PyQt.QtGui import QImage
    from qgis.PyQt.QtWidgets import QApplication, QDockWidget, QToolBar
    from qgis.utils import iface, plugins

    def save(name: str) -> None:
        iface.messageBar().clearWidgets()
        iface.mapCanvas().setExtent(QgsRectangle(*VIEW))
        iface.mapCanvas().refresh()
        pause(1.5)
        picture = QApplication.primaryScreen().grabWindow(0, 0, 0, window.width(), window.height()).toImage()
        picture = picture.convertToFormat(QImage.Format.Format_Indexed8, Qt.ImageConversionFlag.ThresholdDither)
        picture.save(str(Path(os.environ["MDL_IMAGES"], name)))

    def dialog_of(algorithm: str, left: int, **given: Any) -> Any:
        dialog = processing.createAlgorithmDialog(algorithm, {"INPUT": source, **given})
        # The virtual screen has no window manager to draw a frame.
        dialog.setStyleSheet(f"#{dialog.objectName()} {{ border: 1px solid grey }}")
        dialog.show()
        dialog.setGeometry(left, 0, 815, 720)
        return dialog

    window = iface.mainWindow()
    for widget in window.findChildren(QToolBar) + window.findChildren(QDockWidget):
        if widget.parent() is window:
            widget.setVisible(widget.objectName() == "Layers")
    window.setGeometry(0, 0, 1630, 720)
    window.resizeDocks([window.findChild(QDockWidget, "Layers")], [200], Qt.Orientation.Horizontal)
    source = iface.addVectorLayer(os.environ["MDL_LAYER"], "", "ogr")
    source.renderer().setSymbol(QgsFillSymbol.createSimple({"color": "white", "outline_color": "#777777"}))
    iface.layerTreeView().refreshLayerSymbology(source.id())

    dialogs = dialog_of("mdl:simplify", 0, TOLERANCE="50m"), dialog_of("native:simplifygeometries", 815)
    save("qgis-simplify.png")
    for dialog in dialogs:
        dialog.close()

    desktop = plugins["mdl_qgis"].desktop
    window.resize(1100, 520)
    desktop.open_preview()
    desktop.preview.slider.setValue(33)
    wait_for(desktop.preview.updated)
    save("qgis-preview.png")
    desktop.preview.hide()

    dialog = dialog_of("mdl:explain", 0)
    QTimer.singleShot(0, dialog.runButton().click)
    wait_for(dialog.algorithmFinished)
    dialog.close()
    window.resize(900, 480)
    save("qgis-explain.png")


if "MDL_IMAGES" in os.environ:
    from on_screen import start

    start(take_pictures)
elif __name__ == "__main__":
    project = Path(__file__).resolve().parents[1]
    sys.path.insert(0, str(project / "tests" / "qgis"))
    from qgis_install import with_plugin

    with with_plugin() as qgis:
        layer = shutil.copy(project / "sample_data" / "elevation_bands.gpkg", qgis.home)
        done = qgis.desktop(Path(__file__).resolve(), MDL_IMAGES=project / "docs" / "images", MDL_LAYER=layer)
    sys.exit(None if done.stdout.endswith("null") else done.stdout + done.stderr)
