"""Shapes come before counts: whatever the budget, a polygon feature keeps most of its ground."""

from __future__ import annotations

import numpy as np

from ..figures.measure import sizes
from ..geometry.paths import HOLE, SHELL, Paths
from ..runtime.workers import Workers
from ..topology.arcs import owners_of
from ..topology.network import Network
from ..topology.rings import AREA_SHARE
from .gains import best_splits
from .spans import Goal, spans_between

#: In each round a feature splits the shortcuts that sweep at least this share of what its worst one does.
_NEARLY_WORST = 0.73


class Fidelity:
    """The area that a feature gains and the area that it loses add up to `AREA_SHARE` of its own at most."""

    def __init__(self, paths: Paths, network: Network, goal: Goal, own: np.ndarray | None, workers: Workers) -> None:
        """With `own`, only those slots can be changed here, and they get their part of each feature's allowance."""
        self._goal, self._workers, routes = goal, workers, network.routes
        self._arc, path = network.arc_uses()
        ring = paths.kind[path] >= SHELL
        self._arc, self._feature = self._arc[ring], paths.feature[path[ring]]
        sign = (paths.kind == SHELL).astype(float) - (paths.kind == HOLE)
        areas = np.bincount(
            paths.feature, sign * sizes(paths.xy, routes.place, routes.offsets, goal.ground, workers)[1]
        )
        self._allowed = np.where(areas > 0, AREA_SHARE * areas, np.inf)
        if own is not None:
            mine = np.add.reduceat(own, goal.offsets[:-1], dtype=np.int64)
            self._allowed *= (self._total(mine) + 1e-9) / (self._total(np.diff(goal.offsets)) + 1e-9)
        self.restored = np.zeros(len(goal.xy), bool)

    def _total(self, of_arcs: np.ndarray) -> np.ndarray:
        return np.bincount(self._feature, of_arcs[self._arc], len(self._allowed))

    def hold(self, keep: np.ndarray) -> bool:
        """Restore vertices in `keep` until that holds. Says whether any were needed."""
        goal, arcs, before = self._goal, len(self._goal.offsets) - 1, keep.copy()
        spans = spans_between(keep.nonzero()[0])
        slot, _, _, swept = best_splits(goal, spans, self._workers)
        arc = owners_of(goal.offsets, slot)
        while (over := self._total(np.bincount(arc, swept, arcs)) > self._allowed).any():
            worst, of_feature, enough = np.zeros(arcs), np.zeros(len(over)), np.full(arcs, np.inf)
            uses = over[self._feature]
            np.maximum.at(worst, arc, swept)
            np.maximum.at(of_feature, self._feature[uses], worst[self._arc[uses]])
            np.minimum.at(enough, self._arc[uses], _NEARLY_WORST * of_feature[self._feature[uses]])
            split = swept >= enough[arc]
            keep[slot[split]] = True
            halves = np.column_stack([spans[split, 0], slot[split], slot[split], spans[split, 1]]).reshape(-1, 2)
            halves = halves[halves[:, 1] - halves[:, 0] > 1]
            new = best_splits(goal, halves, self._workers)
            news = halves, new.slot, new.swept, owners_of(goal.offsets, new.slot)
            spans, slot, swept, arc = (np.concatenate([a[~split], b]) for a, b in zip((spans, slot, swept, arc), news))
        self.restored |= keep > before
        return bool((keep > before).any())
