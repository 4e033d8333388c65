"""Classified rasters to polygons."""

import json
from xml.etree import ElementTree

import geopandas
import numpy as np
import pytest
import rasterio
import rasterio.control
import rasterio.features
import scipy.io
import scipy.ndimage
import shapely
import xarray
from rasterio import Affine

import mdl_gis
from mdl_gis import MdlError, OptionError, vectorize
from mdl_gis.cli import main

ROWS, COLUMNS = np.indices((80, 80))
DISC = np.where(np.hypot(ROWS - 39.5, COLUMNS - 39.5) < 30, 7, 2).astype("uint8")
NORTH_UP = Affine(10, 0, 500_000, 0, -10, 5_000_000)


def create(path, **profile):
    settings = {"width": 80, "height": 80, "count": 1, "dtype": "uint8", "crs": "EPSG:32632", "transform": NORTH_UP}
    return rasterio.open(path, "w", **{**settings, **profile})


@pytest.mark.parametrize("transform", [None, NORTH_UP, Affine(8, -18, 500_000, -6, -24, 5_000_000)])
def test_a_disc_comes_back_nearer_to_its_circle_than_its_pixels_were(transform):
    result = mdl_gis.vectorize(DISC, transform=transform).set_index("value")
    assert shapely.coverage_is_valid(result.geometry.values)
    to_pixels = (~(transform or Affine.identity())).to_shapely()
    disc, rest = result.affine_transform(to_pixels)[[7, 2]]
    assert len(disc.exterior.coords) < 60
    assert disc.area == pytest.approx((DISC == 7).sum(), rel=0.005)
    assert disc.union(rest).symmetric_difference(shapely.box(0, 0, 80, 80)).area < 1e-6
    circle, inside = shapely.Point(40, 40).buffer(30, 64), DISC == 7
    pixels = shapely.union_all(shapely.box(COLUMNS[inside], ROWS[inside], COLUMNS[inside] + 1, ROWS[inside] + 1))
    assert disc.symmetric_difference(circle).area < pixels.symmetric_difference(circle).area


def test_fit_is_on_unless_turned_off():
    fitted, plain = (shapely.get_coordinates(mdl_gis.vectorize(DISC, fit=fit).geometry) for fit in (None, False))
    assert (fitted % 1).any() and not (plain % 1).any()


def test_a_file_gives_its_crs_and_its_nodata(tmp_path):
    with create(tmp_path / "disc.tif", nodata=2) as file:
        file.write(DISC, 1)
    result = mdl_gis.vectorize(tmp_path / "disc.tif")
    assert result["value"].tolist() == [7] and result.crs == "EPSG:32632"
    assert result.centroid[0].distance(shapely.Point(500_400, 4_999_600)) < 3
    assert result.attrs["classes"] == [
        {
            "value": 7,
            "pixels": (DISC == 7).sum(),
            "sieved": 0,
            "area": pytest.approx(result.area[0] / 100),
            "square_metres": 100,
        }
    ]
    with rasterio.open(tmp_path / "disc.tif") as dataset:
        assert mdl_gis.vectorize(dataset).equals(result)


@pytest.mark.parametrize(
    ("pixels", "settings"),
    [(DISC, {"nodata": 2}), (np.ma.masked_equal(DISC, 2), {}), (np.where(DISC == 2, np.nan, 7), {})],
    ids=["value", "mask", "NaN"],
)
def test_nodata_is_left_out(pixels, settings):
    assert mdl_gis.vectorize(pixels, **settings)["value"].tolist() == [7]


def test_nothing_but_nodata():
    assert mdl_gis.vectorize(np.zeros((5, 5), int), nodata=0).empty


@pytest.mark.parametrize("values", [(2**53, 2**53 + 1), (0.1, 0.1 + 1e-12), (-1, 0)])
def test_values_stay_exact(values):
    assert sorted(mdl_gis.vectorize(np.where(DISC == 7, *values))["value"]) == list(values)


def test_connectivity():
    diagonal = np.eye(6, dtype=bool)
    assert mdl_gis.vectorize(diagonal)["value"].sum() == 6
    joined = mdl_gis.vectorize(diagonal, connectivity=8)
    assert len(joined) == 2 and joined.is_valid.all() and joined.area.sum() == pytest.approx(36)


def test_the_sieve_merges_specks_and_fills_small_holes():
    pixels = DISC.copy()
    pixels[40, 30:50:4], pixels[2, 2], pixels[0, 40] = 9, 0, 0
    result = mdl_gis.vectorize(pixels, sieve=2, nodata=0)
    assert sorted(result["value"]) == [2, 7] and result.contains(shapely.Point(2.5, 2.5)).any()
    assert not result.contains(shapely.Point(40.5, 0.5)).any()
    assert {row["value"]: row["sieved"] for row in result.attrs["classes"]} == {2: 1, 7: 5, 9: -5}


