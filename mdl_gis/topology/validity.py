"""Where a feature's own rings make no valid polygon: they cross, touch, or lie on the wrong side of one another."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import owners
from ..geometry.paths import HOLE, SHELL, Paths
from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from .arcs import Arcs
from .boxtree import ARC, FIRST, FIRST_GROUP, LAST, Tree, box_probe, index, new_stack, next_leaf
from .contacts import HOST, MET, VERTEX, find_contacts
from .predicates import side
from .routes import Routes


@kernel
def _is_enclosed(rings: Arcs, tree: Tree, which: np.ndarray, out: np.ndarray, stack: np.ndarray) -> None:
    """Whether an odd number of the feature's other rings lie around each ring, by a ray from its first edge."""
    xy = rings.xy
    for row in range(len(which)):
        first, group, top = rings.offsets[which[row]], tree.group[which[row]], -1
        x, y = (xy[first, 0] + xy[first + 1, 0]) / 2, (xy[first, 1] + xy[first + 1, 1]) / 2
        while True:
            leaf, top = next_leaf(tree, box_probe(x, y, np.inf, y), group, tree.group_start[group + 1], stack, top)
            if leaf < 0:
                break
            for a in range(tree.link[leaf, FIRST], tree.link[leaf, LAST] if tree.link[leaf, ARC] != which[row] else 0):
                if (xy[a, 1] <= y) != (xy[a + 1, 1] <= y):
                    out[row] ^= (side(xy[a, 0], xy[a, 1], xy[a + 1, 0], xy[a + 1, 1], x, y) > 0) == (xy[a, 1] <= y)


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
        enclosed = np.zeros(len(rings), bool)
        _is_enclosed(self.arcs, self._tree, rings, enclosed, new_stack())
        return rings[enclosed != self._holes[rings]]
