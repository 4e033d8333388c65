"""What only whole rings can tell: their area, and which side of an edge is inside."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import owners_of
from ..geometry.ground import TIE
from ..geometry.paths import SHELL, Paths
from ..geometry.sizes import area_signs
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .arcs import Arcs, edge_after
from .boxtree import ARC, FIRST, LAST, Tree, box_probe, new_stack, next_leaf
from .network import Network
from .predicates import side
from .routes import Routes

#: A ring's area may change by this share at most. A cost per arc cannot see that it empties a small patch.
#: It is a little over a fifth, so that a ring of five pixels that loses one does not tie with it.
AREA_SHARE = 0.2003
#: Each round restores the vertices that do at least this share of what the best one does. That takes few rounds, and
#: no two pixel areas have this ratio.
NEARLY_BEST = 0.73
#: A ring's new vertex also changes its neighbour's area, so it takes a few rounds.
_ROUNDS = 8
#: A ring may fall this share under the least area, or one that is just that large could not change at all.
_UNDER_LEAST = 0.0103
LEFT, RIGHT = 1, 2


@inlined
def _triangle(xy: np.ndarray, a: int, b: int, c: int) -> float:
    """Twice the signed area."""
    return (xy[b, 0] - xy[a, 0]) * (xy[c, 1] - xy[a, 1]) - (xy[b, 1] - xy[a, 1]) * (xy[c, 0] - xy[a, 0])


@inlined
def _area(xy: np.ndarray, place: np.ndarray, first: int, last: int) -> float:
    area = 0.0
    for i in range(first + 1, last):
        area += _triangle(xy, place[first], place[i], place[i + 1])
    return area


@inner
def _sweep(
    xy: np.ndarray, place: np.ndarray, kept: np.ndarray, first: int, last: int, loss: float, room: float, enough: float
) -> tuple[float, float]:
    """Find each shortcut's most helpful vertex, and restore it if it gains `enough` and the loss is still too large.

    Returns the remaining loss and the largest gain.
    """
    i, most = first, 0.0
    while i < last and abs(loss) > room:
        j = i + 1
        while not kept[j]:
            j += 1
        choice, gain, change = -1, 0.0, 0.0
        for k in range(i + 1, j):
            area = _triangle(xy, place[i], place[k], place[j])
            if abs(loss) - abs(loss - area) > gain + TIE * room:
                choice, gain, change = k, abs(loss) - abs(loss - area), area
        most = max(most, gain)
        if gain > enough:
            kept[choice] = True
            loss -= change
        i = j
    return loss, most


class _Round(NamedTuple):
    keep: np.ndarray
    #: Slots that make their rings worth a look, and the slots that this round restores.
    news: np.ndarray
    restore: np.ndarray
    #: Working space: `keep` along the routes.
    kept: np.ndarray
    #: For each path, twice the area that it may gain or lose.
    room: np.ndarray


@kernel
def _hold_areas(paths: Paths, routes: Routes, slot: np.ndarray, state: _Round, start: int, stop: int) -> int:
    xy, place, kept, mended = paths.xy, routes.place, state.kept, 0
    for path in range(start, stop):
        first, last, news = routes.offsets[path], routes.offsets[path + 1] - 1, False
        for i in range(first, last if paths.kind[path] >= SHELL and state.room[path] < np.inf else first):
            news |= state.news[slot[i]]
        if not news:
            continue
        loss, before, room = _area(xy, place, first, last), first, state.room[path]
        for i in range(first + 1, last + 1):
            kept[i] = state.keep[slot[i]]
            loss -= kept[i] * _triangle(xy, place[first], place[before], place[i])
            before = i if kept[i] else before
        if abs(loss) > room > 0.0:
            most = np.inf
            while abs(loss) > room and most > 0.0:
                most = _sweep(xy, place, kept, first, last, loss, room, np.inf)[1]
                loss = _sweep(xy, place, kept, first, last, loss, room, NEARLY_BEST * most)[0]
            for i in range(first + 1, last):
                if kept[i] and not state.keep[slot[i]]:
                    state.restore[slot[i]] = True
                    mended += 1
    return mended


def room_above(areas: np.ndarray, least: np.ndarray) -> np.ndarray:
    """The area that each ring may lose before it is under the least. Infinity for one that already is."""
    return np.where(abs(areas) >= least * (1 - TIE), abs(areas) - least * (1 - _UNDER_LEAST), np.inf)


def hold_areas(paths: Paths, network: Network, room: np.ndarray, keep: np.ndarray, workers: Workers) -> np.ndarray:
    """Restore vertices in `keep` until no ring's area changes by more than its `room`. Returns which."""
    routes, slot, before, news = network.routes, network.uses.slot, keep.copy(), ~keep
    kept = np.empty(len(slot), bool)
    for _ in range(_ROUNDS):
        state = _Round(keep, news, np.zeros(len(keep), bool), kept, 2 * room)
        if not sum(workers.run(_hold_areas, routes.offsets, paths, routes, slot, state)):
            break
        news = state.restore
        keep |= news
    return keep > before


