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

from mdl_gis.geometry.wkb import Wkb
from mdl_gis.raster import classes
from mdl_gis.raster.classes import Grid

from .. import library
from ..features import Schema, fields_for, new_feature, with_geometry, write
from ..i18n import tr
from ..parameters import advanced
from ..raster import Band, polygonize
from ..report import report
from ..worker import Progress, run_cancellably
from .base import EngineAlgorithm, Step

#: More lines than this would bury the rest of the log.
CLASSES_IN_LOG = 50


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
            "A continuous raster, such as heights, must be classified first."
        )

    def initAlgorithm(self, _: Any = None) -> None:
        self.addParameter(QgsProcessingParameterRasterLayer("INPUT", tr("Classified raster")))
        self.addParameter(QgsProcessingParameterBand("BAND", tr("Band"), 1, "INPUT"))
        sieve = tr("Sieve: merge patches of fewer pixels than")
        self.addParameter(QgsProcessingParameterNumber("SIEVE", sieve, defaultValue=0, minValue=0))
        self.addParameter(advanced(QgsProcessingParameterString("FIELD", tr("Name of the class field"), "value")))
        eight = tr("Join pixels that touch at a corner")
        self.addParameter(advanced(QgsProcessingParameterBoolean("EIGHT_CONNECTEDNESS", eight, False)))
        self.add_options(without=["by", "use_z", "use_m"], defaults=classes.DEFAULTS)
        polygons = QgsProcessing.SourceType.TypeVectorPolygon
        self.addParameter(QgsProcessingParameterFeatureSink("OUTPUT", tr("Vectorized"), polygons))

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
        classes.refuse_oversized(*self.size)
        given = self.given(self.crs)
        eight = self.parameterAsBoolean(self.parameters, "EIGHT_CONNECTEDNESS", self.context)
        counts, grid, traced, values = self._trace(eight)
        figures = self.run_engine(lambda given: classes.simplify_classes(traced, grid, given), given)

        field = self.parameterAsString(self.parameters, "FIELD", self.context)
        kind = Qgis.WkbType.MultiPolygon if eight else Qgis.WkbType.Polygon
        sink, destination = self.sink(Schema(fields_for({field: values}), kind, self.crs).holding(figures))
        features = (new_feature([value]) for value in values.tolist())
        write(
            sink,
            with_geometry(features, figures.outcome.wkb, np.ones(len(values), bool)),
            len(values),
            self.step(Step.WRITE),
        )

        areas = run_cancellably(
            lambda _: [classes.pixel_areas(wkb, grid) for wkb in (traced, figures.outcome.wkb)], self.steps
        )
        for line in classes.class_areas(counts, values, *areas)[:CLASSES_IN_LOG]:
            self.feedback.pushInfo(str(line))
        if hint := classes.sieve_hint(areas[0]):
            self.feedback.pushInfo(hint)
        return {"OUTPUT": destination, **report(figures, self.feedback)}

    def _trace(self, eight: bool) -> tuple[dict[float, int], Grid, Wkb, np.ndarray]:
        sieve = self.parameterAsInt(self.parameters, "SIEVE", self.context)
        band = self.band

        def work(progress: Progress) -> tuple[dict[float, int], Grid, Wkb, np.ndarray]:
            pixels, valid, transform = band.read()
            counts = classes.count_classes(pixels, valid)
            ranked, labels = classes.ranked(pixels, counts)
            traced, ranks = polygonize(labels, valid, transform, sieve, eight, progress)
            x, ux, vx, y, uy, vy = transform
            return counts, classes.Grid.of((ux, vx, x, uy, vy, y), labels.shape), traced, ranked[ranks]

        return run_cancellably(work, self.step(Step.READ))
