"""Right angles, circles and curves against known shapes, and the contest between them."""

import os
import subprocess
import sys

import dask
import dask_geopandas
import geopandas
import numpy as np
import pytest
import rasterio.features
import shapely
from affine import Affine
from maps import count, land_cover, polygonized, vertices
from promises import assert_promises, hausdorff
from scipy import ndimage
from shapely import LineString, Point, Polygon, box
from shapely.affinity import rotate, translate

import mdl_gis.dask
from mdl_gis import OptionError, explain, simplify, vectorize

ANGLE = np.linspace(0, 2 * np.pi, 720, endpoint=False)
BARN = rotate(Polygon([(20, 20), (75, 20), (75, 45), (50, 45), (50, 70), (20, 70)]), 23)
PIVOT = Point(50.3, 49.6).buffer(37.4, quad_segs=180)
POND = Polygon(
    50 + (30 + 5 * np.sin(3 * ANGLE) + 3 * np.cos(4 * ANGLE + 1))[:, None] * np.c_[np.cos(ANGLE), np.sin(ANGLE)]
)
FIELD = Polygon([(12, 20), (70, 9), (90, 52), (47, 91), (9, 61)])
SHAPES = {"square": BARN, "arc": PIVOT, "smooth": POND}


def burnt(*shapes, side=100):
    return rasterio.features.rasterize(zip(shapes, range(1, 999)), (side, side), transform=Affine.identity())


def stairs_of(*shapes, side=100):
    labels = burnt(*shapes, side=side)
    return polygonized(labels, labels > 0)


def traced(*shapes, side=100, **options):
    return vectorize(burnt(*shapes, side=side), nodata=0, **options).sort_values("value").geometry.to_numpy()


def turns(polygon):
    edges = np.diff(shapely.get_coordinates(polygon.exterior) @ [1, 1j])
    return abs(np.angle(edges / np.roll(edges, 1), deg=True))


def error(result, truth):
    """The mean distance between their outlines."""
    return result.symmetric_difference(truth).area / truth.length


def test_building_gets_exact_right_angles_where_its_walls_meet():
    (barn,) = traced(BARN, model="square")
    assert turns(barn) == pytest.approx([90] * 6, abs=1e-4) and barn.hausdorff_distance(BARN) < 0.2


def test_corners_that_a_network_rounded_off_come_back():
    blurred = ndimage.gaussian_filter(burnt(BARN).astype(float), 1) > 0.5
    (barn,) = vectorize(blurred, nodata=0, model="square").geometry
    assert turns(barn) == pytest.approx([90] * 6, abs=1e-4) and barn.hausdorff_distance(BARN) < 0.5


def test_oblique_wall_stays_oblique():
    house = rotate(Polygon([(20, 20), (80, 20), (80, 45), (50, 70), (20, 70)]), 11)
    (result,) = traced(house, model="square")
    assert sorted(turns(result)) == pytest.approx(sorted(turns(house)), abs=1)


def test_terrace_keeps_its_shared_walls_and_one_direction():
    houses = [rotate(box(15 + 14 * k, 30, 29 + 14 * k, 60 + 6 * (k % 2)), 17, (50, 50)) for k in range(5)]
    result = traced(*houses, model="square")
    assert (
        shapely.coverage_is_valid(result) and shapely.length(shapely.intersection(result[1:], result[:-1])).min() > 29
    )
    assert shapely.hausdorff_distance(result, houses).max() < 0.3
    assert max(abs((turns(house) + 45) % 90 - 45).max() for house in result) < 1.5


def test_small_building_is_not_flattened_by_the_noise_of_its_layer():
    result = simplify([box(0, 0, 3, 2), box(9, 9, 10, 10)], model="square", resolution=1, fix_ring_starts=False)
    assert shapely.area(result) == pytest.approx([6, 1], rel=0.21) and count(result) == 10


def test_pivot_becomes_a_regular_polygon_with_its_area():
    (pivot,) = traced(PIVOT, model="arc")
    assert error(pivot, PIVOT) < 0.05 and np.ptp(turns(pivot)) < 1e-3 and 30 < count(pivot) < 60
    assert pivot.area == pytest.approx(PIVOT.area, rel=2e-3)


def test_flat_top_of_a_large_circle_is_no_frame():
    circle = Point(150, 150).buffer(130.2, quad_segs=360)
    assert error(traced(circle, side=300)[0], circle) < 0.05


def test_arcs_stand_beside_straight_runs():
    apse = rotate(box(15, 30, 60, 70) | Point(60, 50).buffer(20, quad_segs=90), 31)
    found = explain(stairs_of(apse), model="arc", fix_ring_starts=False)
    lengths = found.segments.length.groupby(found.segments["model"]).sum()
    assert lengths.to_dict() == pytest.approx({"arc": 20 * np.pi, "line": 130}, abs=9)
    assert error(found.geometry[0], apse) < 0.85 * error(simplify(stairs_of(apse), fit=True)[0], apse)


