"""The INPUT of the algorithms that work on one vector layer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterFeatureSource,
    QgsVectorLayerFeatureSource,
)

from mdl_gis.options import OF_ROWS, Options
from mdl_gis.verbs import for_generalize

from ..features import Features, Schema, every_feature, read
from ..i18n import tr
from ..parameters import whole_source
from ..style import SavedStyle
from ..surroundings import reach, unselected
from .base import EngineAlgorithm, Step


class OneLayerAlgorithm(EngineAlgorithm):
    #: The input with the features that a selection, filter or limit leaves out, if one does.
    whole: QgsVectorLayerFeatureSource | None = None
    #: How the input is drawn.
    style: SavedStyle | None = None
    #: Whether features may merge or go.
    generalizes = False

    def add_input(self, defaults: Mapping[str, Any] | None = None) -> None:
        types = [QgsProcessing.SourceType.TypeVectorLine, QgsProcessing.SourceType.TypeVectorPolygon]
        self.addParameter(QgsProcessingParameterFeatureSource("INPUT", tr("Input layer"), types))
        self.add_options(() if self.generalizes else OF_ROWS, defaults)

    def prepareAlgorithm(self, parameters: dict[str, Any], context: QgsProcessingContext, _: Any) -> bool:
        # A layer may only be touched here, on its own thread.
        chosen = parameters.get("INPUT")
        layer = self.parameterAsVectorLayer({"INPUT": whole_source(chosen)}, "INPUT", context)
        if layer is None:
            return True
        self.style = SavedStyle.of(layer)
        if isinstance(chosen, QgsProcessingFeatureSourceDefinition) and (
            chosen.selectedFeaturesOnly or chosen.featureLimit >= 0 or chosen.filterExpression
        ):
            self.whole = QgsVectorLayerFeatureSource(layer)
        return True

    def simplify_input(self, *lazy: str) -> tuple[Features, Any]:
        from mdl_gis.engine.pipeline import simplify_quietly
        from mdl_gis.engine.source import Hints

        source = self.source("INPUT")
        layer = read(Schema.of(source), every_feature(source), source.featureCount(), self.step(Step.READ))
        neighbours = None if self.whole is None else unselected(self.whole, layer, reach([layer]))
        given = self.given(layer.schema.crs, neighbours)
        given, columns, rows = (
            for_generalize(given) if self.generalizes else given,
            layer.columns(given),
            self.generalizes,
        )
        return layer, self.run_engine(
            lambda given: simplify_quietly(layer.wkb, Options.parse(given, columns, rows), Hints()), given, *lazy
        )
