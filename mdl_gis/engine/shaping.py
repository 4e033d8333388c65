"""The steps that move vertices: the fit, the other models, and rounding."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..geometry.ground import TIE, distances
from ..geometry.paths import SHELL
from ..geometry.sizes import area_signs
from ..geometry.spans import spans_between
from ..models.line import fit_chords
from ..options import Options
from ..runtime.workers import Workers
from ..topology.facing import Facing, beside_narrow_gaps
from ..topology.guard import Bound
from ..topology.passage import Limits, travel
from ..topology.rings import AREA_SHARE, ring_areas, room_above
from ..topology.rounding import rounded
from ..topology.snapping import Bends, snapped
from ..topology.solution import Solution
from .mending import Choice, Mender
from .problem import Problem

if TYPE_CHECKING:
    from ..models.contest import Winners
    from ..models.drawing import Drawing

#: A gap of one pixel is at least this wide, also between oblong ones.
_WHOLE_PIXEL = 0.49


class Closing(NamedTuple):
    """What rounding did where something was thinner than a cell."""

    #: For each vertex, whether it had to collide.
    blocked: np.ndarray
    bends: Bends


def _under_a_pixel(problem: Problem) -> Facing:
    """The narrow gaps but those of whole pixels, which are no narrower than their sides are uncertain."""
    facing, xy = problem.facing, problem.network.arcs.xy
    if not len(problem.pixels):
        return facing
    lengths = distances(xy[facing.edge], xy[facing.edge + 1], problem.units.ground)
    rows = facing.gap * problem.pixels[facing.edge] <= _WHOLE_PIXEL * lengths
    return Facing(*(column[rows] for column in facing[:-1]), reach=facing.reach)  # type: ignore[misc]


def _fixed_vertices(chords: Solution, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The vertices that every shape has, and those among them that may not move."""
    near = np.zeros(len(chords.xy), bool)
    near[beside_narrow_gaps(_under_a_pixel(problem), chords.slot)] = True
    if problem.fence is not None:
        near |= problem.fence(chords.xy, chords.xy, chords.last)
    fixed = problem.fixed[chords.slot] | near
    if not len(problem.loose):
        return fixed, fixed
    place, loose = problem.network.arcs.place[chords.slot], problem.loose.copy()
    loose[place[near]] = False
    return fixed, fixed & ~loose[place]


def _fit(chords: Solution, fixed: np.ndarray, wanted: np.ndarray, problem: Problem, workers: Workers) -> Solution:
    """The chords with the `wanted` vertices moved to their least-squares places."""
    arcs, fence, result = problem.network.arcs, problem.fence, chords._replace(xy=chords.xy.copy())

    def fit_between(stops: np.ndarray) -> None:
        spans = spans_between(stops.nonzero()[0])
        fit_chords(arcs, problem.units.ground, result, spans[wanted[spans[:, 0] + 1]], workers)

    fit_between(fixed)
    if fence is not None and (outside := fence(chords.xy, result.xy, chords.last) & ~fixed).any():
        result.xy[:] = chords.xy
        fit_between(fixed | outside)  # The others can then hold the area.
    return result


def _most_vertices(chords: Solution, problem: Problem, options: Options) -> np.ndarray:
    """For each arc. A count is the chords', and only a polygon can gain vertices: for pixel steps, or to be smooth."""
    arcs = problem.network.arcs
    if options.counted:
        return np.diff(chords.offsets).astype(float)
    gains, (arc, path) = arcs.border.copy(), problem.network.arc_uses()
    gains[arc[problem.layer.paths.kind[path] < SHELL]] = False
    if options.model != "smooth":
        gains &= len(problem.pixels) > 0 and np.logical_or.reduceat(problem.pixels > 0, arcs.offsets[:-1])
    return np.where(gains, np.inf, np.diff(arcs.offsets))


def _amount(problem: Problem, options: Options) -> np.ndarray | None:
    """Each arc's tolerance, 0 under a count, or None if the description length decides."""
    if options.tolerance is not None:
        return problem.lines().bound
    tolerance = 0.0 if options.map_scale is None else problem.paper_tolerance(options.map_scale)
    return np.full(len(problem.network.arcs.path), tolerance) if options.amount else None


