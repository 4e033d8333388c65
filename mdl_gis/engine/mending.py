"""Restore what a choice of vertices needs besides those that its search wanted."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ..geometry.spans import spans_between
from ..runtime.workers import Workers
from ..search.fidelity import Fidelity
from ..search.gains import Splitter, best_splits
from ..topology.crossings import for_crossings
from ..topology.facing import for_narrow_gaps
from ..topology.guard import Bound, Guard
from ..topology.rings import hold_areas, ring_areas, room_above
from ..topology.rounding import drop_merging
from .problem import Problem


class Choice(NamedTuple):
    keep: np.ndarray
    #: Slots that the search dropped and the guard or an area needed.
    restored: np.ndarray
    #: How far a fit may take each arc.
    bound: Bound
    #: Why there are more vertices than an option allows.
    warnings: list[str]


class Mender:
    """Restores, in place, what a selection needs: for the topology, a bound, narrow gaps, areas and a fit."""

    def __init__(self, problem: Problem, bound: Bound, workers: Workers) -> None:
        self._problem, self._workers, network = problem, workers, problem.network
        rules = []
        if len(problem.crossings.pairs):
            rules.append(partial(for_crossings, network.arcs, problem.crossings.pairs))
        if np.count_nonzero(problem.facing.apart):
            rules.append(partial(for_narrow_gaps, network.arcs, problem.facing, problem.units.ground))
        self.guard = Guard(network.arcs, network.tree, bound, rules, workers)
        self.splitter = Splitter(problem.lines(), workers)
        self.fidelity: Fidelity | None = None

    def keep_shapes(self) -> None:
        problem = self._problem
        if np.count_nonzero(problem.network.arcs.border):
            self.fidelity = Fidelity(
                problem.layer.paths, problem.network, self.splitter, problem.counted, self._workers
            )

    @property
    def shaped(self) -> np.ndarray:
        """The slots that were restored for a feature's area."""
        return self.fidelity.restored if self.fidelity else np.zeros_like(self._problem.fixed)

    def settle(self, keep: np.ndarray) -> None:
        if self._problem.cell:
            drop_merging(self._problem.network.arcs, keep, self._problem.fixed, self._problem.cell)
        self.guard.settle(keep)

    def mend(self, keep: np.ndarray) -> None:
        if self.fidelity:
            self.fidelity.hold(keep)
        self.settle(keep)
        # What the guard restores can also sweep more.
        while (self.fidelity and self.fidelity.hold(keep)) or self._hold_least(keep):
            self.guard.settle(keep)

    def _hold_least(self, keep: np.ndarray) -> bool:
        problem, paths = self._problem, self._problem.layer.paths
        if not len(problem.least) or problem.cell:
            return False
        room = room_above(ring_areas(paths.xy, problem.network.routes, self._workers), problem.least)
        return bool(hold_areas(paths, problem.network, room, keep, self._workers).any())

    def mend_for_fit(self, keep: np.ndarray) -> None:
        """Also keep a free vertex in each stretch that lost them all and changes an area, for the fit to move."""
        spans = spans_between(keep.nonzero()[0])
        bare = spans[self._problem.fixed[spans].all(axis=1)]
        splits = best_splits(self._problem.lines(), bare, self._workers)
        keep[splits.slot[splits.changes_area]] = True
        self.mend(keep)

    def finish(self, keep: np.ndarray, fit: bool) -> None:
        (self.mend_for_fit if fit else self.mend)(keep)
