"""Amounts, fitting, profiles, rounding, barriers, masks and several layers."""

import geopandas
import numpy as np
import pytest
import shapely
from maps import SAMPLES, count, land_cover, stairs, under, vertices, wobbly_coverage
from promises import assert_promises, hausdorff
from shapely import LineString, Point, Polygon, box

from mdl_gis import BudgetWarning, explain, simplify, simplify_layers

COVERAGE = wobbly_coverage(np.random.default_rng(1), 14)
COAST = Polygon(under(stairs()))
NOTCH = Point(17.9, 12.1)


def river(seed=0, size=3000):
    heading = 0.9 * np.sin(np.random.default_rng(seed).normal(0, 0.25, size).cumsum())
    return LineString(np.c_[np.cos(heading), np.sin(heading)].cumsum(axis=0))


def rms(source, result):
    return np.sqrt(np.mean(shapely.distance(shapely.points(source.segmentize(0.5).coords), result) ** 2))


@pytest.fixture(scope="module")
def counties():
    return geopandas.read_file(SAMPLES / "counties.gpkg")


@pytest.mark.parametrize("fit", [False, True])
@pytest.mark.parametrize(("keep", "share"), [(0.25, 0.25), ("60%", 0.6), (0.99, 0.99)])
def test_keep_is_met_from_just_below(keep, share, fit):
    assert 0 <= share * count(COVERAGE) - count(simplify(COVERAGE, keep=keep, fit=fit)) < 0.005 * count(COVERAGE)


def test_keep_of_everything_changes_nothing():
    assert (simplify(COVERAGE, keep=1) == COVERAGE).all()


def test_keep_is_spent_where_it_buys_most():
    rough, calm = river(), shapely.transform(river(1), lambda xy: xy * [1, 0.001] + [0, 9000])
    result = simplify([rough, calm], keep=0.1)
    assert count(result[0]) > 10 * count(result[1])


def test_keep_beats_douglas_peucker_and_the_fit_beats_that():
    line = river()
    peer = line.simplify(0.5, preserve_topology=False)
    share = count(peer) / count(line)
    assert rms(line, simplify(line, keep=share)) < 0.85 * rms(line, peer)
    assert rms(line, simplify(line, keep=share, fit=True)) < 0.65 * rms(line, peer)


def test_keep_below_what_nodes_need_warns_and_stays_valid():
    with pytest.warns(BudgetWarning, match="junctions and ring starts"):
        result = simplify(COVERAGE, keep=0.001)
    assert_promises(COVERAGE, result)
    assert count(result) < 0.15 * count(COVERAGE)


def test_tolerance_beats_douglas_peucker():
    line = river()
    result = simplify(line, tolerance=0.3)
    assert hausdorff([line], [result]) <= 0.3
    assert count(result) < 0.9 * count(line.simplify(0.3))


@pytest.mark.parametrize("fit", [False, True])
def test_tolerance_with_a_unit_holds_on_the_ground_in_lon_lat(fit):
    plane = "+proj=stere +lat_0=78 +lon_0=15"
    metres = geopandas.GeoSeries([river()], crs=plane).scale(10, 10, origin=(0, 0))
    result = metres.to_crs(4326).mdl.simplify(tolerance="5m", fit=fit).to_crs(plane)
    assert 4.5 < hausdorff(metres, result)[0] <= 5.01


def test_plain_tolerance_in_lon_lat_is_in_degrees():
    line = shapely.transform(river(), lambda xy: xy / 1000 + [10, 70])
    assert simplify(line, crs=4326, tolerance=0.001) == simplify(line, tolerance=0.001)


def test_units_convert_to_the_crs():
    line = river()
    assert simplify(line, crs=2232, tolerance="1m") == simplify(line, tolerance=3937 / 1200)
    assert simplify(line, crs=32633, tolerance="10 ft") == simplify(line, tolerance=3.048)


@pytest.mark.parametrize("scale", [5000, "1:5k", "1:5,000", "1/5000"])
def test_map_scale_is_a_fifth_of_a_millimetre_on_paper(scale):
    assert simplify(river(), crs=32633, map_scale=scale) == simplify(river(), tolerance=1)


def test_shared_border_takes_the_smaller_tolerance():
    frame = geopandas.GeoDataFrame({"within": np.resize([0.05, 3.0, 3.0], len(COVERAGE))}, geometry=COVERAGE)
    distance = hausdorff(COVERAGE, frame.mdl.simplify(tolerance="within").geometry)
    assert (distance <= frame["within"]).all() and distance.max() > 1


def test_max_deviation_only_caps():
    assert simplify(COAST, max_deviation=50) == simplify(COAST)
    assert hausdorff([COAST], [simplify(COAST, max_deviation=0.6)]) <= 0.6 < hausdorff([COAST], [simplify(COAST)])


def test_fit_holds_areas_and_nodes():
    layer = land_cover(np.random.default_rng(8), 90)
    change = abs(shapely.area(simplify(layer, fit=True)) / shapely.area(layer) - 1)
    assert np.median(change) < 1e-9 and np.quantile(change, 0.9) < 0.01
    assert np.quantile(abs(shapely.area(simplify(layer)) / shapely.area(layer) - 1), 0.9) > 0.05


