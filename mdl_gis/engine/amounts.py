"""Choose the vertices that stay, by the amount that the options give, and guard them."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ..noise.codes import FITTED_REACH, LATTICE_REACH
from ..noise.designs import drawn_steps
from ..noise.pixels import largest_pixels
from ..options import PAPER_METRES, Distance, Options
from ..runtime.workers import Workers
from ..search.budget import Budget, Extent, spend, squared_size, top_up
from ..search.cap import Cap
from ..search.fidelity import Fidelity
from ..search.gains import best_splits
from ..search.shortest import search
from ..search.spans import BITS, COUNT, PRICE, Goal, spans_between
from ..search.split import split
from ..topology.arcs import owners
from ..topology.crossings import for_crossings
from ..topology.facing import for_narrow_gaps
from ..topology.guard import Bound, Guard
from ..topology.rings import hold_areas
from ..topology.rounding import drop_merging
from . import excess
from .problem import Problem


class Choice(NamedTuple):
    keep: np.ndarray
    #: Slots that the search dropped and the guard or an area needed.
    restored: np.ndarray
    #: How far a fit may take each arc.
    bound: Bound
    #: Why there are more vertices than an option allows.
    warnings: list[str]


class Share(NamedTuple):
    """One tile's part of a larger layer: the slots that count, and what `keep` allows them."""

    own: np.ndarray
    budget: Budget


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


def _pixel_bound(problem: Problem, options: Options, reach: float, workers: Workers) -> Bound:
    """Restored and fitted vertices tilt their segments, so the default holds these to a `reach` in pixels too."""
    (distance, ground), arcs = problem.bound, problem.network.arcs
    if options.method == "split" or not len(problem.pixels) or ground is not problem.units.ground:
        return problem.bound
    limit = reach * largest_pixels(arcs, problem.pixels, ground, workers)
    return Bound(np.minimum(distance, limit) if len(distance) else limit, ground)


class Mender:
    """Restores, in place, what a selection needs: for the topology, a bound, narrow gaps, areas and a fit."""

    def __init__(self, problem: Problem, bound: Bound, size: float, workers: Workers) -> None:
        """`size` is the grid that the result will be rounded to, or 0."""
        self._problem, self._size, self._workers, network = problem, size, workers, problem.network
        rules = []
        if len(problem.crossings.pairs):
            rules.append(partial(for_crossings, network.arcs, problem.crossings.pairs))
        if np.count_nonzero(problem.facing.apart):
            rules.append(partial(for_narrow_gaps, network.arcs, problem.facing, problem.units.ground))
        self.guard = Guard(network.arcs, network.tree, bound, rules, workers)
        self.fidelity: Fidelity | None = None

    def keep_shapes(self, own: np.ndarray | None) -> None:
        problem = self._problem
        if np.count_nonzero(problem.network.arcs.border):
            self.fidelity = Fidelity(problem.layer.paths, problem.network, goal_of(problem, PRICE), own, self._workers)

    @property
    def shaped(self) -> np.ndarray:
        """The slots that were restored for a feature's area."""
        return self.fidelity.restored if self.fidelity else np.zeros_like(self._problem.fixed)

    def settle(self, keep: np.ndarray) -> None:
        if self._size:
            drop_merging(self._problem.network.arcs, keep, self._problem.fixed, self._size)
        self.guard.settle(keep)

    def mend(self, keep: np.ndarray) -> None:
        if self.fidelity:
            self.fidelity.hold(keep)
        self.settle(keep)
        while self.fidelity and self.fidelity.hold(keep):  # What the guard restores can also sweep more.
            self.guard.settle(keep)

    def mend_for_fit(self, keep: np.ndarray) -> None:
        """Also keep a free vertex in each stretch that lost them all and changes an area, for the fit to move."""
        spans = spans_between(keep.nonzero()[0])
        bare = spans[self._problem.fixed[spans].all(axis=1)]
        splits = best_splits(goal_of(self._problem, PRICE), bare, self._workers)
        keep[splits.slot[splits.changes_area]] = True
        self.mend(keep)

    def finish(self, keep: np.ndarray, fit: bool) -> None:
        (self.mend_for_fit if fit else self.mend)(keep)


def _shortest(problem: Problem, options: Options, size: float, workers: Workers) -> Choice:
    """The default: the shortest description."""
    goal, stops, network = goal_of(problem, BITS), model_stops(problem), problem.network
    no_raster = options.resolution is not None and not options.resolution.value
    if no_raster or options.method != "split":
        stops = stops | drawn_steps(goal, no_raster, workers)
    keep = (
        split(goal, stops, options.correlation, workers) if options.method == "split" else search(goal, stops, workers)
    )
    workers.stage(0.85)
    for_area = np.count_nonzero(network.arcs.border) > 0 and hold_areas(problem.layer.paths, network, keep, workers)
    mender = Mender(problem, _pixel_bound(problem, options, 1.01 * LATTICE_REACH, workers), size, workers)
    mender.finish(keep, options.fit)
    bound = _pixel_bound(problem, options, FITTED_REACH, workers) if options.fit else problem.bound
    return Choice(keep, mender.guard.restored | for_area, bound, [])


