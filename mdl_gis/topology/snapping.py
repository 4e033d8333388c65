"""Snap rounding, for what is thinner than a cell: a border is bent through each occupied cell that it passes.

Borders may then touch or run together, but they never cross. Only the cells of vertices that could not be rounded
start this, and it spreads only along the edges that it bends.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import owners
from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from .arcs import Arcs
from .boxtree import FIRST, Tree, new_stack, next_leaf, probe_of, widened
from .indexing import of_slots
from .rounding import from_cells

#: Decimal coordinates often lie exactly between two cells. This share of a cell breaks all such ties the same way.
_NUDGE = np.array([0.731e-4, 0.417e-4])
#: How many cells a vertex or an edge may move.
LONGEST_MOVE = 0.7073


class Bends(NamedTuple):
    """Vertices that are put into edges, sorted by edge and then along it."""

    hosts: np.ndarray
    guests: np.ndarray


@kernel
def _passed(
    cells: np.ndarray, centres: np.ndarray, tree: Tree, edges: np.ndarray, out: np.ndarray, stack: np.ndarray
) -> int:
    """Fill `out` with rows of an edge and a vertex whose cell it passes. Returns how many, with room or without."""
    count = 0
    for row in range(len(edges)):
        edge, group, top = edges[row, 0], edges[row, 1], -1
        p = probe_of(cells, edge, edge + 1)
        while True:
            leaf, top = next_leaf(tree, widened(p, 0.5), group, tree.group_start[group + 1], stack, top)
            if leaf < 0:
                break
            vertex = tree.link[leaf, FIRST]
            x, y = centres[vertex, 0], centres[vertex, 1]
            on_line = 2 * abs(p.dx * (y - p.ay) - p.dy * (x - p.ax)) <= abs(p.dx) + abs(p.dy)
            if on_line and p.x0 - 0.5 <= x <= p.x1 + 0.5 and p.y0 - 0.5 <= y <= p.y1 + 0.5:
                if count < len(out):
                    out[count, 0], out[count, 1] = edge, vertex
                count += 1
    return count


def snapped(
    arcs: Arcs, tree: Tree, blocked: np.ndarray, pinned: np.ndarray, size: float, workers: Workers
) -> tuple[np.ndarray, Bends]:
    """Round the `blocked` vertices. Returns the new places and the bends."""
    xy, arc, last = arcs.xy, owners(arcs.offsets), arcs.last
    cells = xy / size + _NUDGE
    centres, group = np.rint(cells), tree.group[arc]
    to = np.where((blocked & ~pinned)[:, None], from_cells(centres, size), xy)
    on_border = np.flatnonzero(arcs.border[arc] & ~pinned)
    cell = np.full(len(xy), -1)
    _, first, which = np.unique(np.c_[centres, group][on_border], axis=0, return_index=True, return_inverse=True)
    cell[on_border] = on_border[first][which.ravel()]

    edges = np.flatnonzero(arcs.border[arc] & ~last & ~(pinned & np.roll(pinned, -1)))
    edges = edges[(centres[edges] != centres[edges + 1]).any(axis=1)]
    occupied, rows = (
        of_slots(tree, arcs._replace(xy=centres), on_border[first], workers),
        np.c_[edges, group[edges]].astype(np.int64),
    )
    passed = np.empty((4 * len(edges), 2), np.int64)
    while (count := _passed(cells, centres, occupied, rows, passed, new_stack())) > len(passed):
        passed = np.empty((count, 2), np.int64)
    hosts, guests = passed[:count].T
    between = (guests != cell[hosts]) & (guests != cell[hosts + 1])
    hosts, guests = hosts[between], guests[between]

    hot, bent = np.zeros(len(xy), bool), blocked | np.roll(blocked, -1)
    hot[cell[on_border[blocked[on_border]]]] = True
    while (news := bent[hosts] != hot[guests]).any():
        bent[hosts[news]] = hot[guests[news]] = True
    hosts, guests = hosts[bent[hosts]], guests[bent[hosts]]
    along = ((centres[guests] - centres[hosts]) * np.sign(cells[hosts + 1] - cells[hosts])).sum(axis=1)
    order = np.lexsort((along, hosts))
    return to, Bends(hosts[order], guests[order])
