"""The kinds of fault that users report against other simplifiers, one test for each."""

import numpy as np
import pytest
import shapely
from maps import count, polygonized, stairs, under, vertices
from promises import assert_promises
from shapely import LineString, MultiPolygon, Point, Polygon, box

from mdl_gis import explain, simplify

STAIRS = stairs(40, 0.7)
COAST = Polygon(under(STAIRS))
#: Outside the land but inside its simple outline, and the other way round.
NOTCH, CORNER = (17.9, 12.1), (18.1, 12.9)


def simple(*layer, at_most, **options):
    result = simplify(list(layer), **options)
    assert_promises(layer, result)
    assert count(result) <= at_most
    return result


def test_the_notch_and_the_corner_lie_where_the_shortcut_sweeps():
    alone = simplify(COAST)
    assert count(alone) <= 7
    assert not COAST.contains(Point(NOTCH)) and alone.contains(Point(NOTCH))
    assert COAST.contains(Point(CORNER)) and not alone.contains(Point(CORNER))


def test_island_in_a_step_stays_offshore_and_the_coast_is_mended_locally():
    simple(COAST, Point(NOTCH).buffer(0.05, quad_segs=1), at_most=16)


def test_own_island_in_a_step():
    simple(MultiPolygon([COAST, Point(NOTCH).buffer(0.05, quad_segs=1)]), at_most=16)


def test_hole_in_a_step_stays_inside():
    simple(COAST.difference(Point(CORNER).buffer(0.05, quad_segs=1)), at_most=16)


def test_points_keep_their_side():
    coast, _ = simple(COAST, shapely.multipoints([NOTCH, CORNER]), at_most=14)
    assert coast.contains(Point(CORNER)) and not coast.contains(Point(NOTCH))


def test_line_beside_an_open_line_keeps_its_side():
    line, _ = simple(LineString(STAIRS), LineString([NOTCH, (17.95, 12.2)]), at_most=10)
    assert not Polygon(under(list(line.coords))).contains(Point(NOTCH))


def test_hole_that_touches_its_shell():
    (result,) = simple(Polygon(under(STAIRS), [[(22, 5), (18, 12), (25, 8)]]), at_most=14)
    assert (18, 12) in vertices(result.exterior)


def test_two_holes_that_touch():
    small = Polygon([(18, 13), (17, 20), (10, 16)])
    simple(Polygon(box(-9, -20, 50, 40).exterior, [COAST.exterior, small.exterior]), COAST, small, at_most=36)


def test_enclave_that_starts_elsewhere_and_has_an_extra_vertex():
    ring = under(STAIRS)[:-1]
    enclave = Polygon([*ring[20:-1], (7, -12), ring[-1], *ring[:20]])
    host, result = simple(Polygon(box(-9, -20, 50, 40).exterior, [COAST.exterior]), enclave, at_most=25)
    assert vertices(host.interiors[0]) == vertices(result)


def test_t_junction_is_given_to_the_other_side_with_its_z_and_m():
    south = shapely.from_wkt("POLYGON ZM ((0 0 0 10, 0 -5 0 0, 8 -5 0 0, 8 0 4 50, 0 0 0 10))")
    result = simple(south, box(0, 0, 2, 3), box(2, 0, 8, 3), at_most=16)
    assert [2, 0, 1, 20] in shapely.get_coordinates(result[0], include_z=True, include_m=True).tolist()
    assert shapely.coverage_is_valid(shapely.force_2d(result))


def test_junctions_at_interior_vertices_are_nodes():
    road = np.c_[np.arange(60.0), np.sin(np.arange(60) * 7) * 0.004]
    side, through = LineString([road[17], (17, 9)]), LineString([(41, -7), road[41], (41.01, 7)])
    result = simple(LineString(road), side, through, at_most=9)
    assert {tuple(road[17]), tuple(road[41])} <= vertices(result[0])


def test_edge_on_which_a_line_ends_stays_and_gains_no_vertex():
    result = simple(LineString(STAIRS), LineString([(10, 25), (17.5, 12)]), at_most=9)
    assert {(17, 12), (18, 12)} <= vertices(result[0]) <= set(STAIRS)


