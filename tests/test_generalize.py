"""What is too small or too narrow goes, classes keep their totals, and no gap opens."""

import json

import dask
import dask_geopandas
import geopandas
import numpy as np
import pytest
import rasterio.features
import shapely
from hypothesis import given
from hypothesis import strategies as st
from maps import count, land_cover, wobbly_coverage
from promises import assert_promises
from scipy import ndimage
from shapely import LineString, MultiPolygon, Point, Polygon, box

import mdl_gis.dask
from mdl_gis import GeometryError, OptionError, explain, generalize, simplify, simplify_layers, vectorize
from mdl_gis.cli import main

MAIN, ISLET = box(0, 0, 100, 100), box(110, 0, 112, 2)


def cover(seed=0, size=120):
    """Four classes, of which the last comes in small patches only."""
    noise = np.random.default_rng(seed).normal(size=(4, size, size))
    field = ndimage.gaussian_filter(noise, (0, 0.8, 0.8)) + 4 * ndimage.gaussian_filter(noise, (0, 5, 5))
    field[3] = ndimage.gaussian_filter(noise[3], 0.9) * 1.2 - 0.1
    return field.argmax(axis=0).astype("uint8")


def patches(labels):
    shapes = [{"geometry": g, "properties": {"value": int(v)}} for g, v in rasterio.features.shapes(labels)]
    return geopandas.GeoDataFrame.from_features(shapes)


def test_small_parts_and_holes_go_and_each_feature_keeps_its_largest_part():
    holed = Polygon(MAIN.exterior, [box(5, 5, 7, 7).exterior, box(20, 20, 40, 40).exterior])
    found = explain([MultiPolygon([ISLET, holed]), box(120, 0, 121, 1), None], min_area=10, keep=1)
    assert found.geometry[0].equals(MAIN - box(20, 20, 40, 40)) and found.geometry[0].geom_type == "MultiPolygon"
    assert found.geometry[1].equals(box(120, 0, 121, 1)) and found.geometry[2] is None
    summary = found.summary
    assert (summary.dropped, summary.filled, summary.vertices_before, summary.vertices_after) == (1, 1, 25, 15)


def test_part_with_neighbours_goes_to_the_one_with_the_longest_border():
    exclave = box(100, 40, 103, 44)
    west, east = MAIN, box(100, 0, 200, 100) - exclave
    result = simplify([west, east, MultiPolygon([box(300, 0, 400, 100), exclave])], min_area=20, keep=1)
    assert shapely.area(result).tolist() == [1e4, 1e4, 1e4] and shapely.coverage_is_valid(result)


def test_hole_stays_around_a_feature_that_stays():
    lake, island = box(5, 5, 8, 8), box(6, 6, 7, 7)
    for layer in [MAIN - lake, island], [MAIN - island, island]:
        assert shapely.equals(simplify(layer, min_area=20, keep=1), layer).all()
        (result,) = generalize(layer, min_area=20, keep_features=False)
        assert result.equals(MAIN)


def test_merged_border_keeps_its_heights_and_its_winding():
    big = shapely.from_wkt("POLYGON ZM ((0 0 1 5, 0 9 2 6, 9 9 3 7, 9 1 4 8, 9 0 4 9, 0 0 1 5))")
    small = shapely.from_wkt("POLYGON ZM ((9 0 4 9, 10 0 8 1, 10 1 9 2, 9 1 4 8, 9 0 4 9))")
    (result,) = generalize([big, small], min_area=2, keep_features=False, keep=1, fix_ring_starts=True)
    points = shapely.get_coordinates([result, big, small], include_z=True, include_m=True)
    assert set(map(tuple, points[:8])) == set(map(tuple, points[8:])) and not result.exterior.is_ccw


def test_layers_do_not_take_one_anothers_parts():
    upper = [MultiPolygon([box(0, 200, 50, 250), box(100, 0, 102, 2)])]
    (first,), (second,) = simplify_layers([[MAIN], upper], min_area=10, keep=1)
    assert first.equals(MAIN) and second.equals(box(0, 200, 50, 250))


