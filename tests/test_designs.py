"""In doubt, steps are a design."""

import numpy as np
import pytest
import shapely
from maps import count, land_cover, stairs, under
from shapely import LineString, Polygon, affinity

from mdl_gis import explain, simplify


def terrace(houses, width, setback):
    return Polygon(under([(width * ((n + 1) // 2), setback * (n // 2)) for n in range(2 * houses)]))


def hexagons():
    turn = np.arange(6) * np.pi / 3
    cells = [(1.5 * i, 3**0.5 * (j + i % 2 / 2)) for i in range(20) for j in range(20)]
    return shapely.union_all(
        [Polygon((np.c_[np.cos(turn), np.sin(turn)] + cell).round(6)) for cell in cells], grid_size=1e-4
    )


def walk():
    blocks = np.random.default_rng(0).integers(1, 4, (24, 1)) * np.resize([[274, 0], [0, 80]], (24, 2))
    return LineString(blocks.cumsum(axis=0))


PLAN = shapely.from_wkt(
    "POLYGON ((0 0, 3 0, 3 1, 5 1, 5 0, 8 0, 8 2, 9 2, 9 4, 10 4, 10 7, 7 7, 7 8, 4 8, 4 7, 2 7, 2 5, 1 5, 1 3, 0 3, "
    "0 0))"
)


@pytest.mark.parametrize("angle", [0, 33])
@pytest.mark.parametrize("shape", [PLAN, terrace(8, 6, 2), terrace(9, 3, 3), walk(), hexagons()], ids=count)
def test_drawn_steps_stay(shape, angle):
    shape = affinity.rotate(shape, angle)
    assert simplify(shape) == shape


def test_long_terrace_does_not_make_pixels_of_its_neighbours():
    house = affinity.translate(affinity.scale(PLAN, 3, 3, origin=(0, 0)), 0, -60)
    assert simplify([terrace(20, 3, 3), house])[1] == house


def test_resolution_of_zero_keeps_all_steps():
    cover, flat = land_cover(np.random.default_rng(8), 60), LineString(stairs(1000, 0.02))
    found = explain(cover, resolution=0)
    assert shapely.equals(found.geometry, cover).all() and found.summary.resolutions == ()
    assert simplify(flat, resolution=0) == flat