def test_bridges_stay_crossings_and_never_become_nodes():
    over, clipping = LineString([(28.3, 30), (31.7, 5)]), LineString([(17.8, 12.6), (18.4, 13.2)])
    line, *others = simple(LineString(STAIRS), over, clipping, at_most=16)
    assert [count(line.intersection(other)) for other in others] == [1, 2]
    assert list(others) == [over, clipping]


def test_duplicates_stay_on_top_of_each_other():
    whole, copy, backward, part = simple(*map(LineString, (STAIRS, STAIRS, STAIRS[::-1], STAIRS[10:31])), at_most=22)
    assert whole == copy == backward.reverse()
    assert whole.covers(part)


def test_lens_does_not_collapse():
    x = np.arange(21.0)
    bulge = 0.01 * np.sin(x * np.pi / 20).round(9)
    upper, lower = simple(LineString(np.c_[x, bulge]), LineString(np.c_[x, -bulge]), at_most=5)
    assert not upper.equals(lower)


def test_checkerboard_and_single_pixels_stay_whole():
    labels = (np.add(*np.indices((30, 30))) > 30).astype(int)
    labels[2:6, 2:6] = np.add(*np.indices((4, 4))) % 2 + 2
    labels[25, 25] = 7
    layer = polygonized(labels)
    result = simple(*layer, at_most=count(layer) - 80)
    assert (shapely.area(result)[shapely.area(layer) == 1] == 1).all()
    assert shapely.coverage_is_valid(result)


def test_spur_and_spike_survive():
    spur = shapely.union(COAST, box(20, 10, 21, 30)).simplify(0)
    spike = LineString([(x, y + 50) for x, y in [*STAIRS[:25], (STAIRS[24][0], 40), *STAIRS[24:]]])
    result = simple(spur, spike, at_most=22)
    assert result[0].bounds == spur.bounds and result[1].bounds == spike.bounds


def test_ring_starts_in_the_middle_of_a_shared_edge():
    west, east = Polygon([(4, 1), (4, 5), (0, 5), (0, 0), (4, 0)]), Polygon([(4, 3), (4, 0), (9, 0), (9, 5), (4, 5)])
    result = simple(west, east, at_most=14)
    assert all({(4, 1), (4, 3)} <= vertices(polygon) for polygon in result)


