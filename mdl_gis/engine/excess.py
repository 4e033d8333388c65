"""Say why a map has more vertices than were asked for, and what would help."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import owners, owners_of
from ..geometry.paths import LINE
from ..options import Options
from .problem import Problem

#: A ring on its own that has no more vertices than this cannot get much simpler.
_ISLET_VERTICES = 8

_ISLETS = "islets and small holes", "min_area removes the smallest"
_HEIGHTS = "stops, where a point repeats with another height or time", "topology='none' lets them go"
_CROSSINGS = "crossings", "topology='none' lets lines cross freely, and 'feature' lets polygons"
_GAPS = "narrow gaps and overlaps between borders", "snap joins those"
_SHAPES = "shapes that would lose over a fifth of their area", "max_vertices or tolerance lets them"
_BOUND = "the largest deviation allowed", "raise it"
_FIXED = "what fix_boundary, mask, barriers, use_z, use_m, a name or a raster's frame holds", "hold less"
_LINE_JUNCTIONS = "junctions and line ends", "merge the lines first, or free the junctions with topology='none'"
_RING_STARTS = "junctions and ring starts", "fix_ring_starts=False frees the starts, and dissolving features the rest"
_JUNCTIONS = "junctions", "dissolve the smallest features first"

Causes = dict[tuple[str, str], int]


def causes(
    problem: Problem, options: Options, weight: np.ndarray, keep: np.ndarray, restored: np.ndarray, shaped: np.ndarray
) -> Causes:
    """How many vertices each cause takes. The guard `restored` some slots, and features' areas `shaped` others."""
    arcs, (crossings, facing) = problem.network.arcs, (problem.crossings, problem.facing)
    arc, first, last = owners(arcs.offsets), arcs.offsets[:-1], arcs.offsets[1:] - 1
    islet = arcs.border & (arcs.place[first] == arcs.place[last]) & (np.bincount(arc, keep) <= _ISLET_VERTICES)
    ends, needed = arcs.at_nodes(), restored | problem.fixed

    def on_arcs_of(slots: np.ndarray) -> np.ndarray:
        return np.bincount(owners_of(arcs.offsets, slots), minlength=len(first))[arc] > 0

    rests = arcs.place[first[(first == last) & (problem.layer.paths.kind[arcs.path] == LINE)]]
    claims = {
        _ISLETS: islet[arc],
        _HEIGHTS: np.isin(arcs.place, rests),
        _LINE_JUNCTIONS: ends & ~arcs.border[arc],
        _RING_STARTS if options.fix_ring_starts else _JUNCTIONS: ends,
        _SHAPES: shaped,
        _GAPS: restored & on_arcs_of(facing.slot[facing.apart]),
        _CROSSINGS: restored | (needed & on_arcs_of(crossings.fixed)),
        _FIXED: problem.fixed,
        _BOUND: keep & (len(problem.bound.distance) > 0),
    }
    found, left = {}, keep.copy()
    for cause, slots in claims.items():
        found[cause] = int(weight[left & slots].sum())
        left &= ~slots
    return found


def explanation(found: Causes) -> str:
    what, advice = max(found, key=found.__getitem__)
    return f"Most are for {what} ({found[what, advice]:,}): {advice}"


def over_budget(target: int, count: int, found: Causes) -> str:
    return f"keep allows {target:,} vertices, but a faithful map needs {count:,}. {explanation(found)}"


def over_cap(most: int, counts: np.ndarray, found: Causes) -> str:
    over = np.flatnonzero(counts > most)
    which = f"feature {over[0]} needs" if len(over) == 1 else f"{len(over):,} features, such as {over[0]}, need up to"
    return f"max_vertices allows {most:,}, but {which} {int(counts.max()):,}. {explanation(found)}"
