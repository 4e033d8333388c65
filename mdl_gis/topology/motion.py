"""The guard for vertices that move.

Let every vertex travel in a straight line from its old place to its new one, all at once. If no vertex meets an
edge on the way, the map is merely deformed: nothing starts or stops crossing, changes side or turns over.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import arc_of
from ..geometry.ground import scale_at
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .arcs import Arcs
from .boxtree import (
    ARC,
    FIRST,
    FUZZ,
    LAST,
    OBSTACLES,
    PIECE_EDGES,
    Tree,
    begin,
    box_probe,
    gather_for,
    leaves_with,
    new_stack,
    next_leaf,
    parent_of,
)
from .guard import Bound, farthest
from .indexing import index
from .predicates import side
from .solution import Solution

#: At the end, a vertex beside an edge must subtend an angle this far short of straight.
_CLEARANCE = 1e-6
#: It also stays a few last digits of its coordinates away.
_LAST_DIGITS = FUZZ / 64
#: A move that cannot be cleared at once is judged in this many steps.
_STEPS = 8


@inlined
def _apart(
    ux: float, uy: float, vx: float, vy: float, px: float, py: float, qx: float, qy: float, sign: int, clearance: float
) -> bool:
    """While the vectors to an edge's ends go from u, v to p, q: whether the vertex surely stays off the edge.

    Their cross and dot products are quadratics in time, bounded by their Bernstein coefficients. `sign` is the side
    on which the vertex starts.
    """
    if ux * vx + uy * vy > 0.0 and px * qx + py * qy > 0.0 and ux * qx + uy * qy + px * vx + py * vy >= 0.0:
        return True
    final = sign * (px * qy - py * qx)
    return final > clearance and sign * (ux * qy - uy * qx + px * vy - py * vx) >= 0.0


@inner
def _collides(xy: np.ndarray, to: np.ndarray, vertex: int, a: int, b: int) -> bool:
    ux, uy, vx, vy = (
        xy[a, 0] - xy[vertex, 0],
        xy[a, 1] - xy[vertex, 1],
        xy[b, 0] - xy[vertex, 0],
        xy[b, 1] - xy[vertex, 1],
    )
    px, py, qx, qy = (
        to[a, 0] - to[vertex, 0],
        to[a, 1] - to[vertex, 1],
        to[b, 0] - to[vertex, 0],
        to[b, 1] - to[vertex, 1],
    )
    if (ux == 0.0 and uy == 0.0) or (vx == 0.0 and vy == 0.0):  # The edge's own end, which must not meet the other.
        return a != b and px == qx and py == qy
    if ux == px and uy == py and vx == qx and vy == qy:
        return False
    sign = side(xy[a, 0], xy[a, 1], xy[b, 0], xy[b, 1], xy[vertex, 0], xy[vertex, 1])
    # A vertex that starts closer than the clearance may stay at half its distance.
    clearance = min(_CLEARANCE * abs(px * qx + py * qy), abs(ux * vy - uy * vx) / 2)
    clearance = max(clearance, _LAST_DIGITS * (abs(to[a, 0]) + abs(to[a, 1])) * (abs(px - qx) + abs(py - qy)))
    if _apart(ux, uy, vx, vy, px, py, qx, qy, sign, clearance):
        return False
    for left in range(_STEPS, 0, -1):
        ax, ay, bx, by = ux + (px - ux) / left, uy + (py - uy) / left, vx + (qx - vx) / left, vy + (qy - vy) / left
        if not _apart(ux, uy, vx, vy, ax, ay, bx, by, sign, clearance if left == 1 else 0.0):
            return True
        ux, uy, vx, vy = ax, ay, bx, by
        sign = 1 if ux * vy > uy * vx else -1 if ux * vy < uy * vx else 0
    return False


class _Check(NamedTuple):
    xy: np.ndarray
    to: np.ndarray
    last: np.ndarray
    leaves: np.ndarray
    everyone: bool
    #: For each leaf, whether it has a vertex that moves.
    moves: np.ndarray
    blamed: np.ndarray


@inner
def _blame(tree: Tree, c: _Check, edges: int, vertices: int) -> None:
    """Test the edges of one leaf against the vertices of another."""
    xy, to, blamed = c.xy, c.to, c.blamed
    first, last, box = tree.link[edges, FIRST], tree.link[edges, LAST], tree.box
    pad = _CLEARANCE * (box[edges, 2] - box[edges, 0] + box[edges, 3] - box[edges, 1])
    for vertex in range(tree.link[vertices, FIRST], tree.link[vertices, LAST] + 1):
        x0, x1 = min(xy[vertex, 0], to[vertex, 0]) - pad, max(xy[vertex, 0], to[vertex, 0]) + pad
        y0, y1 = min(xy[vertex, 1], to[vertex, 1]) - pad, max(xy[vertex, 1], to[vertex, 1]) + pad
        if (x0 > box[edges, 2]) | (x1 < box[edges, 0]) | (y0 > box[edges, 3]) | (y1 < box[edges, 1]):
            continue
        for a in range(first, max(last, first + 1)):
            b = min(a + 1, last)
            near = min(min(xy[a, 0], xy[b, 0]), min(to[a, 0], to[b, 0])) <= x1
            near &= max(max(xy[a, 0], xy[b, 0]), max(to[a, 0], to[b, 0])) >= x0
            near &= min(min(xy[a, 1], xy[b, 1]), min(to[a, 1], to[b, 1])) <= y1
            near &= max(max(xy[a, 1], xy[b, 1]), max(to[a, 1], to[b, 1])) >= y0
            if near and vertex != b and (a == b or not c.last[a]) and _collides(xy, to, vertex, a, b):
                blamed[vertex] = blamed[a] = blamed[b] = True


@kernel
def _check(tree: Tree, c: _Check, stack: np.ndarray, start: int, stop: int) -> None:
    parent, gathered = -1, -1
    for rank in range(start, stop):
        leaf = c.leaves[rank]
        group = tree.group[tree.link[leaf, ARC]]
        if group == OBSTACLES:
            continue
        box = tree.box
        p = box_probe(box[leaf, 0], box[leaf, 1], box[leaf, 2], box[leaf, 3])
        if parent_of(tree, leaf) != parent and not (c.everyone or len(tree.strip)):
            parent = parent_of(tree, leaf)
            gathered = gather_for(tree, parent, 0.0, 0.0, tree.link[parent, LAST] + 1, stack)
        top, end = begin(tree, p, gathered, stack), tree.group_start[group + 1] if c.everyone else leaf + 1
        while True:
            other, top = next_leaf(tree, p, group, end, stack, top)
            if other < 0:
                break
            if c.moves[leaf] or c.moves[other]:
                _blame(tree, c, leaf, other)
                if other != leaf:
                    _blame(tree, c, other, leaf)


@kernel
def _check_bound(
    source: Arcs, solution: Solution, which: np.ndarray, bound: Bound, blamed: np.ndarray, start: int, stop: int
) -> None:
    """A stretch and its segment are within a distance of each other if the stretch's vertices are, ends too."""
    arc, to = 0, solution.xy
    for number in range(start, stop):
        n = which[number]
        arc = arc_of(solution.offsets, n, arc)
        limit = bound.distance[arc] * bound.distance[arc]
        if limit == np.inf:
            continue
        slot, along = solution.slot[n], solution.along[n]
        x, y = source.xy[slot, 0], source.xy[slot, 1]
        if along > 0.0:
            x, y = x + along * (source.xy[slot + 1, 0] - x), y + along * (source.xy[slot + 1, 1] - y)
        kx, ky = scale_at(bound.ground, y)
        if ((to[n, 0] - x) * kx) ** 2 + ((to[n, 1] - y) * ky) ** 2 > limit:
            blamed[n] = True
        if n + 1 < solution.offsets[arc + 1]:
            ends, reached = (
                (to[n, 0], to[n, 1], to[n + 1, 0], to[n + 1, 1]),
                solution.slot[n + 1] + (solution.along[n + 1] > 0),
            )
            if farthest(source.xy, solution.slot[n], reached, ends, bound.ground)[1] > limit:
                blamed[n] = blamed[n + 1] = True


