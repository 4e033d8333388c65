"""A solution is free geometry for each arc, tied to the source that it stands for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.rebuild import Vertices
from ..runtime.compiler import kernel
from .arcs import Arcs, Uses, edge_after
from .network import Network
from .routes import Routes


class Solution(NamedTuple):
    """Each arc's vertices go strictly forward along its source, from its first slot to its last."""

    offsets: np.ndarray
    xy: np.ndarray
    #: Where each vertex lies on the source: at this slot, or this share of the way along the edge that leaves it.
    slot: np.ndarray
    along: np.ndarray

    @classmethod
    def of_chords(cls, source: Arcs, keep: np.ndarray) -> Solution:
        slot = keep.nonzero()[0]
        return cls(slot.searchsorted(source.offsets), source.xy.take(slot, axis=0), slot, np.zeros(len(slot)))

    @classmethod
    def blank(cls, like: Solution, room: int) -> Solution:
        """For a kernel to fill, with as many arcs as another has."""
        return cls(np.zeros_like(like.offsets), np.empty((room, 2)), np.empty(room, np.int64), np.zeros(room))

    def first(self, count: int) -> Solution:
        return Solution(self.offsets, self.xy[:count], self.slot[:count], self.along[:count])

    @property
    def last(self) -> np.ndarray:
        """The vertices that end their arc."""
        last = np.zeros(len(self.slot), bool)
        last[self.offsets[1:] - 1] = True
        return last

    @property
    def reached(self) -> np.ndarray:
        """The first slot at or after each vertex."""
        return self.slot + (self.along > 0)

    def at_slots(self, flags: np.ndarray) -> np.ndarray:
        """The vertices that stand for one of the flagged slots."""
        return flags[self.slot] & (self.along == 0)

    def anchors(self, source: Arcs) -> np.ndarray:
        """The point of the source that each vertex stands for."""
        anchors = source.xy.take(self.slot, axis=0)
        if np.count_nonzero(self.along):
            anchors += self.along[:, None] * (source.xy.take(self.reached, axis=0) - anchors)
        return anchors

    def as_arcs(self, source: Arcs) -> Arcs:
        """For the guards. A vertex between two slots is a place of its own."""
        place, new = source.place[self.slot], self.along.nonzero()[0]
        place[new] = source.place.max(initial=0) + 1 + np.arange(len(new))
        return Arcs(self.offsets, self.xy, place, self.last, source.path, source.border)

    def _walked(self, network: Network, count: int) -> _Walk:
        routes, uses, new = network.routes, network.uses, self.along.nonzero()[0]
        first_row = np.zeros(len(network.arcs.xy) + 1, np.int32)
        _count_up(self.slot, first_row)
        offsets, most = np.zeros(count + 1, np.int64), routes.offsets[count]
        if len(new):
            most += np.bincount(uses.edges()[1])[self.slot[new]].sum()
        out = _Walk(offsets, np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.int8))
        size = _walk(routes, uses, first_row, self.along, out)
        return _Walk(offsets, *(column[:size] for column in out[1:]))

    def along_routes(self, network: Network, count: int) -> tuple[Vertices, np.ndarray]:
        """The vertices of the first `count` paths, and the way in which each leaves along its arc."""
        (offsets, origin, row, step), anchors = self._walked(network, count), self.xy
        if np.count_nonzero(self.along):
            anchors = np.where(self.along[:, None] > 0, self.anchors(network.arcs), self.xy)
        return Vertices(offsets, origin, row, self.xy, anchors), step

    def as_routes(self, network: Network) -> Routes:
        """All paths, with rows of `xy` for places."""
        offsets, origin, row, _ = self._walked(network, len(network.routes.offsets) - 1)
        return Routes(offsets, row, origin)


@kernel
def _count_up(slot: np.ndarray, first_row: np.ndarray) -> None:
    """For each slot, the first vertex of the solution that lies at or after it."""
    for row in range(len(slot)):
        first_row[slot[row] + 1] += 1
    for k in range(1, len(first_row)):
        first_row[k] += first_row[k - 1]


class _Walk(NamedTuple):
    offsets: np.ndarray
    origin: np.ndarray
    row: np.ndarray
    step: np.ndarray


@kernel
def _walk(routes: Routes, uses: Uses, first_row: np.ndarray, along: np.ndarray, out: _Walk) -> int:
    """At each route vertex, list the solution's vertex for its slot, and then those on the edge that it leaves by."""
    count = 0
    for path in range(len(out.offsets) - 1):
        for i in range(routes.offsets[path], routes.offsets[path + 1]):
            slot, step, origin, edge = uses.slot[i], uses.step[i], routes.origin[i], edge_after(uses, i)
            row = first_row[slot]
            if row < first_row[slot + 1] and along[row] == 0.0:
                out.origin[count], out.row[count], out.step[count] = origin, row, step
                count += 1
            low, high = first_row[edge], first_row[edge + 1] if step else 0
            if low < high and along[low] == 0.0:
                low += 1
            for k in range(low, high):
                out.origin[count], out.step[count] = min(origin, ~origin), step
                out.row[count], count = k if step > 0 else low + high - 1 - k, count + 1
        out.offsets[path + 1] = count
    return count
