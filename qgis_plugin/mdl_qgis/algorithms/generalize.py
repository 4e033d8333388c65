"""mdl:generalize"""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterFeatureSink

from mdl_gis.verbs import GENERALIZE

from ..i18n import tr
from .simplify import Simplify


class Generalize(Simplify):
    generalizes = True

    def name(self) -> str:
        return "generalize"

    def displayName(self) -> str:
        return tr("Generalize layer")

    def tags(self) -> list[str]:
        return [*super().tags(), *tr("eliminate,minimum mapping unit,scale").split(",")]

    def shortDescription(self) -> str:
        return tr("Makes a finished map for a scale: small things go, and each shape gets the model that suits it.")

    def shortHelpString(self) -> str:
        return tr(
            "Give a map scale and press Run. Borders that nearly match are joined, islands and holes that are too "
            "small to print go, and the rest is simplified as curves, right angles or lines.\n"
            "For land cover, also choose the field with the classes. Small patches then merge with their neighbours "
            "so that each class keeps its total. A merged feature has the attributes of its largest member.\n"
            "The scale gives the tolerance, the least area and the snap, and each can be given instead."
        )

    def initAlgorithm(self, _: Any = None) -> None:
        self.add_input(GENERALIZE)
        self.addParameter(QgsProcessingParameterFeatureSink("OUTPUT", tr("Generalized")))
