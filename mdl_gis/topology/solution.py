"""A solution is free geometry for each arc, tied to the source that it stands for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.rebuild import Vertices
from .arcs import Arcs
from .network import Network, with_guests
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
        anchors, new = source.xy.take(self.slot, axis=0), self.along.nonzero()[0]
        anchors[new] += self.along[new, None] * (source.xy[self.slot[new] + 1] - anchors[new])
        return anchors

    def as_arcs(self, source: Arcs) -> Arcs:
        """For the guards. A vertex between two slots is a place of its own."""
        place, new = source.place[self.slot], self.along.nonzero()[0]
        place[new] = source.place.max(initial=0) + 1 + np.arange(len(new))
        return Arcs(self.offsets, self.xy, place, self.last, source.path, source.border)

    def along_routes(self, network: Network, count: int) -> tuple[Vertices, np.ndarray]:
        """The vertices of the first `count` paths, and the way in which each leaves along its arc."""
        routes, uses, new = network.routes, network.uses, self.along.nonzero()[0]
        offsets, row_of_slot = routes.offsets[: count + 1], np.full(len(network.arcs.xy), -1, np.int32)
        old = np.flatnonzero(self.along == 0)
        row_of_slot[self.slot[old]] = old
        row, origin, step, anchors = row_of_slot.take(uses.slot[: offsets[-1]]), routes.origin, uses.step, self.xy
        if len(new):
            numbered = Routes(offsets, row, np.arange(len(row), dtype=np.int32))
            offsets, row, number = with_guests(numbered, uses, self.slot[new], new)
            before, anchors = np.maximum(number, ~number), self.xy.copy()
            origin, step = np.where(number < 0, np.minimum(origin, ~origin)[before], origin[before]), step[before]
            anchors[new] = self.anchors(network.arcs)[new]
        stay = np.flatnonzero(row >= 0)
        return Vertices(stay.searchsorted(offsets), origin.take(stay), row.take(stay), self.xy, anchors), step.take(
            stay
        )
