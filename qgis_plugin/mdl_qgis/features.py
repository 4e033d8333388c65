"""Features out of QGIS and back in, with their geometry as WKB."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from qgis.core import (
    NULL,
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsFeatureSource,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsJsonUtils,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QMetaType, QVariant

from mdl_gis.geometry.wkb import Wkb
from mdl_gis.options import PER_FEATURE

from .i18n import tr
from .worker import stop_if_cancelled

#: Features between two looks at Cancel.
BATCH = 1000


class Schema(NamedTuple):
    """What a sink must know beforehand."""

    fields: QgsFields
    wkb_type: Qgis.WkbType
    crs: QgsCoordinateReferenceSystem

    @classmethod
    def of(cls, source: QgsFeatureSource) -> Schema:
        return cls(source.fields(), source.wkbType(), source.sourceCrs())

    def holding(self, figures: Any) -> Schema:
        """Where rounding closes a polygon's neck, the polygon has two parts."""
        polygons = QgsWkbTypes.flatType(self.wkb_type) == Qgis.WkbType.Polygon
        return (
            self._replace(wkb_type=QgsWkbTypes.multiType(self.wkb_type)) if polygons and figures.brief.closed else self
        )

    def for_geopackage(self) -> Schema:
        """QGIS would round each real to its field's precision, which a GeoPackage does not even record."""
        fields = QgsFields()
        for field in self.fields.toList():
            field.setPrecision(0)
            fields.append(field)
        return self._replace(fields=fields)


class Features(NamedTuple):
    """A layer's features in memory."""

    schema: Schema
    features: list[QgsFeature]
    wkb: Wkb

    def columns(self, given: Mapping[str, Any]) -> dict[str, list[Any]]:
        """The values of the fields that the options name."""
        fields = self.schema.fields.names()
        named = [given[option] for option in PER_FEATURE if isinstance(given.get(option), str)]
        return {name: [_plain(feature[name]) for feature in self.features] for name in named if name in fields}

    def properties(self) -> list[dict[str, Any]]:
        """Each feature's attributes as JSON has them."""
        texts = ",".join(QgsJsonUtils.exportAttributes(feature) for feature in self.features)
        return json.loads(f"[{texts}]", strict=False, parse_constant=lambda _: None)

    def reprojected(self, crs: QgsCoordinateReferenceSystem, transforms: QgsCoordinateTransformContext) -> Features:
        """Only `wkb` moves, and its curves become straight segments."""
        transform, blobs = QgsCoordinateTransform(self.schema.crs, crs, transforms), []
        for feature in self.features:
            geometry = feature.geometry()
            geometry.convertToStraightSegment()
            blobs.append(transformed(geometry, transform, feature.id()).asWkb().data())
        return Features(self.schema._replace(crs=crs), self.features, Wkb.from_list(blobs))

    def has_curves(self) -> bool:
        return any(
            feature.hasGeometry() and feature.geometry().constGet().hasCurvedSegments() for feature in self.features
        )


def transformed(geometry: QgsGeometry, transform: QgsCoordinateTransform, number: int) -> QgsGeometry:
    try:
        geometry.transform(transform)
    except QgsCsException as error:
        names = (crs.userFriendlyIdentifier() for crs in (transform.sourceCrs(), transform.destinationCrs()))
        raise QgsProcessingException(
            tr("Feature {} cannot be reprojected from {} to {}.").format(number, *names)
        ) from error
    return geometry


def _plain(value: Any) -> Any:
    return value if isinstance(value, (int, float, str)) else None if value == NULL else repr(value)


def batches(items: Iterable[Any], total: int, feedback: QgsProcessingFeedback) -> Iterator[list[Any]]:
    """Go through `items`, reporting progress and heeding Cancel."""
    remaining, done = iter(items), 0
    while batch := list(islice(remaining, BATCH)):
        stop_if_cancelled(feedback)
        yield batch
        done += len(batch)
        feedback.setProgress(100 * done / max(total, done))


def every_feature(source: QgsProcessingFeatureSource) -> Iterable[QgsFeature]:
    """Invalid ones too: the library accepts them, where QGIS would stop or leave them out."""
    return source.getFeatures(QgsFeatureRequest(), QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks)


def read(schema: Schema, source: Iterable[QgsFeature], total: int, feedback: QgsProcessingFeedback) -> Features:
    features, blobs = [], []
    for batch in batches(source, total, feedback):
        features += batch
        blobs += [feature.geometry().asWkb().data() for feature in batch]
    return Features(schema, features, Wkb.from_list(blobs))


def with_geometry(features: Iterable[QgsFeature], wkb: Wkb, changed: np.ndarray) -> Iterator[QgsFeature]:
    """The same features, of which the changed ones take their geometry from `wkb`."""
    blobs = iter(wkb.to_list(changed))
    geometry = QgsGeometry()
    for feature, is_changed in zip(features, changed.tolist()):
        if is_changed:
            geometry.fromWkb(next(blobs))
            feature.setGeometry(geometry)
        yield feature


def fields_for(columns: Mapping[str, np.ndarray]) -> QgsFields:
    # QgsField took QVariant's types until QGIS 3.38, and Qt 6 has only QMetaType's.
    if Qgis.versionInt() >= 33800:
        whole, real, text = QMetaType.Type.LongLong, QMetaType.Type.Double, QMetaType.Type.QString
    else:
        whole, real, text = QVariant.LongLong, QVariant.Double, QVariant.String
    fields = QgsFields()
    for name, values in columns.items():
        fields.append(QgsField(name, {"i": whole, "u": whole, "f": real}.get(values.dtype.kind, text)))
    return fields


def new_feature(attributes: list[Any]) -> QgsFeature:
    feature = QgsFeature()
    feature.setAttributes(attributes)
    return feature


def write(sink: QgsFeatureSink, features: Iterable[QgsFeature], total: int, feedback: QgsProcessingFeedback) -> None:
    written = all(
        sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert) for batch in batches(features, total, feedback)
    )
    if not (written and sink.flushBuffer()):
        raise QgsProcessingException(tr("The output could not be written: {}").format(sink.lastError()))


def crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED) if crs.isValid() else None
