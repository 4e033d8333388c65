"""Thin corners of a polygon that lie over its neighbours. Tacking their sides to those borders cannot remove them."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import owners_of
from ..geometry.ground import Ground, distances
from ..geometry.paths import SHELL, Paths
from ..geometry.sizes import area_signs
from .boxtree import OBSTACLES
from .network import Network
from .rings import corners_at, windings


def covered_ears(
    paths: Paths, network: Network, reach: np.ndarray, near: np.ndarray, areas: np.ndarray, ground: Ground
) -> tuple[np.ndarray, np.ndarray]:
    """Triangles that are thinner than the reach and that another polygon covers: their tips' vertices, and heights.

    `reach` is given for each edge, and `near` flags the places that lie at another border, as all corners must.
    """
    routes, arcs, (vertex, edge) = network.routes, network.arcs, network.uses.edges()
    path = owners_of(routes.offsets, vertex)
    inside = np.sign(areas[path]) * area_signs(paths.kind[path]) * (paths.kind[path] >= SHELL)
    depth_step = np.bincount(edge, inside * network.uses.step[vertex], len(arcs.xy))
    depth_step[(network.tree.group == OBSTACLES).repeat(np.diff(arcs.offsets))] = 0

    room = np.zeros(len(routes.place))
    room[vertex] = reach[edge]
    room[vertex + 1] = np.maximum(room[vertex + 1], reach[edge])
    tip, corners = corners_at(paths, routes, np.flatnonzero((room > 0) & near[routes.place]), areas)
    a, b, c = paths.xy[corners.T]
    sides = np.sort([distances(a, b, ground), distances(b, c, ground), distances(c, a, ground)], axis=0)
    half = sides.sum(axis=0) / 2
    height = 2 * np.sqrt(abs(half * (half - sides).prod(axis=0))) / sides[2]
    ears = np.flatnonzero((height <= room[tip]) & near[corners].all(axis=1) & ~np.isin(tip, routes.offsets))
    own = owners_of(arcs.offsets, network.uses.slot[tip[ears]])
    ears = ears[windings(arcs, network.tree, depth_step, ((a + b + c) / 3)[ears], own, False) > 1]
    ears = ears[~np.isin(tip[ears] - 1, tip[ears])]  # Cutting one changes the next.
    return tip[ears], height[ears]
