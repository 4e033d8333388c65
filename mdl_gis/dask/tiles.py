"""Rectangles that share out the plane, and the rule that gives each vertex to exactly one of them.

A tile sees every feature that reaches its rectangle or the margin around it. An arc that lies within the margins of
all tiles that it meets is seen alike by them, and goes whole to the tile of its first vertex. A longer arc is cut:
its edges that cross a seam stay. Each tile treats all other tiles' vertices as staying, so whatever those tiles
drop, no two shortcuts can cross.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..geometry.arrays import owners
from ..geometry.sizes import boxes_of
from ..topology.arcs import Arcs

#: A margin adds about this many vertices to a tile, and is never less than this share of its sides.
_MARGIN_VERTICES, _LEAST_MARGIN = 600_000, 0.05
#: A tile sees this many margins, for borders that run a hair outside one.
_REACH = 1.05


class Tiling(NamedTuple):
    """Rows of x0, y0, x1, y1. A tile holds its lower sides and not its upper ones."""

    cores: np.ndarray
    margins: np.ndarray
    reach: np.ndarray
    #: About how many the layer has.
    vertices: int


def _halve(sample: np.ndarray, box: np.ndarray, count: int) -> list[np.ndarray]:
    if count == 1:
        return [box]
    axis = int(np.ptp(sample[:, :2], axis=0).argmax())
    sample = sample[sample[:, axis].argsort()]
    weight = sample[:, 2].cumsum()
    middle = min(int(weight.searchsorted(weight[-1] * (count // 2) / count)), len(sample) - 1)
    low, high = box.copy(), box.copy()
    low[axis + 2] = high[axis] = sample[middle, axis]
    return _halve(sample[: middle + 1], low, count // 2) + _halve(sample[middle:], high, count - count // 2)


def plan(samples: list[np.ndarray], count: int, fit: bool) -> Tiling:
    """Tiles with about equal numbers of vertices. `samples` has rows of X, Y and how many vertices each stands for."""
    sample = np.concatenate(samples) if any(map(len, samples)) else np.array([[0.0, 0.0, 1.0]])
    cores = np.array(_halve(sample, np.array([-np.inf, -np.inf, np.inf, np.inf]), count))
    within = np.clip(cores, np.tile(sample[:, :2].min(axis=0), 2), np.tile(sample[:, :2].max(axis=0), 2))
    share = (math.sqrt(1 + _MARGIN_VERTICES * count / sample[:, 2].sum()) - 1) / 2
    if fit:  # An arc that crosses a seam whole is not fitted, so only short ones should.
        share = min(share, 3 * _LEAST_MARGIN)
    margin = np.tile(within[:, 2:] - within[:, :2], 2) * [-1, -1, 1, 1] * max(share, _LEAST_MARGIN)
    return Tiling(cores, cores + margin, cores + _REACH * margin, int(sample[:, 2].sum()))


def meets(boxes: np.ndarray, other: np.ndarray) -> Any:
    return ((boxes[..., :2] <= other[..., 2:]) & (boxes[..., 2:] >= other[..., :2])).all(axis=-1)


def holds(core: np.ndarray, xy: np.ndarray) -> np.ndarray:
    return (xy[:, 0] >= core[0]) & (xy[:, 0] < core[2]) & (xy[:, 1] >= core[1]) & (xy[:, 1] < core[3])


class Claim(NamedTuple):
    """One tile's part of the arcs that it sees."""

    #: Slots that it reports, and those among them that it may drop.
    own: np.ndarray
    free: np.ndarray
    core: np.ndarray
    #: The boxes of the arcs that cross its seams whole.
    straddlers: np.ndarray

    def trespasses(self, xy: np.ndarray, to: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The vertices whose segments, on their way to `to`, might meet what another tile changes."""
        edges = np.flatnonzero(~last)
        corners = [places[edges + end] for places in (xy, to) for end in (0, 1)]
        low, high = np.minimum.reduce(corners), np.maximum.reduce(corners)
        bad = ~(holds(self.core, low) & holds(self.core, high))
        bad[shapely.STRtree(shapely.box(*self.straddlers.T)).query(shapely.box(*low.T, *high.T))[0]] = True
        blamed = np.zeros(len(xy), bool)
        blamed[edges[bad]] = blamed[edges[bad] + 1] = True
        return blamed


def claim(tiling: Tiling, tile: int, arcs: Arcs, cut_all: bool) -> Claim:
    """Nothing moves near an arc that crosses a seam whole, so for a model's shapes all are cut."""
    core, first, arc = tiling.cores[tile], arcs.offsets[:-1], owners(arcs.offsets)
    inside, boxes = holds(core, arcs.xy), boxes_of(arcs.xy, first)
    crossing = np.flatnonzero(meets(boxes, core) & ~np.logical_and.reduceat(inside, first))
    whole = np.zeros(len(first), bool)
    whole[crossing] = not cut_all
    for other, margin in zip(tiling.cores, tiling.margins):
        fits = (boxes[crossing, :2] >= margin[:2]).all(axis=1) & (boxes[crossing, 2:] <= margin[2:]).all(axis=1)
        whole[crossing] &= fits | ~meets(boxes[crossing], other)
    interior = ~arcs.at_nodes()
    own = np.where(whole[arc] & interior, inside[first][arc], inside)
    return Claim(own, own & interior & (whole[arc] | (np.roll(inside, 1) & np.roll(inside, -1))), core, boxes[whole])
