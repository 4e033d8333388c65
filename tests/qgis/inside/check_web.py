"""mdl:webmap and mdl:tiles"""

import json

import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsVectorLayer, QgsVectorTileLayer
from qgis_layers import CRS, memory_layer, run


@pytest.mark.parametrize(("name", "size"), [("map.topojson", 3200), ("map.geojson", 6000)])
def test_a_map_fits_its_size(fields, tmp_path, name, size):
    results = run("webmap", LAYERS=[fields], MAX_SIZE=f"{size / 1000}kB", OUTPUT=str(tmp_path / name))
    assert (tmp_path / name).stat().st_size <= size and results["VERTICES_AFTER"] < results["VERTICES_BEFORE"]
    written = QgsVectorLayer(results["OUTPUT"])
    assert [each["name"] for each in written.getFeatures()] == [each["name"] for each in fields.getFeatures()]
    assert written.extent().center().x() == pytest.approx(9.005, abs=0.001)


def test_topojson_holds_several_layers_and_geojson_does_not(fields, tmp_path):
    wells = memory_layer(f"Point?crs={CRS}&field=note:string", ("Point (500050 5199900)", 'a "b"\n\\'), name="wells")
    run("webmap", LAYERS=[fields, wells], CLASSES="value", MIN_AREA="1ha", OUTPUT=str(tmp_path / "map.topojson"))
    objects = json.loads((tmp_path / "map.topojson").read_bytes())["objects"]
    assert len(objects["fields"]["geometries"]) < fields.featureCount()
    assert objects["wells"]["geometries"][0]["properties"] == {"note": 'a "b"\n\\'}
    with pytest.raises(QgsProcessingException, match="one layer"):
        run("webmap", LAYERS=[fields, wells], OUTPUT=str(tmp_path / "map.geojson"))


@pytest.mark.parametrize("name", ["tiles.mbtiles", "tiles.pmtiles"])
def test_tiles_have_every_feature(fields, tmp_path, name):
    results = run("tiles", LAYERS=[fields], ZOOMS="13-15", OUTPUT=str(tmp_path / name))
    dataset = gdal.OpenEx(results["OUTPUT"], gdal.OF_VECTOR, open_options=["CLIP=NO"])
    found = {(each["mvt_id"], each["name"], each["value"]) for each in dataset.GetLayerByName("fields")}
    assert found == {(each.id(), each["name"], each["value"]) for each in fields.getFeatures()}
    assert "zoom 13:" in results["log"] and [path.name for path in tmp_path.iterdir()] == [name]
    assert name.endswith("pmtiles") or QgsVectorTileLayer(f"type=mbtiles&url={tmp_path / name}").sourceMaxZoom() == 15


@pytest.mark.parametrize(
    ("algorithm", "name", "given", "cause"),
    [("tiles", "a.mbtiles", {"ZOOMS": "9-2"}, "rising"), ("webmap", "a.topojson", {"MAX_SIZE": "99"}, "no map fits")],
)
def test_a_bad_request_leaves_the_file_whole(fields, tmp_path, algorithm, name, given, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(QgsProcessingException, match=cause):
        run(algorithm, LAYERS=[fields], OUTPUT=str(tmp_path / name), **given)
    assert (tmp_path / name).read_text() == "old"
