"""Vertices that stay for a reason other than the topology: a mask, a cut in the globe, a raster's frame."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..geometry.ground import Ground
from ..runtime.compiler import kernel
from .arcs import Arcs
from .boxtree import Tree
from .routes import Routes

#: A straight outer edge of this many pixels is no step of a staircase.
_FRAME_PIXELS, _STEP_PIXELS = 15.5, 1.5
#: The slope by which a reprojected frame may bend from one edge to the next.
_FRAME_BEND = 0.025
#: A vertex within this share of 90 degrees of a cut is on it. That is a metre, which files often leave.
_ON_CUT = 1e-7
#: Over 3 degrees of longitude, a great circle leaves a parallel by 1 km at most. And the slope that counts as level.
_ALONG_PARALLEL, _LEVEL = 3 / 90, 0.02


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


@kernel
def _mark_cuts(arcs: Arcs, pole: float, cut: np.ndarray) -> None:
    xy, near = arcs.xy, _ON_CUT * pole
    for slot in range(len(cut)):
        if abs(abs(xy[slot, 0]) - 2 * pole) <= near or abs(xy[slot, 1]) >= pole - near:
            cut[slot] = True
        if not arcs.last[slot] and abs(xy[slot + 1, 0] - xy[slot, 0]) > 2 * pole:
            cut[slot] = cut[slot + 1] = True


def on_cuts(arcs: Arcs, ground: Ground) -> np.ndarray:
    """Slots on the antimeridian or a pole, or at a jump across the antimeridian."""
    cut = np.zeros(len(arcs.xy), bool)
    _mark_cuts(arcs, ground.pole, cut)
    return cut


def along_parallels(arcs: Arcs, ground: Ground) -> np.ndarray:
    """A slot every few degrees where a border runs east and west."""
    (dx, dy), zone = np.diff(arcs.xy, axis=0).T, arcs.xy[:, 0] // (_ALONG_PARALLEL * ground.pole)
    edge = np.flatnonzero((zone[1:] != zone[:-1]) & (abs(dy) < _LEVEL * abs(dx)) & ~arcs.last[:-1])
    return edge + (dx[edge] > 0)


def _following(arcs: Arcs, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each edge: the only one that starts at its end, or else itself, and whether that goes straight on."""
    own, z, starts, ends = np.arange(len(start)), arcs.xy.view(complex).ravel(), arcs.place[start], arcs.place[end]
    leaving = np.empty(max(starts.max(), ends.max()) + 1, np.int64)
    leaving[starts] = own
    following = np.where(np.bincount(starts, minlength=len(leaving))[ends] == 1, leaving[ends], own)
    step = z.take(end) - z.take(start)
    turn = step[following] * step.conj()
    return following, (following != own) & (abs(turn.imag) < _FRAME_BEND * turn.real)


def _on_extent(a: np.ndarray, b: np.ndarray, group: np.ndarray) -> np.ndarray:
    """For both ends of each edge, a bit for each side of its group's extent that it lies on: two for X, two for Y."""
    sides = np.zeros((2, len(a)), np.int8)
    for bit, ends in enumerate([(a.real, b.real), (-a.real, -b.real), (a.imag, b.imag), (-a.imag, -b.imag)]):
        most = np.full(group.max() + 1, -np.inf)
        np.maximum.at(most, group, np.maximum(*ends))
        sides |= np.equal(ends, most.take(group)).view(np.int8) << bit
    return sides


def on_frame(
    arcs: Arcs,
    tree: Tree,
    pixels: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    known: Callable[[np.ndarray], np.ndarray] | None,
) -> np.ndarray:
    """The ends and the nodes of each straight run of outer edges, `start` to `end`, that is part of a raster's frame.

    Unless the frame is `known`, a run is frame if it reaches a corner of the layer's extent, or if two of these hold:
    it lies on the extent, it is long, it passes from one polygon to the next. The last two also find a rotated frame.
    A run that leads on to a step of one pixel at both ends is not long: it is the flat top of a curve.
    """
    length, z = (
        pixels.take(np.minimum(start, end)) if len(pixels) else np.zeros(len(start)),
        arcs.xy.view(complex).ravel(),
    )
    chosen = length > 0 if known is None else known((arcs.xy.take(start, axis=0) + arcs.xy.take(end, axis=0)) / 2)
    start, end, length = start[chosen], end[chosen], length[chosen]
    if not len(start):
        return start
    a, b, (following, straight) = z.take(start), z.take(end), _following(arcs, start, end)
    before, continues = np.arange(len(start)), np.zeros(len(start), bool)
    before[following], continues[following[straight]] = before.copy(), True
    is_step = (length < _STEP_PIXELS) & ~straight & ~continues
    a_on, b_on = _on_extent(a, b, tree.group.repeat(np.diff(arcs.offsets)).take(start))

    rows = np.flatnonzero(straight | continues | (length > _FRAME_PIXELS) | (a_on | b_on > 0) | (known is not None))
    run = np.where(straight[rows], rows.searchsorted(following[rows]), np.arange(len(rows)))
    for _ in range(len(rows).bit_length()):  # Each edge comes to point at the last one of its run.
        run, earlier = run[run], run
        if (run == earlier).all():
            break

    def anywhere(flags: np.ndarray) -> np.ndarray:
        return np.bincount(run, flags[rows], len(rows)) > 0

    flat_top = anywhere(~continues & is_step[before]) & anywhere(~straight & is_step[following])
    signs = anywhere(a_on & b_on > 0).astype(int) + anywhere(straight & (start[following] != end))
    signs += (np.bincount(run, length[rows], len(rows)) > _FRAME_PIXELS) & ~flat_top
    at_corner = anywhere(((a_on & 3 > 0) & (a_on > 3)) | ((b_on & 3 > 0) & (b_on > 3)))
    rows = rows[((signs >= 2) | at_corner)[run] | (known is not None)]
    return np.append(start[rows[~continues[rows] | arcs.at_nodes()[start[rows]]]], end[rows[~straight[rows]]])
