"""The searches against brute force, and on shapes that would make a naive one quadratic."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from maps import count
from shapely import LineString, Point

from mdl_gis import explain, simplify
from mdl_gis.topology.predicates import side


def offsets(xy, i, j):
    (dx, dy), (x, y) = xy[j] - xy[i], (xy[i : j + 1] - xy[i]).T
    return (dx * y - dy * x) / math.hypot(dx, dy)


def distances(xy, i, j):
    return shapely.distance(shapely.points(xy[i + 1 : j]), LineString(xy[[i, j]]))


def free_bits(xy, i, j):
    """docs/method.md, written out again."""
    steps, dropped = np.hypot(*np.diff(xy, axis=0).T), j - i - 1
    if not dropped:
        return 11
    if (distances(xy, i, j) > np.sqrt(steps[i : j - 1] * steps[i + 1 : j]) / 2).any():
        return math.inf
    sigma, cell = np.sqrt((offsets(xy, i, j) ** 2).sum() / dropped), np.exp(np.log(steps[i:j]).mean()) / 32
    noise = math.log2(max(math.sqrt(2 * math.pi * math.e) * sigma / cell, 1))
    return 13 + math.log2(dropped) + dropped * (5 + noise) + 32 / len(xy) * (noise > 0)


def lattice_bits(xy, i, j):
    if (distances(xy, i, j) > 2.47).any():
        return math.inf
    steps, y = np.hypot(*np.diff(xy[i : j + 1], axis=0).T), offsets(xy, i, j)
    variance = np.average((y[1:] ** 2 + y[1:] * y[:-1] + y[:-1] ** 2) / 3, weights=steps)
    pixels = 4 / math.pi * math.dist(xy[i], xy[j])
    samples = min(pixels, 6 * (j - i))
    return 17 + (samples * math.log2(1 + 24 * variance) + (pixels - samples) * math.log2(max(8 * variance, 1))) / 2


def cheapest(xy, cost):
    last = len(xy) - 1
    table = {pair: cost(xy, *pair) for pair in itertools.combinations(range(len(xy)), 2)}
    choices = (inner for size in range(last) for inner in itertools.combinations(range(1, last), size))
    return min(sum(table[pair] for pair in itertools.pairwise((0, *inner, last))) for inner in choices)


def cost_of(result, xy, cost):
    kept = [xy.tolist().index(list(point)) for point in result.coords]
    return sum(cost(xy, *pair) for pair in itertools.pairwise(kept))


def rough_line(seed):
    """It runs from left to right, so no shortcut can cross it and the guard has no say."""
    rng = np.random.default_rng(seed)
    size = rng.integers(3, 13)
    return np.c_[rng.uniform(0.3, 2, size), rng.normal(0, rng.choice([0.003, 0.05, 0.2, 1]), size)].cumsum(axis=0)


@given(st.integers(0, 9999))
def test_free_search_equals_brute_force(seed):
    xy = rough_line(seed)
    found, best = explain(LineString(xy)), cheapest(xy, free_bits)
    assert cost_of(found.geometry, xy, free_bits) == pytest.approx(best, abs=1e-3)
    assert found.summary.bits_after == pytest.approx(best, abs=1e-3)


@given(st.integers(0, 9999))
def test_lattice_search_equals_brute_force(seed):
    legs = np.random.default_rng(seed).geometric(0.3, 12)
    xy = np.r_[[[0.0, 0]], legs[:, None] * np.tile(np.eye(2), (6, 1))].cumsum(axis=0)
    result = simplify(LineString(xy), resolution=1)
    assert cost_of(result, xy, lattice_bits) == pytest.approx(cheapest(xy, lattice_bits), abs=1e-3)


@given(st.integers(0, 9999), st.sampled_from([0.02, 0.3, 1.5]))
def test_tolerance_keeps_the_fewest_vertices(seed, tolerance):
    xy = rough_line(seed)
    fewest = cheapest(xy, lambda xy, i, j: 1 if (distances(xy, i, j) <= tolerance).all() else math.inf) + 1
    assert count(simplify(LineString(xy), tolerance=tolerance)) == fewest


def test_tolerance_is_to_the_segment_and_not_to_its_line():
    hairpin = LineString([(0, 0), (10, 0), (10, 0.1), (5, 0.1)])
    assert simplify(hairpin, tolerance=1).distance(Point(10, 0)) <= 1


@pytest.mark.parametrize("direction", [(1, 0), (0.3, 0.7)])
def test_million_vertex_straight_line_comes_back_as_two(direction):
    xy = np.arange(1_000_000)[:, None] * np.array(direction) + 1000
    assert simplify(LineString(xy)) == LineString(xy[[0, -1]])


def test_track_that_stands_still_is_held_and_the_rest_is_thinned():
    still = np.random.default_rng(0).normal(size=(50_000, 2))
    road = np.c_[np.arange(10, 5000.0), np.zeros(4990)]
    result = simplify(LineString(np.r_[still, road]))
    assert 49_900 < count(result) < 50_010


def test_side_is_exact_where_floats_are_not():
    rng, naive_errors = np.random.default_rng(0), 0
    for _ in range(3000):
        a, b = rng.uniform(-1, 1, (2, 2)) * 10.0 ** rng.integers(-3, 8)
        numbers = [*a.tolist(), *b.tolist(), *(a + rng.choice([0.5, 2, rng.random()]) * (b - a)).tolist()]
        exact, naive = (
            np.sign((v[2] - v[0]) * (v[5] - v[1]) - (v[3] - v[1]) * (v[4] - v[0]))
            for v in (list(map(Fraction, numbers)), numbers)
        )
        assert side(*numbers) == exact
        naive_errors += naive != exact
    assert naive_errors > 100
