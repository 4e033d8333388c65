"""mdl:vectorize"""

from __future__ import annotations

from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from mdl_gis.figures.summary import MOST_CLASS_LINES
from mdl_gis.geometry.wkb import Wkb
from mdl_gis.options import OF_ROWS
from mdl_gis.raster import classes
from mdl_gis.verbs import VECTORIZE

from .. import library
from ..features import Schema, fields_for, new_feature, with_geometry, write
from ..i18n import tr
from ..parameters import advanced
from ..raster import Band
from ..report import report
from ..style import SavedStyle
from ..worker import run_cancellably
from .base import EngineAlgorithm, Step


class Vectorize(EngineAlgorithm):
    def name(self) -> str:
        return "vectorize"

    def displayName(self) -> str:
        return tr("Vectorize classified raster")

    def tags(self) -> list[str]:
        return [*super().tags(), *tr("polygonize,raster to vector,land cover").split(",")]

    def shortDescription(self) -> str:
        return tr("Turns a classified raster into polygons without pixel steps.")

    def shortHelpString(self) -> str:
        return tr(
            "Traces the patches of a classified raster, such as land cover, and replaces their pixel steps with the "
            "shapes that explain them best: curves, right angles, circles or lines. The polygons fit together "
            "without gaps, and each carries its class. No-data pixels are left out.\n"
            "The sieve first merges patches below a given size into their neighbours. The log compares each class's "
            "area with its pixel count.\n"
            "A continuous raster, such as heights, needs a threshold, and is then traced between its pixels."
        )

    def initAlgorithm(self, _: Any = None) -> None:
        self.addParameter(QgsProcessingParameterRasterLayer("INPUT", tr("Classified raster")))
        self.addParameter(QgsProcessingParameterBand("BAND", tr("Band"), 1, "INPUT"))
        sieve = tr("Sieve: merge patches of fewer pixels than")
        self.addParameter(QgsProcessingParameterNumber("SIEVE", sieve, defaultValue=0, minValue=0))
        threshold = tr("Threshold for probabilities or heights, or several with commas")
        self.addParameter(QgsProcessingParameterString("THRESHOLD", threshold, optional=True))
        self.addParameter(advanced(QgsProcessingParameterString("FIELD", tr("Name of the class field"), "value")))
        eight = tr("Join pixels that touch at a corner")
        self.addParameter(advanced(QgsProcessingParameterBoolean("EIGHT_CONNECTEDNESS", eight, False)))
        self.add_options(without=["by", "use_z", "use_m", *OF_ROWS], defaults=VECTORIZE)
        areas = QgsProcessing.SourceType.TypeVectorPolygon
        self.addParameter(QgsProcessingParameterFeatureSink("OUTPUT", tr("Vectorized"), areas))

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        layer = self.parameterAsRasterLayer(parameters, "INPUT", context)
        number = self.parameterAsInt(parameters, "BAND", context)
        if layer is not None and layer.providerType() != "gdal":
            return False, tr("{} is not a raster file: export it as one first.").format(layer.name())
        if layer is not None and not 1 <= number <= layer.bandCount():
            return False, tr("{} has no band {}.").format(layer.name(), number)
        return super().checkParameterValues(parameters, context)

    def prepareAlgorithm(self, parameters: dict[str, Any], context: QgsProcessingContext, _: Any) -> bool:
        # A layer may only be touched here, on its own thread.
        layer = self.parameterAsRasterLayer(parameters, "INPUT", context)
        if layer is None:
            raise QgsProcessingException(self.invalidRasterError(parameters, "INPUT"))
        self.band = Band.of(layer, self.parameterAsInt(parameters, "BAND", context))
        self.crs, self.size = layer.crs(), (layer.width(), layer.height())
        return True

    def simplify(self) -> dict[str, Any]:
        library.require("shapely")
        from mdl_gis.raster import polygons
        from mdl_gis.raster.finishing import finished

        classes.refuse_oversized(*self.size)
        given = self.given(self.crs)
        eight = self.parameterAsBoolean(self.parameters, "EIGHT_CONNECTEDNESS", self.context)
        sieve, band = self.parameterAsInt(self.parameters, "SIEVE", self.context), self.band
        threshold = self.text("THRESHOLD") or None
        if threshold:
            library.require("contourpy")
        traced = run_cancellably(
            lambda _: polygons.traced(band.read(), given, sieve, eight, threshold), self.step(Step.READ)
        )
        result = run_cancellably(
            lambda progress: finished(traced, {**traced.given, "progress": progress}, True), self.step(Step.SIMPLIFY)
        )

        field, count = self.parameterAsString(self.parameters, "FIELD", self.context), len(result.rank)
        columns = traced.columns(result.rank, field)
        # Rounding may cut a polygon in two.
        in_parts = (eight and traced.stairs) or result.summary.closed
        sink, destination = self.sink(
            Schema(fields_for(columns), Qgis.WkbType.MultiPolygon if in_parts else Qgis.WkbType.Polygon, self.crs)
        )
        features = (new_feature(list(row)) for row in zip(*(column.tolist() for column in columns.values())))
        write(
            sink, with_geometry(features, Wkb.concat(result.parts), np.ones(count, bool)), count, self.step(Step.WRITE)
        )
        if style := traced.legend.style(field, columns[field]):
            self.load_with(SavedStyle(style), destination)
        for line in [*map(str, result.classes[:MOST_CLASS_LINES]), *filter(None, [result.hint])]:
            self.feedback.pushInfo(line)
        return {"OUTPUT": destination, **report(result.summary, result.warnings, self.feedback)}
