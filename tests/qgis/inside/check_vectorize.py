"""mdl:vectorize on the kinds of raster that QGIS can hold."""

import numpy as np
import processing
import pytest
import shapely
from osgeo import gdal, gdal_array
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer, QgsRasterRange, QgsVectorLayer
from qgis_layers import CRS, blobs, run, shapes


def raster(pixels, folder):
    gdal_array.SaveArray(np.asarray(pixels), str(folder / "pixels.tif"))
    return QgsRasterLayer(str(folder / "pixels.tif"), "pixels")


def values(results, field="value"):
    return sorted(feature[field] for feature in results["OUTPUT"].getFeatures())


def test_the_librarys_result(data, fields):
    from mdl_gis.raster.classes import Image
    from mdl_gis.raster.finishing import finished
    from mdl_gis.raster.polygons import traced

    output, dataset = run("vectorize", INPUT=str(data / "cover.tif"))["OUTPUT"], gdal.Open(str(data / "cover.tif"))
    pixels, (x, ux, vx, y, uy, vy) = dataset.ReadAsArray(), dataset.GetGeoTransform()
    image = traced(Image(pixels, pixels != 0, (ux, vx, x, uy, vy, y), None), {"crs": CRS}, 0, False, None)
    assert blobs(output) == finished(image, image.given, False).parts[0].to_list()
    assert output.crs() == fields.crs()


def test_without_a_fit_the_default_model_gives_way_to_lines(data):
    source = str(data / "cover.tif")
    lines = blobs(run("vectorize", INPUT=source, FIT=False, MODEL="line")["OUTPUT"])
    assert (
        blobs(run("vectorize", INPUT=source, FIT=False)["OUTPUT"])
        == lines
        != blobs(run("vectorize", INPUT=source)["OUTPUT"])
    )


def test_no_data_is_as_the_layer_shows_it(data):
    layer = QgsRasterLayer(str(data / "cover.tif"))
    layer.dataProvider().setUseSourceNoDataValue(1, False)
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(20, 60)])
    assert set(values(run("vectorize", INPUT=layer))) == {0, 10, 70}


@pytest.mark.parametrize(("pixels", "expected"), [([[0.5, 0.75, np.nan]], [0.5, 0.75]), ([[2**40, 1]], [1, 2**40])])
def test_classes_beyond_32_bit_integers(pixels, expected, tmp_path):
    assert values(run("vectorize", INPUT=raster(pixels, tmp_path), FIELD="class"), "class") == expected


def test_connectedness_and_a_raster_without_georeferencing(tmp_path):
    layer = raster(np.eye(2, dtype=np.uint8), tmp_path)
    results = run("vectorize", INPUT=layer)
    assert values(results) == [0, 0, 1, 1]
    assert shapely.union_all(shapes(results["OUTPUT"])).equals(shapely.from_wkt(layer.extent().asWktPolygon()))
    joined = run("vectorize", INPUT=layer, EIGHT_CONNECTEDNESS=True)
    assert values(joined) == [0, 1]
    assert shapely.is_valid(shapes(joined["OUTPUT"])).all()


def test_nothing_but_no_data(tmp_path):
    assert values(run("vectorize", INPUT=raster(np.full((3, 3), np.nan), tmp_path))) == []


def test_a_continuous_raster_or_a_missing_band_is_refused(tmp_path):
    # By path: QGIS never frees a failed run's arguments, and a raster layer that outlives GDAL crashes the exit.
    layer = raster(np.random.default_rng(0).random((20, 20)), tmp_path).source()
    with pytest.raises(QgsProcessingException, match="continuous"):
        run("vectorize", INPUT=layer)
    with pytest.raises(QgsProcessingException, match="no band 2"):
        run("vectorize", INPUT=layer, BAND=2)


def test_thresholds_give_bands(tmp_path):
    heights = raster(np.add(*np.indices((40, 40))) / 3, tmp_path)
    assert values(run("vectorize", INPUT=heights, THRESHOLD="5, 12.5")) == [5, 12.5]


def test_a_picture_has_a_class_for_each_colour(tmp_path):
    picture = np.zeros((3, 20, 20), np.uint8)
    picture[1, 5:15, 5:15] = 200
    gdal.Translate(str(tmp_path / "mask.png"), gdal_array.OpenArray(picture))
    assert values(run("vectorize", INPUT=str(tmp_path / "mask.png")), "color") == ["#000000", "#00c800"]


def legend(layer):
    return [(item.label(), item.symbol().color().name()) for item in layer.renderer().categories()]


def test_a_palette_is_the_style_of_the_result(tmp_path):
    file, table = gdal.GetDriverByName("GTiff").Create(str(tmp_path / "p.tif"), 20, 20), gdal.ColorTable()
    table.CreateColorRamp(0, (34, 139, 34), 1, (30, 100, 200))
    file.GetRasterBand(1).SetColorTable(table)
    file.GetRasterBand(1).SetCategoryNames(["Oak & <ash>", "Water"])
    file.GetRasterBand(1).WriteArray(np.tri(20, dtype=np.uint8))
    del file
    results = processing.runAndLoadResults("mdl:vectorize", {"INPUT": str(tmp_path / "p.tif"), "OUTPUT": "memory:"})
    assert legend(QgsProject.instance().mapLayer(results["OUTPUT"])) == [
        ("Oak & <ash>", "#228b22"),
        ("Water", "#1e64c8"),
    ]


def test_the_commands_geopackage_opens_in_the_palettes_colours(data):
    assert legend(QgsVectorLayer(f"{data / 'styled.gpkg'}|layername=palette")) == [("0", "#228b22"), ("1", "#1e64c8")]


def test_generalize_merges_small_patches(data):
    patches = run("vectorize", INPUT=str(data / "cover.tif"), FIT=False)["OUTPUT"]
    least = float(np.median(shapely.area(shapes(patches))))
    result = shapes(run("generalize", INPUT=patches, MIN_AREA=str(least), CLASSES="value")["OUTPUT"])
    assert len(result) < 0.7 * patches.featureCount() and shapely.area(result).min() > 0.98 * least
