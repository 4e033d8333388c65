"""Where the source's edges meet other than end to end: crossings, and vertices that lie on another edge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .arcs import Arcs
from .boxtree import (
    ARC,
    FIRST,
    LAST,
    OBSTACLES,
    PIECE_EDGES,
    Probe,
    Tree,
    begin,
    gather_for,
    leaves_with,
    new_stack,
    next_leaf,
    parent_of,
    probe_of,
    widened,
)
from .predicates import crosses, lies_inside

#: Marks on slots: an edge that has MET another in any way but a junction of borders, and a vertex that is PINNED
#: because an obstacle touches it or its edge. Each is a column of its own, so that threads only write one value.
MET, PINNED = range(2)
#: Columns of a junction of two borders: the edge, the slot that lies on it, and the edge that led there.
HOST, VERTEX, GUEST = range(3)

#: A piece that is marked throughout gives up after meeting this many others that are too: it is in a tangle.
_PATIENCE = 48
#: A product of two vectors that is this share of its terms is not rounding, so its sign needs no exact test.
_CLEARLY = 1e-9


class Contacts(NamedTuple):
    marks: np.ndarray
    junctions: np.ndarray


class _Search(NamedTuple):
    leaves: np.ndarray
    #: Whether to meet every other leaf, or only those before one's own.
    everyone: bool
    marks: np.ndarray
    #: Leaves whose edges have all met another.
    settled: np.ndarray
    junctions: np.ndarray
    stack: np.ndarray


@inner
def _meet(xy: np.ndarray, a: int, b: int, c: int, d: int, borders: bool, obstacle: bool, s: _Search, found: int) -> int:
    """Record how the edges a-b and c-d meet. Returns the new number of junctions, which may exceed their room."""
    joined = False
    for turn in range(4):
        host, end, guest = (a, b, c) if turn < 2 else (c, d, a)
        vertex = c if turn == 0 else d if turn == 1 else a if turn == 2 else b
        x, y = xy[vertex, 0], xy[vertex, 1]
        if (x == xy[host, 0] and y == xy[host, 1]) or (x == xy[end, 0] and y == xy[end, 1]):
            joined = True
            if obstacle:
                s.marks[vertex, PINNED] = True
        elif not lies_inside(xy, vertex, host, end):
            continue
        elif borders and not obstacle:
            if found < len(s.junctions):
                s.junctions[found, HOST], s.junctions[found, VERTEX], s.junctions[found, GUEST] = host, vertex, guest
            found += 1
        else:
            s.marks[a, MET] = s.marks[c, MET] = True
            if obstacle:
                s.marks[vertex, PINNED] = s.marks[host, PINNED] = s.marks[end, PINNED] = True
    if not joined and crosses(xy, a, b, c, d):
        s.marks[a, MET] = s.marks[c, MET] = True
    return found


@inlined
def _advances(xy: np.ndarray, first: int, last: int, p: Probe) -> bool:
    """Whether every edge goes forward along the chord. Such a piece cannot meet itself."""
    forward = True
    for i in range(first, last):
        x, y = (xy[i + 1, 0] - xy[i, 0]) * p.dx, (xy[i + 1, 1] - xy[i, 1]) * p.dy
        forward &= x + y > _CLEARLY * (abs(x) + abs(y))
    return forward


@inlined
def _part(arcs: Arcs, a: int, b: int, c: int, d: int) -> bool:
    """Whether two edges share an end and lead clearly apart from there, as nearly all neighbours do."""
    xy, place = arcs.xy, arcs.place
    head, tail = (place[a] == place[c]) | (place[b] == place[d]), (place[a] == place[d]) | (place[b] == place[c])
    ux, uy, vx, vy = xy[b, 0] - xy[a, 0], xy[b, 1] - xy[a, 1], xy[d, 0] - xy[c, 0], xy[d, 1] - xy[c, 1]
    dot, wide = ux * vx + uy * vy, abs(ux * vy - uy * vx) > _CLEARLY * max(ux * ux + uy * uy, vx * vx + vy * vy)
    return (head & (wide | (dot < 0.0))) | (tail & (wide | (dot > 0.0)))


@inlined
def _compare(arcs: Arcs, tree: Tree, leaf: int, other: int, s: _Search, found: int) -> int:
    """Meet the edges of two leaves. A point counts as an edge from itself to itself."""
    xy, box, link = arcs.xy, tree.box, tree.link
    first, last, start, end = link[leaf, FIRST], link[leaf, LAST], link[other, FIRST], link[other, LAST]
    borders = arcs.border[link[leaf, ARC]] and arcs.border[link[other, ARC]]
    obstacle = tree.group[link[other, ARC]] == OBSTACLES
    for a in range(first, max(last, first + 1)):
        b = min(a + 1, last)
        x0, x1 = min(xy[a, 0], xy[b, 0]), max(xy[a, 0], xy[b, 0])
        y0, y1 = min(xy[a, 1], xy[b, 1]), max(xy[a, 1], xy[b, 1])
        gap = arcs.last[a] & (a < b)  # Between two arcs of one leaf.
        if gap | (x0 > box[other, 2]) | (x1 < box[other, 0]) | (y0 > box[other, 3]) | (y1 < box[other, 1]):
            continue
        for c in range(a + 1 if other == leaf else start, max(end, start + 1)):
            d = min(c + 1, end)
            near = ((not arcs.last[c]) | (c == d)) & (min(xy[c, 0], xy[d, 0]) <= x1) & (max(xy[c, 0], xy[d, 0]) >= x0)
            if near & (min(xy[c, 1], xy[d, 1]) <= y1) & (max(xy[c, 1], xy[d, 1]) >= y0) and not _part(arcs, a, b, c, d):
                found = _meet(xy, a, b, c, d, borders, obstacle, s, found)
    return found


@inlined
def _all_met(arcs: Arcs, marks: np.ndarray, first: int, last: int) -> bool:
    while first < last and (marks[first, MET] or arcs.last[first]):
        first += 1
    return first == last


@kernel
def _search(arcs: Arcs, tree: Tree, s: _Search, start: int, stop: int) -> tuple[int, bool]:
    """Returns the number of junctions, and whether any piece gave up."""
    found, gave_up, parent, gathered = 0, False, -1, -1
    for rank in range(start, stop):
        leaf = s.leaves[rank]
        first, last, group = tree.link[leaf, FIRST], tree.link[leaf, LAST], tree.group[tree.link[leaf, ARC]]
        if group == OBSTACLES:
            continue
        p = probe_of(arcs.xy, first, last)
        alone = _advances(arcs.xy, first, last, p)
        p = widened(p, 0.0)
        end = tree.group_start[group + 1] if s.everyone else leaf + 1
        hub = tree.hub[leaf, 0] if len(tree.hub) and not s.everyone else -1
        if parent_of(tree, leaf) != parent and not (s.everyone or len(tree.strip)):
            parent = parent_of(tree, leaf)
            gathered = gather_for(tree, parent, 0.0, 0.0, tree.link[parent, LAST] + 1, s.stack)
        top, wasted, end = begin(tree, p, gathered, s.stack), 0, end if hub < 0 else tree.hub[leaf, 1]
        while True:
            other, top = next_leaf(tree, p, group, end, s.stack, top)
            if other < 0 and hub >= 0:
                # Two edges from one hub can meet only if one ends on the other.
                tip = first + last - hub
                p, end, top, hub = widened(probe_of(arcs.xy, tip, tip), 0.0), tree.group_start[group + 1], -1, -1
                continue
            if other < 0:
                break
            if s.settled[other] and last > first and _all_met(arcs, s.marks, first, last):
                wasted += 1
                if wasted > _PATIENCE:
                    gave_up = True
                    break
                if not arcs.border[tree.link[leaf, ARC]]:
                    continue
            if other != leaf or not alone:
                found = _compare(arcs, tree, leaf, other, s, found)
        s.settled[leaf] = last > first and _all_met(arcs, s.marks, first, last)
    return found, gave_up


def find_contacts(arcs: Arcs, tree: Tree, workers: Workers, near: np.ndarray | None = None) -> Contacts:
    """Mark the edges that meet another, and list the junctions of borders: all, or those `near` the flagged slots.

    A GPS track that stands still crosses itself a quadratic number of times. The search leaves such a tangle once
    its edges are all marked.
    """
    marks, settled = np.zeros((len(arcs.xy), 2), bool), np.zeros(tree.leaves, bool)

    def search(some: np.ndarray, everyone: bool, start: int, stop: int) -> tuple[np.ndarray, bool]:
        found = 4 * (stop - start)
        while True:
            junctions = np.empty((found, 3), np.int32)
            state = _Search(some, everyone, marks, settled, junctions, new_stack())
            found, gave_up = _search(arcs, tree, state, start, stop)
            if found <= len(junctions):
                return junctions[:found], gave_up

    leaves = np.arange(tree.leaves) if near is None else leaves_with(tree, near)
    everyone = 2 * len(leaves) < tree.leaves  # Otherwise it is less work to meet every pair once.
    leaves = leaves if everyone else np.arange(tree.leaves)
    results = workers.run(search, len(leaves), leaves, everyone, weight=PIECE_EDGES)
    if any(gave_up for _, gave_up in results):
        # A piece that gave up may have missed a later unmarked edge, so those look for themselves.
        some = np.flatnonzero(~settled)
        results += workers.run(search, len(some), some, True, weight=PIECE_EDGES)
    return Contacts(marks, results[0][0] if len(results) == 1 else np.concatenate([found for found, _ in results]))
