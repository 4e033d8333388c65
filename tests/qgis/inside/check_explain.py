"""mdl:explain's segments and their style."""

import re

import processing
import shapely
from qgis.core import QgsProject, QgsRenderContext
from qgis_layers import memory_layer, run, shapes


def test_each_segment_lies_on_the_simplified_feature_that_it_names(fields):
    segments = run("explain", INPUT=fields)["OUTPUT"]
    simplified = shapes(run("simplify", INPUT=fields)["OUTPUT"])
    borders = dict(zip((feature.id() for feature in fields.getFeatures()), shapely.boundary(simplified)))
    assert all(borders[f["feature"]].covers(line) for f, line in zip(segments.getFeatures(), shapes(segments)))
    assert shapely.union_all(shapes(segments)).equals(shapely.union_all(list(borders.values())))


def test_the_loaded_style_draws_every_segment_once(fields):
    results = processing.runAndLoadResults("mdl:explain", {"INPUT": fields, "OUTPUT": "memory:"})
    layer = QgsProject.instance().mapLayer(results["OUTPUT"])
    renderer, context = layer.renderer(), QgsRenderContext()
    exact, *scales = [item.label() for item in renderer.legendSymbolItems()]
    assert exact == "kept as it is" and scales and all(re.fullmatch(r"scale \d.* m", label) for label in scales)
    renderer.startRender(context, layer.fields())
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        assert len(renderer.symbolsForFeature(feature, context)) == 1
    renderer.stopRender(context)


def test_an_empty_layer_has_no_segments(fields):
    results = processing.runAndLoadResults("mdl:explain", {"INPUT": memory_layer("Polygon"), "OUTPUT": "memory:"})
    assert QgsProject.instance().mapLayer(results["OUTPUT"]).featureCount() == 0


def test_segments_are_coloured_by_their_model(fields):
    results = processing.runAndLoadResults("mdl:explain", {"INPUT": fields, "MODEL": "smooth", "OUTPUT": "memory:"})
    layer = QgsProject.instance().mapLayer(results["OUTPUT"])
    assert "smooth" in layer.uniqueValues(layer.fields().indexOf("model"))
    assert "smooth" in [item.label() for item in layer.renderer().legendSymbolItems()]
