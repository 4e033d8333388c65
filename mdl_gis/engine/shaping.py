"""The steps that move vertices: the fit, the other models, and rounding."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..models import CHALLENGERS
from ..models.contest import Evidence, Limits, Winners, contest
from ..models.line import fitted
from ..options import Options
from ..runtime.workers import Workers
from ..topology.facing import beside_narrow_gaps
from ..topology.guard import Bound
from ..topology.motion import MotionGuard, beyond_bound, moved
from ..topology.rounding import rounded
from ..topology.snapping import Bends, snapped
from ..topology.solution import Solution
from .problem import Problem

#: A fitted move that collides or breaks the bound is halved this often, and then undone.
_HALVINGS = 2


class Closing(NamedTuple):
    """What rounding did where something was thinner than a cell."""

    #: For each vertex, whether it had to collide.
    blocked: np.ndarray
    bends: Bends


def _fixed_vertices(chords: Solution, problem: Problem) -> np.ndarray:
    """Those that no model may move."""
    fixed = problem.fixed[chords.slot]
    fixed[beside_narrow_gaps(problem.facing, chords.slot)] = True
    return fixed


def fit(chords: Solution, problem: Problem, bound: Bound, workers: Workers) -> Solution:
    arcs, ground, fence = problem.network.arcs, problem.units.ground, problem.fence
    start, fixed, last = chords.xy, _fixed_vertices(chords, problem), chords.last
    if fence is not None:
        fixed |= fence(start, start, last)
    to = fitted(arcs.xy, ground, chords.slot, fixed, workers)
    if fence is not None and (outside := fence(start, to, last) & ~fixed).any():
        to = fitted(arcs.xy, ground, chords.slot, fixed | outside, workers)  # The others can then hold the area.
        to = np.where(fence(start, to, last)[:, None], start, to)
    guard, solution = MotionGuard(chords.as_arcs(arcs), to, 0.0, problem.group, workers), chords._replace(xy=to)
    blamed, strikes = guard.collisions(to), np.zeros(len(to), np.int8)
    while (blamed := (blamed | beyond_bound(arcs, solution, bound, workers)) & moved(start, to)).any():
        rows = blamed.nonzero()[0]
        strikes[rows] += 1
        to[rows] = np.where(strikes[rows, None] <= _HALVINGS, (start[rows] + to[rows]) / 2, start[rows])
        blamed = guard.collisions(to, blamed)
    return solution


def compete(
    chords: Solution, problem: Problem, bound: Bound, options: Options, workers: Workers
) -> tuple[Solution, Winners]:
    fixed = problem.fixed
    if CHALLENGERS:
        fixed = np.zeros_like(fixed)
        fixed[chords.slot[_fixed_vertices(chords, problem)]] = True
    limits = Limits(problem.group, bound, problem.fence, options.keep is not None or options.max_vertices is not None)
    return contest(
        chords, CHALLENGERS, Evidence(problem.network, problem.lines(), problem.noises, fixed), limits, workers
    )


def round_off(solution: Solution, problem: Problem, workers: Workers) -> tuple[Solution, Closing | None]:
    if not problem.cell:
        return solution, None
    arcs, pinned = solution.as_arcs(problem.network.arcs), solution.at_slots(problem.pinned)
    bounded = len(problem.bound.distance) > 0
    to, blocked = rounded(arcs, pinned, problem.cell, bounded, problem.group, workers)
    if not blocked.any():
        return solution._replace(xy=to), None
    to, bends = snapped(arcs._replace(xy=to), problem.network.tree, blocked, pinned, problem.cell, workers)
    return solution._replace(xy=to), Closing(blocked, bends)
