"""Where the source's edges meet other than end to end: crossings, and vertices that lie on another edge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..compiler import inlined, inner, kernel
from ..workers import Workers
from .arcs import Arcs, owners_of
from .boxtree import (
    ARC,
    FIRST,
    HAIR,
    LAST,
    OBSTACLES,
    PIECE_EDGES,
    Probe,
    Tree,
    new_stack,
    next_leaf,
    probe_of,
    widened,
)
from .predicates import side

#: Marks on slots. A HELD edge stays as it is; a DEFECT is two polygon borders that cross; a vertex that MEETS an
#: obstacle stays where it is. Each is a column of its own, so that threads only ever write the same value.
HELD, DEFECT, MEETS = range(3)
#: Columns of a junction: the edge, the slot that lies on it, the edge that led there, and whether it is exact.
HOST, VERTEX, GUEST, EXACT = range(4)

#: The sine of the widest angle at which two borders still run together.
_TOGETHER = 0.01
#: A piece that is held throughout gives up after meeting this many others that are too: it is in a tangle.
_PATIENCE = 48


class Contacts(NamedTuple):
    marks: np.ndarray
    junctions: np.ndarray


class _Search(NamedTuple):
    leaves: np.ndarray
    #: Whether to meet every other leaf, or only those before one's own.
    everyone: bool
    thorough: bool
    marks: np.ndarray
    #: Leaves whose edges are all held.
    settled: np.ndarray
    junctions: np.ndarray
    stack: np.ndarray


@inner
def _lies_on(xy: np.ndarray, a: int, b: int, c: int, d: int, borders: bool) -> int:
    """For c near the edge from a to b: 1 if it lies inside it, 0 if it is a hair off and runs along to d, else -1."""
    ax, ay, bx, by, cx, cy = xy[a, 0], xy[a, 1], xy[b, 0], xy[b, 1], xy[c, 0], xy[c, 1]
    if side(ax, ay, bx, by, cx, cy) == 0:
        return 1 if min(ax, bx) < cx < max(ax, bx) or min(ay, by) < cy < max(ay, by) else -1
    sx, sy, tx, ty = bx - ax, by - ay, xy[d, 0] - cx, xy[d, 1] - cy
    length, other, turn = sx * sx + sy * sy, tx * tx + ty * ty, abs(sx * ty - sy * tx)
    if not borders or turn * turn >= _TOGETHER**2 * length * other or not 0 < sx * (cx - ax) + sy * (cy - ay) < length:
        return -1
    # Reprojection and rounding tilt an edge. One that is strictly parallel was drawn apart on purpose.
    apart = turn * turn < 1e-18 * length * other and abs(sx * (cy - ay) - sy * (cx - ax)) > 1e-6 * length
    return -1 if apart else 0


@inner
def _meet(xy: np.ndarray, a: int, b: int, c: int, d: int, borders: bool, obstacle: bool, s: _Search, found: int) -> int:
    """Record how the edges a-b and c-d meet. Returns the new number of junctions, which may exceed their room."""
    joined = False
    for turn in range(4):
        host, end = (a, b) if turn < 2 else (c, d)
        vertex, beyond = (c, d) if turn == 0 else (d, c) if turn == 1 else (a, b) if turn == 2 else (b, a)
        x, y = xy[vertex, 0] - xy[host, 0], xy[vertex, 1] - xy[host, 1]
        dx, dy = xy[end, 0] - xy[host, 0], xy[end, 1] - xy[host, 1]
        if (x == 0.0 and y == 0.0) or (xy[vertex, 0] == xy[end, 0] and xy[vertex, 1] == xy[end, 1]):
            joined = True
            if obstacle:
                s.marks[vertex, MEETS] = True
            continue
        length, along = dx * dx + dy * dy, dx * x + dy * y
        if (abs(dx * y - dy * x) < HAIR * length) & (along >= 0.0) & (along <= length * (1 + 1e-9)):
            exact = _lies_on(xy, host, end, vertex, beyond, borders)
            if exact >= 0 and obstacle:
                s.marks[a, HELD] = s.marks[vertex, MEETS] = True
                if turn < 2:
                    s.marks[a, MEETS] = s.marks[b, MEETS] = True
            elif exact >= 0 and (borders or s.thorough or not (s.marks[a, HELD] and s.marks[c, HELD])):
                if found < len(s.junctions):
                    s.junctions[found, HOST], s.junctions[found, VERTEX] = host, vertex
                    s.junctions[found, GUEST], s.junctions[found, EXACT] = min(vertex, beyond), exact
                found += 1
    if not joined:
        ax, ay, bx, by = xy[a, 0], xy[a, 1], xy[b, 0], xy[b, 1]
        cx, cy, dx, dy = xy[c, 0], xy[c, 1], xy[d, 0], xy[d, 1]
        straddles = side(ax, ay, bx, by, cx, cy) * side(ax, ay, bx, by, dx, dy) < 0
        if straddles and side(cx, cy, dx, dy, ax, ay) * side(cx, cy, dx, dy, bx, by) < 0:
            s.marks[a, HELD] = s.marks[c, HELD] = True
            if borders and not obstacle:
                s.marks[a, DEFECT] = s.marks[c, DEFECT] = True
    return found


@inlined
def _advances(xy: np.ndarray, first: int, last: int, p: Probe) -> bool:
    """Whether every edge goes forward along the chord. Such a piece cannot meet itself."""
    forward = True
    for i in range(first, last):
        x, y = (xy[i + 1, 0] - xy[i, 0]) * p.dx, (xy[i + 1, 1] - xy[i, 1]) * p.dy
        forward &= x + y > 1e-9 * (abs(x) + abs(y))
    return forward


@inlined
def _part(arcs: Arcs, a: int, b: int, c: int, d: int) -> bool:
    """Whether two edges share an end and lead clearly apart from there, as nearly all neighbours do."""
    xy, place = arcs.xy, arcs.place
    head, tail = (place[a] == place[c]) | (place[b] == place[d]), (place[a] == place[d]) | (place[b] == place[c])
    ux, uy, vx, vy = xy[b, 0] - xy[a, 0], xy[b, 1] - xy[a, 1], xy[d, 0] - xy[c, 0], xy[d, 1] - xy[c, 1]
    dot, wide = ux * vx + uy * vy, abs(ux * vy - uy * vx) > HAIR * max(ux * ux + uy * uy, vx * vx + vy * vy)
    return (head & (wide | (dot < 0.0))) | (tail & (wide | (dot > 0.0)))


@inlined
def _compare(arcs: Arcs, tree: Tree, leaf: int, other: int, s: _Search, found: int) -> int:
    """Meet the edges of two leaves. A point counts as an edge from itself to itself."""
    xy, box, link = arcs.xy, tree.box, tree.link
    first, last, begin, end = link[leaf, FIRST], link[leaf, LAST], link[other, FIRST], link[other, LAST]
    borders = arcs.border[link[leaf, ARC]] and arcs.border[link[other, ARC]]
    obstacle = tree.group[link[other, ARC]] == OBSTACLES
    pad = 0.0
    if borders:
        mine = box[leaf, 2] - box[leaf, 0] + box[leaf, 3] - box[leaf, 1]
        pad = HAIR * max(mine, box[other, 2] - box[other, 0] + box[other, 3] - box[other, 1])
    for a in range(first, max(last, first + 1)):
        b = min(a + 1, last)
        x0, x1 = min(xy[a, 0], xy[b, 0]) - pad, max(xy[a, 0], xy[b, 0]) + pad
        y0, y1 = min(xy[a, 1], xy[b, 1]) - pad, max(xy[a, 1], xy[b, 1]) + pad
        gap = arcs.last[a] & (a < b)  # Between two arcs of one leaf.
        if gap | (x0 > box[other, 2]) | (x1 < box[other, 0]) | (y0 > box[other, 3]) | (y1 < box[other, 1]):
            continue
        for c in range(a + 1 if other == leaf else begin, max(end, begin + 1)):
            d = min(c + 1, end)
            near = ((not arcs.last[c]) | (c == d)) & (min(xy[c, 0], xy[d, 0]) <= x1) & (max(xy[c, 0], xy[d, 0]) >= x0)
            if near & (min(xy[c, 1], xy[d, 1]) <= y1) & (max(xy[c, 1], xy[d, 1]) >= y0) and not _part(arcs, a, b, c, d):
                found = _meet(xy, a, b, c, d, borders, obstacle, s, found)
    return found


@inlined
def _all_held(arcs: Arcs, marks: np.ndarray, first: int, last: int) -> bool:
    while first < last and (marks[first, HELD] or arcs.last[first]):
        first += 1
    return first == last


@kernel
def _search(arcs: Arcs, tree: Tree, s: _Search, start: int, stop: int) -> tuple[int, bool]:
    """Returns the number of junctions, and whether any piece gave up."""
    found, gave_up = 0, False
    for rank in range(start, stop):
        leaf = s.leaves[rank]
        first, last, group = tree.link[leaf, FIRST], tree.link[leaf, LAST], tree.group[tree.link[leaf, ARC]]
        if group == OBSTACLES:
            continue
        p = probe_of(arcs.xy, first, last)
        alone = _advances(arcs.xy, first, last, p)
        p = widened(p, HAIR * (p.x1 - p.x0 + p.y1 - p.y0))
        end = tree.group_start[group + 1] if s.everyone else leaf + 1
        top, wasted = -1, 0
        while True:
            other, top = next_leaf(tree, p, group, end, s.stack, top)
            if other < 0:
                break
            if s.settled[other] and not s.thorough and last > first and _all_held(arcs, s.marks, first, last):
                wasted += 1
                if wasted > _PATIENCE:
                    gave_up = True
                    break
                if not arcs.border[tree.link[leaf, ARC]]:
                    continue
            if other != leaf or not alone:
                found = _compare(arcs, tree, leaf, other, s, found)
        s.settled[leaf] = last > first and _all_held(arcs, s.marks, first, last)
    return found, gave_up


def find_contacts(
    arcs: Arcs, tree: Tree, workers: Workers, *, thorough: bool, leaves: np.ndarray | None = None
) -> Contacts:
    """Search all arcs, or only around `leaves`.

    A GPS track that stands still crosses itself a quadratic number of times. Unless `thorough`, the search leaves
    such a tangle once its edges are held, and no junction between two held lines is reported, found or not.
    """
    marks, settled = np.zeros((len(arcs.xy), 3), bool), np.zeros(tree.leaves, bool)

    def search(some: np.ndarray, everyone: bool, start: int, stop: int) -> tuple[np.ndarray, bool]:
        found = 4 * (stop - start)
        while True:
            junctions = np.empty((found, 4), np.int32)
            state = _Search(some, everyone, thorough, marks, settled, junctions, new_stack())
            found, gave_up = _search(arcs, tree, state, start, stop)
            if found <= len(junctions):
                return junctions[:found], gave_up

    some = np.arange(tree.leaves) if leaves is None else leaves
    results = workers.run(search, len(some), some, leaves is not None, weight=PIECE_EDGES)
    if any(gave_up for _, gave_up in results):
        # A piece that gave up may have missed a later loose edge, so those look for themselves.
        some = some[~settled[some]]
        results += workers.run(search, len(some), some, True, weight=PIECE_EDGES)
    junctions = results[0][0] if len(results) == 1 else np.concatenate([found for found, _ in results])
    if len(junctions) and not thorough:
        edges = junctions[:, [HOST, GUEST]]
        both = np.flatnonzero(marks[edges, HELD].all(axis=1))
        lines = ~arcs.border[owners_of(arcs.offsets, edges[both])].all(axis=1)
        junctions = np.delete(junctions, both[lines], axis=0)
    return Contacts(marks, junctions)
