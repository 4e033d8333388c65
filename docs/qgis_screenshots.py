"""Take the pictures in qgis.md from the real desktop: `MDL_QGIS_PREFIX=DIR python docs/qgis_screenshots.py`.

This file starts QGIS on a virtual screen, and QGIS then runs it again.
"""

from __future__ import annotations

import faulthandler
import os
import runpy
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

#: West, south, east and north of the view.
VIEW = (-84.295, 36.555, -84.215, 36.625)
PATIENCE_SECONDS = 240


def start_qgis() -> None:
    project = Path(__file__).resolve().parents[1]
    sys.path.insert(0, str(project / "tests" / "qgis"))
    from qgis_install import Qgis

    with tempfile.TemporaryDirectory() as folder:
        plugin = runpy.run_path(str(project / "qgis_plugin" / "build_zip.py"))["build"](Path(folder), {})
        qgis = Qgis(Path(os.environ["MDL_QGIS_PREFIX"]).resolve(), Path(folder))
        done = qgis.desktop(Path(__file__).resolve(), MDL_PROJECT=project, MDL_ZIP=plugin)
    sys.exit(done.returncode and done.stdout + done.stderr)


def pause(signal: Any = None) -> None:
    """Until the signal, or else for long enough to draw."""
    from qgis.PyQt.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    if signal is None:
        QTimer.singleShot(1500, loop.quit)
    else:
        signal.connect(loop.quit)
    loop.exec()


def run_dialog(algorithm: str, layer: Any) -> Any:
    import processing
    from qgis.PyQt.QtCore import QTimer

    dialog = processing.createAlgorithmDialog(algorithm, {"INPUT": layer})
    dialog.show()
    QTimer.singleShot(0, dialog.runButton().click)
    pause(dialog.algorithmFinished)
    return dialog


def take_pictures(project: Path) -> None:
    import pyplugin_installer
    from qgis.core import QgsFillSymbol, QgsProject, QgsRectangle
    from qgis.PyQt.QtCore import Qt
    from qgis.PyQt.QtGui import QImage
    from qgis.PyQt.QtWidgets import QApplication, QDockWidget, QTabWidget, QToolBar
    from qgis.utils import iface

    def save(name: str) -> None:
        iface.messageBar().clearWidgets()
        iface.mapCanvas().setExtent(QgsRectangle(*VIEW))
        iface.mapCanvas().refresh()
        pause()
        picture = QApplication.primaryScreen().grabWindow(0, 0, 0, window.width(), window.height()).toImage()
        picture = picture.convertToFormat(QImage.Format.Format_Indexed8, Qt.ImageConversionFlag.ThresholdDither)
        picture.save(str(project / "docs" / "images" / name))

    pyplugin_installer.instance().installFromZipFile(os.environ["MDL_ZIP"])
    window = iface.mainWindow()
    for widget in window.findChildren(QToolBar) + window.findChildren(QDockWidget):
        if widget.parent() is window:
            widget.setVisible(widget.objectName() == "Layers")
    window.setGeometry(0, 0, 1350, 800)
    window.resizeDocks([window.findChild(QDockWidget, "Layers")], [230], Qt.Orientation.Horizontal)
    source = iface.addVectorLayer(str(project / "sample_data" / "elevation_bands.gpkg"), "", "ogr")
    source.renderer().setSymbol(QgsFillSymbol.createSimple({"color": "white", "outline_color": "#aaaaaa"}))

    dialog = run_dialog("mdl:simplify", source)
    [result] = QgsProject.instance().mapLayersByName("Simplified")
    outline = {"style": "no", "outline_color": "#cc3311", "outline_width": "0.4"}
    result.renderer().setSymbol(QgsFillSymbol.createSimple(outline))
    for layer in (source, result):
        iface.layerTreeView().refreshLayerSymbology(layer.id())
    dialog.findChild(QTabWidget).setCurrentIndex(0)
    # The virtual screen has no window manager to draw a frame.
    dialog.setStyleSheet(f"#{dialog.objectName()} {{ border: 1px solid grey }}")
    dialog.setGeometry(680, 22, 670, 750)
    save("qgis-simplify.png")
    dialog.close()

    QgsProject.instance().removeMapLayer(result)
    run_dialog("mdl:explain", source).close()
    window.resize(900, 480)
    save("qgis-explain.png")


def inside_qgis() -> None:
    faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True, file=2)
    try:
        take_pictures(Path(os.environ["MDL_PROJECT"]))
    except Exception:
        os.write(2, traceback.format_exc().encode())
        os._exit(1)
    # An orderly exit would ask whether to save the project.
    os._exit(0)


if "MDL_ZIP" in os.environ:
    from qgis.PyQt.QtCore import QTimer

    QTimer.singleShot(0, inside_qgis)
elif __name__ == "__main__":
    start_qgis()
