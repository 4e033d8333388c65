"""Small amounts never wreck the map: shares, counts, caps and scales."""

import warnings

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from maps import count, land_cover, wobbly_coverage
from promises import assert_promises, hausdorff
from shapely import LineString

from mdl_gis import BudgetWarning, Cancelled, OptionError, simplify, vectorize

COVERAGE = wobbly_coverage(np.random.default_rng(1), 14)


def blob(x, radius, size):
    turn = np.linspace(0, 2 * np.pi, size, endpoint=False)
    return shapely.Polygon(
        (np.c_[np.cos(turn), np.sin(turn)].T * radius * (1 + 0.2 * np.sin(7 * turn))).T + np.array([x, 0])
    )


ISLES = shapely.MultiPolygon([blob(0, 100, 2000), *(blob(130 + 3 * n, 1, 12) for n in range(150))])


def quietly(layer, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BudgetWarning)
        return simplify(layer, **options)


@pytest.mark.parametrize("keep", [2, 0.01, 0.1])
@pytest.mark.parametrize("fit", [False, True])
def test_every_feature_keeps_most_of_its_area(keep, fit):
    for layer in COVERAGE, land_cover(np.random.default_rng(2), 60):
        assert abs(shapely.area(quietly(layer, keep=keep, fit=fit)) / shapely.area(layer) - 1).max() <= 0.21


def test_islets_do_not_starve_the_mainland_and_there_is_no_cliff():
    results = [quietly(ISLES, keep=keep) for keep in (0.3, 0.2, 0.15, 0.1, 0.03, 0.001)]
    assert max(shapely.hausdorff_distance(result.geoms[0], ISLES.geoms[0]) for result in results) < 3
    counts = np.array([count(result) for result in results])
    assert (counts[1:] <= 1.02 * counts[:-1]).all()


def test_warning_names_the_cause_at_the_callers_line():
    with pytest.warns(BudgetWarning, match="islets") as warned:
        geopandas.GeoSeries([ISLES]).mdl.simplify(keep=0.05)
    assert warned[0].filename == __file__
    lines = [LineString([(0, y), (50, y + 0.3), (99, y)]) for y in range(40)]
    with pytest.warns(BudgetWarning, match="line ends"):
        simplify(lines, keep=10)


def test_whole_number_is_a_count():
    assert 396 <= count(simplify(COVERAGE, keep=400)) <= 400
    assert count(simplify(COVERAGE, keep="400")) <= 400
    assert (simplify(COVERAGE, keep=10**6) == COVERAGE).all()


@pytest.mark.parametrize("options", [{}, {"keep": 1}, {"tolerance": 0.01}, {"fit": True}], ids=str)
def test_max_vertices_caps_each_feature(options):
    if "tolerance" in options:
        with pytest.warns(BudgetWarning, match="max_vertices allows 25.*largest deviation"):
            assert hausdorff(COVERAGE, simplify(COVERAGE, max_vertices=25, **options)).max() <= 0.01
        return
    result = simplify(COVERAGE, max_vertices=25, **options)
    assert shapely.get_num_coordinates(result).max() == 25
    assert_promises(COVERAGE, result, moved="fit" in options)


def test_heights_share_the_budget_with_the_route():
    t = np.arange(2000.0)
    heights = np.where(t < 1000, 30 * np.sin(t / 5), 0)
    track = LineString(np.c_[t, np.where(t < 1000, 0, 200 * np.sin(t / 80)), heights])
    result = simplify(track, keep=40, use_z=True)
    assert count(result) <= 40 and hausdorff([track], [result]) < 15
    assert np.ptp(shapely.get_coordinates(result, include_z=True)[:, 2]) > 59


@pytest.mark.parametrize("scale", [1000, 100_000, 1_000_000])
def test_map_scale_never_keeps_more_than_the_default(scale):
    layer = shapely.transform(land_cover(np.random.default_rng(8), 90), lambda xy: xy * 30)
    assert count(simplify(layer, crs=32633, map_scale=scale)) <= count(simplify(layer))


@pytest.mark.parametrize("size", [2000, 20_000, 200_000])
def test_tolerance_is_nearly_optimal_beyond_the_lookahead(size):
    turn = np.linspace(0, np.pi, size)
    arc = LineString(1000 * np.c_[np.cos(turn), np.sin(turn)])
    fewest = np.ceil(np.pi / (2 * np.arccos(1 - 1 / 1000))) + 1
    result = simplify(arc, tolerance=1)
    assert fewest <= count(result) <= fewest + 2 and result.distance(shapely.Point(0, 0)) >= 999 - 1e-3


def test_length_in_degrees_that_is_absurd_for_the_layer_is_refused():
    city = shapely.transform(COVERAGE, lambda xy: xy / 500 + (7, 50))
    for option in "tolerance", "max_deviation", "snap":
        with pytest.raises(OptionError, match='"10m"'):
            simplify(city, crs=4326, **{option: 10})
    assert count(simplify(city, crs=4326, tolerance=0.01)) < count(city)


@pytest.mark.parametrize("dtype", ["boolean", "category", object])
def test_missing_flag_of_a_mask_means_no(dtype):
    flags = pd.Series(np.resize([True, None, False], len(COVERAGE)), dtype=dtype)
    frame = geopandas.GeoDataFrame({"open": flags}, geometry=COVERAGE)
    assert (frame.mdl.simplify(mask="open").geometry == simplify(COVERAGE, mask=np.arange(len(flags)) % 3 == 0)).all()


def test_numpys_false_cancels():
    with pytest.raises(Cancelled):
        simplify(COVERAGE, progress=lambda done: np.float64(done) < 0.3)


@pytest.mark.parametrize("seed", range(5))
def test_fitted_mask_stays_inside_its_raster(seed):
    y, x = np.indices((60, 60))
    centres = np.random.default_rng(seed).uniform(0, 60, (6, 2))
    mask = np.any([np.hypot(x - cx, y - cy) < 11 for cx, cy in centres], axis=0).astype("uint8")
    assert vectorize(mask, nodata=0).covered_by(shapely.box(0, 0, 60, 60)).all()