def test_the_sieve_removes_specks_against_nodata():
    pixels = DISC.copy()
    pixels[2, 2:5] = 7
    assert len(vectorize(pixels, nodata=2)) == 2 and len(vectorize(pixels, nodata=2, sieve=4)) == 1
    assert len(vectorize(pixels, nodata=2, min_area="0.04ha", transform=NORTH_UP, crs=32632)) == 1


def terrace(gap_width):
    """Ten houses in a row, with a closed gap in the first party wall, a hole in the third house, and an open alley."""
    houses = np.pad(np.arange(1, 11).repeat(20)[None].repeat(30, axis=0), 5)
    houses[15:21, 24 : 24 + gap_width] = houses[20, 55] = houses[:20, 105] = 0
    return houses


@pytest.mark.parametrize(
    ("width", "settings", "gaps"), [(1, {}, 1), (2, {}, 1), (3, {}, 2), (2, {"snap": 0}, 2), (2, {"model": "line"}, 2)]
)
def test_an_instance_mask_loses_only_the_thin_closed_gaps_between_its_objects(width, settings, gaps):
    houses = mdl_gis.vectorize(terrace(width), nodata=0, **settings)
    assert houses["value"].tolist() == list(range(1, 11))
    assert len(houses.union_all().interiors) == gaps
    assert sum(row["sieved"] for row in houses.attrs["classes"]) == 6 * width * (gaps == 1)


@pytest.mark.parametrize("classes", [2, 10])
def test_nodata_between_classes_stays(classes):
    twice = np.tile(terrace(1), (2, 1))
    cover = mdl_gis.vectorize(np.where(twice, twice % classes + 1, 0), nodata=0)
    assert not any(row["sieved"] for row in cover.attrs["classes"])


