"""Borders that nearly match, slivers, crossings, and rounding of what is thinner than a cell."""

import geopandas
import numpy as np
import pytest
import shapely
from maps import count, land_cover, vertices, with_copied_borders, wobbly_coverage
from promises import assert_promises, hausdorff, sliver_area
from shapely import LineString, Polygon, box

from mdl_gis import OptionError, explain, simplify

COVERAGE = wobbly_coverage(np.random.default_rng(1), 14)


def test_trip_through_another_crs_changes_nothing():
    tidy = geopandas.GeoSeries(shapely.transform(COVERAGE, lambda xy: xy * 30 + (4e5, 6e6)), crs=32633)
    layer = tidy.copy()
    layer[1::2] = tidy[1::2].to_crs(4326).to_crs(32633)
    found = layer.mdl.explain()
    assert shapely.coverage_is_valid(found.geometry.to_numpy()) and count(found.geometry) == count(tidy.mdl.simplify())
    assert found.summary.healed > 100 and 0 < found.summary.widest_healed < 1e-6


@pytest.mark.parametrize("spoil", [lambda xy: xy.astype("f4").astype(float), lambda xy: xy.round(3)])
def test_float32_and_rounded_copies_are_joined(spoil):
    layer = COVERAGE.copy()
    layer[::2] = shapely.transform(layer[::2], spoil)
    assert shapely.coverage_is_valid(simplify(layer)) and sliver_area(simplify(layer)) < 1e-9


def test_thin_closed_sliver_goes_whatever_the_amount():
    north = Polygon([(0, 0), (4000, 0), (4400, 2), (4800, 0), (9000, 0), (9000, 5000), (0, 5000)])
    for amount in {"keep": 1}, {}, {"tolerance": 1000}:
        assert sliver_area(simplify([north, box(0, -5000, 9000, 0)], **amount)) == 0


def test_alley_is_closed_only_by_snap():
    houses = [box(0, 0, 10, 20), box(10.2, 0, 20, 20)]
    assert list(simplify(houses)) == houses
    assert shapely.union_all(simplify(houses, snap=0.3)).geom_type == "Polygon"


def test_snap_of_zero_joins_nothing():
    layer = with_copied_borders(COVERAGE, np.random.default_rng(0), 1e-6)
    assert explain(layer, snap=0).summary.healed == 0 < explain(layer).summary.healed


def test_snap_leaves_an_open_corner_alone():
    layer = [
        Polygon([(0, 0), (5, 8), (40, 90), (-90, 90), (-90, 0)]),
        Polygon([(0, 0), (-90, 0), (0, -90), (90, -40), (9, -4)]),
    ]
    assert list(simplify(layer, keep=1, snap=10)) == layer


def test_real_overlaps_stay():
    claims = [box(0, 0, 100, 100), box(60, 20, 150, 80), box(10, 10, 30, 30)]
    assert list(simplify(claims)) == list(simplify(claims, snap=2)) == claims


def test_joined_vertices_take_the_height_of_their_own_ring():
    south = Polygon([(0, 0, 0), (0, -50, 0), (100, -50, 0), (100, 0, 10)])
    north = Polygon([(0, 0, 7), (40, 0.001, 7), (100, 0, 7), (100, 50, 7), (0, 50, 7)])
    assert simplify([south, north], keep=1)[0].exterior.coords[-2] == pytest.approx((40, 0.001, 4))


def test_crossings_slide():
    x = np.arange(400.0)
    lines = [LineString(np.c_[x + shift, 9 * np.sin(x / 20 + phase)]) for shift, phase in ((0, 0), (0.3, 2))]
    result = simplify(lines, tolerance=2)
    assert_promises(lines, result)
    assert count(shapely.intersection(*result)) == count(shapely.intersection(*lines))
    assert count(result) < 1.3 * count(simplify(lines, tolerance=2, topology="none"))


def test_topology_none_frees_a_line_from_itself():
    turn = np.arange(1200) * np.pi / 60
    laps = LineString(100 * np.c_[np.cos(turn), np.sin(turn)] + np.random.default_rng(0).normal(0, 1, (1200, 2)))
    result = simplify(laps, tolerance=5, topology="none")
    assert count(result) < 125 and hausdorff([laps], [result]) <= 5


def test_overlapping_collinear_lines_gain_no_vertex():
    lines = shapely.linestrings(np.sort(np.random.default_rng(0).uniform(0, 1000, (200, 10)))[..., None] * [1, 0])
    result = simplify(lines)
    assert all(vertices(new) <= vertices(old) for old, new in zip(lines, result))


@pytest.mark.parametrize("size", [0.5, 3, 100])
@pytest.mark.parametrize("noise", [0, 0.05])
def test_rounding_always_succeeds(size, noise):
    layer = with_copied_borders(COVERAGE, np.random.default_rng(0), noise)
    found = explain(layer, precision=size, keep=1)
    assert (shapely.is_valid(found.geometry) & (shapely.area(found.geometry) > 0)).all()
    assert not (shapely.get_coordinates(found.geometry) % size).any()
    assert found.summary.vertices_after == count(found.geometry)
    assert size < 100 or found.summary.closed == len(layer)


def test_neck_thinner_than_a_cell_closes_and_keeps_heights():
    ring = [
        (0, 0),
        (9, 0),
        (9, 4.01),
        (20, 4.01),
        (20, 0),
        (29, 0),
        (29, 9),
        (20, 9),
        (20, 4.02),
        (9, 4.02),
        (9, 9),
        (0, 9),
    ]
    found = explain(Polygon([(x, y, x) for x, y in ring]), precision=1, tolerance=1)
    assert found.geometry.is_valid and found.geometry.area == 162 and found.summary.closed == 1
    x, _, z = shapely.get_coordinates(found.geometry, include_z=True).T
    assert (x == z).all()


def test_grid_that_contradicts_the_bound_names_one_that_works():
    with pytest.raises(OptionError, match=r"precision 0\.1 works"):
        simplify(COVERAGE, precision=1, tolerance=0.5)


def test_precision_in_the_unit_of_the_crs_is_taken_as_it_is():
    result = simplify(shapely.transform(COVERAGE, lambda xy: xy * 100), crs=2232, precision="5ft")
    xy = shapely.get_coordinates(result)
    assert not (xy % 5).any() and (xy % 10).any()


def test_mask_on_a_tidy_layer_joins_nothing():
    layer = land_cover(np.random.default_rng(0), 150)
    assert explain(layer, mask=shapely.Point(75, 75).buffer(50)).summary.healed == 0


def test_snap_takes_away_a_thin_spur_that_lies_over_its_neighbour():
    north = Polygon([(0, 100), (100, 100), (100, 0), (104, 100), (200, 100), (200, 200), (0, 200)])
    result = simplify([north, box(100, -100, 200, 100)], snap=5, keep=1)
    assert shapely.is_valid(result).all() and sliver_area(result) < 1e-9


@pytest.mark.parametrize("spur", [[(98, 100), (100, 0), (104, 100)], [(98, 100), (99, 0), (102, -1), (103, 100)]])
def test_snap_leaves_no_overlap_under_a_spur_that_straddles_two_neighbours(spur):
    north = Polygon([(0, 100), *spur, (200, 100), (200, 200), (0, 200)])
    result = simplify([north, box(0, -50, 100, 100), box(100, -50, 200, 100)], snap=5, keep=1)
    assert shapely.is_valid(result).all() and sliver_area(result) < 1e-9