@kernel
def _mark_sides(paths: Paths, network: Network, sides: np.ndarray, start: int, stop: int) -> None:
    routes, uses = network.routes, network.uses
    for path in range(start, stop):
        if paths.kind[path] < SHELL:
            continue
        first, last = routes.offsets[path], routes.offsets[path + 1] - 1
        inside_left = (_area(paths.xy, routes.place, first, last) > 0.0) == (paths.kind[path] == SHELL)
        for i in range(first, last):
            if uses.step[i]:
                edge = edge_after(uses, i)
                sides[0 if inside_left == (uses.step[i] > 0) else 1, edge] = 1


def one_sided(paths: Paths, network: Network, workers: Workers) -> np.ndarray:
    """For each edge LEFT or RIGHT if it has polygons on that side only, and else 0."""
    left, right = sides = np.zeros((2, len(network.arcs.xy)), np.int8)
    workers.run(_mark_sides, network.routes.offsets, paths, network, sides)
    return (left * LEFT + right * RIGHT) * (left ^ right)


def outer_edges(paths: Paths, network: Network, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
    """The edges with polygons on one side only, as slots from and to, with the inside on the left."""
    sides = one_sided(paths, network, workers)
    edges = sides.nonzero()[0]
    backward = sides[edges] == RIGHT
    return edges + backward, edges + ~backward


@kernel
def _areas(xy: np.ndarray, routes: Routes, out: np.ndarray, start: int, stop: int) -> None:
    for path in range(start, stop):
        out[path] = _area(xy, routes.place, routes.offsets[path], routes.offsets[path + 1] - 1) / 2


def ring_areas(xy: np.ndarray, routes: Routes, workers: Workers) -> np.ndarray:
    """Each route's signed area, in square units of the coordinates."""
    out = np.empty(len(routes.offsets) - 1)
    workers.run(_areas, routes.offsets, xy, routes, out)
    return out


def corners_at(paths: Paths, routes: Routes, vertices: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The route vertices among these at which a polygon has a convex corner, and the three places of each."""
    first, last, path = routes.offsets[:-1], routes.offsets[1:] - 1, owners_of(routes.offsets, vertices)
    tip, path = (column[(paths.kind[path] >= SHELL) & (vertices < last[path])] for column in (vertices, path))
    corners = routes.place[np.c_[np.where(tip == first[path], last[path], tip) - 1, tip, tip + 1]]
    a, b, c = paths.xy.view(complex).ravel()[corners.T]
    convex = ((b - a).conj() * (c - b)).imag * areas[path] * area_signs(paths.kind[path]) > 0
    return tip[convex], corners[convex]


@kernel
def _wind(
    arcs: Arcs,
    tree: Tree,
    weight: np.ndarray,
    points: np.ndarray,
    own: np.ndarray,
    skip_own: bool,
    out: np.ndarray,
    stack: np.ndarray,
) -> None:
    xy = arcs.xy
    for row in range(len(points)):
        x, y, group, top = points[row, 0], points[row, 1], tree.group[own[row]], -1
        while True:
            leaf, top = next_leaf(tree, box_probe(x, y, np.inf, y), group, tree.group_start[group + 1], stack, top)
            if leaf < 0:
                break
            skipped = skip_own and tree.link[leaf, ARC] == own[row]
            for a in range(tree.link[leaf, FIRST], 0 if skipped else tree.link[leaf, LAST]):
                ax, ay, bx, by = xy[a, 0], xy[a, 1], xy[a + 1, 0], xy[a + 1, 1]
                if (ay <= y) != (by <= y) and (side(ax, ay, bx, by, x, y) > 0) == (ay <= y):
                    out[row] += weight[a] if ay <= y else -weight[a]


def windings(
    arcs: Arcs, tree: Tree, weight: np.ndarray, points: np.ndarray, own: np.ndarray, skip_own: bool
) -> np.ndarray:
    """How often the arcs in the group of each point's `own` arc wind around it. Each edge counts by its weight."""
    out = np.zeros(len(points))
    _wind(arcs, tree, weight, points, own, skip_own, out, new_stack())
    return out
