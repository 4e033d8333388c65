"""Edges that cross may be simplified, so that the crossing slides along its two lines. Edges that touch are fixed.

While no kept vertex changes side, two shortcuts cross as often as their stretches do, counted with signs. So every
crossing survives if no two of them fall on the same pair of shortcuts.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import arc_of, owners_of
from ..geometry.ground import PLANE, Ground
from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from .arcs import Arcs
from .boxtree import ARC, FIRST, LAST, OBSTACLES, Tree, new_stack, next_leaf, probe_of, widened
from .guard import farthest
from .predicates import crosses, lies_inside

#: An edge with more crossings than this is fixed: its shortcuts would nearly all fail, and listing them is quadratic.
_MOST_PARTNERS = 8
#: An edge lies in a tangle if it crosses this many different arcs.
_TANGLE = 3


class Crossings(NamedTuple):
    #: Rows of an edge that is not fixed, and an edge that crosses it.
    pairs: np.ndarray
    #: Edges that stay as they are: they touch another, meet an obstacle or lie in a tangle.
    fixed: np.ndarray
    #: Edges of borders that cross a border.
    defects: np.ndarray
    #: Borders that cross several others at many of their edges, as heaped buffers do.
    tangled: np.ndarray


class _Listing(NamedTuple):
    edges: np.ndarray
    #: A row for each edge, filled from the left.
    partners: np.ndarray
    fixed: np.ndarray
    defect: np.ndarray


@kernel
def _list(arcs: Arcs, tree: Tree, out: _Listing, stack: np.ndarray, start: int, stop: int) -> None:
    xy, arc = arcs.xy, 0
    for row in range(start, stop):
        a = out.edges[row]
        b, arc = a + 1, arc_of(arcs.offsets, a, arc)
        p, group, top, count = widened(probe_of(xy, a, b), 0.0), tree.group[arc], -1, 0
        while not out.fixed[row]:
            leaf, top = next_leaf(tree, p, group, tree.group_start[group + 1], stack, top)
            if leaf < 0:
                break
            first, last, other = tree.link[leaf, FIRST], tree.link[leaf, LAST], tree.link[leaf, ARC]
            for c in range(first, max(last, first + 1)):
                d = min(c + 1, last)
                if c == a or (arcs.last[c] and c < d):
                    continue
                if crosses(xy, a, b, c, d):
                    obstacle = tree.group[other] == OBSTACLES
                    out.defect[row] |= arcs.border[arc] and arcs.border[other] and not obstacle
                    out.fixed[row] |= obstacle or count == _MOST_PARTNERS
                    if count < _MOST_PARTNERS:
                        out.partners[row, count] = c
                        count += 1
                elif lies_inside(xy, c, a, b) or lies_inside(xy, d, a, b):
                    out.fixed[row] = True
                else:
                    out.fixed[row] |= lies_inside(xy, a, c, d) or lies_inside(xy, b, c, d)


def _tangled(arcs: Arcs, edges: np.ndarray, partners: np.ndarray, defect: np.ndarray) -> np.ndarray:
    """An untidy copy of a border crosses it often too, but is one arc and not many."""
    rows = np.flatnonzero((partners[:, _TANGLE - 1] >= 0) & defect)
    if not len(rows):
        return rows
    others = np.sort(owners_of(arcs.offsets, partners[rows]), axis=1)
    arc, others = owners_of(arcs.offsets, edges[rows]), (np.diff(others, prepend=-1) > 0).sum(axis=1)
    sizes = np.diff(arcs.offsets)
    crowded, full = (np.bincount(arc, others >= least, len(sizes)) for least in (_TANGLE, _MOST_PARTNERS))
    return np.flatnonzero(((crowded >= _MOST_PARTNERS) | (full >= _TANGLE)) & (4 * crowded >= sizes))


def list_crossings(arcs: Arcs, tree: Tree, suspects: np.ndarray, workers: Workers) -> Crossings:
    """Look at each edge between two places that are `suspects`."""
    suspect = suspects.take(arcs.place) if np.count_nonzero(suspects) else np.zeros_like(arcs.last)
    edges = np.flatnonzero(suspect[:-1] & suspect[1:] & ~arcs.last[:-1])
    out = _Listing(edges, np.full((len(edges), _MOST_PARTNERS), -1, np.int32), *np.zeros((2, len(edges)), bool))
    if len(edges):
        workers.run(_list, len(edges), arcs, tree, out, scratch=new_stack, weight=16)
    row, column = ((out.partners >= 0) & ~out.fixed[:, None]).nonzero()
    pairs = np.column_stack([edges[row], out.partners[row, column]])
    return Crossings(pairs, edges[out.fixed], edges[out.defect], _tangled(arcs, edges, out.partners, out.defect))


@kernel
def _mend(xy: np.ndarray, plane: Ground, rows: np.ndarray, out: np.ndarray) -> None:
    """`rows` hold the ends of two shortcuts and the crossed edge under the first, sorted."""
    for n in range(len(rows)):
        i, j, k, m, edge = rows[n, 0], rows[n, 1], rows[n, 2], rows[n, 3], rows[n, 4]
        if n and rows[n - 1, 0] == i and rows[n - 1, 2] == k and rows[n - 1, 4] < edge:
            out[n] = farthest(xy, rows[n - 1, 4], edge + 1, (xy[k, 0], xy[k, 1], xy[m, 0], xy[m, 1]), plane)[0]
        elif j > i + 1 and not crosses(xy, i, j, k, m):
            out[n] = farthest(xy, i, j, (xy[i, 0], xy[i, 1], xy[j, 0], xy[j, 1]), plane)[0]


def for_crossings(arcs: Arcs, pairs: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """Slots to restore, because a crossing has gone or two have fallen together."""
    kept = keep.nonzero()[0]
    mine, other = kept.searchsorted(pairs.T, "right")
    rows = np.column_stack([kept[mine - 1], kept[mine], kept[other - 1], kept[other], pairs[:, 0]])
    slots = np.full(len(rows), -1, np.int64)
    _mend(arcs.xy, PLANE, rows[np.lexsort((pairs[:, 0], other, mine))], slots)
    return slots[slots >= 0]
