"""A new user's first minutes, run inside the desktop. It prints what the user would see, as one line of JSON."""

import os

import processing
import pyplugin_installer
import qgis.utils
from on_screen import start, wait_for
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QPushButton

bar = qgis.utils.iface.messageBar()


def algorithms():
    return sorted(found.id() for found in QgsApplication.processingRegistry().algorithms() if "mdl:" in found.id())


def run_batch(layer, shares):
    batch = BatchAlgorithmDialog(QgsApplication.processingRegistry().createAlgorithmById("mdl:simplify"))
    files = [os.path.abspath(f"batch{row}.gpkg") for row in range(len(shares))]
    rows = [
        {"PARAMETERS": {"INPUT": layer.id(), "KEEP": share}, "OUTPUTS": {"OUTPUT": file}}
        for share, file in zip(shares, files)
    ]
    batch.mainWidget().load_batch_file_3_40_version({"rows": rows})
    batch.runAlgorithm()
    while not batch.runButton().isEnabled():
        QgsApplication.processEvents()
    layers = [QgsVectorLayer(file) for file in files]
    return [sum(found.geometry().constGet().nCoordinates() for found in each.getFeatures()) for each in layers]


def session():
    pyplugin_installer.instance().installFromZipFile(os.environ["MDL_TEST_ZIP"])
    seen = {"algorithms": algorithms()}

    layer = qgis.utils.iface.addVectorLayer(os.environ["MDL_TEST_LAYER"], "", "ogr")
    dialog = processing.createAlgorithmDialog("mdl:simplify", {"INPUT": layer})
    dialog.show()
    QTimer.singleShot(0, dialog.runButton().click)
    wait_for(dialog.algorithmFinished)
    seen["layers"] = sorted(found.name() for found in QgsProject.instance().mapLayers().values())
    dialog.close()

    seen["batch vertices"] = run_batch(layer, ["20%", "30%"])

    [button] = [found for found in bar.findChildren(QPushButton) if found.text() == "Install accelerator"]
    button.click()
    wait_for(bar.widgetAdded)
    while bar.currentItem().title() != "MDL Simplify":  # QGIS announces a task that takes more than a moment.
        wait_for(bar.widgetAdded)
    seen["message"] = bar.currentItem().text()

    qgis.utils.unloadPlugin("mdl_qgis")
    seen["after unloading"] = algorithms()
    pyplugin_installer.instance().installFromZipFile(os.environ["MDL_TEST_ZIP"])
    seen["after upgrading"] = algorithms()
    return seen


start(session)
