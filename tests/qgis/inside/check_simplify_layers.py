"""mdl:simplifylayers and the GeoPackage that it writes."""

import processing
import pytest
from qgis.core import QgsProcessingException, QgsProject, QgsVectorLayer
from qgis_layers import CRS, as_blobs, blobs, memory_layer, run, shapes

LINE = "LineString (0 0, 5 0, 9 0)"


@pytest.fixture
def target(tmp_path):
    return str(tmp_path / "out.gpkg")


def test_one_topology_and_the_results_load(fields, data, target):
    import mdl_gis

    layers = [fields, QgsVectorLayer(str(data / "regions.gpkg"), "regions")]
    processing.runAndLoadResults("mdl:simplifylayers", {"LAYERS": layers, "OUTPUT": target})
    for layer, expected in zip(layers, mdl_gis.simplify_layers([shapes(layer) for layer in layers], crs=CRS)):
        [loaded] = QgsProject.instance().mapLayersByName(f"{layer.name()} simplified")
        assert blobs(loaded) == as_blobs(expected) != blobs(layer)
        assert [f.attributes() for f in loaded.getFeatures()] == [f.attributes() for f in layer.getFeatures()]


def test_selected_features_only(target):
    both = ("LineString (0 0, 5 1, 9 0)", "LineString (0 0, 5 1, 9 0, 12 1, 15 0)")
    rivers = memory_layer(f"LineString?crs={CRS}", *both)
    rivers.selectByIds([2])
    results = run("simplifylayers", LAYERS=[rivers], SELECTED_FEATURES_ONLY=True, TOLERANCE=2, OUTPUT=target)
    [found] = shapes(QgsVectorLayer(results["OUTPUT_LAYERS"][0]))
    assert found.wkt == "LINESTRING (0 0, 5 1, 9 0, 15 0)"


def test_clashing_names_lose_nothing(target):
    definition = f"LineString?crs={CRS}&field=fid:integer&field=geom:string"
    layers = [memory_layer(definition, (LINE, 7, name), (LINE, 7, "x"), name=name) for name in ('a|"b', 'A|"B')]
    for layer, address in zip(layers, run("simplifylayers", LAYERS=layers, OUTPUT=target)["OUTPUT_LAYERS"]):
        assert [(f["fid"], f["geom"]) for f in QgsVectorLayer(address).getFeatures()] == [(7, layer.name()), (7, "x")]


@pytest.mark.parametrize("algorithm", ["simplify", "simplifylayers"])
def test_reals_reach_a_geopackage_unrounded(algorithm, target):
    layer = memory_layer(f"LineString?crs={CRS}&field=gdp:double(24,15)", (LINE, 3745000.0))
    run(algorithm, INPUT=layer, LAYERS=[layer], OUTPUT=target)
    assert next(QgsVectorLayer(target).getFeatures())["gdp"] == 3745000.0


def test_an_existing_file_keeps_its_other_layers(fields, target):
    first = run("simplifylayers", LAYERS=[fields], OUTPUT=target)["OUTPUT_LAYERS"][0]
    run("simplifylayers", LAYERS=[memory_layer(f"LineString?crs={CRS}", LINE)], OUTPUT=target)
    assert QgsVectorLayer(first).featureCount() == fields.featureCount()


def test_an_input_is_never_overwritten(fields):
    with pytest.raises(QgsProcessingException, match="holds the input layer fields"):
        run("simplifylayers", LAYERS=[fields], OUTPUT=fields.source())


def test_layers_in_different_systems_are_refused(fields, target):
    with pytest.raises(QgsProcessingException, match="roads is in WGS 84, not in"):
        run(
            "simplifylayers",
            LAYERS=[fields, memory_layer("LineString?crs=EPSG:4326", LINE, name="roads")],
            OUTPUT=target,
        )
