"""The message-bar button that installs the accelerator."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsApplication, QgsProcessingAlgRunnerTask, QgsProcessingContext, QgsProcessingFeedback
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QPushButton

from ..i18n import tr


class AcceleratorOffer(QObject):
    """Offers once for each start of QGIS."""

    def __init__(self, bar: Any) -> None:
        super().__init__()
        self.bar = bar
        self.message: Any = None
        # The task borrows these two.
        self.context = QgsProcessingContext()
        self.feedback = QgsProcessingFeedback()

    def show(self) -> None:
        if self.message is not None:
            return
        self.message = self.bar.createMessage(tr("MDL Simplify"), tr("It runs much faster with the accelerator."))
        button = QPushButton(tr("Install accelerator"))
        button.clicked.connect(self.install)
        self.message.layout().addWidget(button)
        self.bar.pushWidget(self.message, Qgis.MessageLevel.Info, 0)

    def install(self) -> None:
        self.bar.popWidget(self.message)
        algorithm = QgsApplication.processingRegistry().algorithmById("mdl:installaccelerator")
        task = QgsProcessingAlgRunnerTask(algorithm, {}, self.context, self.feedback)
        task.executed.connect(self.report)
        QgsApplication.taskManager().addTask(task)

    def report(self, succeeded: bool, results: dict[str, Any]) -> None:
        if succeeded:
            self.bar.pushMessage(tr("MDL Simplify"), results["MESSAGE"], Qgis.MessageLevel.Success, 0)
        else:
            text = tr("The accelerator was not installed.")
            self.bar.pushMessage(tr("MDL Simplify"), text, self.feedback.htmlLog(), Qgis.MessageLevel.Warning, 0)
