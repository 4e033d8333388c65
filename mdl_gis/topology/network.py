"""The network that the rest works on: routes, their arcs, and the index of those."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import owners_of
from ..geometry.paths import Paths
from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from .arcs import Arcs, Uses, cut, departures, edge_after
from .boxtree import Tree
from .indexing import index
from .routes import Routes


class Network(NamedTuple):
    routes: Routes
    arcs: Arcs
    uses: Uses
    tree: Tree

    @classmethod
    def of(cls, paths: Paths, routes: Routes, group: np.ndarray | None, workers: Workers) -> Network:
        arcs, uses = cut(paths, routes, workers)
        return cls(routes, arcs, uses, index(arcs, group, workers))

    def arc_uses(self) -> tuple[np.ndarray, np.ndarray]:
        """The arc and the path, for each time that a route sets out along an arc."""
        vertex = departures(self.routes, self.arcs, self.uses)
        return owners_of(self.arcs.offsets, self.uses.slot[vertex]), owners_of(self.routes.offsets, vertex)


@kernel
def _insert(routes: Routes, uses: Uses, first: np.ndarray, guests: np.ndarray, out: Routes) -> int:
    """Copy the routes with each edge's guests. With no room in `out`, only count."""
    count, room = 0, len(out.place) > 0
    for path in range(len(routes.offsets) - 1):
        for i in range(routes.offsets[path], routes.offsets[path + 1]):
            step, origin = uses.step[i], routes.origin[i]
            edge = edge_after(uses, i)
            low, extra = first[edge], first[edge + 1] - first[edge] if step else 0
            if room:
                out.place[count], out.origin[count] = routes.place[i], origin
                for k in range(extra):
                    out.place[count + 1 + k] = guests[low + k if step > 0 else low + extra - 1 - k]
                    out.origin[count + 1 + k] = min(origin, ~origin)
            count += 1 + extra
        out.offsets[path + 1] = count
    return count


def with_guests(routes: Routes, uses: Uses, hosts: np.ndarray, guests: np.ndarray) -> Routes:
    """The routes with the places `guests` put into the edges `hosts`, which are sorted by edge and then along it."""
    first = np.zeros(uses.slot.max(initial=0) + 2, np.int32)
    np.cumsum(np.bincount(hosts, minlength=len(first) - 1), out=first[1:])
    guests, out = guests.astype(np.int32), Routes(routes.offsets.copy(), *np.empty((2, 0), np.int32))
    count = _insert(routes, uses, first, guests, out)
    out = Routes(out.offsets, np.empty(count, np.int32), np.empty(count, np.int32))
    _insert(routes, uses, first, guests, out)
    return out