def _bound_for(drawing: Drawing, bound: Bound, problem: Problem) -> Bound:
    """The default's reach in pixels is the chords' own. A model has its own, which is within the user's bound."""
    own = bound.distance if len(bound.distance) else np.full(len(drawing.reach), np.inf)
    if bound.ground is not problem.units.ground:
        return Bound(
            np.minimum(own, np.where(drawing.reach > 0, drawing.reach / problem.units.per_unit, np.inf)), bound.ground
        )
    return Bound(np.where(drawing.reach > 0, drawing.reach, own), bound.ground)


def _start_for(drawing: Drawing, choice: Choice, problem: Problem, workers: Workers) -> np.ndarray:
    """A curve lies nearer to its source than to the chords, so it sets out from there, and falls back on that."""
    keep = choice.keep | drawing.finely[choice.keep.cumsum() - 1]
    Mender(problem, choice.bound, workers).guard.settle(keep)
    return keep


def _veto(chords: Solution, most: np.ndarray, problem: Problem, workers: Workers) -> Callable[[Solution], np.ndarray]:
    """Against arcs with too many vertices, and where a ring or feature changes more in area than the chords made it."""
    network, paths, (arc, path) = problem.network, problem.layer.paths, problem.network.arc_uses()
    of_source = ring_areas(paths.xy, network.routes, workers)
    sign = np.sign(of_source) * area_signs(paths.kind)

    def with_features(of_rings: np.ndarray) -> np.ndarray:
        return np.array([of_rings * sign, np.bincount(paths.feature, of_rings * sign)[paths.feature]])

    def changes(solution: Solution) -> np.ndarray:
        return abs(with_features(ring_areas(solution.xy, solution.as_routes(network), workers) - of_source))

    allowed = np.maximum(AREA_SHARE * abs(with_features(of_source)), (1 + TIE) * changes(chords))
    if len(problem.least):
        allowed[0] = np.minimum(allowed[0], room_above(of_source, problem.least))

    def veto(solution: Solution) -> np.ndarray:
        faulty = np.diff(solution.offsets) > most
        if sign.any():
            faulty[arc[(changes(solution) > allowed).any(axis=0)[path]]] = True
        return faulty

    return veto


def shape(choice: Choice, problem: Problem, options: Options, workers: Workers) -> tuple[Solution, Winners | None]:
    """Give each stretch its best shape, as far as the guard lets it go there."""
    network, paths = problem.network, problem.layer.paths
    chords = Solution.of_chords(network.arcs, choice.keep)
    if not options.fit or not len(chords.xy) or (options.keep == 1 and choice.keep.all()):
        return chords, None
    (fixed, held), limits = (
        _fixed_vertices(chords, problem),
        Limits(problem.group, choice.bound, problem.fence),
    )
    if options.model == "line" and (fixed == held).all():
        return travel(network.arcs, chords, _fit(chords, fixed, ~fixed, problem, workers), limits, workers), None

    from ..models.drawing import Evidence, draw  # Importing the models takes longer than a small layer does.

    most, amount = _most_vertices(chords, problem, options), _amount(problem, options)
    lines = problem.lines() if options.map_scale is None else problem.lines()._replace(bound=choice.bound.distance)
    evidence = Evidence(network, lines, problem.pixels, paths.kind >= SHELL, chords, fixed, held, most, amount)
    drawing = draw(options.model, evidence, workers)
    goal = drawing.merged(_fit(drawing.chords, fixed, ~drawing.redrawn, problem, workers), fixed)
    limits = limits._replace(
        bound=_bound_for(drawing, choice.bound, problem), veto=_veto(chords, most, problem, workers)
    )
    if not options.counted and drawing.finely.any():
        chords = Solution.of_chords(network.arcs, _start_for(drawing, choice, problem, workers))
    return travel(network.arcs, chords, goal, limits, workers), drawing.winners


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
