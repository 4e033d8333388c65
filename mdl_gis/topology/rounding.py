"""Round the kept vertices to a grid. One that collides on its way tries the other corners of its cell."""

from __future__ import annotations

import math

import numpy as np

from ..geometry.ground import Units
from ..runtime.workers import Workers
from ..values import Distance
from .arcs import Arcs
from .motion import MotionGuard, moved

_TRIES = 60
#: The tries end early if this many have not halved the collisions, unless those are few.
_FAIR_TRIES, _FEW = 8, 100
#: A vertex takes the far side of its cell with a chance of 0.2 to 0.5. One that lies on a grid line stays on it.
_LEAST_ODDS, _NEARNESS, _ON_GRID_LINE = 0.2, 0.6, 0.499
#: Large odd numbers, which spread the bits of a product.
_MIXERS = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F, 0x165667B1], np.int64)
#: With more vertices than this in the average cell, no rounding keeps them apart and the search would be quadratic.
_CROWDED, _MANY = 12, 10_000


def grid_size(precision: Distance, units: Units) -> float:
    """The grid in CRS units. Given in another unit, it is the next power of ten below, so that digits are saved."""
    if not precision.metres or units.metres * units.per_unit == 1:
        return precision.value
    if math.isclose(precision.unit, units.metres * units.per_unit, rel_tol=1e-5):  # A foot of any survey.
        return float(f"{precision.value / precision.unit:.12g}")
    return 10.0 ** math.floor(math.log10(units.on_ground(precision) / units.per_unit))


def from_cells(cells: np.ndarray, size: float) -> np.ndarray:
    """3 / 10 prints as 0.3, where 3 * 0.1 does not."""
    parts = round(1 / size)
    return (cells / parts if abs(parts * size - 1) < 1e-12 else cells * size) + 0.0


def drop_merging(arcs: Arcs, keep: np.ndarray, fixed: np.ndarray, size: float) -> None:
    """Drop the free vertices that would round onto the kept vertex before them, or onto a fixed one after them."""
    for step in (1, -1):
        kept = keep.nonzero()[0]
        cells = np.rint(arcs.xy[kept] / size)
        keep[kept[(cells == np.roll(cells, step, axis=0)).all(axis=1) & ~fixed[kept]]] = False


def _with_same_place(place: np.ndarray, flags: np.ndarray) -> np.ndarray:
    flagged = np.zeros(place.max() + 1, bool)
    flagged[place[flags]] = True
    return flagged[place]


def _other_corners(cells: np.ndarray, attempt: int) -> np.ndarray:
    """A corner of each cell, more likely a near one. It is a hash of the position, so all who share a place agree."""
    low = np.floor(cells)
    within = cells - low
    seed = (within * 2**20).astype(np.int64) @ _MIXERS[:2] + attempt * _MIXERS[2]
    chance = (((seed ^ seed >> 23)[:, None] * _MIXERS[3:] >> 24 & 255) + 0.5) / 256
    odds = np.where(abs(within - 0.5) > _ON_GRID_LINE, within, _LEAST_ODDS + _NEARNESS * within)
    return low + (chance < odds)


def rounded(
    arcs: Arcs, pinned: np.ndarray, size: float, nearest_only: bool, group: np.ndarray | None, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """The new places, and the vertices that are blocked in their old ones because no corner was free."""
    xy = arcs.xy
    cells = xy / size
    to = np.where(pinned[:, None], xy, from_cells(np.rint(cells), size))
    if len(xy) > _MANY and len(xy) > _CROWDED * len(np.unique(to.view(complex))):
        return xy, ~pinned
    guard = MotionGuard(arcs, to, size, group, workers)
    blamed = guard.collisions(to)
    at_first, place = int(np.count_nonzero(blamed)), arcs.place
    for attempt in range(_TRIES):
        if (
            not blamed.any()
            or nearest_only
            or (attempt >= _FAIR_TRIES and np.count_nonzero(blamed) > max(at_first // 2, _FEW))
        ):
            break
        news = _with_same_place(place, blamed)
        to[news & ~pinned] = from_cells(_other_corners(cells[news & ~pinned], attempt), size)
        blamed = guard.collisions(to, news)
    blocked = np.zeros(len(xy), bool)
    while (blamed := blamed & moved(xy, to)).any():
        news = _with_same_place(place, blamed)
        to[news], blocked[news] = xy[news], True
        blamed = guard.collisions(to, news)
    return to, blocked
