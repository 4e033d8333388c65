"""The style with which the segments layer loads."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from qgis.core import (
    QgsLineSymbol,
    QgsProcessingLayerPostProcessorInterface,
    QgsRuleBasedRenderer,
    QgsVectorLayer,
)

from .i18n import tr

#: From fine to coarse. They differ in lightness, and the lines in width, so hue is never the only cue.
COLOURS = ("#6baed6", "#41ab5d", "#f39c12", "#d7301f", "#54278f")
EXACT_COLOUR = "#303030"


def _rule(condition: str, label: str, colour: str, width: float) -> QgsRuleBasedRenderer.Rule:
    symbol = QgsLineSymbol.createSimple({"color": colour, "width": str(width), "capstyle": "round"})
    return QgsRuleBasedRenderer.Rule(symbol, 0, 0, condition, label)


class ScaleStyle(QgsProcessingLayerPostProcessorInterface):
    """Thin and black where the line was kept as it is, and otherwise a colour for each range of scale."""

    #: QGIS owns the C++ half of each; nothing else would keep the Python half until the layer has loaded.
    _alive: ClassVar[list[ScaleStyle]] = []

    def __init__(self, scales: np.ndarray, unit: str) -> None:
        super().__init__()
        quantiles = np.quantile(scales, np.linspace(0, 1, len(COLOURS) + 1)) if len(scales) else []
        self.edges = sorted({float(f"{edge:.2g}") for edge in quantiles})
        self.unit = unit
        self._alive.append(self)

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
            condition = " AND ".join(["\"model\" <> 'exact'", *limits])
            label = tr("scale {} {}").format(span, self.unit)
            root.appendChild(_rule(condition, label, COLOURS[index], 0.4 + 0.1 * index))
        layer.setRenderer(QgsRuleBasedRenderer(root))
        layer.triggerRepaint()
