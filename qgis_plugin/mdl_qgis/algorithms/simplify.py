"""mdl:simplify"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterFeatureSink,
    QgsProperty,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ..features import Layer, with_geometry, write
from ..i18n import tr
from ..report import report
from .base import Step
from .one_layer import OneLayerAlgorithm


class Simplify(OneLayerAlgorithm):
    def name(self) -> str:
        return "simplify"

    def displayName(self) -> str:
        return tr("Simplify layer")

    def shortDescription(self) -> str:
        return tr("Simplifies lines or polygons with no tolerance to guess, and keeps their topology.")

    def shortHelpString(self) -> str:
        return tr(
            "Choose a layer and press Run. The algorithm finds the resolution of the data, and removes the vertices "
            "that only describe noise or pixel steps.\n"
            "A shared border is simplified once, so no gap or overlap appears. Nothing starts or stops crossing, "
            "and no feature is lost. Attributes, Z and M come through. Features with true curves stay as they are.\n"
            "For more or less than that, give one of: a share of the vertices, a tolerance or a map scale. "
            "A distance takes a unit (5m, 2km, 30ft), or is in the layer's units. Tolerance and max deviation may "
            "also be the name of a field.\n"
            "With selected features only, their borders with the other features stay put."
        )

    def initAlgorithm(self, _: Any = None) -> None:
        self.add_input()
        self.addParameter(QgsProcessingParameterFeatureSink("OUTPUT", tr("Simplified")))

    def simplify(self) -> dict[str, Any]:
        layer, outcome = self.simplify_input()
        self._refuse_lossy_format(layer)
        sink, destination = self.sink(layer.schema)
        write(sink, with_geometry(layer.features, outcome.wkb, outcome.changed), len(layer.wkb), self.step(Step.WRITE))
        return {"OUTPUT": destination, **report(outcome.summary, self.feedback)}

    def _refuse_lossy_format(self, layer: Layer) -> None:
        """QGIS's file writer would flatten curves and drop measures without a word."""
        # Not parameterAsOutputLayer, which would also ask QGIS to load one more layer.
        chosen = self.parameters.get("OUTPUT")
        if isinstance(chosen, QgsProcessingOutputLayerDefinition):
            chosen = chosen.sink
        if isinstance(chosen, QgsProperty):
            chosen, _ = chosen.valueAsString(self.context.expressionContext())
        suffix = Path(str(chosen)).suffix
        name = QgsVectorFileWriter.driverForExtension(suffix) if suffix else None
        if not name or (driver := gdal.GetDriverByName(name)) is None:
            return
        if not driver.GetMetadataItem("DCAP_CURVE_GEOMETRIES") and layer.has_curves():
            message = tr('{} cannot hold true curves: save as GeoPackage, or run "Segmentize" first.')
            raise QgsProcessingException(message.format(name))
        if not driver.GetMetadataItem("DCAP_MEASURED_GEOMETRIES") and QgsWkbTypes.hasM(layer.schema.wkb_type):
            message = tr('{} cannot hold M values: save as GeoPackage, or run "Drop M/Z values" first.')
            raise QgsProcessingException(message.format(name))