def test_many_labels_are_classes_but_a_surface_is_not():
    assert len(mdl_gis.vectorize(ROWS // 4 * 20 + COLUMNS // 4)) == 400
    island = np.maximum(900 - (ROWS - 40) ** 2 - (COLUMNS - 40) ** 2, 0)
    for surface in (island, np.sin(ROWS / 9) + COLUMNS / 7):
        with pytest.raises(MdlError, match="continuous"):
            mdl_gis.vectorize(surface)


def test_an_oversized_raster_is_refused_before_it_is_read(tmp_path):
    create(tmp_path / "huge.tif", width=400_000, height=400_000, sparse_ok=True, blockysize=1000).close()
    with pytest.raises(MdlError, match="400,000 x 400,000 pixels, and the limit is"):
        mdl_gis.vectorize(tmp_path / "huge.tif")


def test_several_bands_need_a_choice(tmp_path):
    with create(tmp_path / "two.tif", count=2) as file:
        file.write(np.stack([DISC, DISC + 1]))
    with pytest.raises(MdlError, match="2 bands"):
        mdl_gis.vectorize(tmp_path / "two.tif")
    with pytest.raises(OptionError, match="from 1 to 2"):
        mdl_gis.vectorize(tmp_path / "two.tif", band=3)
    assert sorted(mdl_gis.vectorize(tmp_path / "two.tif", band=2)["value"]) == [3, 8]


@pytest.mark.parametrize(
    ("raster", "settings", "cause"),
    [
        ("missing.tif", {}, "cannot read missing.tif"),
        (np.zeros((2, 3, 3)), {}, "2-D"),
        (np.array([["a"]]), {}, "numbers"),
        (DISC, {"connectivity": 6}, "connectivity"),
        (DISC, {"sieve": -1}, "sieve"),
        (DISC, {"sieve": 4, "min_area": 4}, "only one"),
        (DISC, {"threshold": "high"}, "threshold"),
        (DISC, {"transform": (0, 1, 0, 0, 0, 1)}, "transform"),
        (DISC, {"seive": 4}, "unknown option"),
    ],
)
def test_bad_input(raster, settings, cause):
    with pytest.raises(MdlError, match=cause):
        mdl_gis.vectorize(raster, **settings)


def placed_by(path, points):
    pixels = (np.subtract(*np.indices((40, 40))) > 5).astype("uint8")
    gcps = [rasterio.control.GroundControlPoint(*point) for point in points]
    with rasterio.open(path, "w", "GTiff", 40, 40, 1, dtype="uint8", gcps=gcps, crs="EPSG:32632") as file:
        file.write(pixels, 1)
    return path


def test_control_points_place_a_raster_unless_they_bend_it(tmp_path):
    corners = [(row, column, 5e5 + 10 * column, 5e6 - 10 * row) for row in (0, 40) for column in (0, 40)]
    frame = vectorize(placed_by(tmp_path / "straight.tif", corners))
    assert frame.crs == "EPSG:32632" and frame.total_bounds.tolist() == [5e5, 5e6 - 400, 5e5 + 400, 5e6]
    with pytest.raises(MdlError, match=r"control points.*gdalwarp"):
        vectorize(placed_by(tmp_path / "bent.tif", [*corners, (20, 20, 5e5 + 260, 5e6 - 200)]))


def test_netcdf_names_its_variables_and_takes_one(tmp_path, capsys):
    path = tmp_path / "two.nc"
    with scipy.io.netcdf_file(path, "w") as file:
        for name in "y", "x":
            file.createDimension(name, 20)
        for name, value in ("cover", 3), ("soil", 7):
            file.createVariable(name, "i", ("y", "x"))[:] = value
    assert main([str(tmp_path / "out.gpkg"), str(path)]) == 1
    assert f"variables cover, soil: name one, as in NETCDF:{path}:cover" in capsys.readouterr().err
    assert main([str(tmp_path / "out.gpkg"), f"NETCDF:{path}:soil"]) == 0
    assert geopandas.read_file(tmp_path / "out.gpkg", layer="soil")["value"].tolist() == [7]


def test_threshold_traces_between_the_pixels():
    distance = np.hypot(ROWS + 0.5 - 40.3, COLUMNS + 0.5 - 39.6)
    (disc,) = vectorize(1 / (1 + np.exp(distance - 21.3)), threshold=0.5).geometry
    assert disc.hausdorff_distance(shapely.Point(39.6, 40.3).buffer(21.3, 90)) < 0.05


def test_several_thresholds_give_bands_that_share_borders_and_reach_the_frame():
    heights = np.round(ROWS + 9 * np.sin(COLUMNS / 9) + 20)
    heights[30:33, 30:33] += 40
    result = vectorize(heights, threshold=[60, 0, 30], transform=NORTH_UP, crs=32632, min_area="20px")
    assert result["value"].tolist() == [0, 30, 60] and shapely.coverage_is_valid(result.geometry.values)
    assert result.union_all().equals(shapely.box(500_000, 4_999_200, 500_800, 5_000_000))


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_each_colour_of_a_picture_is_a_class(axes):
    picture = np.where(DISC[..., None] == 7, (255, 0, 16), (0, 0, 1)).astype("uint8")
    result = vectorize(picture.transpose(axes))
    assert dict(zip(result["value"], result["color"])) == {0xFF0010: "#ff0010", 1: "#000001"}


def test_xarray_brings_its_place_and_its_nodata():
    coordinates = {"y": 5_000_000 - 5 - 10 * np.arange(80), "x": 500_005 + 10 * np.arange(80)}
    coordinates["spatial_ref"] = xarray.DataArray(0, attrs={"crs_wkt": rasterio.CRS.from_epsg(32632).to_wkt()})
    data = xarray.DataArray(DISC[None], coordinates, ("band", "y", "x"), attrs={"_FillValue": 2})
    expected = vectorize(DISC, transform=NORTH_UP, crs=32632, nodata=2)
    for same in data, data.to_dataset(name="cover"), data.transpose("x", "band", "y"):
        result = vectorize(same)
        assert result.crs == expected.crs and result.geom_equals_exact(expected, 1e-6).tolist() == [True]


def test_palette_and_names_become_fields_and_a_style(tmp_path):
    with create(tmp_path / "cover.tif") as file:
        file.write(DISC // 7, 1)
        file.write_colormap(1, {0: (34, 139, 34), 1: (30, 100, 200)})
    names = "<CategoryNames><Category>Oak &amp; &lt;ash&gt;</Category><Category>Water</Category></CategoryNames>"
    (tmp_path / "cover.tif.aux.xml").write_text(
        f'<PAMDataset><PAMRasterBand band="1">{names}</PAMRasterBand></PAMDataset>'
    )
    assert main([str(tmp_path / "out.gpkg"), str(tmp_path / "cover.tif")]) == 0
    for result in vectorize(tmp_path / "cover.tif"), geopandas.read_file(tmp_path / "out.gpkg", layer="cover"):
        assert dict(zip(result["label"], result["color"])) == {"Oak & <ash>": "#228b22", "Water": "#1e64c8"}
    (style,) = geopandas.read_file(tmp_path / "out.gpkg", layer="layer_styles")["styleQML"]
    assert [item.get("label") for item in ElementTree.fromstring(style).iter("category")] == ["Oak & <ash>", "Water"]


def test_spat_reads_only_its_window(tmp_path):
    with create(
        tmp_path / "huge.tif",
        width=400_000,
        height=400_000,
        sparse_ok=True,
        tiled=True,
        blockxsize=2048,
        blockysize=2048,
        nodata=0,
    ) as file:
        file.write(DISC, 1, window=((1000, 1080), (2000, 2080)))
    box = [520_000, 4_989_200, 520_400, 4_990_000]
    assert main([str(tmp_path / "out.gpkg"), str(tmp_path / "huge.tif"), "-spat", *map(str, box)]) == 0
    assert geopandas.read_file(tmp_path / "out.gpkg").total_bounds.tolist() == box
    with pytest.raises(MdlError, match="outside the raster"):
        vectorize(tmp_path / "huge.tif", bounds=(0, 0, 1, 1))


def speckles(seed, shape=(60, 50)):
    rng = np.random.default_rng(seed)
    return scipy.ndimage.gaussian_filter(rng.normal(size=(3, *shape)), (0, *[rng.uniform(0.3, 2.5)] * 2)).argmax(axis=0)


def patches(frame):
    return sorted(zip(frame["value"], frame.area.round(6), frame.bounds.round(6).itertuples(index=False)))


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("seed", range(6))
def test_outlines_are_those_of_gdal(seed, connectivity):
    pixels = speckles(seed).astype("uint8")
    ours = vectorize(pixels, nodata=0, connectivity=connectivity, keep=1)
    theirs = geopandas.GeoDataFrame.from_features(
        {"geometry": shape, "properties": {"value": value}}
        for shape, value in rasterio.features.shapes(pixels, pixels > 0, connectivity)
    )
    assert ours.is_valid.all() and patches(ours) == patches(theirs)


@pytest.fixture
def in_strips(monkeypatch):
    def begin():
        monkeypatch.setattr("mdl_gis.raster.strips.MOST_BORDERS", 100)
        monkeypatch.setattr("mdl_gis.raster.strips.STRIP_BORDERS", 150)

    return begin


@pytest.mark.parametrize("seed", range(12))
def test_strips_are_sewn_into_the_same_patches(seed, in_strips):
    pixels, turned = speckles(seed), Affine(8, -18, 500_000, -6, -24, 5_000_000)
    given = {
        "nodata": seed % 2 - 1,
        "connectivity": 8 if seed % 3 == 0 else 4,
        "transform": (seed % 4 > 1 and turned) or None,
    }
    whole = vectorize(pixels, keep=1, **given)
    in_strips()
    assert patches(vectorize(pixels, keep=1, **given)) == patches(whole)
    for options in {}, {"fit": False}, {"tolerance": 40}:
        sewn = vectorize(pixels, **given, **options)
        assert sewn.is_valid.all() and shapely.coverage_is_valid(sewn.geometry.values)
        assert sorted(sewn["value"]) == sorted(whole["value"])
        assert shapely.get_num_interior_rings(shapely.get_parts(sewn.geometry.values)).sum() == (
            shapely.get_num_interior_rings(shapely.get_parts(whole.geometry.values)).sum()
        )


def test_a_seam_hardly_shows_and_the_command_sums_its_strips(tmp_path, capsys, in_strips):
    with create(tmp_path / "disc.tif") as file:
        file.write(DISC, 1)
    in_strips()
    assert main([str(tmp_path / "disc.gpkg"), str(tmp_path / "disc.tif"), "-where", "value = 7", "--json"]) == 0
    (disc,) = geopandas.read_file(tmp_path / "disc.gpkg").geometry
    assert disc.hausdorff_distance(shapely.Point(500_400, 4_999_600).buffer(300, 64)) < 6
    assert json.loads(capsys.readouterr().out)["features"] == 2


def test_bands_may_be_sieved_and_reprojected(tmp_path):
    with create(tmp_path / "heights.tif", dtype="float32") as file:
        file.write(scipy.ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 30, (80, 80)), 2).round(), 1)
    flags = ["--threshold=-3,0,3", "--sieve", "30", "-t_srs", "EPSG:3857"]
    assert main([str(tmp_path / "bands.gpkg"), str(tmp_path / "heights.tif"), *flags]) == 0
    bands = geopandas.read_file(tmp_path / "bands.gpkg").to_crs(32632)
    assert bands.is_valid.all() and bands.area.min() > 2900


@pytest.mark.parametrize("seed", range(4))
def test_bands_share_their_borders_exactly_and_are_valid_around_nodata(seed):
    rng = np.random.default_rng(seed)
    heights = np.where(
        rng.random((70, 70)) < 0.02, np.nan, scipy.ndimage.gaussian_filter(rng.normal(0, 90, (70, 70)), 2)
    )
    bands = vectorize(heights.round(), transform=Affine(1 / 1200, 0, 1.4, 0, -1 / 1200, 42.7), threshold=[-7, 0, 7])
    assert bands.is_valid.all() and shapely.coverage_is_valid(bands.geometry.values)
