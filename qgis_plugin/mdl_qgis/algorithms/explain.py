"""mdl:explain"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsFeature, QgsGeometry, QgsLineString, QgsProcessing, QgsProcessingParameterFeatureSink

from ..features import Schema, fields_for, new_feature, write
from ..i18n import tr
from ..report import report
from ..style import ScaleStyle
from .base import Step
from .one_layer import OneLayerAlgorithm

ENDS = ("x0", "y0", "x1", "y1")


class Explain(OneLayerAlgorithm):
    def name(self) -> str:
        return "explain"

    def displayName(self) -> str:
        return tr("Explain simplification")

    def shortDescription(self) -> str:
        return tr("Maps the model and the scale that simplifying chooses for each stretch.")

    def shortHelpString(self) -> str:
        return tr(
            'Shows what "Simplify layer" does with the same parameters, and why. The output has one line for each '
            "segment of the simplified layer, coloured by its model or by the scale at which it was observed.\n"
            "Its fields: feature (the id of a feature that uses the segment), model (exact: kept as it is; lattice: "
            "pixel steps; free: noisy vertices; or square, arc, smooth and line), scale (the source's typical "
            "distance from the segment), deviation (its largest), bits (the length of its description) and dropped "
            "(vertices removed)."
        )

    def initAlgorithm(self, _: Any = None) -> None:
        self.add_input()
        lines = QgsProcessing.SourceType.TypeVectorLine
        self.addParameter(QgsProcessingParameterFeatureSink("OUTPUT", tr("Segments"), lines))

    def simplify(self) -> dict[str, Any]:
        layer, figures = self.simplify_input("segments")
        segments = figures.segments
        columns = {name: values for name, values in segments.items() if name not in ENDS}
        columns["feature"] = np.array([feature.id() for feature in layer.features], np.int64)[segments["feature"]]
        sink, destination = self.sink(Schema(fields_for(columns), Qgis.WkbType.LineString, layer.schema.crs))
        write(sink, _features(segments, columns), len(segments["x0"]), self.step(Step.WRITE))
        self.load_with(ScaleStyle(segments["model"], segments["scale"], figures.brief.unit), destination)
        return {"OUTPUT": destination, **report(figures.brief, figures.outcome.solved.warnings, self.feedback)}


def _features(segments: dict[str, np.ndarray], columns: dict[str, np.ndarray]) -> Iterator[QgsFeature]:
    table = [*(segments[name] for name in ENDS), *columns.values()]
    for x0, y0, x1, y1, *attributes in zip(*(column.tolist() for column in table)):
        feature = new_feature(attributes)
        feature.setGeometry(QgsGeometry(QgsLineString([x0, x1], [y0, y1])))
        yield feature
