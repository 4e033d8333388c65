"""The dialog's widgets and the preview, driven inside the desktop."""

import gc
import os
import sys
import threading

import processing
import qgis.utils
from on_screen import pause, start, wait_for
from processing.modeler.ModelerParametersDialog import ModelerParametersDialog
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
)
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QDialogButtonBox, QPushButton, QWidget

iface = qgis.utils.iface


def amounts(dialog):
    parameters = dialog.createProcessingParameters()
    return {name: parameters[name] for name in ("KEEP", "TOLERANCE", "MAP_SCALE") if parameters[name]}


def check_dialog(layer):
    dialog = processing.createAlgorithmDialog("mdl:simplify", {"INPUT": layer})
    dialog.show()
    gc.collect()
    amount = dialog.mainWidget().wrappers["KEEP"].amount
    tolerance = amount.editors["TOLERANCE"]
    assert amounts(dialog) == {} and not tolerance.isVisible()
    assert dialog.buttonBox().button(QDialogButtonBox.StandardButton.Help).isVisible()
    amount.choice.setCurrentText("Tolerance")
    tolerance.number.setValue(250)
    assert amounts(dialog) == {"TOLERANCE": "250m"} and tolerance.isVisible()
    assert "layer units (degrees)" in map(tolerance.unit.itemText, range(tolerance.unit.count()))
    tolerance.unit.setCurrentText("from a field")
    tolerance.field.names.setCurrentIndex(1)
    assert amounts(dialog) == {"TOLERANCE": "from_m"}
    amount.choice.setCurrentText("Map scale")
    amount.editors["MAP_SCALE"].scale.setScale(250_000)
    assert amounts(dialog) == {"MAP_SCALE": "1:250000"}

    # As from the history: each value comes back as one that means the same.
    for name, given, shown in [
        ("KEEP", "10%", "10%"),
        ("KEEP", 0.25, "25%"),
        ("KEEP", "500", "500"),
        ("TOLERANCE", "5 ft", "5ft"),
        ("TOLERANCE", 1e-7, "1e-07"),
        ("TOLERANCE", "5M", "5M"),
        ("MAP_SCALE", "1:50k", "1:50000"),
    ]:
        dialog.setParameters({"KEEP": None, "TOLERANCE": None, "MAP_SCALE": None, name: given})
        assert amounts(dialog) == {name: shown}, amounts(dialog)
    dialog.close()


def check_every_dialog_opens():
    for algorithm in QgsApplication.processingRegistry().providerById("mdl").algorithms():
        dialog = processing.createAlgorithmDialog(algorithm.id())
        dialog.show()
        gc.collect()
        pause(0.05)
        dialog.close()
        dialog.deleteLater()


def check_modeler():
    """An old model's values survive being opened and saved."""
    model, child = QgsProcessingModelAlgorithm("model"), QgsProcessingModelChildAlgorithm("mdl:simplify")
    given = {"TOLERANCE": "5m", "MIN_AREA": "2ha"}
    for name, value in given.items():
        child.addParameterSources(name, [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    name = model.addChildAlgorithm(child)
    dialog = ModelerParametersDialog(model.childAlgorithm(name).algorithm(), model, name)
    dialog.show()
    gc.collect()
    saved = dialog.createAlgorithm().parameterSources()
    assert {name: saved[name][0].staticValue() for name in given} == given and not saved["KEEP"][0].staticValue()
    assert len([each for each in dialog.findChildren(QWidget) if type(each).__name__ == "GroundEditor"]) > 3
    dialog.close()


def red_pixels():
    image = iface.mapCanvas().grab().toImage()
    colours = (image.pixelColor(x, y) for x in range(0, image.width(), 3) for y in range(0, image.height(), 3))
    return sum(colour.red() > colour.green() + 80 for colour in colours)


def check_preview(layer):
    [action] = [each for each in iface.vectorToolBar().actions() if each.text() == "Live Preview"]
    preview, seen = iface.mainWindow().findChild(QgsDockWidget, "MdlPreview"), {}
    layer.renderer().symbol().setColor(QColor("white"))
    action.trigger()
    wait_for(preview.updated)
    seen["automatic"] = preview.figures.text()

    # While the work is held up, the window goes on, and only the last of the slider's places is drawn.
    updates = []
    preview.updated.connect(lambda: updates.append(preview.slider.value()))
    with preview.sketcher._turn:
        for place in range(30, 36):
            preview.slider.setValue(place)
            pause(0.02)
    wait_for(preview.updated)
    pause(0.5)
    assert updates == [35] and red_pixels() > 500
    seen["tolerance"], seen["coarse"] = preview.amount.text(), preview.figures.text()

    iface.mapCanvas().zoomByFactor(0.1)
    assert not preview.overlay.isVisible()
    wait_for(preview.updated)
    assert preview.overlay.isVisible() and preview.figures.text() != seen["coarse"]

    [button] = preview.widget().findChildren(QPushButton)
    button.click()
    wait_for(QgsProject.instance().layersAdded)
    [result] = QgsProject.instance().mapLayersByName("elevation_bands simplified")
    seen["result"] = sum(each.geometry().constGet().nCoordinates() for each in result.getFeatures())
    assert result.renderer().symbol().color().name() == "#ffffff" and not preview.overlay.isVisible()

    action.trigger()
    QgsProject.instance().clear()
    assert preview.figures.text().startswith("Choose a layer")
    return seen


def session():
    failures = []
    sys.excepthook = threading.excepthook = lambda *error: failures.append(repr(error))
    layer = iface.addVectorLayer(os.environ["MDL_TEST_LAYER"], "", "ogr")
    layer.setName("elevation_bands")
    check_dialog(layer)
    check_every_dialog_opens()
    check_modeler()
    seen = check_preview(layer)
    qgis.utils.unloadPlugin("mdl_qgis")
    iface.mapCanvas().zoomByFactor(2)
    pause(0.2)
    assert not failures, failures
    return seen


start(session)