def test_shortcut_never_runs_through_a_vertex():
    line = LineString([((k + 1) // 2, k // 2) for k in range(41)])
    simple(line, LineString([(9.5, 9.5), (5, 15)]), at_most=6)


def test_buildings_come_back_as_the_same_objects():
    ell = Polygon([(0, 0), (17.3, 0), (17.3, 6.1), (8.2, 6.1), (8.2, 14.9), (0, 14.9)])
    layer = [box(30, 0, 41.5, 7.7), ell, shapely.affinity.rotate(ell, 23, (90, 0))]
    assert all(new is old for new, old in zip(simplify(layer), layer))


@pytest.mark.parametrize("angle", [0, 16.3])
def test_densified_rectangle_keeps_its_corners_only(angle):
    rectangle = shapely.affinity.rotate(box(0, 0, 90, 55), angle)
    assert simplify(rectangle.segmentize(5)) == rectangle


def test_z_and_m_travel_with_their_vertices():
    rows = ", ".join(f"{x} {y} {k} {k * 10}" for k, (x, y) in enumerate(STAIRS))
    full = shapely.from_wkt(f"LINESTRING ZM ({rows})")
    measured = shapely.from_wkt(
        "LINESTRING M (" + ", ".join(f"{x} {y + 9} {k}" for k, (x, y) in enumerate(STAIRS)) + ")"
    )
    result = simple(LineString(STAIRS), full, measured, at_most=12)
    for x, y, z, m in shapely.get_coordinates(result[1], include_z=True, include_m=True):
        assert (x, y, m) == (*STAIRS[int(z)], z * 10)
    for x, y, m in shapely.get_coordinates(result[2], include_m=True):
        assert (x, y - 9) == STAIRS[int(m)]


def test_vertical_pipes_keep_their_first_and_last_point():
    pipe = LineString(
        [(0, 0, 0), (0, 0, 3), (0, 0, 6), (1, 0, 6), (2, 0, 6), (2, 0, 7), (2, 0, 9), (3, 0, 9), (4, 0, 9)]
    )
    upright = LineString([(9, 9, 0), (9, 9, 4)])
    result = simplify([pipe, upright])
    assert list(result[0].coords) == [(0, 0, 0), (0, 0, 6), (2, 0, 6), (2, 0, 9), (4, 0, 9)]
    assert list(result[1].coords) == list(upright.coords)


def test_missing_empty_and_nested_come_back_as_they_went_in():
    ring = shapely.LinearRing([(x + 100, y) for x, y in under(STAIRS)])
    inner = shapely.GeometryCollection([LineString(), shapely.affinity.translate(ring, 100), LineString(STAIRS)])
    multi = shapely.from_wkt(f"MULTIPOLYGON (EMPTY, {shapely.affinity.translate(COAST, 0, 99).wkt[8:]})")
    layer = [
        None,
        Polygon(),
        multi,
        Point(),
        shapely.GeometryCollection([Point(-5, 5), inner]),
        ring,
        shapely.LinearRing(),
    ]
    result = simple(*layer, at_most=30)
    assert [part.geom_type for part in result[4].geoms[1].geoms] == ["LineString", "LinearRing", "LineString"]
    assert shapely.get_geometry(result[2], 0).is_empty


def test_repeated_points_and_lines_of_no_length():
    doubled = LineString(np.repeat(STAIRS, 3, axis=0))
    dots = LineString([(50, 1)] * 2), LineString([(60, 1)] * 3), Polygon([(70, 1)] * 4)
    result = simplify([doubled, *dots])
    assert result[0] == simplify(LineString(STAIRS))
    assert [list(shapely.get_coordinates(dot)[0]) for dot in result[1:]] == [[50, 1], [60, 1], [70, 1]]


def test_bow_tie_is_held_and_counted_and_its_neighbour_is_simplified():
    bow = Polygon([(40, -12), (55, 30), (54, -9), (40, 27)])
    found = explain([bow, COAST])
    assert found.geometry[0] == bow and count(found.geometry[1]) <= 7
    assert found.features["defect"].tolist() == [True, False]


def test_ring_that_runs_out_and_back_keeps_enough_vertices():
    assert count(simplify(Polygon([(0, 0), (1, 0), (2, 0), (1, 0), (0, 0)]))) >= 4


def test_centimetres_far_from_the_origin():
    north = Polygon(under(STAIRS, 40))
    layer = shapely.transform(np.array([COAST, north, Point(NOTCH)]), lambda xy: xy / 100 + 9_876_543.21)
    assert shapely.coverage_is_valid(simple(*layer, at_most=24)[:2])


def test_negative_zero_is_zero_and_keeps_its_sign():
    line = stairs(40, 0.7, (-18, -12))
    signed = [(x or -0.0, y or -0.0) for x, y in line]
    result = simple(
        Polygon(under(line, -30)), Polygon(under(signed, 30)), LineString([(-0.0, 50), (1, 50), (2, 50)]), at_most=16
    )
    assert shapely.coverage_is_valid(result[:2])
    assert np.signbit(result[2].coords[0][0])


def test_border_a_hair_off_is_healed_and_counted():
    layer = [
        box(0, -5, 100, 0),
        Polygon([(0, 0), (40, 0.002), (40, 9), (0, 9)]),
        Polygon([(40, 0.002), (100, 0), (100, 9), (40, 9)]),
    ]
    found = explain(layer)
    assert found.summary.healed == 1
    assert shapely.union_all(found.geometry).equals(box(0, -5, 100, 9))


def test_sliver_and_parallel_gap_are_not_healed_away():
    north = Polygon([(0, 0), (40, 0.002), (100, 0), (100, 9), (0, 9)])
    sliver = [box(0, -5, 100, 0), Polygon([(0, 0), (100, 0), (40, 0.002)]), north]
    gap = [box(0, 0, 3000, 50), box(100, 51, 2000, 90)]
    for layer in sliver, gap:
        assert list(simplify(layer)) == layer
