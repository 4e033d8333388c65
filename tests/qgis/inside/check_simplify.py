"""mdl:simplify against the library, and what must survive the trip through QGIS."""

import numpy as np
import processing
import pytest
import shapely
from qgis.core import QgsProcessingException, QgsProcessingFeatureSourceDefinition, QgsVectorLayer
from qgis_layers import CRS, as_blobs, blobs, memory_layer, run, shapes

OPTIONS = [
    {},
    {"keep": "30%"},
    {"keep": 300},
    {"max_vertices": 12},
    {"snap": "1m", "topology": "layer"},
    {"tolerance": "30ft"},
    {"tolerance": 4.5},
    {"map_scale": "1:200k"},
    {"max_deviation": "6m"},
    {"fit": True},
    {"method": "split", "correlation": "auto"},
    {"resolution": 30},
    {"precision": "7m"},
    {"fix_boundary": True, "fix_ring_starts": False},
    {"topology": "feature", "threads": 1},
]
ARC = "CompoundCurve ((0 0, 1 0, 2 0), CircularString (2 0, 3 1, 4 0))"


def library(layer, **options):
    import mdl_gis

    return as_blobs(mdl_gis.simplify(shapes(layer), crs=layer.crs().authid(), **options))


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_options_give_the_librarys_result(fields, options):
    output = run("simplify", INPUT=fields, **{name.upper(): value for name, value in options.items()})["OUTPUT"]
    assert blobs(output) == library(fields, **options) != blobs(fields)


def test_polygon_that_rounding_cuts_in_two_makes_a_multipart_layer(tmp_path):
    neck = "POLYGON ((0 0, 9 0, 9 4.01, 20 4.01, 20 0, 29 0, 29 9, 20 9, 20 4.02, 9 4.02, 9 9, 0 9, 0 0))"
    layer = memory_layer(f"Polygon?crs={CRS}", neck, shapely.box(40, 0, 50, 9).wkt)
    done = run("simplify", INPUT=layer, PRECISION="1", TOLERANCE="1", OUTPUT=str(tmp_path / "out.gpkg"))
    result = shapes(QgsVectorLayer(done["OUTPUT"]))
    assert [(shape.geom_type, len(shape.geoms)) for shape in result] == [("MultiPolygon", 2), ("MultiPolygon", 1)]
    assert "lost a sliver to rounding: 1" in done["log"]


def test_fields_as_groups_and_tolerances(fields):
    values = [feature["value"] for feature in fields.getFeatures()]
    output = run("simplify", INPUT=fields, BY="value", TOLERANCE="value")["OUTPUT"]
    assert blobs(output) == library(fields, by=values, tolerance=values)


def reprojected(layer):
    parameters = {"INPUT": layer, "TARGET_CRS": "EPSG:4326", "OUTPUT": "memory:"}
    return processing.run("native:reprojectlayer", parameters)["OUTPUT"]


def test_lon_lat_is_judged_on_the_ground(fields):
    layer = reprojected(fields)
    results = run("simplify", INPUT=layer, TOLERANCE="15m")
    assert blobs(results["OUTPUT"]) == library(layer, tolerance="15m")
    assert 5 < results["LARGEST_DEVIATION"] <= 15 and results["UNIT"] == "m"


def test_barriers_in_another_crs_stay_on_their_side():
    road = memory_layer(f"LineString?crs={CRS}", "LineString (500000 0, 500050 10, 500100 0)")
    well = reprojected(memory_layer(f"Point?crs={CRS}", "Point (500050 5)", None))
    assert run("simplify", INPUT=road, TOLERANCE=20)["VERTICES_AFTER"] == 2
    assert run("simplify", INPUT=road, TOLERANCE=20, BARRIERS=well)["VERTICES_AFTER"] == 3


def test_mask(fields):
    region = shapely.box(500_005, 5_199_005, 500_405, 5_200_005)
    output = run("simplify", INPUT=fields, MASK=memory_layer(f"Polygon?crs={CRS}", region.wkt))["OUTPUT"]
    assert blobs(output) == library(fields, mask=region) != library(fields)


def test_an_empty_mask_leaves_everything(fields):
    assert blobs(run("simplify", INPUT=fields, MASK=memory_layer(f"Polygon?crs={CRS}"))["OUTPUT"]) == blobs(fields)


