"""The model is chosen from the data: lattices of any shape, free vertices, and lon/lat on the ground."""

import geopandas
import numpy as np
import pytest
import shapely
from maps import count, land_cover, polygonized, stairs, under, vertices
from promises import assert_promises
from shapely import LineString, Polygon, affinity

from mdl_gis import explain, simplify

COVER = land_cover(np.random.default_rng(8), 90)


@pytest.mark.parametrize(
    ("matrix", "pixels"),
    [([30, 0, 0, 30], [30]), ([24, -18, 18, 24], [30]), ([10, 0, 0, 17], [10, 17]), ([1e-5, 0, 0, -1e-5], [1e-5])],
    ids=["upright", "rotated", "oblong", "tiny"],
)
def test_lattice_is_found_whatever_its_shape(matrix, pixels):
    noded = simplify(COVER, tolerance=0)
    found = explain(shapely.transform(noded, lambda xy: xy @ np.reshape(matrix, (2, 2)).T))
    assert sorted(found.summary.resolutions) == pytest.approx(pixels, rel=1e-3)
    assert count(found.geometry) == pytest.approx(count(simplify(COVER)), rel=0.03)


def test_reprojected_raster_is_healed_and_keeps_its_frame():
    metres = shapely.transform(COVER, lambda xy: xy * 30 + (420_000, 6_400_000))
    degrees = geopandas.GeoSeries(metres, crs=32633).to_crs(4326)
    found = degrees.mdl.explain()
    assert found.summary.healed > 0 and found.summary.resolutions == pytest.approx([30], rel=0.01)
    back = found.geometry.to_crs(32633).to_numpy()
    assert shapely.coverage_is_valid(back)
    assert shapely.area(back).sum() == pytest.approx(shapely.area(metres).sum(), rel=1e-6)


def test_each_source_in_one_layer_gets_its_own_pixel():
    finer = shapely.transform(COVER, lambda xy: xy / 7 - 100)
    found = explain([*COVER, *finer])
    assert sorted(found.summary.resolutions) == pytest.approx([1 / 7, 1], rel=1e-3)
    assert (found.geometry[: len(COVER)] == simplify(COVER)).all()


def test_line_that_is_half_staircase_and_half_drawn_keeps_the_drawn_corners():
    drawn = [(41.3, 29.9), (42.9, 29.1), (43.4, 30.8), (45.1, 29.7)]
    result = simplify(LineString(stairs(40, 0.7) + drawn))
    assert set(drawn) <= vertices(result) and count(result) <= 8


def test_traced_contour_with_diagonal_steps_is_a_lattice():
    x = np.arange(200)
    assert count(simplify(LineString(np.c_[x, np.round(x * 0.37)]))) <= 3


def test_short_staircase_borrows_a_lattice_only_where_it_is_beyond_doubt():
    short = LineString(stairs(4, 1, (0, 99)))
    assert simplify(short) == short
    assert simplify([short, LineString(stairs())])[0] == short
    assert count(simplify([short, LineString(stairs(120))])[0]) == 2


def test_field_edge_nearly_along_the_grid_loses_its_long_steps():
    flat = LineString(stairs(1000, 0.02, (0, 200)))
    assert count(flat) > 40 and count(simplify([flat, LineString(stairs())])[0]) <= 4


def test_jog_of_two_pixels_between_long_legs_stays():
    jog = LineString([(0, 200), (100, 200), (100, 202), (200, 202)])
    assert simplify([jog, LineString(stairs())])[0] == jog


def test_even_staircase_with_oblong_pixels_is_a_lattice():
    assert count(simplify(LineString(np.array(stairs(40, 0.5)) * [1, 1.37]))) <= 3


def test_resolution_overrides_the_estimate():
    x = np.arange(100.0)
    zigzag = LineString(np.c_[x, 3 * np.sin(x * 2.1)])
    assert count(simplify(zigzag)) > 80
    assert count(simplify(zigzag, resolution=12)) <= 3


@pytest.mark.parametrize("angle", [0, 20])
@pytest.mark.parametrize("options", [{}, {"fit": True}, {"tolerance": 5}])
def test_frame_of_a_raster_stays(angle, options):
    labels = (np.subtract(*np.indices((40, 40))) > 5).astype(int)
    labels[:2, :2], labels[-1, -4:] = 2, 3
    layer = [affinity.rotate(polygon, angle, (0, 0)) for polygon in polygonized(labels)]
    assert shapely.area(simplify(layer, **options)).sum() == pytest.approx(1600, abs=1e-9)


def test_small_patches_keep_their_area():
    result, holeless = simplify(COVER), shapely.get_num_interior_rings(COVER) == 0
    assert abs(shapely.area(result) / shapely.area(COVER) - 1)[holeless].max() < 0.3
    assert count(result) < 0.7 * count(COVER)


def square_wave(height, periods, half=16):
    x = np.arange(2 * periods + 1).repeat(2)[1:-1] * half
    return LineString(np.c_[x, np.arange(len(x)) // 2 % 2 * height])


def test_square_wave_line_has_three_regimes():
    def merged(height, periods):
        return count(simplify(square_wave(height, periods))) == 2

    assert merged(0.002, 1) and merged(0.002, 40)
    assert not merged(0.6, 1) and merged(0.6, 40)
    assert all(simplify(wave) == wave for wave in (square_wave(25, 2), square_wave(25, 40)))


def test_lon_lat_is_judged_on_the_ground():
    rng = np.random.default_rng(2)
    heading = rng.normal(0, 0.15, 2000).cumsum()
    track = LineString(np.c_[np.cos(heading), np.sin(heading)].cumsum(axis=0) * 10)
    degrees = geopandas.GeoSeries([track], crs="+proj=stere +lat_0=84 +lon_0=20").to_crs(4326)
    on_plane = count(simplify(track))
    assert count(degrees.mdl.simplify()) == pytest.approx(on_plane, rel=0.02)
    assert count(simplify(degrees[0])) != pytest.approx(on_plane, rel=0.02)


def test_cuts_along_the_antimeridian_and_the_pole_stay():
    coast = [(x, -75 + 0.01 * np.sin(x)) for x in range(-180, 181, 2)]
    cap = Polygon([*coast[40:], (180, -80), (180, -90), (0, -90), (-180, -90), (-180, -82), *coast[:40]])
    result = simplify(cap, crs=4326, tolerance="500km")
    assert {point for point in vertices(cap) if abs(point[0]) == 180 or point[1] == -90} <= vertices(result)
    assert count(result) < 12


def test_line_that_jumps_the_antimeridian_keeps_the_jump():
    line = LineString([((x + 180) % 360 - 180, x / 2 - 80) for x in np.arange(170.5, 190)])
    assert list(simplify(line, crs=4326, tolerance="4000km").coords) == [
        (170.5, 5.25),
        (179.5, 9.75),
        (-179.5, 10.25),
        (-170.5, 14.75),
    ]


def test_projected_coordinates_labelled_lon_lat_are_taken_as_they_are():
    land = Polygon([(x * 30, y * 30 + 4e6) for x, y in under(stairs())])
    assert simplify(land, crs=4326) == simplify(land)
    assert_promises([land], [simplify(land, crs=4326)])
