"""Solve a problem: choose the vertices, guard them, and move them if asked to."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .errors import OptionError
from .mdl.budget import allowance, spend
from .mdl.codes import FITTED_REACH, LATTICE_REACH
from .mdl.fit import fitted
from .mdl.gains import best_splits
from .mdl.lattice import largest_pixels
from .mdl.search import search
from .mdl.spans import BITS, COUNT, PRICE, Goal, spans_between
from .mdl.split import split
from .options import Options
from .problem import Problem
from .topology.guard import Bound, Guard
from .topology.motion import MotionGuard, beyond_bound, moved
from .topology.rings import hold_areas
from .topology.rounding import TooCoarse, drop_merging, grid_size, rounded
from .workers import Workers


class Solution(NamedTuple):
    keep: np.ndarray
    #: Where each slot stands in the result.
    xy: np.ndarray
    #: Slots that the search dropped and the guard or a ring's area needed.
    restored: np.ndarray


class Part(NamedTuple):
    """What a problem needs to know when it is one tile of a larger layer."""

    #: The slots that count towards `target`, this tile's share of `keep`.
    own: np.ndarray
    target: int
    #: Given the kept vertices' places before and after a fit, and which end an arc: those that may not move so.
    trespasses: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def goal_of(problem: Problem, kind: int) -> Goal:
    arcs, bound = problem.network.arcs, problem.bound
    ground = bound.ground if kind == COUNT else problem.units.ground
    goal = Goal(kind, arcs.offsets, arcs.xy, ground, problem.pixels)
    if not len(bound.distance):
        return goal
    scale = 1.0 if bound.ground is ground else problem.units.per_unit
    return goal._replace(bound=bound.distance * scale)


def model_stops(problem: Problem) -> np.ndarray:
    """The fixed slots, and those at which the model changes."""
    if not len(problem.pixels):
        return problem.fixed
    on_lattice = problem.pixels > 0
    return problem.fixed | (on_lattice != np.roll(on_lattice, 1))


def vertex_weights(problem: Problem) -> np.ndarray:
    """How many of the output's vertices each slot would be."""
    network = problem.network
    return np.bincount(network.uses.slot[: network.routes.offsets[problem.paths]], minlength=len(problem.fixed))


def _add_area_vertices(problem: Problem, keep: np.ndarray, workers: Workers) -> None:
    """Keep a free vertex in each stretch that lost them all and changes an area, so that the fit can mend it."""
    spans = spans_between(keep.nonzero()[0])
    bare = spans[problem.fixed[spans].all(axis=1)]
    slot, _, changes_area = best_splits(goal_of(problem, PRICE), bare, workers)
    keep[slot[changes_area]] = True


def _guarded_bound(problem: Problem, options: Options, reach: float, workers: Workers) -> Bound:
    """Restored and fitted vertices tilt their segments, so by default these are held to a `reach` in pixels too."""
    (distance, ground), arcs = problem.bound, problem.network.arcs
    if options.amount or options.method == "split" or not len(problem.pixels) or ground is not problem.units.ground:
        return problem.bound
    limit = reach * largest_pixels(arcs, problem.pixels, ground, workers)
    return Bound(np.minimum(distance, limit) if len(distance) else limit, ground)


