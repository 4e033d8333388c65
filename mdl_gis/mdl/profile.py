"""The vertices that a height or measure profile needs: Z or M over distance, searched like any other line."""

from __future__ import annotations

import numpy as np

from ..geometry.ground import PLANE, Ground, edge_lengths
from ..geometry.paths import HAS_M, HAS_Z, Paths
from ..topology.arcs import owners
from ..topology.routes import Routes
from ..workers import Workers
from .search import search
from .spans import PROFILE, Goal

#: The finest step that a profile is described in, as a share of its range. Below it lies only rounding.
_FINEST = 1e-4
#: The median size of a sample's miss from its neighbours' mean, for uniform noise that is one step wide.
_MEDIAN_MISS = 0.25
#: Distance is stretched this much, so that an offset from a segment is an offset in Z or M alone.
_STRETCH = 1e4


def _needed(xy: np.ndarray, values: np.ndarray, offsets: np.ndarray, ground: Ground, workers: Workers) -> np.ndarray:
    """Which samples to keep. Each profile's own roughness is its pixel, so the unit of the values cancels."""
    first, last, line = offsets[:-1], offsets[1:] - 1, owners(offsets)
    steps = edge_lengths(xy, ground)
    steps[last] = 0.0
    total = np.add.reduceat(steps, first)
    steps /= np.where(total > 0, total, 1.0)[line]
    before, after = np.roll(steps, 1), steps
    share = before / np.maximum(before + after, 1e-300)
    miss = abs(values - (np.roll(values, 1) * (1 - share) + np.roll(values, -1) * share))
    miss[first] = miss[last] = np.inf
    # Over few samples a median cannot tell noise from shape, so zeros join them: a short profile stays whole.
    rank = (last - first - 1 - 8) // 2
    roughness = np.where(rank >= 0, miss[np.lexsort((miss, line))][first + np.maximum(rank, 0)], 0.0)
    extent = np.maximum.reduceat(values, first) - np.minimum.reduceat(values, first)
    pixel = np.maximum(np.maximum(roughness / _MEDIAN_MISS, _FINEST * extent), _quantum(values, first, last, extent))
    along = before.cumsum()
    along = (along - along[first][line]) * (_STRETCH / _FINEST)
    profile = np.column_stack([along, (values - values[first][line]) / np.where(pixel > 0, pixel, 1.0)[line]])
    fixed = np.zeros(len(values), bool)
    fixed[first] = fixed[last] = True
    return search(Goal(PROFILE, offsets, profile, PLANE), fixed, workers) & ~fixed


def _quantum(values: np.ndarray, first: np.ndarray, last: np.ndarray, extent: np.ndarray) -> np.ndarray:
    """The step that a device rounds to, such as whole metres: the least change, if values often rest and jump by it."""
    change = abs(np.diff(values, append=0.0))
    change[last] = np.inf
    least = np.minimum.reduceat(np.where(change > 0, change, np.inf), first)
    often = np.add.reduceat(change < 1.5 * least.repeat(last - first + 1), first, dtype=np.int64)
    rests = np.add.reduceat(change == 0, first, dtype=np.int64)
    return np.where((rests >= 8) & (often - rests >= 8) & (16 * least < extent), least, 0.0)


def profile_vertices(
    paths: Paths, routes: Routes, ground: Ground, use_z: bool, use_m: bool, workers: Workers
) -> np.ndarray:
    """The places that the profiles of all paths need. A sample that is NaN or infinite takes no part."""
    found = [np.empty(0, np.int32)]
    for flag in [HAS_Z] * use_z + [HAS_M] * use_m:
        path = owners(routes.offsets)
        rows = np.flatnonzero((paths.dimensions[path] & flag > 0) & (routes.origin >= 0))
        path, both = path[rows], paths.dimensions[path[rows]] == HAS_Z | HAS_M
        at = paths.at[path] + (routes.origin[rows] - paths.offsets[path]) * np.where(both, 32, 24)
        values = paths.doubles[at + np.where(both & (flag == HAS_M), 24, 16)]
        known = np.isfinite(values)
        place, path = routes.place[rows[known]], path[known]
        if len(place):
            offsets = np.flatnonzero(np.diff(path, prepend=-1, append=-1))
            found.append(place[_needed(paths.xy[place], values[known], offsets, ground, workers)])
    return np.concatenate(found)
