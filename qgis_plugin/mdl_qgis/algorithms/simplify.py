"""mdl:simplify"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterFeatureSink,
    QgsProperty,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ..features import Features, with_geometry, write
from ..i18n import tr
from ..report import report
from .base import Step
from .one_layer import OneLayerAlgorithm

# Listed here because GDAL's own flags are missing or wrong in some versions that QGIS is built with.
_HOLD_BOTH = {"GPKG", "SQLite", "FlatGeobuf", "OpenFileGDB", "FileGDB", "PGDUMP", "CSV", "JSONFG"}
HOLD_CURVES = {*_HOLD_BOTH, "GML"}
HOLD_M = {*_HOLD_BOTH, "ESRI Shapefile", "Parquet", "Arrow"}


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
            "For more or less than that, choose a share of the vertices, a tolerance or a map scale. To see a "
            "tolerance before you run, open Vector > MDL Simplify > Live Preview.\n"
            "With selected features only, their borders with the other features stay put."
        )

    def initAlgorithm(self, _: Any = None) -> None:
        self.add_input()
        self.addParameter(QgsProcessingParameterFeatureSink("OUTPUT", tr("Simplified")))

    def simplify(self) -> dict[str, Any]:
        layer, figures = self.simplify_input()
        if driver := self._output_driver():
            _refuse_lossy_format(driver, layer)
        schema = layer.schema.holding(figures)
        sink, destination = self.sink(schema.for_geopackage() if driver == "GPKG" else schema)
        write(
            sink,
            with_geometry(
                [layer.features[row] for row in figures.outcome.rows.tolist()],
                figures.outcome.wkb,
                figures.outcome.changed,
            ),
            len(figures.outcome.rows),
            self.step(Step.WRITE),
        )
        self.load_with(self.style, destination)
        return {"OUTPUT": destination, **report(figures.brief, figures.outcome.solved.warnings, self.feedback)}

    def _output_driver(self) -> str | None:
        """GDAL's name for the output's format, if it is a file."""
        # Not parameterAsOutputLayer, which would also ask QGIS to load one more layer.
        chosen = self.parameters.get("OUTPUT")
        if isinstance(chosen, QgsProcessingOutputLayerDefinition):
            chosen = chosen.sink
        if isinstance(chosen, QgsProperty):
            chosen, _ = chosen.valueAsString(self.context.expressionContext())
        suffix = Path(str(chosen)).suffix
        return QgsVectorFileWriter.driverForExtension(suffix) if suffix else None


def _refuse_lossy_format(driver: str, layer: Features) -> None:
    """QGIS's file writer would flatten curves and drop measures without a word."""
    if driver not in HOLD_CURVES and layer.has_curves():
        message = tr('{} cannot hold true curves: save as GeoPackage, or run "Segmentize" first.')
        raise QgsProcessingException(message.format(driver))
    if driver not in HOLD_M and QgsWkbTypes.hasM(layer.schema.wkb_type):
        message = tr('{} cannot hold M values: save as GeoPackage, or run "Drop M/Z values" first.')
        raise QgsProcessingException(message.format(driver))