def beyond_bound(source: Arcs, solution: Solution, among: np.ndarray, bound: Bound, workers: Workers) -> np.ndarray:
    """The vertices that take a segment farther from its source than the bound, of those that begin `among`."""
    blamed = np.zeros(len(solution.xy), bool)
    if len(bound.distance):
        which = among.nonzero()[0]
        workers.run(_check_bound, len(which), source, solution, which, bound, blamed, weight=2)
    return blamed


class MotionGuard:
    """Judges moves of the vertices of `arcs`. Every move must stay in the box to `to`, or `pad` around it."""

    def __init__(self, arcs: Arcs, to: np.ndarray, pad: float, group: np.ndarray | None, workers: Workers) -> None:
        self._tree, self._xy, self._last, self._workers = (
            index(arcs, group, workers, to, pad),
            arcs.xy,
            arcs.last,
            workers,
        )

    def collisions(self, to: np.ndarray, news: np.ndarray | None = None) -> np.ndarray:
        """The vertices that take part in a collision: anywhere, or near the vertices that have `news`."""
        tree = self._tree
        moves = np.zeros(tree.leaves, bool)
        moves[leaves_with(tree, moved(self._xy, to))] = True
        leaves = np.arange(tree.leaves) if news is None else leaves_with(tree, news)
        check = _Check(self._xy, to, self._last, leaves, news is not None, moves, np.zeros(len(to), bool))
        self._workers.run(_check, len(leaves), tree, check, scratch=new_stack, weight=PIECE_EDGES)
        return check.blamed


def moved(xy: np.ndarray, to: np.ndarray) -> np.ndarray:
    return (xy[:, 0] != to[:, 0]) | (xy[:, 1] != to[:, 1])
