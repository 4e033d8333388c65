"""The styles with which results load."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from qgis.core import (
    QgsLineSymbol,
    QgsMapLayer,
    QgsProcessingLayerPostProcessorInterface,
    QgsRuleBasedRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtXml import QDomDocument

from mdl_gis.figures.colours import MODEL_COLOURS

from .i18n import tr

#: From fine to coarse. They differ in lightness, and the lines in width, so hue is never the only cue.
COLOURS = ("#6baed6", "#41ab5d", "#f39c12", "#d7301f", "#54278f")
EXACT_COLOUR = "#303030"
OF_CHORDS = "\"model\" IN ('lattice', 'free')"


def _rule(condition: str, label: str, colour: str, width: float) -> QgsRuleBasedRenderer.Rule:
    symbol = QgsLineSymbol.createSimple({"color": colour, "width": str(width), "capstyle": "round"})
    return QgsRuleBasedRenderer.Rule(symbol, 0, 0, condition, label)


class Style(QgsProcessingLayerPostProcessorInterface):
    #: QGIS owns the C++ half of each; nothing else would keep the Python half until the layer has loaded.
    _alive: ClassVar[list[Style]] = []

    def kept(self) -> Style:
        self._alive.append(self)
        return self


class SavedStyle(Style):
    def __init__(self, qml: str) -> None:
        super().__init__()
        self.qml = qml

    @classmethod
    def of(cls, layer: QgsVectorLayer) -> SavedStyle:
        document, kinds = QDomDocument(), QgsMapLayer.StyleCategory
        layer.exportNamedStyle(document, categories=kinds.Symbology | kinds.Labeling | kinds.Diagrams | kinds.Rendering)
        return cls(document.toString())

    def postProcessLayer(self, layer: QgsVectorLayer, *_: Any) -> None:
        document = QDomDocument()
        document.setContent(self.qml)
        layer.importNamedStyle(document)
        layer.triggerRepaint()


class ScaleStyle(Style):
    """Thin and black where the line was kept as it is, a colour for each range of scale on other chords, and one for
    each model that beat them."""

    def __init__(self, models: np.ndarray, scales: np.ndarray, unit: str) -> None:
        super().__init__()
        self.models = [model for model in MODEL_COLOURS if model in models]
        scales = scales[np.isin(models, ["lattice", "free"])]
        quantiles = np.quantile(scales, np.linspace(0, 1, len(COLOURS) + 1)) if len(scales) else []
        self.edges = sorted({float(f"{edge:.2g}") for edge in quantiles})
        self.unit = unit

    def postProcessLayer(self, layer: QgsVectorLayer, *_: Any) -> None:
        root = QgsRuleBasedRenderer.Rule(None)
        root.appendChild(_rule("\"model\" = 'exact'", tr("kept as it is"), EXACT_COLOUR, 0.2))
        ranges = list(zip(self.edges, self.edges[1:])) or [(edge, edge) for edge in self.edges]
        for index, (low, high) in enumerate(ranges):
            # The edges are rounded, so the outer ranges are open.
            limits = [f'"scale" > {low}'] if index > 0 else []
            if index < len(ranges) - 1:
                limits.append(f'"scale" <= {high}')
            span = f"{low:g}" if low == high else f"{low:g} \N{EN DASH} {high:g}"
            condition = " AND ".join([OF_CHORDS, *limits])
            label = tr("scale {} {}").format(span, self.unit)
            root.appendChild(_rule(condition, label, COLOURS[index], 0.4 + 0.1 * index))
        for model in self.models:
            root.appendChild(_rule(f"\"model\" = '{model}'", model, MODEL_COLOURS[model], 0.9))
        layer.setRenderer(QgsRuleBasedRenderer(root))
        layer.triggerRepaint()
