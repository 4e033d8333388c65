"""At most so many vertices for each feature: each one that has more raises its own price until it fits."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..geometry.arrays import owners, runs_of
from ..geometry.ground import edge_lengths
from ..geometry.spans import Lines, spans_between
from ..runtime.workers import Workers
from .budget import LEAST_PRICE, MOST_RAISE, first_price, least
from .gains import Splits, best_splits, within_room
from .objectives import Price
from .shortest import search

_RAISES, _TOP_UPS = 12, 12
#: A price rises by at least this factor, and faster with each try, so that the last few vertices do not take long.
_LEAST_RAISE, _HASTE = 1.1, 1.15


class Cap:
    def __init__(self, lines: Lines, arc: np.ndarray, feature: np.ndarray, paths: np.ndarray, most: int) -> None:
        """Each `arc` is used once by its `feature`, and `paths` counts each feature's paths."""
        self._lines, self._arc, self._feature, self._paths, self._most = lines, arc, feature, paths, most
        self._arc_of_slot = owners(lines.offsets)

    def _total(self, of_arcs: np.ndarray) -> np.ndarray:
        return np.bincount(self._feature, of_arcs[self._arc], len(self._paths))

    def counts(self, keep: np.ndarray) -> np.ndarray:
        # An arc of one slot stands for an edge of no length.
        edges = np.maximum(np.add.reduceat(keep, self._lines.offsets[:-1], dtype=np.int64) - 1, 1)
        return self._total(edges) + self._paths

    def _highest(self, of_features: np.ndarray) -> np.ndarray:
        """For each arc, the highest value among its features."""
        of_arcs = np.zeros(len(self._lines.offsets) - 1)
        np.maximum.at(of_arcs, self._arc, of_features[self._feature])
        return of_arcs

    def _slots_of(self, features: np.ndarray) -> np.ndarray:
        return (self._highest(features) > 0)[self._arc_of_slot]

    def apply(self, wanted: np.ndarray, fixed: np.ndarray, settle: Callable[..., None], workers: Workers) -> np.ndarray:
        """Thin the selection `wanted`. A feature stays above the cap only for nodes, topology or a bound."""
        lines, keep, capped = self._lines, wanted.copy(), self.counts(wanted) > self._most
        lengths = edge_lengths(lines.xy, lines.ground)
        lengths[lines.offsets[1:] - 1] = 0.0
        lengths = np.add.reduceat(lengths, lines.offsets[:-1])
        # From below, because a price that is too high loses what a greedy top-up cannot find again.
        prices = np.asarray(first_price(self._total(lengths) / self._most)) / 1000 * capped
        for attempt in range(_RAISES + 1):
            excess = self.counts(keep) / self._most
            if not (excess > 1).any():
                break
            slots = self._slots_of(excess > 1)
            if attempt < _RAISES:
                prices *= np.where(
                    excess > 1, np.clip(excess**3, _LEAST_RAISE * _HASTE**attempt, MOST_RAISE) if attempt else 1, 1
                )
                priced = Price(np.maximum(self._highest(prices), LEAST_PRICE))
                keep = search(lines, priced, fixed | (keep & ~slots), workers, among=np.where(slots, wanted, keep))
            else:
                keep = np.where(slots, least(lines, fixed, workers), keep)
            settle(keep)
        return self._top_up(keep, self._slots_of(capped), settle, workers)

    def _top_up(self, keep: np.ndarray, slots: np.ndarray, settle: Callable[..., None], workers: Workers) -> np.ndarray:
        order = self._arc.argsort(kind="stable")
        arc, feature, full = self._arc[order], self._feature[order], np.zeros(len(self._paths), bool)
        for _ in range(_TOP_UPS):
            counts = self.counts(keep)
            room = np.where(full, 0, self._most - counts)
            open_slots = slots & ~self._slots_of(room <= 0)
            splits = best_splits(self._lines, spans_between(np.flatnonzero(keep | ~open_slots)), workers)
            by_place = np.lexsort(self._lines.xy[splits.slot].T)  # Equal gains go by coordinates.
            splits = Splits(*(column[by_place] for column in splits))
            # A row for each split and each feature that would have it. All of them must afford it.
            row, use = runs_of(arc, self._arc_of_slot[splits.slot])
            taken = np.bincount(row, ~within_room(feature[use], splits.gain[row], room), len(splits.slot)) == 0
            taken &= splits.gain > 0
            if not taken.any():
                break
            trial = keep.copy()
            trial[splits.slot[taken]] = True
            settle(trial)
            burst = self.counts(trial) > np.maximum(counts, self._most)
            keep, full = keep if burst.any() else trial, full | burst
        return keep