@pytest.mark.parametrize("fix_ring_starts", [True, False])
def test_curve_keeps_its_area_and_is_smooth_through_the_ring_start(fix_ring_starts):
    (stairs,) = stairs_of(POND)
    pond = simplify(stairs, model="smooth", fix_ring_starts=fix_ring_starts)
    assert pond.area == pytest.approx(stairs.area, rel=1e-9) and turns(pond).max() < 40
    assert error(pond, POND) < 0.6 * error(simplify(stairs, fit=True), POND)
    assert (pond.exterior.coords[0] == stairs.exterior.coords[0]) == fix_ring_starts


@pytest.mark.parametrize("shift", [4, 6, 7.3])
def test_curve_keeps_true_corners_and_a_straight_border(shift):
    shape = translate(POND, 0, shift) - Polygon([(0, 0), (100, 0), (100, 51), (0, 38)])
    (result,) = traced(shape, model="smooth")
    assert (turns(result) > 45).sum() == 2 and result.hausdorff_distance(shape) < 0.9
    assert np.hypot(*np.diff(result.exterior.coords, axis=0).T).max() > 0.95 * max(
        np.hypot(*np.diff(shape.exterior.coords, axis=0).T)
    )


def test_auto_gives_each_shape_its_own_model():
    shapes = [translate(shape, 100 * (k % 2), 100 * (k // 2)) for k, shape in enumerate([*SHAPES.values(), FIELD])]
    stairs = stairs_of(*shapes, side=200)
    found = explain(stairs, model="auto", fix_ring_starts=False)
    which = shapely.STRtree(shapes).nearest(shapely.point_on_surface(stairs))
    names = found.segments["model"].groupby(which[found.segments["feature"]]).unique().map(set).tolist()
    assert names[:3] == [{"square"}, {"arc"}, {"smooth"}] and names[3] <= {"line", "lattice"}
    assert found.summary.bits_after == pytest.approx(found.segments["bits"].sum())
    lines = found.plot().axes[0].lines
    assert {"square", "arc", "smooth"} <= {line.get_label() for line in lines}


def test_land_cover_is_smooth_by_default_and_lines_are_the_way_back():
    labels = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(4, 150, 150)), (0, 3, 3)).argmax(axis=0)

    def sharp(**options):
        inner = [p for p in vectorize(labels, sieve=20, **options).geometry if p.within(box(1, 1, 149, 149))]
        return np.mean(np.concatenate(list(map(turns, inner))) > 45)

    assert sharp() < 0.25 and sharp(model="line") > 0.5
    for lines_only in {"fit": False}, {"method": "split"}:
        assert vectorize(labels, **lines_only).geom_equals_exact(vectorize(labels, **lines_only, model="line"), 0).all()


def test_free_junction_moves_to_where_its_borders_meet():
    centre, rim = (50.45, 50.4), [(50 + 200 * np.cos(a), 50 + 200 * np.sin(a)) for a in (0.3, 2.2, 4.5, 0.3)]
    labels = burnt(*(Polygon([centre, a, b]) for a, b in zip(rim, rim[1:])))

    def miss(**options):
        (junction,) = set.intersection(*map(vertices, vectorize(labels, model="line", **options).geometry))
        return Point(junction).distance(Point(centre))

    assert miss() < 0.1 and miss(fix_nodes=True) > 0.5


@pytest.mark.parametrize("model", ["line", "smooth"])
def test_areas_hold_though_junctions_move(model):
    layer = land_cover(np.random.default_rng(4), 90)
    result, large = simplify(layer, model=model, fit=True, fix_nodes=False), shapely.area(layer) > 30
    assert np.median(abs(shapely.area(result) / shapely.area(layer) - 1)[large]) < 0.005
    assert shapely.union_all(result).equals(shapely.union_all(layer))


@pytest.mark.parametrize("model", SHAPES)
def test_noisy_free_vertices(model):
    ring = SHAPES[model].exterior
    xy = shapely.get_coordinates(ring.interpolate(np.arange(0, ring.length - 1, 1.5)))
    noisy = Polygon(xy + np.random.default_rng(0).normal(0, 0.15, xy.shape))
    found = explain(noisy, model=model, fix_ring_starts=False)
    assert set(found.segments["model"]) == {model} and count(found.geometry) < count(noisy)
    assert error(found.geometry, SHAPES[model]) < 0.75 * error(noisy, SHAPES[model])


@pytest.mark.parametrize("model", [*SHAPES, "auto"])
def test_drawn_shapes_stay_as_drawn(model):
    octagon, hexagon = Point(0, 0).buffer(9, quad_segs=2), Polygon(200 + 9 * np.c_[np.cos(ANGLE), np.sin(ANGLE)][::120])
    drawn = np.array([BARN, translate(FIELD, 300), octagon, hexagon, box(0, 200, 5, 205)])
    assert shapely.equals_exact(simplify(drawn, model=model), drawn, 1e-4).all()


def test_drawn_building_that_is_a_little_off_is_squared():
    house = simplify(Polygon([(0, 0), (20, 0.1), (20.1, 10), (0.05, 10.05)]), model="square")
    assert turns(house) == pytest.approx([90] * 4, abs=1e-3)


@pytest.mark.parametrize("model", ["square", "arc"])
def test_shapes_are_true_on_the_ground_in_lon_lat(model):
    metres = geopandas.GeoSeries(stairs_of(SHAPES[model]), crs="+proj=tmerc +lat_0=62 +lon_0=10")
    (result,) = metres.to_crs(4326).mdl.simplify(model=model, fix_ring_starts=False).to_crs(metres.crs)
    assert np.ptp(turns(result)) < 0.02 and error(result, SHAPES[model]) < 0.06


def test_new_vertices_take_z_and_m_from_their_place_on_the_source():
    xy = shapely.get_coordinates(stairs_of(POND))
    ring = ", ".join(f"{x} {y} {2 * x} {-y}" for x, y in xy)
    result = simplify(shapely.from_wkt(f"POLYGON ZM (({ring}))"), model="smooth")
    x, y, z, m = shapely.get_coordinates(result, include_z=True, include_m=True).T
    assert abs(z / 2 - x).max() < 1 and abs(m + y).max() < 1 and (x % 1 != 0).mean() > 0.9


def test_amounts_set_the_smoothing():
    x = np.arange(2000.0)
    line = LineString(np.c_[x, 60 * np.sin(x / 120) + 3 * np.sin(x / 7)])
    fine, coarse = (simplify(line, model="smooth", tolerance=tolerance) for tolerance in (0.5, 10))
    assert (hausdorff([line, line], [fine, coarse]) <= [0.5, 10]).all()
    trend = LineString(np.c_[x, 60 * np.sin(x / 120)])
    scaled = simplify(line, model="smooth", map_scale="1:50k", crs=32632)
    points = trend.interpolate(np.linspace(0, 1, 500), normalized=True)
    wiggles = [shapely.distance(points, result).mean() for result in (fine, coarse, scaled)]
    assert max(wiggles[1:]) < 0.6 * wiggles[0] and count(coarse) < count(fine) / 3
    kept = explain(line, model="smooth", keep=60)
    assert count(kept.geometry) <= 60 and set(kept.segments["model"]) == {"smooth"}
    assert simplify(line, model="smooth", keep=1) == line


def test_shape_that_would_pass_a_point_is_mended_only_there():
    (stairs,) = stairs_of(PIVOT)
    free = simplify(stairs, model="arc", fix_ring_starts=False)
    point = max(shapely.get_parts(stairs - free), key=lambda part: part.area).point_on_surface()
    result = simplify([stairs, point], model="arc", fix_ring_starts=False)
    assert_promises([stairs, point], result, moved=True, ends=False)
    assert len(vertices(free) - vertices(result[0])) <= 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "round"}, "model must be 'line' or 'square'"),
        ({"model": "arc", "method": "split"}, "cannot take model 'arc'"),
        ({"model": "smooth", "fit": False}, "cannot take fit=False"),
    ],
)
def test_bad_model_is_named(options, message):
    with pytest.raises(OptionError, match=message):
        simplify(BARN, **options)


