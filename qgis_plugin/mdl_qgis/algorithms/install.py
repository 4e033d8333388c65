"""mdl:installaccelerator"""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingException, QgsProcessingOutputString

from .. import accelerator, installer
from ..i18n import tr
from .base import Algorithm


class InstallAccelerator(Algorithm):
    def name(self) -> str:
        return "installaccelerator"

    def displayName(self) -> str:
        return tr("Install accelerator")

    def shortDescription(self) -> str:
        return tr("Downloads Numba, which makes the other algorithms much faster.")

    def shortHelpString(self) -> str:
        return tr(
            "Downloads the Python packages Numba and llvmlite with pip, into a folder of your QGIS profile. "
            "The other algorithms then give the same results much faster.\n"
            "QGIS's own packages are never changed. If Numba should crash QGIS, the plugin switches it off at the "
            "next start. Running this again switches it back on."
        )

    def flags(self) -> Any:
        flag = QgsProcessingAlgorithm.Flag
        return (super().flags() | flag.FlagHideFromModeler) & ~flag.FlagSupportsBatch

    def initAlgorithm(self, _: Any = None) -> None:
        self.addOutput(QgsProcessingOutputString("MESSAGE", tr("What to do next")))

    def work(self) -> dict[str, Any]:
        try:
            installer.install(self.feedback)
        except OSError as error:
            raise QgsProcessingException(tr("The accelerator could not be installed: {}").format(error)) from None
        message = tr("The accelerator is installed.")
        if accelerator.is_loaded():
            message += " " + tr("Restart QGIS to use it.")
        self.feedback.pushInfo(message)
        return {"MESSAGE": message}
