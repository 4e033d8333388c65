"""Where a feature's own rings make no valid polygon: they cross, touch, or lie on the wrong side of one another."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import owners
from ..geometry.paths import HOLE, SHELL, Paths
from ..runtime.workers import Workers
from .arcs import Arcs
from .boxtree import FIRST_GROUP
from .contacts import HOST, MET, VERTEX, find_contacts
from .indexing import index
from .rings import windings
from .routes import Routes


class Rings:
    """The rings of some features, each as an arc of its own, and each feature as a group of its own."""

    def __init__(self, paths: Paths, xy: np.ndarray, routes: Routes, features: np.ndarray, workers: Workers) -> None:
        """`xy` says where each place stands, and `features` flags those to look at."""
        lengths = np.diff(routes.offsets)
        chosen = features[paths.feature] & (paths.kind >= SHELL) & (lengths > 1)
        self.path, place = np.flatnonzero(chosen), routes.place[chosen.repeat(lengths)]
        offsets, last = np.append(0, lengths[chosen].cumsum()).astype(np.int64), np.zeros(len(place), bool)
        last[offsets[1:] - 1] = True
        count = len(self.path)
        self.arcs = Arcs(offsets, xy[place], place, last, np.arange(count, dtype=np.int32), np.ones(count, bool))
        origin = routes.origin[chosen.repeat(lengths)]
        self._source = np.where(origin >= 0, paths.xy.view(complex)[origin, 0], np.nan)
        self.feature, self._holes, self._workers = paths.feature[self.path], paths.kind[self.path] == HOLE, workers
        self._tree = index(self.arcs, self.feature + np.int32(FIRST_GROUP), workers)

    def clashes(self) -> np.ndarray:
        """The slots at which a feature crosses itself, or touches itself where the source did not."""
        arcs, contacts = self.arcs, find_contacts(self.arcs, self._tree, self._workers)
        edges = np.append(np.flatnonzero(contacts.marks[:, MET]), contacts.junctions[:, HOST])
        open_slots = np.flatnonzero(~arcs.last)
        visit = self.feature[owners(arcs.offsets)[open_slots]].astype(np.int64) << 32 | arcs.place[open_slots]
        order = visit.argsort()
        visit, slot = visit[order], open_slots[order]
        twice = slot[1:][(visit[1:] == visit[:-1]) & (self._source[slot[1:]] != self._source[slot[:-1]])]
        return np.concatenate([edges, edges + 1, contacts.junctions[:, VERTEX], twice])

    def misplaced(self) -> np.ndarray:
        """The shells that lie inside their own feature, and the holes that lie outside it."""
        rings = np.flatnonzero(np.bincount(self.feature)[self.feature] > 1)
        xy, first = self.arcs.xy, self.arcs.offsets[rings]
        around = windings(self.arcs, self._tree, np.ones(len(xy)), (xy[first] + xy[first + 1]) / 2, rings, True)
        return rings[around % 2 != self._holes[rings]]
