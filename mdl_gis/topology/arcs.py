"""Cut routes at their nodes into arcs, and store each arc once.

An arc runs from its lesser end to its greater, whoever uses it, so its result cannot depend on the order of the
features. A vertex of an arc is a slot, and an edge is named by the slot that it leaves.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.paths import SHELL, Paths
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .predicates import precedes
from .routes import Routes, find_nodes, hash_of, hash_table


class Arcs(NamedTuple):
    """A point is an arc of one slot."""

    offsets: np.ndarray
    xy: np.ndarray
    place: np.ndarray
    #: Slots that end their arc.
    last: np.ndarray
    #: The first path that uses each arc.
    path: np.ndarray
    #: Whether a polygon's ring uses it.
    border: np.ndarray

    def at_nodes(self) -> np.ndarray:
        """Slots that start or end their arc."""
        return self.last | np.roll(self.last, 1)


class Uses(NamedTuple):
    """For each vertex of each route: its slot, and +1, -1 or 0 for the way in which it leaves along the arc."""

    slot: np.ndarray
    step: np.ndarray

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The route vertices that an edge leaves, and those edges."""
        vertex = self.step.nonzero()[0]
        return vertex, self.slot[vertex] - (self.step[vertex] < 0)


def departures(routes: Routes, arcs: Arcs, uses: Uses) -> np.ndarray:
    """The route vertices at which a route sets out along an arc."""
    starts = arcs.at_nodes().take(uses.slot)
    starts[routes.offsets[1:] - 1] = False
    return starts.nonzero()[0]


@inlined
def edge_after(uses: Uses, vertex: int) -> int:
    """The edge by which a route leaves this vertex."""
    return uses.slot[vertex] - 1 if uses.step[vertex] < 0 else uses.slot[vertex]


@inner
def _runs_forward(xy: np.ndarray, place: np.ndarray, i: int, j: int) -> bool:
    a, b = (place[i], place[j]) if place[i] != place[j] or j - i < 2 else (place[i + 1], place[j - 1])
    return not precedes(xy[b, 0], xy[b, 1], xy[a, 0], xy[a, 1])


@inlined
def _look_up(arcs: Arcs, table: np.ndarray, first: int, second: int) -> int:
    """The cell of the arc that starts with these two places, or the empty cell that it would take.

    The first two tries are the cells of the places themselves, which were probably just used and are in the cache.
    """
    cell, tries = second & len(table) - 1, 0
    while table[cell]:
        slot = arcs.offsets[table[cell] - 1]
        if arcs.place[slot] == first and arcs.place[slot if arcs.last[slot] else slot + 1] == second:
            break
        tries += 1
        cell = (first if tries == 1 else hash_of(first, second + (tries << 32))) & len(table) - 1
    return cell


class _Cutting(NamedTuple):
    node: np.ndarray
    table: np.ndarray
    #: One number: how many arcs there are so far.
    made: np.ndarray


@kernel
def _cut(paths: Paths, routes: Routes, cutting: _Cutting, arcs: Arcs, uses: Uses, start: int, stop: int) -> None:
    place, xy = routes.place, paths.xy
    for path in range(start, stop):
        i, last = routes.offsets[path], routes.offsets[path + 1] - 1
        while True:
            j = min(i + 1, last)
            while not cutting.node[place[j]]:
                j += 1
            edges = 0 if j - i == 1 and place[i] == place[j] else j - i
            step = 0 if edges == 0 else 1 if _runs_forward(xy, place, i, j) else -1
            head = j if step < 0 else i
            cell = _look_up(arcs, cutting.table, place[head], place[head + step])
            if cutting.table[cell] == 0:
                arc = cutting.made[0]
                cutting.table[cell] = cutting.made[0] = arc + 1
                slot = arcs.offsets[arc]
                for k in range(edges + 1):
                    here = place[head + k * step]
                    arcs.place[slot + k], arcs.xy[slot + k, 0], arcs.xy[slot + k, 1] = here, xy[here, 0], xy[here, 1]
                arcs.offsets[arc + 1], arcs.last[slot + edges], arcs.path[arc] = slot + edges + 1, True, path
            arc = cutting.table[cell] - 1
            arcs.border[arc] |= paths.kind[path] >= SHELL
            slot = arcs.offsets[arc] + (edges if step < 0 else 0)
            for k in range(j - i + 1):
                uses.slot[i + k], uses.step[i + k] = slot + k * step, step
            uses.step[j] = 0
            if j == last:
                break
            i = j


def cut(paths: Paths, routes: Routes, workers: Workers) -> tuple[Arcs, Uses]:
    node = find_nodes(routes, len(paths.xy), workers)
    vertices = len(routes.place)
    most = int(np.count_nonzero(node.take(routes.place)))
    slots = vertices + most  # Pages that stay untouched take no memory.
    arcs = Arcs(
        np.zeros(most + 1, np.int64),
        np.empty((slots, 2)),
        np.empty(slots, np.int32),
        np.zeros(slots, bool),
        np.empty(most, np.int32),
        np.zeros(most, bool),
    )
    uses = Uses(np.empty(vertices, np.int32), np.empty(vertices, np.int8))
    cutting = _Cutting(node, hash_table(max(most, min(len(paths.xy), 4 * most))), np.zeros(1, np.int64))
    workers.run_in_order(_cut, routes.offsets, paths, routes, cutting, arcs, uses)
    count = cutting.made[0]
    slots = arcs.offsets[count]
    per_slot = arcs.xy[:slots], arcs.place[:slots], arcs.last[:slots]
    return Arcs(arcs.offsets[: count + 1], *per_slot, arcs.path[:count], arcs.border[:count]), uses
