"""The promises on random maps, under random options."""

import os
import subprocess
import sys
import warnings

import numpy as np
import pytest
import shapely
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from maps import MAKERS, count, land_cover, network, with_copied_borders, wobbly_coverage
from promises import assert_promises, hausdorff, sliver_area

from mdl_gis import BudgetWarning, explain, simplify

layers = st.builds(lambda make, seed: make(np.random.default_rng(seed)), st.sampled_from(MAKERS), st.integers(0, 9999))
relative_amounts = st.sampled_from([{}, {"keep": 0.05}, {"keep": 0.5}, {"method": "split", "correlation": 1}])
amounts = relative_amounts | st.sampled_from(
    [{"tolerance": 0.4}, {"tolerance": 3}, {"max_deviation": 0.3}, {"keep": 0.1, "max_deviation": 1}, {"resolution": 2}]
)
extras = st.fixed_dictionaries(
    {},
    optional={
        "fit": st.just(True),
        "precision": st.sampled_from([0.001, 0.1]),
        "fix_ring_starts": st.just(False),
        "fix_boundary": st.just(True),
        "fix_nodes": st.just(False),
        "model": st.sampled_from(["square", "arc", "smooth", "auto"]),
    },
)


def explained(layer, **options):
    if options.get("method") == "split":
        options.pop("model", None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BudgetWarning)
        return explain(layer, **options)


def run(layer, **options):
    return explained(layer, **options).geometry


@settings(max_examples=250)
@given(layers, amounts, extras)
def test_promises_hold(layer, amount, extra):
    found, rounded = explained(layer, **amount, **extra), "precision" in extra
    result = found.geometry
    if found.summary.closed:
        assert rounded and (shapely.is_valid(result) & ~shapely.is_empty(result))[shapely.is_valid(layer)].all()
        return
    joined = run(layer, tolerance=0) if found.summary.healed else layer
    moved = bool(extra.keys() & {"precision", "fit", "model"})
    assert_promises(joined, result, moved=moved, ends=not extra.keys() & {"precision", "fix_ring_starts", "fix_nodes"})
    lines = shapely.get_dimensions(layer) == 1
    assert rounded or (shapely.get_num_coordinates(result) <= shapely.get_num_coordinates(layer))[lines].all()
    if bound := amount.get("tolerance", amount.get("max_deviation")):
        assert hausdorff(joined, result).max() <= bound + 1e-9


@given(st.sampled_from([land_cover, wobbly_coverage]), st.integers(0, 9999), amounts, extras)
def test_coverage_stays_edge_matched(make, seed, amount, extra):
    assert shapely.coverage_is_valid(run(make(np.random.default_rng(seed)), **amount, **extra))


@st.composite
def untidy(draw, noises):
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    tidy = wobbly_coverage(rng)
    return tidy, with_copied_borders(tidy, rng, draw(st.sampled_from(noises)))


@given(untidy([1e-13, 1e-9, 1e-5, 1e-3]), amounts, st.booleans())
def test_copies_of_a_border_leave_no_gap_or_overlap(pair, amount, fit):
    tidy, layer = pair
    result = run(layer, **amount, fit=fit)
    assert shapely.is_valid(result).all() and sliver_area(result) <= 1e-9 + sliver_area(layer) / 100
    if "method" not in amount:  # The published split is greedy, and the least move can change its count.
        assert count(result) <= 1.1 * count(run(tidy, **amount, fit=fit))


@given(untidy([1e-3, 0.03, 0.1]), amounts, st.booleans())
def test_slivers_that_are_not_joined_stay_about_as_small(pair, amount, fit):
    _, layer = pair
    assume(shapely.is_valid(layer).all())
    result = run(layer, **amount, fit=fit, snap=0)
    assert shapely.is_valid(result).all() and sliver_area(result) <= 2 * sliver_area(layer)


@given(untidy([1e-9, 1e-3, 0.03]), st.sampled_from([None, 0.2]), st.randoms())
def test_joining_is_final_and_the_same_in_any_order(pair, snap, random):
    _, layer = pair
    joined, order = run(layer, keep=1, snap=snap), random.sample(range(len(layer)), len(layer))
    assert explained(joined, keep=1, snap=snap).summary.healed == 0
    assert (run(layer[order], keep=1, snap=snap) == joined[order]).all()


@given(layers, amounts, extras, st.randoms())
def test_order_of_features_is_irrelevant(layer, amount, extra, random):
    order = random.sample(range(len(layer)), len(layer))
    assert shapely.equals_exact(run(layer[order], **amount, **extra), run(layer, **amount, **extra)[order], 1e-9).all()


@given(layers, relative_amounts, st.sampled_from([2**-20, 3, 1000]))
def test_units_are_irrelevant(layer, amount, factor):
    def scaled(geometries):
        return shapely.transform(geometries, lambda xy: xy * factor)

    assert (run(scaled(layer), **amount) == scaled(run(layer, **amount))).all()


@given(layers, st.integers(0, 9999), amounts)
def test_barriers_keep_their_side_and_masked_rows_stay(layer, seed, amount):
    rng = np.random.default_rng(seed)
    barriers, mask = network(rng), rng.random(len(layer)) < 0.7
    result = run(layer, barriers=barriers, mask=mask, snap=0, **amount)
    assert_promises([*layer, *barriers], [*result, *barriers])
    assert all(new is old for new, old in zip(result[~mask], layer[~mask]))


@pytest.mark.parametrize("options", [{}, {"fit": True}, {"keep": 0.9}, {"model": "auto", "fix_nodes": False}])
def test_thread_count_is_irrelevant(options):
    layer = land_cover(np.random.default_rng(3), 400)
    assert (simplify(layer, threads=1, **options) == simplify(layer, threads=5, **options)).all()


DIGEST = """
import hashlib, sys, warnings, numpy, shapely, maps, mdl_gis
warnings.simplefilter("ignore")
untidy = lambda rng: maps.with_copied_borders(maps.wobbly_coverage(rng), rng, 0.02)
coarse = {"max_vertices": 20, "precision": 2, "snap": 0.1}
shapes = {"model": "auto", "fix_nodes": False}
rounded = {"tolerance": 1, "precision": 0.001}
for options in {}, {"keep": 0.4, "fit": True}, rounded, {"method": "split"}, coarse, shapes:
    for make in *maps.MAKERS, untidy:
        found = mdl_gis.explain(make(numpy.random.default_rng(5)), **options)
        print(hashlib.sha1(b"".join(shapely.to_wkb(found.geometry))).hexdigest(), found.summary)
print(mdl_gis.runtime.compiler.COMPILED)
"""


def test_same_result_without_numba():
    def digest(prelude):
        paths = os.pathsep.join(sys.path)
        done = subprocess.run(
            [sys.executable, "-c", prelude + DIGEST],
            env={**os.environ, "PYTHONPATH": paths},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    *compiled, with_numba = digest("")
    *plain, without = digest("import sys; sys.modules['numba'] = None")
    assert (with_numba, without) == ("True", "False")
    assert plain == compiled


def test_small_rings_are_judged_alike_in_any_unit():
    """On a lattice a ring closes only to within rounding, which must not make its zero-length chord a shortcut."""
    layer = shapely.transform(land_cover(np.random.default_rng(2), 200), lambda xy: xy * 31.53 + 4e5)
    for unit in 0.3048, 1 / 111320:
        scaled, expected = (shapely.transform(x, lambda xy, k=unit: xy * k) for x in (layer, simplify(layer)))
        assert (simplify(scaled) == expected).all()