def test_fit_finds_a_corner_between_the_samples():
    t = np.arange(0.5, 30)
    line = LineString([(0, 0), *np.c_[t, t * 0], *np.c_[t * 0 + 30, t], (30, 30)])
    corner = Point(simplify(line, tolerance=1, fit=True).coords[1])
    assert corner.distance(Point(30, 0)) < 0.03


def test_summit_on_a_straight_road_survives_with_use_z():
    x = np.arange(201.0)
    noise = np.random.default_rng(0).normal(0, 0.1, 201)
    road = LineString(np.c_[x, x * 0, 60 - abs(x - 120) / 2 + noise])
    assert count(simplify(road)) == 2
    kept = np.array(simplify(road, use_z=True).coords)
    assert len(kept) <= 8 and abs(kept[kept[:, 2].argmax(), 0] - 120) <= 1


@pytest.mark.parametrize("unit", [1, 1e-3, 1e9])
def test_stop_on_a_straight_road_survives_with_use_m(unit):
    track = shapely.from_wkt(
        "LINESTRING M (" + ", ".join(f"{x} 0 {(x + 300 * (x > 40)) * unit}" for x in range(100)) + ")"
    )
    assert [point[0] for point in simplify(track, use_m=True).coords] == [0, 40, 41, 99]


def test_precision_gives_short_numbers_and_a_sound_coverage(counties):
    result = counties.mdl.simplify(precision=0.001).geometry.to_numpy()
    assert all(len(repr(value).split(".")[1]) <= 3 for value in shapely.get_coordinates(result).ravel().tolist())
    assert shapely.coverage_is_valid(result) and shapely.is_valid(result).all()


@pytest.mark.parametrize("options", [{}, {"fit": True}, {"topology": "feature"}, {"tolerance": 4}])
def test_barrier_stays_on_its_side(options):
    result = simplify(COAST, barriers=NOTCH, **options)
    assert not result.intersects(NOTCH) and count(result) < 12


def test_barrier_on_the_border_stays_on_it_and_adds_no_vertex():
    well = Point(17.5, 12)
    result = simplify(COAST, barriers=[well])
    assert result.touches(well) and vertices(result) <= vertices(COAST)


def test_mask_region_leaves_the_outside_bit_for_bit():
    region = box(10, 10, 50, 50).difference(box(25, 0, 35, 40))
    result = simplify(COVERAGE, mask=region, tolerance=2)
    assert {point for point in vertices(COVERAGE) if not region.intersects(Point(point))} <= vertices(result)
    assert region.buffer(1e-9).covers(shapely.union_all(shapely.symmetric_difference(COVERAGE, result)))
    assert count(result) < 0.9 * count(COVERAGE)


def test_keep_under_a_mask_is_a_share_of_what_is_open():
    result = simplify([river(), shapely.affinity.translate(river(1), 0, 9000)], mask=[True, False], keep=0.1)
    assert shapely.get_num_coordinates(result).tolist() == [pytest.approx(300, abs=4), 3000]


def test_fix_boundary_changes_inner_borders_only(counties):
    sheet = counties[counties["state"] == "Kentucky"]
    result = sheet.mdl.simplify(tolerance="5km", fix_boundary=True)
    assert result.union_all().equals(sheet.union_all())
    assert count(result.geometry) < 0.8 * count(sheet.geometry)


def test_free_ring_start_is_dropped():
    ring = [(3, 0), (9, 0), (9, 5), (0, 5), (0, 0)]
    assert [count(simplify(Polygon(ring), fix_ring_starts=fixed)) for fixed in (True, False)] == [6, 5]
    assert count(simplify(shapely.LinearRing(ring), fix_ring_starts=False)) == 5


def test_topology_feature_and_by_limit_who_constrains_whom():
    alone = simplify(COAST)
    assert simplify([COAST, NOTCH], topology="feature")[0] == alone
    assert simplify([COAST, NOTCH], by=["a", "b"])[0] == alone
    assert simplify([COAST, NOTCH], by=["a", "a"])[0] != alone
    cover = land_cover(np.random.default_rng(4), 60)
    assert list(simplify(cover, topology="feature")) == [simplify(polygon) for polygon in cover]


def test_layers_stay_aligned(counties):
    states = counties.dissolve("state")
    border = shapely.line_merge(states.geometry["Kentucky"].intersection(states.geometry["Tennessee"]))
    result = simplify_layers({"counties": counties, "states": states, "border": border}, tolerance="3km")
    assert result["counties"].dissolve("state").geom_equals(result["states"]).all()
    assert result["states"].boundary["Kentucky"].covers(result["border"])
    assert count(result["border"]) < count(border)


def test_fit_lowers_the_mean_deviation():
    assert (
        explain(river(), keep=0.1, fit=True).summary.mean_deviation
        < 0.9 * explain(river(), keep=0.1).summary.mean_deviation
    )
