"""Choose the vertices that stay, by the amount that the options give, and guard them."""

from __future__ import annotations

import math

import numpy as np

from ..errors import OptionError
from ..geometry.arrays import owners
from ..noise.designs import drawn_steps
from ..noise.lattice import FITTED_REACH, LATTICE_REACH
from ..noise.pixels import largest_pixels
from ..options import Options
from ..runtime.workers import Stage, Workers
from ..search.cap import Cap
from ..search.fewest import fewest
from ..search.objectives import Bits, Count
from ..search.shortest import search
from ..search.split import split
from ..topology.guard import Bound
from ..topology.rings import AREA_SHARE, hold_areas, ring_areas
from ..topology.snapping import LONGEST_MOVE
from . import excess
from .budgeting import within_budget
from .mending import Choice, Mender
from .problem import Problem

#: The guard allows a little more than the search did, so that what the search chose is never restored for that.
_GUARDED_REACH = 1.01 * LATTICE_REACH


def _pixel_bound(problem: Problem, options: Options, reach: float, workers: Workers) -> Bound:
    """Restored and fitted vertices tilt their segments, so the default holds these to a `reach` in pixels too."""
    (distance, ground), arcs = problem.bound, problem.network.arcs
    if options.method == "split" or not len(problem.pixels) or ground is not problem.units.ground:
        return problem.bound
    limit = reach * largest_pixels(arcs, problem.pixels, ground, workers)
    return Bound(np.minimum(distance, limit) if len(distance) else limit, ground)


def _shortest(problem: Problem, options: Options, workers: Workers) -> Choice:
    """The default: the shortest description."""
    lines, stops, network = problem.lines(), problem.stops(), problem.network
    no_raster = options.resolution is not None and not options.resolution.value
    if no_raster or options.method != "split":
        stops = stops | drawn_steps(lines, problem.pixels, no_raster, workers)
    keep = (
        split(lines, problem.noises, stops, options.correlation, workers)
        if options.method == "split"
        else search(lines, Bits(), stops, workers, noises=problem.noises)
    )
    workers.stage(Stage.GUARD)
    for_area = np.zeros(len(keep), bool)
    if np.count_nonzero(network.arcs.border):
        room = AREA_SHARE * abs(ring_areas(problem.layer.paths.xy, network.routes, workers))
        for_area = hold_areas(problem.layer.paths, network, room, keep, workers)
    mender = Mender(problem, _pixel_bound(problem, options, _GUARDED_REACH, workers), workers)
    mender.finish(keep, options.fit)
    bound = _pixel_bound(problem, options, FITTED_REACH, workers) if options.fit else problem.bound
    return Choice(keep, mender.guard.restored | for_area, bound, [])


def _fewest(problem: Problem, options: Options, workers: Workers) -> Choice:
    """The fewest vertices within the tolerance."""
    keep = fewest(problem.lines(problem.bound.ground), problem.fixed, workers)
    workers.stage(Stage.GUARD)
    mender = Mender(problem, problem.bound, workers)
    mender.finish(keep, options.fit)
    return Choice(keep, mender.guard.restored, problem.bound, [])


def _for_scale(problem: Problem, options: Options, scale: float, workers: Workers) -> Choice:
    """The fewest vertices that the scale needs. Where that is more than the default keeps, it is thinned instead."""
    arcs, units, default = problem.network.arcs, problem.units, _shortest(problem._replace(cell=0.0), options, workers)
    tolerance = np.full(len(arcs.path), problem.paper_tolerance(scale))
    lines, arc = problem.lines()._replace(bound=tolerance), owners(arcs.offsets)
    keep = fewest(lines, problem.fixed, workers)
    noisy = np.bincount(arc, keep, len(tolerance)) > np.bincount(arc, default.keep, len(tolerance))
    keep = search(
        lines, Count(), problem.fixed | (keep & ~noisy[arc]), workers, among=np.where(noisy[arc], default.keep, keep)
    )
    reach = _pixel_bound(problem, options, FITTED_REACH, workers).distance
    bound = Bound(np.where(noisy, np.maximum(reach, tolerance) if len(reach) else np.inf, tolerance), units.ground)
    mender = Mender(problem, bound, workers)
    mender.finish(keep, options.fit)
    return Choice(keep, mender.guard.restored | (keep & default.restored & noisy[arc]), bound, [])


def _capped(problem: Problem, options: Options, most: int, choice: Choice, workers: Workers) -> Choice:
    (arc, path), layer = problem.network.arc_uses(), problem.layer
    own, paths = path < problem.paths, np.diff(layer.first_path[: problem.features + 1])
    feature = layer.paths.feature[path[own]]
    cap = Cap(problem.lines(), arc[own], feature, paths, most)
    if not (cap.counts(choice.keep) > most).any():
        return choice
    mender = Mender(problem, problem.bound, workers)
    keep = cap.apply(choice.keep, problem.fixed, mender.settle, workers)
    counts, restored, warnings = cap.counts(keep), keep & mender.guard.restored, choice.warnings
    if (counts > most).any():
        uses = np.bincount(arc[own], counts[feature] > most, len(problem.network.arcs.path))
        weight = problem.weights() * (uses > 0)[owners(problem.network.arcs.offsets)]
        found = excess.causes(problem, options, weight, keep, restored, np.zeros(len(keep), bool))
        warnings = [*warnings, excess.over_cap(most, counts, found)]
    return Choice(keep, restored | (keep & choice.restored), problem.bound, warnings)


def _with_room_to_round(problem: Problem) -> Problem:
    """Rounding may use up half a cell's diagonal of the bound. Arcs that are pinned throughout are not rounded."""
    arcs, size, (distance, ground) = problem.network.arcs, problem.cell, problem.bound
    if not size or not len(distance):
        return problem
    per_cell = LONGEST_MOVE * ground.table.max()
    least = distance[np.logical_or.reduceat(~problem.pinned, arcs.offsets[:-1])].min(initial=np.inf)
    if least < size * per_cell:
        advice = f"precision {10.0 ** math.floor(math.log10(least / per_cell)):g} works" if least else "raise that"
        raise OptionError(f"precision {size:g} is too coarse for the largest deviation allowed: {advice}")
    return problem._replace(bound=Bound(np.maximum(distance - size * per_cell, 0.0), ground))


def choose(problem: Problem, options: Options, workers: Workers) -> Choice:
    workers.stage(Stage.SEARCH)
    problem = _with_room_to_round(problem)
    if options.keep is not None:
        choice = within_budget(problem, options, options.keep, workers)
    elif options.map_scale is not None:
        choice = _for_scale(problem, options, options.map_scale, workers)
    else:
        choice = (_shortest if options.tolerance is None else _fewest)(problem, options, workers)
    if options.max_vertices is not None and problem.paths:
        choice = _capped(problem, options, options.max_vertices, choice, workers)
    workers.stage(Stage.SHAPE)
    return choice
