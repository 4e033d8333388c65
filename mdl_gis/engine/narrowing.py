"""Under `min_width`: cut off the inlets and spurs of polygons, where the topology and the areas allow that."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import owners, owners_of
from ..geometry.paths import SHELL
from ..geometry.spans import spans_between
from ..patches.narrows import narrows
from ..runtime.workers import Workers
from ..topology.guard import Bound
from ..topology.rings import AREA_SHARE, ring_areas, room_above
from ..topology.routes import Routes
from .mending import Mender
from .problem import Problem


def without_narrows(problem: Problem, width: float, workers: Workers) -> Routes:
    """A narrow stretch goes whole or not at all, since a part of one would be a spike."""
    (routes, arcs, uses, _), paths = problem.network, problem.layer.paths
    (arc, path), arc_of_slot = problem.network.arc_uses(), owners(arcs.offsets)
    only_borders = arcs.border & (np.bincount(arc, paths.kind[path] < SHELL, len(arcs.path)) == 0)
    spans = spans_between(problem.fixed.nonzero()[0])
    keep = ~narrows(problem.lines(), spans[only_borders[owners_of(arcs.offsets, spans[:, 0])]], width, workers)

    stretch, areas = keep.cumsum(), ring_areas(paths.xy, routes, workers)
    room = np.where(paths.kind >= SHELL, AREA_SHARE * abs(areas), np.inf)
    room = np.minimum(room, room_above(areas, problem.least)) if len(problem.least) else room
    guard = Mender(problem, Bound(np.empty(0), problem.units.ground), workers).guard
    while True:
        needed, trimmed = keep.copy(), routes.only(keep.take(uses.slot))
        guard.settle(needed)
        emptied = abs(ring_areas(paths.xy, trimmed, workers) - areas) > room
        needed |= np.bincount(arc, emptied[path], len(arcs.path))[arc_of_slot] > 0
        if not (needed > keep).any():
            return trimmed
        keep |= np.bincount(stretch, needed > keep)[stretch] > 0