@pytest.mark.parametrize("options", [{"model": "smooth"}, {"model": "auto", "fix_nodes": False}], ids=str)
def test_dask_draws_the_same_shapes_and_leaves_no_seam(options):
    layer = geopandas.GeoSeries(land_cover(np.random.default_rng(1), 150))
    with dask.config.set(scheduler="sync"):
        result = mdl_gis.dask.simplify(dask_geopandas.from_geopandas(layer, npartitions=4), **options).compute()
    assert_promises(layer, result, moved=True, ends="fix_nodes" not in options)
    assert shapely.coverage_is_valid(result.to_numpy())
    whole = layer.mdl.simplify(**options)
    assert result.symmetric_difference(whole).area.sum() < 0.3 * whole.symmetric_difference(layer).area.sum()


def test_long_edges_on_a_globe_stay_within_their_buffers():
    """Compiled code does not check its indices, and plain Python does."""
    ring = "(72, 12), (72, 27), (-12, 70), (-15, 47), (-76, 64)"
    script = f"import shapely, mdl_gis; assert mdl_gis.generalize(shapely.Polygon([{ring}]), crs=4326).is_valid"
    environment = {**os.environ, "MDL_GIS_NO_NUMBA": "1"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_a_coarse_outline_holds_its_area():
    angle = np.linspace(0, 2 * np.pi, 4000, endpoint=False)
    radius = 1000 / np.maximum(abs(np.cos(angle)), abs(np.sin(angle))) + 60 * np.sin(7.5 * angle) ** 8
    island = shapely.Polygon(np.c_[radius * np.cos(angle), radius * np.sin(angle)])
    result = mdl_gis.generalize(island, model="square", tolerance=300)
    assert len(result.exterior.coords) == 5 and result.area == pytest.approx(island.area, rel=1e-5)
