"""A model that is not chords: it competes by bits, and its free vertices go through the guard, the figures and Dask."""

from typing import NamedTuple

import dask
import dask_geopandas
import geopandas
import numpy as np
import pytest
import shapely
from maps import count, wobbly_coverage
from promises import assert_promises, hausdorff
from shapely import LineString, Point

import mdl_gis.dask
from mdl_gis import explain, simplify
from mdl_gis.models import CHALLENGERS
from mdl_gis.models.contest import Proposal
from mdl_gis.topology.solution import Solution


class Bow(NamedTuple):
    """Each arc with a vertex to spare becomes `corners` new vertices, pushed to its left by `push`."""

    corners: int = 3
    push: float = 0.0
    bits: float = 1.0
    together: bool = False
    name: str = "bow"

    def propose(self, evidence, workers):
        offsets, source = evidence.lines.offsets, evidence.network.arcs
        arc, size = np.flatnonzero(np.diff(offsets) > 2), self.corners + 2
        position = np.linspace(offsets[arc], offsets[arc + 1] - 1, size).T.ravel()
        shapes = Solution(np.arange(len(arc) + 1) * size, None, position.astype(np.int64), position % 1)
        xy = shapes.anchors(source).reshape(-1, size, 2)
        chord = (xy[:, -1] - xy[:, 0])[:, ::-1] * [-1, 1]
        xy[:, 1:-1] += (self.push * chord / np.maximum(np.hypot(*chord.T), 1e-9)[:, None])[:, None]
        bits = np.full((2, len(arc)), self.bits / 2)
        return Proposal(arc, shapes._replace(xy=xy.reshape(-1, 2)), bits, arc * 0 if self.together else arc)


@pytest.fixture
def challenge():
    yield CHALLENGERS.append
    CHALLENGERS.clear()


def road(y=0):
    return LineString([(x, y, 10 * x) for x in range(11)])


def test_winner_has_new_vertices_with_the_heights_of_their_place_on_the_source(challenge):
    challenge(Bow(push=1))
    found = explain([road(), road().reverse()])
    expected = [(0, 0, 0), (2.5, 1, 25), (5, 1, 50), (7.5, 1, 75), (10, 0, 100)]
    assert list(found.geometry[0].coords) == list(found.geometry[1].coords)[::-1] == expected
    assert found.segments["model"].tolist() == ["bow"] * 4 and found.summary.bits_after == pytest.approx(1)
    assert found.summary.max_deviation == 1 and found.features["vertices_after"].tolist() == [5, 5]


def test_shortest_description_wins(challenge):
    chords = explain(road()).summary.bits_after
    challenge(Bow(bits=chords + 0.1))
    assert count(simplify(road())) == 2
    challenge(Bow(corners=1, bits=chords - 1, name="short"))
    challenge(Bow(bits=chords - 0.5))
    assert explain(road()).segments["model"].tolist() == ["short"] * 2


@pytest.mark.parametrize("together", [False, True])
def test_shape_that_would_pass_a_neighbour_falls_back_with_its_team(challenge, together):
    challenge(Bow(push=1, together=together))
    result = simplify([road(), road(9), Point(5, 0.5)])
    assert shapely.get_num_coordinates(result).tolist() == [2, 2 if together else 5, 1]


def test_bound_budget_and_mask_hold(challenge):
    challenge(Bow(push=1))
    assert [count(simplify(road(), max_deviation=bound)) for bound in (0.9, 1.1)] == [2, 5]
    assert count(simplify(road(), keep=4)) <= 4 and count(simplify(road(), max_vertices=4)) <= 4
    assert simplify(road(), mask=[False]) == road()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("options", [{}, {"fit": True, "precision": 0.001}, {"tolerance": 2}], ids=str)
def test_promises_hold_whatever_a_model_proposes(challenge, seed, options):
    challenge(Bow(corners=4, push=seed))
    layer = wobbly_coverage(np.random.default_rng(seed), 20)
    found = explain(layer, **options)
    assert_promises(layer, found.geometry, moved=True, ends="precision" not in options)
    assert shapely.coverage_is_valid(found.geometry)
    assert hausdorff(layer, found.geometry).max() <= options.get("tolerance", np.inf)
    assert "bow" in set(found.segments["model"]) or seed > options.get("tolerance", np.inf) - 1


def test_dask_carries_new_vertices(challenge):
    challenge(Bow(push=1))
    roads = geopandas.GeoSeries([shapely.affinity.translate(road(), 30 * n, 5 * n) for n in range(9)])
    with dask.config.set(scheduler="sync"):
        result = mdl_gis.dask.simplify(dask_geopandas.from_geopandas(roads, npartitions=2)).compute()
    bowed = result.count_coordinates() == 5
    assert bowed.sum() >= 7 and (result.to_wkb() == roads.mdl.simplify().to_wkb())[bowed].all()