@pytest.mark.parametrize("how", ["selection", "filter"])
def test_part_of_a_layer_keeps_its_borders_with_the_rest(fields, how):
    import mdl_gis

    if how == "selection":
        fields.selectByExpression("value > 30")
        part = QgsProcessingFeatureSourceDefinition(fields.id(), selectedFeaturesOnly=True)
    else:
        part = QgsProcessingFeatureSourceDefinition(fields.source(), filterExpression="value > 30")
    results = run("simplify", INPUT=part)
    chosen = np.array([feature["value"] > 30 for feature in fields.getFeatures()])
    source, output = shapes(fields), shapes(results["OUTPUT"])
    assert len(output) == chosen.sum()
    assert results["VERTICES_AFTER"] < results["VERTICES_BEFORE"] == shapely.count_coordinates(source[chosen])
    assert as_blobs(output) == as_blobs(mdl_gis.simplify(source[chosen], barriers=source[~chosen]))
    rest = shapely.union_all(source[~chosen])
    assert shapely.union_all(output).intersection(rest).equals(shapely.union_all(source[chosen]).intersection(rest))


def test_an_empty_selection_gives_an_empty_layer(fields):
    output = run("simplify", INPUT=QgsProcessingFeatureSourceDefinition(fields.id(), True))["OUTPUT"]
    assert (output.featureCount(), output.fields().names()) == (0, fields.fields().names())


def test_attributes_crs_z_m_and_nulls_survive():
    layer = memory_layer(
        "LineStringZM?crs=EPSG:2232&field=big:long&field=name:string(9)&field=flag:boolean",
        ("LineStringZM (0 0 1 5, 1 0 2 6, 2 0 3 7)", 2**62 + 1, "Zürich", None),
        (None, None, None, True),
        ("LineStringZM EMPTY", 3, "", False),
    )
    output = run("simplify", INPUT=layer, TOLERANCE=1)["OUTPUT"]
    assert next(output.getFeatures()).geometry().asWkt().endswith("ZM (0 0 1 5, 2 0 3 7)")
    assert blobs(output)[1:] == blobs(layer)[1:]
    assert [f.attributes() for f in output.getFeatures()] == [f.attributes() for f in layer.getFeatures()]
    assert (output.fields(), output.crs(), output.wkbType()) == (layer.fields(), layer.crs(), layer.wkbType())


def test_invalid_features_are_kept_where_qgis_would_stop():
    layer = memory_layer("Polygon", "Polygon ((0 0, 9 9, 9 0, 0 9, 0 0))", "Polygon ((20 0, 25 0, 29 0, 29 9, 20 0))")
    results = run("simplify", INPUT=layer, TOLERANCE=1)
    assert blobs(results["OUTPUT"])[0] == blobs(layer)[0]
    assert results["VERTICES_AFTER"] == 9
    assert "defects, which are left as they are: 1" in results["log"]


def test_true_curves_stay_and_are_counted(tmp_path):
    layer = memory_layer(f"CompoundCurve?crs={CRS}", ARC)
    results = run("simplify", INPUT=layer, OUTPUT=str(tmp_path / "out.gpkg"))
    assert blobs(QgsVectorLayer(results["OUTPUT"])) == blobs(layer)
    assert "true curves, left as they are: 1" in results["log"]


@pytest.mark.parametrize(
    ("kind", "wkt", "file", "cause"),
    [
        ("CompoundCurve", ARC, "out.shp", "true curves"),
        ("LineStringM", "LineStringM (0 0 1, 1 1 2)", "out.geojson", "M"),
    ],
)
def test_a_format_that_would_lose_data_is_refused(kind, wkt, file, cause, tmp_path):
    with pytest.raises(QgsProcessingException, match=f"cannot hold {cause}"):
        run("simplify", INPUT=memory_layer(f"{kind}?crs={CRS}", wkt), OUTPUT=str(tmp_path / file))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"KEEP": "10%", "TOLERANCE": "5m"}, "at most one of"),
        ({"TOLERANCE": "5 parsec"}, "unknown unit"),
        ({"TOLERANCE": "width"}, "no column 'width'"),
        ({"KEEP": 0}, "above 0"),
    ],
)
def test_a_bad_option_is_named_and_nothing_is_written(fields, parameters, message, tmp_path):
    with pytest.raises(QgsProcessingException, match=message) as error:
        run("simplify", INPUT=fields, OUTPUT=str(tmp_path / "out.gpkg"), **parameters)
    assert "Traceback" not in str(error.value)
    assert not list(tmp_path.iterdir())


def test_an_unmet_budget_is_said_in_the_log(fields):
    assert "Most are for junctions" in run("simplify", INPUT=fields, KEEP="1%")["log"]
    assert "keep allows" not in run("simplify", INPUT=fields, KEEP="30%")["log"]
