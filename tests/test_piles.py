"""Long edges that lie close together, nodes with very many arcs, and heaps of overlapping polygons."""

import numpy as np
import pytest
import shapely
from maps import MAKERS, count, with_copied_borders, wobbly_coverage
from promises import assert_promises

from mdl_gis import explain, simplify
from mdl_gis.topology import indexing


def untidy(rng):
    return with_copied_borders(wobbly_coverage(rng), rng, 0.003)


def spokes(rng):
    """Some lie on one another, and some end in the same places."""
    middles, ends = rng.integers(-3, 4, (40, 2)), rng.integers(-2, 3, (40, 2)) * 3
    return shapely.linestrings(np.stack([0 * ends, middles, middles + rng.normal(0, 0.01, (40, 2)), ends], axis=1))


@pytest.mark.parametrize("options", [{}, {"tolerance": 2}, {"tolerance": 1, "fit": True}])
@pytest.mark.parametrize("make", [*MAKERS, untidy, spokes])
def test_the_index_for_piles_finds_what_the_plain_one_does(make, options, monkeypatch):
    layers = [make(np.random.default_rng(seed)) for seed in range(5)]
    expected = [simplify(layer, **options) for layer in layers]
    for name, value in ("_SMALL_TREE", 0), ("_HUB", 3), ("_MOSTLY", 0), ("_LARGE", 0.01):
        monkeypatch.setattr(indexing, name, value)
    for limit in 0, 0.01:  # All pieces are cut into edges, and then only the large ones.
        monkeypatch.setattr(indexing, "_PILED_UP", limit)
        for layer, plain in zip(layers, expected):
            assert (simplify(layer, **options) == plain).all()


@pytest.mark.parametrize("corners", [1, 16])
def test_heaped_buffers_are_not_taken_for_copies_of_a_border(corners):
    heap = shapely.buffer(shapely.points(np.random.default_rng(0).uniform(0, 100, (300, 2))), 40, quad_segs=corners)
    found = explain(heap)
    assert count(found.geometry) <= 1.01 * count(heap) and found.summary.healed < 20
    assert_promises(heap[:20], simplify(heap[:20], snap=0))