@pytest.mark.parametrize("source", ["raster", "polygons"])
def test_classes_keep_their_totals_far_better_than_under_gdals_sieve(source):
    labels, least = cover(), 25
    if source == "raster":
        result = vectorize(labels, min_area="25px")
    else:
        result = patches(labels).mdl.generalize(min_area="25px", classes="value")
    totals = np.bincount(labels.ravel())
    ours = abs(np.bincount(result["value"], result.area, 4) / totals - 1).max()
    assert ours < abs(np.bincount(rasterio.features.sieve(labels, least).ravel(), minlength=4) / totals - 1).max() / 3
    assert result.area.min() > 0.98 * least and shapely.coverage_is_valid(result.geometry.values)
    assert result.is_valid.all() and result.union_all().equals(box(0, 0, 120, 120))


@given(st.sampled_from([land_cover, wobbly_coverage]), st.integers(0, 9999), st.sampled_from([2, 9, 60]), st.booleans())
def test_nothing_smaller_is_left_and_no_gap_opens_in_any_order(make, seed, least, lines):
    rng = np.random.default_rng(seed)
    layer = make(rng)
    classes, order = rng.integers(3, size=len(layer)), rng.permutation(len(layer))
    options = {"min_area": least, "keep_features": False, **({"fit": False, "tolerance": 2} if lines else {})}
    result = generalize(layer, classes=classes, **options)
    assert shapely.is_valid(result).all() and shapely.coverage_is_valid(result)
    assert shapely.area(result).min(initial=least) > 0.98 * least
    exact, shuffled = (
        generalize(layer[rows], classes=classes[rows], **{**options, "tolerance": 0}) for rows in (slice(None), order)
    )
    assert sorted(shapely.area(exact)) == pytest.approx(sorted(shapely.area(shuffled)))
    large = shapely.get_parts(shapely.union_all(layer))
    assert shapely.union_all(large[shapely.area(large) >= least]).difference(shapely.union_all(exact)).area < 1e-9


def test_merged_row_is_its_largest_member_of_the_winning_class():
    cells = [box(0, 0, 2, 1), box(2, 0, 3, 1), box(3, 0, 9, 1), box(9, 0, 30, 1)]
    frame = geopandas.GeoDataFrame({"kind": list("abab"), "name": list("wxyz")}, index=[7, 8, 9, 10], geometry=cells)
    result = frame.mdl.generalize(min_area=5, classes="kind")
    assert result["name"].to_dict() == {9: "y", 10: "z"} and result.area.tolist() == [9, 21]


def test_scale_gives_the_least_area_and_each_rule_can_be_overridden():
    islands = geopandas.GeoSeries(
        [MultiPolygon([box(0, 0, 900, 900), box(1000, 0, 1040, 40), box(1100, 0, 1160, 60)])], crs=32632
    )

    def parts(**options):
        return islands.mdl.generalize(map_scale="1:100k", **options).count_geometries()[0]

    assert [parts(), parts(min_area=0), parts(min_area="1ha"), parts(tolerance="1m")] == [2, 3, 1, 2]


@pytest.mark.parametrize("sign", [1, -1], ids=["spur", "inlet"])
def test_what_is_too_narrow_to_print_goes_unless_something_lies_in_it(sign):
    narrow = [(500, 0), (500, -300 * sign), (508, -300 * sign), (508, 0)]
    land, town = Polygon([(0, 0), *narrow, (2000, 0), (2000, 2000), (0, 2000)]), Point(504, -200 * sign)
    assert generalize(land, map_scale="1:100k", crs=32632).hausdorff_distance(box(0, 0, 2000, 2000)) < 1
    made = generalize({"land": [land], "towns": [town]}, map_scale="1:100k", crs=32632)
    assert made["land"][0].contains(town) == land.contains(town) and made["towns"][0] == town