def _fewest(problem: Problem, options: Options, size: float, workers: Workers) -> Choice:
    """The fewest vertices within the tolerance."""
    keep = search(goal_of(problem, COUNT), problem.fixed, workers)
    workers.stage(0.85)
    mender = Mender(problem, problem.bound, size, workers)
    mender.finish(keep, options.fit)
    return Choice(keep, mender.guard.restored, problem.bound, [])


def _for_scale(problem: Problem, options: Options, scale: float, size: float, workers: Workers) -> Choice:
    """The fewest vertices that the scale needs. Where that is more than the default keeps, it is thinned instead."""
    arcs, units, default = problem.network.arcs, problem.units, _shortest(problem, options, 0.0, workers)
    tolerance = np.full(len(arcs.path), units.on_ground(Distance(scale * PAPER_METRES, True)))
    goal, arc = goal_of(problem._replace(bound=Bound(tolerance, units.ground)), COUNT), owners(arcs.offsets)
    keep = search(goal, problem.fixed, workers)
    noisy = np.bincount(arc, keep, len(tolerance)) > np.bincount(arc, default.keep, len(tolerance))
    keep = search(goal, problem.fixed | (keep & ~noisy[arc]), workers, np.where(noisy[arc], default.keep, keep))
    reach = _pixel_bound(problem, options, FITTED_REACH, workers).distance
    bound = Bound(np.where(noisy, np.maximum(reach, tolerance) if len(reach) else np.inf, tolerance), units.ground)
    mender = Mender(problem, bound, size, workers)
    mender.finish(keep, options.fit)
    return Choice(keep, mender.guard.restored | (keep & default.restored & noisy[arc]), bound, [])


def extent_of(problem: Problem, options: Options, weight: np.ndarray) -> Extent:
    masked = 0 if options.mask is None else int(weight[problem.pinned].sum())
    counted = weight[problem.network.arcs.offsets[:-1]] > 0
    return Extent(problem.vertices, masked, squared_size(goal_of(problem, PRICE), counted))


def _within_budget(
    problem: Problem, options: Options, amount: float, size: float, share: Share | None, workers: Workers
) -> Choice:
    goal, weight = goal_of(problem, PRICE), vertex_weights(problem) * (1 if share is None else share.own)
    bounded = options.bound is not None
    budget = share.budget if share else Budget.of(amount, extent_of(problem, options, weight), bounded)
    mender, keep = Mender(problem, problem.bound, size, workers), np.ones(len(weight), bool)
    if amount == 1 or budget.target >= weight.sum():
        if size:
            mender.settle(keep)
        return Choice(keep, np.zeros(len(keep), bool), problem.bound, [])
    mender.keep_shapes(share and share.own)
    for mend in (mender.mend_for_fit, mender.mend)[not options.fit :]:
        keep, limit = spend(goal, problem.fixed, weight, budget, mend, workers)
        if limit == budget.target:
            break
    keep = top_up(goal, keep, weight, limit, mender.settle, workers)
    restored, shaped = keep & mender.guard.restored, keep & mender.shaped
    count, warnings = int(weight[keep].sum()), []
    if count > budget.target and share is None:
        found = excess.causes(problem, options, weight, keep, restored, shaped)
        warnings.append(excess.over_budget(budget.target, count, found))
    return Choice(keep, restored | shaped, problem.bound, warnings)


def _capped(problem: Problem, options: Options, most: int, choice: Choice, size: float, workers: Workers) -> Choice:
    (arc, path), layer = problem.network.arc_uses(), problem.layer
    own, paths = path < problem.paths, np.diff(layer.first_path[: problem.features + 1])
    feature = layer.paths.feature[path[own]]
    cap = Cap(goal_of(problem, PRICE), arc[own], feature, paths, most)
    if not (cap.counts(choice.keep) > most).any():
        return choice
    mender = Mender(problem, problem.bound, size, workers)
    keep = cap.apply(choice.keep, problem.fixed, mender.settle, workers)
    counts, restored, warnings = cap.counts(keep), keep & mender.guard.restored, choice.warnings
    if (counts > most).any():
        uses = np.bincount(arc[own], counts[feature] > most, len(problem.network.arcs.path))
        weight = vertex_weights(problem) * (uses > 0)[owners(problem.network.arcs.offsets)]
        found = excess.causes(problem, options, weight, keep, restored, np.zeros(len(keep), bool))
        warnings = [*warnings, excess.over_cap(most, counts, found)]
    return Choice(keep, restored | (keep & choice.restored), problem.bound, warnings)


def choose(problem: Problem, options: Options, size: float, share: Share | None, workers: Workers) -> Choice:
    """`size` is the grid that the result will be rounded to, or 0."""
    if options.keep is not None:
        choice = _within_budget(problem, options, options.keep, size, share, workers)
    elif options.map_scale is not None:
        choice = _for_scale(problem, options, options.map_scale, size, workers)
    else:
        choice = (_shortest if options.tolerance is None else _fewest)(problem, options, size, workers)
    if options.max_vertices is None or not problem.paths:
        return choice
    return _capped(problem, options, options.max_vertices, choice, size, workers)
