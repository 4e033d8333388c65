"""Merge or drop the small parts of polygons, and fill their small holes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import gathered, owners
from ..geometry.ground import TIE, Ground, edge_lengths
from ..geometry.paths import HOLE, SHELL, Flat
from ..geometry.polygons import Nesting, polygons_of
from ..geometry.sizes import area_signs, sizes
from ..geometry.wkb import Wkb, type_codes
from ..runtime.workers import Workers
from ..topology.network import Network
from ..topology.rings import ring_areas
from ..topology.routes import Routes
from .merging import Patches, merge
from .rings import chained

#: The class of a feature that has none.
NO_CLASS = -1


class Rules(NamedTuple):
    least: float
    ground: Ground
    #: For each feature: whether it may change, its layer, and its class.
    open: np.ndarray
    layer: np.ndarray
    kind: np.ndarray
    #: From this area on, a feature with no class, or with no neighbour, keeps its largest part.
    spared: float


class Removed(NamedTuple):
    #: The features that changed, and their new geometry. It is missing where nothing is left.
    rows: np.ndarray
    wkb: Wkb
    #: Parts that went to a neighbour, parts that had none, and holes that were filled.
    merged: int
    dropped: int
    filled: int


class _Edges(NamedTuple):
    """Columns, with a row for each edge of each polygon's ring."""

    vertex: np.ndarray
    path: np.ndarray
    part: np.ndarray
    #: Whether the ring runs with its polygon on the right, and the row of the edge on its other side, or -1.
    backward: np.ndarray
    twin: np.ndarray
    #: The network's edge.
    edge: np.ndarray


def _edges(layer: Flat, network: Network, part: np.ndarray, of_layer: np.ndarray, workers: Workers) -> _Edges:
    """Only polygons of one layer are neighbours."""
    paths, (vertex, edge) = layer.paths, network.uses.edges()
    path = owners(network.routes.offsets).take(vertex)
    vertex, edge, path = (column[paths.kind.take(path) >= SHELL] for column in (vertex, edge, path))
    backward = (ring_areas(paths.xy, network.routes, workers) * area_signs(paths.kind) < 0).take(path)
    side, twin = backward ^ (network.uses.step.take(vertex) < 0), np.full(len(edge), -1)
    for number in np.unique(of_layer):
        rows, beside = (
            np.flatnonzero((of_layer == number).take(paths.feature).take(path)),
            np.full(2 * len(network.arcs.xy), -1),
        )
        key = 2 * edge.take(rows).astype(np.int64) + side.take(rows)
        beside[key] = rows
        twin[rows] = np.where(beside.take(key) == rows, beside.take(key ^ 1), -1)
    return _Edges(vertex, path, part.take(path), backward, twin, edge)