def test_lines_and_points_keep_their_side_beside_merging_patches():
    frame, others = patches(cover(1, 60)), [LineString([(-5, 3.3), (70, 52.1)]), Point(30.4, 10.7)]
    merged = frame.mdl.generalize(min_area=20, classes="value", keep=1)
    made, kept = generalize([frame, others], min_area=20, classes="value")
    assert_promises([*merged.geometry, *others], [*made.geometry, *kept], moved=True, ends=False)


def test_area_in_lon_lat_is_on_the_ground():
    parts = MultiPolygon([box(0, 0, 1, 1), box(2, 0, 2.01, 0.01), box(2, 70, 2.01, 70.01)])
    assert len(simplify(parts, min_area="1km2", crs=4326).geoms) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_area": 5, "classes": "kind"}, "no column 'kind'"),
        ({"min_area": "5 furlongs"}, "unknown unit 'furlongs'"),
        ({"min_area": "5m"}, "unknown unit 'm'"),
        ({"min_area": "5ha"}, "needs a CRS"),
        ({"min_area": "5px"}, "no pixel grid"),
        ({"classes": [1, 2]}, "needs min_area or map_scale"),
    ],
)
def test_bad_option_is_named(options, message):
    with pytest.raises(OptionError, match=message):
        generalize([MAIN, ISLET], **options)


def test_simplify_keeps_every_row():
    with pytest.raises(OptionError, match="use generalize"):
        simplify([MAIN, ISLET], min_area=9, keep_features=False)


@pytest.mark.parametrize(
    "other", [box(50, 50, 150, 150), box(10, 10, 20, 20), MAIN], ids=["across", "inside", "the same"]
)
def test_classes_refuse_overlapping_polygons(other):
    with pytest.raises(GeometryError, match="features 0 and 1 do"):
        generalize([MAIN, other], min_area=5, classes=[1, 2])


@pytest.mark.parametrize(
    ("source", "target"), [("gpkg", "gpkg"), ("geojson", "geojson"), ("geojson", "shp"), ("parquet", "parquet")]
)
def test_command_drops_the_merged_rows_and_reports_each_class(source, target, tmp_path, capsys):
    frame = patches(cover(2, 60)).set_crs(32632).reset_index(names="number")
    frame.geometry = frame.scale(30, 30, origin=(0, 0))
    source, target = tmp_path / f"in.{source}", tmp_path / f"out.{target}"
    (frame.to_parquet if source.suffix == ".parquet" else frame.to_file)(source)
    flags = [str(target), str(source), "--generalize", "--map-scale", "1:100k", "--classes", "value"]
    assert main(flags) == 0
    result = (geopandas.read_parquet if target.suffix == ".parquet" else geopandas.read_file)(target)
    expected = frame.mdl.generalize(map_scale="1:100k", classes="value")
    assert result["number"].tolist() == expected["number"].tolist() and len(result) < len(frame) / 3
    assert result.area.tolist() == pytest.approx(expected.area.tolist())
    said = capsys.readouterr().err
    assert f"Class 0: {frame.area[frame['value'] == 0].sum() / 1e4:,.2f} -> " in said and "small parts merged" in said
    assert main([*flags, "-overwrite", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["merged"] == len(frame) - len(result)


def test_dask_generalizes_but_refuses_to_remove():
    layer = geopandas.GeoSeries(land_cover(np.random.default_rng(1), 60), crs=32632)
    lazy = dask_geopandas.from_geopandas(layer, npartitions=2)
    with pytest.raises(OptionError, match="with Dask, min_area"):
        mdl_gis.dask.generalize(lazy, map_scale=5000)
    with dask.config.set(scheduler="sync"):
        result = lazy.mdl.generalize(map_scale=5000, min_area=0).compute()
    assert shapely.coverage_is_valid(result.to_numpy()) and count(result) != count(layer)


def test_a_figure_of_eight_is_not_small_because_its_loops_cancel():
    eight = shapely.from_wkt("MULTIPOLYGON (((0 0, 9 9, 9 0, 0 9, 0 0)), ((20 0, 21 0, 21 1, 20 0)))")
    assert generalize(eight, min_area=3).bounds[:2] == (0, 0)
