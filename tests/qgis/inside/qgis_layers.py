"""Small layers in, Shapely geometries out."""

import processing
import shapely
from qgis.core import QgsFeature, QgsGeometry, QgsProcessingFeedback, QgsVectorLayer

CRS = "EPSG:32632"


def memory_layer(definition, *rows, name="scratch"):
    """Each row is WKT or None, alone or followed by attributes."""
    layer = QgsVectorLayer(definition, name, "memory")
    for row in rows:
        wkt, *attributes = row if isinstance(row, tuple) else (row,)
        feature = QgsFeature(layer.fields())
        feature.setAttributes(attributes)
        feature.setGeometry(QgsGeometry.fromWkt(wkt) if wkt else QgsGeometry())
        assert layer.dataProvider().addFeature(feature)
    return layer


def blobs(layer):
    return [feature.geometry().asWkb().data() or None for feature in layer.getFeatures()]


def shapes(layer):
    return shapely.from_wkb(blobs(layer))


def as_blobs(geometries):
    return list(shapely.to_wkb(geometries, flavor="iso"))


def run(algorithm, **parameters):
    feedback = QgsProcessingFeedback()
    results = processing.run(f"mdl:{algorithm}", {"OUTPUT": "memory:", **parameters}, feedback=feedback)
    return {**results, "log": feedback.textLog()}
