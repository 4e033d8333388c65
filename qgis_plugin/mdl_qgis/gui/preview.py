"""The panel in which a slider sets the tolerance, and the canvas shows the result."""

from __future__ import annotations

import math
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsUnitTypes,
)
from qgis.gui import QgsDockWidget, QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QPixmap
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QGraphicsPixmapItem, QLabel, QPushButton, QSlider, QWidget

from mdl_gis.figures.numbers import length_text
from mdl_gis.options import SPECS

from ..i18n import tr
from ..style import SavedStyle
from .sketching import Sketch, Sketcher, View

#: The slider's steps in one power of ten.
_ROUND = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
#: It has this many, and ends at about this share of a feature's usual size.
_STEPS, _COARSEST = 40, 0.5


class Preview(QgsDockWidget):
    #: Emitted when the canvas shows a new result, or the panel says why it cannot.
    updated = pyqtSignal()

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("MDL Preview"))
        self.setObjectName("MdlPreview")
        self.canvas, self.bar, self.sketcher = iface.mapCanvas(), iface.messageBar(), Sketcher()
        self.view: View | None = None
        #: The ids of the layers whose edits it hears of.
        self.watched: set[str] = set()
        self.overlay = QGraphicsPixmapItem()
        self.overlay.setZValue(1)
        self.canvas.scene().addItem(self.overlay)

        self.layers, self.slider, self.model = QgsMapLayerComboBox(), QSlider(Qt.Orientation.Horizontal), QComboBox()
        self.amount, self.figures, self.button = QLabel(), QLabel(wordWrap=True), QPushButton(tr("Run on the layer"))
        self.figures.setTextFormat(Qt.TextFormat.PlainText)
        self.layers.setFilters(Qgis.LayerFilter.LineLayer | Qgis.LayerFilter.PolygonLayer)
        self.slider.setRange(0, _STEPS)
        self.model.addItems(SPECS["model"].choices)
        self.model.setToolTip(tr(SPECS["model"].help))
        self.setWidget(QWidget())
        form = QFormLayout(self.widget())
        for row in (tr("Layer"), self.layers), (tr("Shapes"), self.model), (tr("Tolerance"), self.amount):
            form.addRow(*row)
        for widget in self.slider, self.figures, self.button:
            form.addRow(widget)

        for signal in self._view_signals():
            signal.connect(self.look_again)
        self.slider.valueChanged.connect(self.refresh)
        self.model.currentIndexChanged.connect(self.refresh)
        self.sketcher.done.connect(self.show_sketch)
        self.button.clicked.connect(self.run)

    def _view_signals(self) -> list[Any]:
        of_canvas = self.canvas.extentsChanged, self.canvas.destinationCrsChanged, self.canvas.rotationChanged
        return [*of_canvas, self.layers.layerChanged, self.visibilityChanged]

    def detach(self) -> None:
        for signal in self._view_signals():
            signal.disconnect(self.look_again)
        self.sketcher.cancel()
        self.canvas.scene().removeItem(self.overlay)

    def tolerance(self) -> tuple[float, str]:
        """In metres if the layer has a CRS. 0 stands for the automatic amount."""
        layer = self.layers.currentLayer()
        size, unit = math.hypot(layer.extent().width(), layer.extent().height()), "m" * layer.crs().isValid()
        size /= math.sqrt(max(layer.featureCount(), 1))
        if unit:
            size *= QgsUnitTypes.fromUnitToUnitFactor(layer.crs().mapUnits(), Qgis.DistanceUnit.Meters)
        last = round(len(_ROUND) * math.log10(_COARSEST * size)) if 0 < size < math.inf else 0
        power, step = divmod(last - _STEPS + self.slider.value(), len(_ROUND))
        return float(f"{_ROUND[step]}e{power}") * bool(self.slider.value()), unit

    def given(self) -> dict[str, Any]:
        size, unit = self.tolerance()
        return {"tolerance": f"{size}{unit}" if size else None, "model": self.model.currentText()}

    def look_again(self) -> None:
        """The old picture no longer fits the map."""
        self.overlay.hide()
        layer, self.view = self.layers.currentLayer(), None
        if layer is not None and self.isVisible():
            self.view = View(layer, self.canvas.mapSettings())
            if layer.id() not in self.watched:
                self.watched.add(layer.id())
                layer.repaintRequested.connect(self.look_again)
        self.button.setEnabled(layer is not None)
        self.refresh()

    def refresh(self) -> None:
        self.sketcher.cancel()
        if self.view is None:
            self.figures.setText(tr("Choose a layer of lines or polygons."))
            return
        size, unit = self.tolerance()
        self.amount.setText(length_text(size, unit or tr("layer units")) if size else tr("Automatic: only noise"))
        if not self.overlay.isVisible():
            self.figures.setText(tr("Working..."))
        self.sketcher.request(self.view, self.given())

    def show_sketch(self, sketch: Sketch) -> None:
        if sketch.ticket.isCanceled():
            return
        self.overlay.setVisible(sketch.image is not None)
        if sketch.image is None:
            self.figures.setText(sketch.failure)
        else:
            self.overlay.setPixmap(QPixmap.fromImage(sketch.image))
            before, after = sketch.summary.vertices_before, sketch.summary.vertices_after
            text = tr("In view: {:,} of {:,} vertices ({:.0%})\nLargest deviation: {}")
            largest = sketch.summary.length(sketch.summary.max_deviation)
            self.figures.setText(text.format(after, before, after / max(before, 1), largest))
        self.updated.emit()

    def run(self) -> None:
        layer, project = self.layers.currentLayer(), QgsProject.instance()
        # The task borrows these two, and `finished` keeps them alive.
        context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
        context.setProject(project)
        name, style, bar = tr("{} simplified").format(layer.name()), SavedStyle.of(layer), self.bar

        def finished(succeeded: bool, results: dict[str, Any]) -> None:
            if succeeded and results:
                result = context.takeResultLayer(results["OUTPUT"])
                result.setName(name)
                style.postProcessLayer(result)
                project.addMapLayer(result)
            elif not feedback.isCanceled():
                text = tr("The layer was not simplified.")
                bar.pushMessage(tr("MDL Simplify"), text, feedback.htmlLog(), Qgis.MessageLevel.Warning, 0)

        given = {option.upper(): value for option, value in self.given().items()}
        algorithm = QgsApplication.processingRegistry().algorithmById("mdl:simplify")
        task = QgsProcessingAlgRunnerTask(
            algorithm, {**given, "INPUT": layer.id(), "OUTPUT": "memory:"}, context, feedback
        )
        task.executed.connect(finished)
        QgsApplication.taskManager().addTask(task)
        self.hide()  # The picture would cover the result.
