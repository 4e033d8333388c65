"""Shapes come before counts: whatever the budget, a polygon feature keeps most of its ground."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import owners_of
from ..geometry.paths import SHELL, Paths
from ..geometry.sizes import area_signs, sizes
from ..runtime.workers import Workers
from ..topology.network import Network
from ..topology.rings import AREA_SHARE, NEARLY_BEST
from .gains import Splitter, best_splits


class Fidelity:
    """The area that a feature gains and the area that it loses add up to `AREA_SHARE` of its own at most."""

    def __init__(
        self, paths: Paths, network: Network, splitter: Splitter, own: np.ndarray | None, workers: Workers
    ) -> None:
        """With `own`, only those slots can be changed here, and they get their part of each feature's allowance."""
        self._splitter, self._workers, lines, routes = splitter, workers, splitter.lines, network.routes
        self._arc, path = network.arc_uses()
        ring = paths.kind[path] >= SHELL
        self._arc, self._feature = self._arc[ring], paths.feature[path[ring]]
        enclosed = sizes(paths.xy, routes.place, routes.offsets, lines.ground, workers)[1]
        areas = np.bincount(paths.feature, area_signs(paths.kind) * enclosed)
        self._allowed = np.where(areas > 0, AREA_SHARE * areas, np.inf)
        if own is not None:
            mine = np.add.reduceat(own, lines.offsets[:-1], dtype=np.int64)
            self._allowed *= (self._total(mine) + 1e-9) / (self._total(np.diff(lines.offsets)) + 1e-9)
        self.restored = np.zeros(len(lines.xy), bool)

    def _total(self, of_arcs: np.ndarray) -> np.ndarray:
        return np.bincount(self._feature, of_arcs[self._arc], len(self._allowed))

    def hold(self, keep: np.ndarray) -> bool:
        """Restore vertices in `keep` until that holds. Says whether any were needed."""
        lines, before, (spans, (slot, _, _, swept)) = self._splitter.lines, keep.copy(), self._splitter.of(keep)
        arcs, arc = len(lines.offsets) - 1, owners_of(lines.offsets, slot)
        while (over := self._total(np.bincount(arc, swept, arcs)) > self._allowed).any():
            worst, of_feature, enough = np.zeros(arcs), np.zeros(len(over)), np.full(arcs, np.inf)
            uses = over[self._feature]
            np.maximum.at(worst, arc, swept)
            np.maximum.at(of_feature, self._feature[uses], worst[self._arc[uses]])
            np.minimum.at(enough, self._arc[uses], NEARLY_BEST * of_feature[self._feature[uses]])
            split = swept >= enough[arc]
            keep[slot[split]] = True
            halves = np.column_stack([spans[split, 0], slot[split], slot[split], spans[split, 1]]).reshape(-1, 2)
            halves = halves[halves[:, 1] - halves[:, 0] > 1]
            new = best_splits(lines, halves, self._workers)
            news = halves, new.slot, new.swept, owners_of(lines.offsets, new.slot)
            spans, slot, swept, arc = (np.concatenate([a[~split], b]) for a, b in zip((spans, slot, swept, arc), news))
        self.restored |= keep > before
        return bool((keep > before).any())
