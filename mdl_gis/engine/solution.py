"""Solve a problem: choose the vertices, and move them if asked to."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple, Optional

import numpy as np

from ..errors import OptionError
from ..models.fit import fitted
from ..options import Options
from ..runtime.workers import Workers
from ..topology.facing import beside_narrow_gaps
from ..topology.guard import Bound
from ..topology.motion import MotionGuard, beyond_bound, moved
from ..topology.rounding import grid_size, rounded
from ..topology.snapping import LONGEST_MOVE, Bends, snapped
from .amounts import Choice, Share, choose
from .problem import Problem

#: Given the kept vertices' places before and after a fit, and which of them end an arc: those that may not move so.
Fence = Optional[Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]]


class Closing(NamedTuple):
    """What rounding to a grid of `size` did where something was thinner than a cell."""

    size: float
    #: For each kept slot, whether it had to collide.
    stuck: np.ndarray
    bends: Bends


class Solution(NamedTuple):
    keep: np.ndarray
    #: Where each slot stands in the result.
    xy: np.ndarray
    #: Slots that the search dropped and the guard or an area needed.
    restored: np.ndarray
    warnings: list[str]
    closing: Closing | None = None


def _fit(problem: Problem, choice: Choice, kept: np.ndarray, fence: Fence, workers: Workers) -> np.ndarray:
    """A move that collides or breaks the bound is halved, twice, and then undone."""
    arcs, ground = problem.network.arcs, problem.units.ground
    start, still, last = arcs.xy.take(kept, axis=0), problem.fixed[kept], arcs.last[kept]
    still[beside_narrow_gaps(problem.facing, kept)] = True
    if fence is not None:
        still |= fence(start, start, last)
    to = fitted(arcs.xy, ground, kept, still, workers)
    if fence is not None and (outside := fence(start, to, last) & ~still).any():
        to = fitted(arcs.xy, ground, kept, still | outside, workers)  # The others can then hold the area.
        to = np.where(fence(start, to, last)[:, None], start, to)
    guard = MotionGuard(arcs, kept, start, to, 0.0, problem.group, workers)
    blamed, strikes = guard.collisions(to), np.zeros(len(kept), np.int8)
    while (blamed := (blamed | beyond_bound(arcs, kept, to, choice.bound, workers)) & moved(start, to)).any():
        rows = blamed.nonzero()[0]
        strikes[rows] += 1
        to[rows] = np.where(strikes[rows, None] < 3, (start[rows] + to[rows]) / 2, start[rows])
        blamed = guard.collisions(to, blamed)
    return to


def _with_room_to_round(problem: Problem, size: float) -> Problem:
    """Rounding may use up half a cell's diagonal of the bound. Arcs that are pinned throughout are not rounded."""
    arcs, (distance, ground) = problem.network.arcs, problem.bound
    per_cell = LONGEST_MOVE * ground.table.max()
    least = distance[np.logical_or.reduceat(~problem.pinned, arcs.offsets[:-1])].min(initial=np.inf)
    if least < size * per_cell:
        advice = f"precision {10.0 ** math.floor(math.log10(least / per_cell)):g} works" if least else "raise that"
        raise OptionError(f"precision {size:g} is too coarse for the largest deviation allowed: {advice}")
    return problem._replace(bound=Bound(np.maximum(distance - size * per_cell, 0.0), ground))


def solve(
    problem: Problem, options: Options, workers: Workers, fence: Fence = None, share: Share | None = None
) -> Solution:
    arcs, bounded = problem.network.arcs, len(problem.bound.distance) > 0
    size = 0.0 if options.precision is None else grid_size(options.precision, problem.units)
    workers.stage(0.7)
    choice = choose(_with_room_to_round(problem, size) if size and bounded else problem, options, size, share, workers)
    workers.stage(0.97)
    if not options.fit and not size:
        return Solution(choice.keep, arcs.xy, choice.restored, choice.warnings)
    kept, closing = choice.keep.nonzero()[0], None
    to = _fit(problem, choice, kept, fence, workers) if options.fit else arcs.xy.take(kept, axis=0)
    if size:
        pinned = problem.pinned[kept]
        to, stuck = rounded(arcs, kept, to, pinned, size, bounded, problem.group, workers)
        if stuck.any():
            to, bends = snapped(arcs, problem.network.tree, kept, to, stuck, pinned, size, workers)
            closing = Closing(size, stuck, bends)
    xy = arcs.xy.copy()
    xy[kept] = to
    return Solution(choice.keep, xy, choice.restored, choice.warnings, closing)