def _choose(
    problem: Problem, options: Options, size: float, part: Part | None, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    network, for_area = problem.network, np.zeros(len(problem.fixed), bool)
    guard = Guard(network.arcs, network.tree, _guarded_bound(problem, options, 1.01 * LATTICE_REACH, workers), workers)

    def settle(keep: np.ndarray) -> None:
        if size:
            drop_merging(network.arcs, keep, problem.fixed, size)
        guard.settle(keep)

    def settle_for_fit(keep: np.ndarray) -> None:
        _add_area_vertices(problem, keep, workers)
        settle(keep)

    mends = [settle_for_fit, settle] if options.fit else [settle]
    if options.keep is not None:
        weight = vertex_weights(problem)
        masked = 0 if options.mask is None else int(weight[problem.pinned].sum())
        target = allowance(options.keep, problem.vertices, masked)
        if part is not None:
            weight, target = weight * part.own, part.target
        keep = spend(goal_of(problem, PRICE), problem.fixed, weight, target, mends, workers)
        return keep, keep & guard.restored
    if options.amount:
        keep = search(goal_of(problem, COUNT), problem.fixed, workers)
        workers.stage(0.85)
    else:
        goal, stops = goal_of(problem, BITS), model_stops(problem)
        if options.method == "split":
            keep = split(goal, stops, options.correlation, workers)
        else:
            keep = search(goal, stops, workers)
        workers.stage(0.85)
        if np.count_nonzero(network.arcs.border):
            for_area = hold_areas(problem.layer.paths, network, keep, workers)
    mends[0](keep)
    return keep, guard.restored | for_area


def _fit(problem: Problem, options: Options, kept: np.ndarray, part: Part | None, workers: Workers) -> np.ndarray:
    """A move that collides or breaks the bound is halved, twice, and then undone."""
    arcs, bound = problem.network.arcs, _guarded_bound(problem, options, FITTED_REACH, workers)
    start = arcs.xy.take(kept, axis=0)
    still = problem.fixed[kept]
    if part is not None:
        still |= part.trespasses(start, start, arcs.last[kept])
    to = fitted(arcs.xy, problem.units.ground, kept, still, workers)
    if part is not None:
        to = np.where(part.trespasses(start, to, arcs.last[kept])[:, None], start, to)
    guard = MotionGuard(arcs, kept, start, to, 0.0, problem.group, workers)
    blamed, strikes = guard.collisions(to), np.zeros(len(kept), np.int8)
    while (blamed := (blamed | beyond_bound(arcs, kept, to, bound, workers)) & moved(start, to)).any():
        rows = blamed.nonzero()[0]
        strikes[rows] += 1
        to[rows] = np.where(strikes[rows, None] < 3, (start[rows] + to[rows]) / 2, start[rows])
        blamed = guard.collisions(to, blamed)
    return to


def _solve_on_grid(problem: Problem, options: Options, size: float, part: Part | None, workers: Workers) -> Solution:
    """`size` is the grid to round to, or 0."""
    arcs, bound = problem.network.arcs, problem.bound
    if size and len(bound.distance):
        # Rounding may use up half a cell's diagonal. Arcs that are pinned throughout are not rounded.
        rounding = size * math.sqrt(0.5) * bound.ground.table.max()
        if (bound.distance < rounding)[np.logical_or.reduceat(~problem.pinned, arcs.offsets[:-1])].any():
            raise TooCoarse
        problem = problem._replace(bound=Bound(np.maximum(bound.distance - rounding, 0.0), bound.ground))
    workers.stage(0.7)
    keep, restored = _choose(problem, options, size, part, workers)
    workers.stage(0.97)
    if not options.fit and not size:
        return Solution(keep, arcs.xy, restored)
    kept = keep.nonzero()[0]
    to = _fit(problem, options, kept, part, workers) if options.fit else arcs.xy.take(kept, axis=0)
    if size:
        to = rounded(arcs, kept, to, problem.pinned[kept], size, len(bound.distance) > 0, problem.group, workers)
    xy = arcs.xy.copy()
    xy[kept] = to
    return Solution(keep, xy, restored)


def solve(problem: Problem, options: Options, workers: Workers, part: Part | None = None) -> Solution:
    size = 0.0 if options.precision is None else grid_size(options.precision, problem.units)
    try:
        return _solve_on_grid(problem, options, size, part, workers)
    except TooCoarse:
        cause = f"precision {size:g} is too coarse for the topology" + " and the bound" * (options.bound is not None)
    coarsest = math.ceil(math.log10(size) - 1e-9) - 1
    for exponent in range(coarsest, coarsest - 12, -1):
        try:
            _solve_on_grid(problem, options, float(f"1e{exponent}"), part, workers)
        except TooCoarse:
            continue
        raise OptionError(f"{cause}: precision {float(f'1e{exponent}'):g} works")
    raise OptionError(f"{cause}, and so is every finer one that was tried: leave it out")