def _neighbours(e: _Edges, network: Network, small: np.ndarray, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of parts that share a border, where one is small, and that border's length."""
    rows = np.flatnonzero(e.twin > np.arange(len(e.twin)))
    one, other = e.part[rows], e.part[e.twin[rows]]
    chosen = (small[one] | small[other]) & (one != other)
    keys, which = np.unique(one[chosen].astype(np.int64) << 32 | other[chosen], return_inverse=True)
    lengths = edge_lengths(network.arcs.xy, ground)[e.edge[rows[chosen]]]
    return np.c_[keys >> 32, keys & 0xFFFFFFFF], np.bincount(which, lengths, len(keys))


def _holds_a_polygon(layer: Flat, vertex: np.ndarray, offsets: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which of these rings have one of the points inside."""
    holds = np.zeros(len(offsets) - 1, bool)
    if len(points) and len(holds):
        import shapely

        rings = shapely.polygons(shapely.linearrings(layer.paths.xy[vertex], indices=owners(offsets)))
        holds[shapely.STRtree(shapely.points(points)).query(rings, "contains")[0]] = True
    return holds


class _Rings(NamedTuple):
    offsets: np.ndarray
    #: For each vertex: the source's, and whether the edge that leaves it has a neighbour.
    vertex: np.ndarray
    shared: np.ndarray
    #: For each ring: its polygon's head, and its area, which is negative for a hole.
    head: np.ndarray
    area: np.ndarray


def _dissolved(layer: Flat, routes: Routes, e: _Edges, head: np.ndarray, ground: Ground, workers: Workers) -> _Rings:
    """The rings around the parts that have one `head`. Those whose head is -1 are left out."""
    own = head.take(e.part)
    rows = np.flatnonzero((own >= 0) & ((e.twin < 0) | (own.take(e.twin) != own)))
    rows = rows[own[rows].argsort(kind="stable")]
    start, end = e.vertex[rows] + e.backward[rows], e.vertex[rows] + ~e.backward[rows]
    polygons = np.append(np.flatnonzero(np.diff(own[rows], prepend=-1)), len(rows))
    offsets, order = chained(polygons, routes.place[start], routes.place[end])
    offsets, taken = gathered(offsets, np.flatnonzero(np.diff(offsets) > 2))
    start, rows = start[order[taken]], rows[order[taken]]
    vertex = np.where(routes.origin[start] < 0, routes.place[start], routes.origin[start])
    closed = np.insert(vertex, offsets[1:], vertex[offsets[:-1]])
    ends = offsets + np.arange(len(offsets))
    sign = np.sign(ring_areas(layer.paths.xy, Routes(ends, closed, closed), workers))
    area = sign * sizes(layer.paths.xy, closed, ends, ground, workers)[1]
    return _Rings(offsets, vertex, e.twin[rows] >= 0, own[rows[offsets[:-1]]], area)


def _nested(
    rings: _Rings, stay: np.ndarray, feature: np.ndarray, rows: np.ndarray, clockwise: np.ndarray
) -> tuple[np.ndarray, Nesting]:
    """The vertices of the rings that `stay`, for the features `rows`. Each polygon winds as its head did."""
    order = np.flatnonzero(stay)
    order = order[np.lexsort((-rings.area[order].clip(0), rings.head[order]))]
    offsets, taken = gathered(rings.offsets, order)
    first, last = (ends.repeat(np.diff(offsets)) for ends in (rings.offsets[order], rings.offsets[order + 1]))
    taken = np.where(
        clockwise[rings.head[order]].repeat(np.diff(offsets)) & (taken > first), first + last - taken, taken
    )
    shells = np.flatnonzero((rings.area[order] > 0) | (np.diff(rings.head[order], prepend=-1) != 0))
    features = np.append(feature[rings.head[order[shells]]].searchsorted(rows), len(shells))
    return rings.vertex[taken], Nesting(features, np.append(shells, len(order)), offsets)


def without_small_things(layer: Flat, network: Network, rules: Rules, workers: Workers) -> Removed:
    paths, routes, least = layer.paths, network.routes, rules.least * (1 - TIE)
    shells, part = np.flatnonzero(paths.kind == SHELL), (paths.kind == SHELL).cumsum() - 1
    of_rings = sizes(paths.xy, routes.place, routes.offsets, rules.ground, workers)[1] * area_signs(paths.kind)
    area, feature = np.bincount(part.clip(0), of_rings, len(shells)), paths.feature[shells]
    small_holes = (paths.kind == HOLE) & (-of_rings < least) & rules.open[paths.feature]
    small, classed = (area < least) & rules.open[feature], rules.kind[feature] != NO_CLASS
    if not small.any() and not small_holes.any():
        return Removed(shells[:0], Wkb.from_list([]), 0, 0, 0)

    corners = np.minimum.reduceat(paths.xy, paths.offsets[:-1])[shells]
    tie = np.sin(corners[:, 0] * 12345.678 + corners[:, 1] * 7654.321)
    largest = np.zeros(len(rules.open), np.int64)
    order = np.lexsort((tie, area))
    largest[feature[order]] = order
    spared = (largest[feature] == np.arange(len(area))) & (abs(area) >= rules.spared)
    edges = _edges(layer, network, part, rules.layer, workers)
    pairs, borders = _neighbours(edges, network, small, rules.ground)
    # What may not change can take nothing in, and its small neighbours stay unless they have another.
    usable, has_neighbour = rules.open[feature[pairs]].all(axis=1), np.zeros(len(area), bool)
    has_neighbour[pairs[~usable]] = True
    kind = np.where(classed, rules.kind[feature] + len(rules.open), feature).astype(np.int64)
    patches = Patches(area, kind, spared & ~classed, tie)
    head, merged_area = merge(patches, pairs[usable], borders[usable], rules.least, balanced=bool(classed.any()))
    dropped = (merged_area < least) & small & (np.bincount(head, spared | has_neighbour, len(area))[head] == 0)

    touched = np.zeros(len(rules.open), bool)
    moved = head != np.arange(len(area))
    touched[feature[moved | dropped]] = touched[feature[head[moved]]] = touched[paths.feature[small_holes]] = True
    rings = _dissolved(layer, routes, edges, np.where(touched[feature] & ~dropped, head, -1), rules.ground, workers)
    holes = np.flatnonzero((rings.area < 0) & (-rings.area < least))
    holes = holes[np.bincount(owners(rings.offsets), rings.shared, len(rings.area))[holes] == 0]
    offsets, taken = gathered(rings.offsets, holes)
    left = paths.offsets[shells[(merged_area < least) & ~dropped]]
    holes = holes[~_holds_a_polygon(layer, rings.vertex[taken], offsets, (paths.xy[left] + paths.xy[left + 1]) / 2)]

    rows, stay = np.flatnonzero(touched), np.ones(len(rings.area), bool)
    stay[holes] = False
    vertex, nesting = _nested(rings, stay, feature, rows, ring_areas(paths.xy, routes, workers)[shells] < 0)
    wkb = polygons_of(paths, vertex, nesting, type_codes(layer.wkb)[rows])
    return Removed(rows, wkb, int((moved & ~dropped).sum()), int(dropped.sum()), len(holes))
