"""What lies around the features being simplified: barriers, the mask, and neighbours that are not selected."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
    QgsRectangle,
    QgsVectorLayerFeatureSource,
)

from . import library
from .features import Features, batches, every_feature, transformed


def geometries_in(
    crs: QgsCoordinateReferenceSystem, source: QgsProcessingFeatureSource, context: QgsProcessingContext
) -> Iterable[QgsGeometry]:
    transform = QgsCoordinateTransform(source.sourceCrs(), crs, context.transformContext())
    for feature in every_feature(source):
        yield transformed(feature.geometry(), transform, feature.id())


def reach(layers: Sequence[Features]) -> QgsRectangle:
    """Where these features can end up, with room for the vertices that `fit` and `precision` move outwards."""
    extent = QgsRectangle()
    for layer in layers:
        for feature in layer.features:
            extent.combineExtentWith(feature.geometry().boundingBox())
    return extent.buffered(max(extent.width(), extent.height()))


def unselected(whole: QgsVectorLayerFeatureSource, selection: Features, extent: QgsRectangle) -> Iterable[QgsGeometry]:
    selected = {feature.id() for feature in selection.features}
    if selected:
        nearby = whole.getFeatures(QgsFeatureRequest().setFilterRect(extent).setNoAttributes())
        yield from (feature.geometry() for feature in nearby if feature.id() not in selected)


def to_shapely(geometries: Iterable[QgsGeometry], feedback: QgsProcessingFeedback) -> np.ndarray:
    """For geometry that is never written out, so curves may be flattened."""
    library.require("shapely")
    import shapely

    shapes = []
    for batch in batches(geometries, 0, feedback):
        for geometry in batch:
            if geometry.isNull():
                continue
            geometry.convertToStraightSegment()
            shape = shapely.from_wkb(geometry.asWkb().data(), on_invalid="ignore")
            # Shapely cannot hold an unclosed ring or a one-point line.
            shapes.append(shapely.from_wkb(geometry.makeValid().asWkb().data()) if shape is None else shape)
    return np.array(shapes, object)
