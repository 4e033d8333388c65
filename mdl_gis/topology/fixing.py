"""Vertices that stay for a reason other than the topology: a mask, a cut in the globe, a raster's frame."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..geometry.arrays import owners_of
from ..geometry.ground import Ground
from .arcs import Arcs
from .boxtree import Tree
from .routes import Routes

#: A straight outer edge of this many pixels is no step of a staircase.
_FRAME_PIXELS = 15.5
#: The slope by which a reprojected frame may bend from one edge to the next.
_FRAME_BEND = 0.025
#: A vertex within this share of 90 degrees of a cut is on it. That is a metre, which files often leave.
_ON_CUT = 1e-7


def outside(region: Any, xy: np.ndarray, routes: Routes) -> np.ndarray:
    """Places outside the region, and their neighbours, so that every edge which leaves it stays."""
    import shapely

    out = ~shapely.intersects_xy(region, xy[:, 0], xy[:, 1]).take(routes.place)
    joined = np.ones(len(out) + 1, bool)
    joined[routes.offsets] = False
    beside = (np.append(False, out[:-1]) & joined[:-1]) | (np.append(out[1:], False) & joined[1:])
    locked = np.zeros(len(xy), bool)
    locked[routes.place[out | beside]] = True
    return locked


def on_cuts(arcs: Arcs, ground: Ground) -> np.ndarray:
    """Slots on the antimeridian or a pole, or at a jump across the antimeridian."""
    x, y = arcs.xy.T
    near = _ON_CUT * ground.pole
    cut = (abs(abs(x) - 2 * ground.pole) <= near) | (abs(y) >= ground.pole - near)
    jump = (abs(x[1:] - x[:-1]) > 2 * ground.pole) & ~arcs.last[:-1]
    cut[1:] |= jump
    cut[:-1] |= jump
    return cut


def frame_corners(arcs: Arcs, tree: Tree, pixels: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The end slots of each straight run of outer edges, `start` to `end`, that is part of a raster's frame.

    A run is frame if it reaches a corner of the layer's extent, or if two of these hold: it lies on the extent, it
    is long, it passes from one polygon to the next. The last two also find a rotated or reprojected frame.
    """
    on_lattice = pixels[np.minimum(start, end)] > 0
    start, end = start[on_lattice], end[on_lattice]
    count, a, b = len(start), arcs.xy[start], arcs.xy[end]
    if not count:
        return start
    order = arcs.place[start].argsort()
    starts = arcs.place[start[order]]
    low = starts.searchsorted(arcs.place[end])
    following = order[np.minimum(low, count - 1)]
    step = (b - a).view(complex).ravel()
    turn = step[following] * step.conj()
    straight = (starts.searchsorted(arcs.place[end], "right") == low + 1) & (abs(turn.imag) < _FRAME_BEND * turn.real)
    run = np.where(straight, following, np.arange(count))
    for _ in range(count.bit_length()):  # Each edge comes to point at the last one of its run.
        run, earlier = run[run], run
        if (run == earlier).all():
            break

    group = tree.group[owners_of(arcs.offsets, start)]
    extent_low, extent_high = np.full((2, group.max() + 1, 2), [[[np.inf]], [[-np.inf]]])
    for axis in range(2):
        np.minimum.at(extent_low[:, axis], group, np.minimum(a[:, axis], b[:, axis]))
        np.maximum.at(extent_high[:, axis], group, np.maximum(a[:, axis], b[:, axis]))
    a_on, b_on = ((ends == extent_low[group]) | (ends == extent_high[group]) for ends in (a, b))

    def anywhere(flags: np.ndarray) -> np.ndarray:
        return np.bincount(run, flags, count) > 0

    signs = anywhere((a_on & (a == b)).any(axis=1)).astype(int) + anywhere(straight & (start[following] != end))
    signs += np.bincount(run, pixels[np.minimum(start, end)], count) > _FRAME_PIXELS
    frame = ((signs >= 2) | anywhere(a_on.all(axis=1) | b_on.all(axis=1)))[run]
    opens = np.ones(count, bool)
    opens[following[straight]] = False
    return np.append(start[frame & opens], end[frame & ~straight])
