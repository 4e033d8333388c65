"""The vertices that a height or measure profile needs: Z or M over distance, searched like any other line."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import owners
from ..geometry.ground import PLANE, Ground, edge_lengths
from ..geometry.paths import Paths, values_at
from ..geometry.spans import Lines
from ..noise.samples import Samples
from ..runtime.workers import Workers
from ..topology.routes import Routes
from .gains import within_room
from .objectives import Bits
from .shortest import search

#: The finest step that a profile is described in, as a share of its range. Below it lies only rounding.
_FINEST = 1e-4
#: The median size of a sample's miss from its neighbours' mean, for uniform noise that is one step wide.
_MEDIAN_MISS = 0.25
#: Distance is stretched this much, so that an offset from a segment is an offset in Z or M alone.
_STRETCH = 1e4
#: The share of a line's budget that its profiles may take. Their vertices lie on the route, so they serve it too.
_BUDGET_SHARE = 0.3
#: They use at least this much of it, as the climb that people know from their device includes the small rises.
_LEAST_USE = 0.5


def _profiles(xy: np.ndarray, values: np.ndarray, offsets: np.ndarray, ground: Ground) -> Lines:
    """Each profile's own roughness is its pixel, so the unit of the values cancels."""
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
    return Lines(offsets, profile, PLANE)


def _worst_missed(profile: np.ndarray, keep: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sample that each segment misses most, if by over half a pixel, and by how much.

    What it loses of a summit or a dip counts twice, as that is lost to the climb too.
    """
    kept, segment = keep.nonzero()[0], keep.cumsum() - 1
    start = profile[kept[segment]]
    (x, y), (dx, dy) = (profile - start).T, (profile[np.append(kept[1:], kept[-1])[segment]] - start).T
    miss = abs(y - dy * x / np.maximum(dx, 1e-300)) + abs(y - np.clip(y, np.minimum(dy, 0), np.maximum(dy, 0)))
    slots = np.flatnonzero((miss == np.maximum.reduceat(miss, kept)[segment]) & (miss > 0.5))
    slots = slots[np.diff(segment[slots], prepend=-1) > 0]
    return slots, miss[slots]


def _needed(lines: Lines, most: np.ndarray, workers: Workers) -> np.ndarray:
    """Which samples to keep besides the ends.

    A profile that wants more than its `most` gets the samples that matter most. One that wants few gets some more.
    """
    line, ends = owners(lines.offsets), np.zeros(len(lines.xy), bool)
    ends[lines.offsets[:-1]] = ends[lines.offsets[1:] - 1] = True
    keep = search(lines, Bits(), ends, workers, noises=[Samples()])
    wanted = np.bincount(line, keep & ~ends)
    keep &= ends | (wanted <= most)[line]
    room = np.where(wanted > most, most, np.floor(_LEAST_USE * np.where(np.isfinite(most), most, 0)) - wanted)
    while (room > 0).any():
        slots, miss = _worst_missed(lines.xy, keep)
        slots = slots[within_room(line[slots], miss, room)]
        keep[slots] = True
        taken = np.bincount(line[slots], minlength=len(room))
        room = np.where(taken > 0, room - taken, 0)
    return keep & ~ends


def _quantum(values: np.ndarray, first: np.ndarray, last: np.ndarray, extent: np.ndarray) -> np.ndarray:
    """The step that a device rounds to, such as whole metres: the least change, if values often rest and jump by it."""
    change = abs(np.diff(values, append=0.0))
    change[last] = np.inf
    least = np.minimum.reduceat(np.where(change > 0, change, np.inf), first)
    often = np.add.reduceat(change < 1.5 * least.repeat(last - first + 1), first, dtype=np.int64)
    rests = np.add.reduceat(change == 0, first, dtype=np.int64)
    return np.where((rests >= 8) & (often - rests >= 8) & (16 * least < extent), least, 0.0)


def profile_vertices(
    paths: Paths, routes: Routes, ground: Ground, flags: list[int], budget: np.ndarray, workers: Workers
) -> np.ndarray:
    """The places that the profiles `flags` need, given each path's budget. NaN and infinite samples take no part."""
    found, room = [np.empty(0, np.int32)], np.floor(_BUDGET_SHARE * np.maximum(budget - 2, 0))
    for number, flag in enumerate(flags):
        path = owners(routes.offsets)
        rows = np.flatnonzero((paths.dimensions[path] & flag > 0) & (routes.origin >= 0))
        values = values_at(paths, path[rows], routes.origin[rows], flag)
        known = np.isfinite(values)
        place, path = routes.place[rows[known]], path[rows[known]]
        if len(place):
            offsets = np.flatnonzero(np.diff(path, prepend=-1, append=-1)).astype(np.int64)
            most = np.floor(room[path[offsets[:-1]]] / (len(flags) - number))
            needed = _needed(_profiles(paths.xy[place], values[known], offsets, ground), most, workers)
            found.append(place[needed])
            room -= np.bincount(path[needed], minlength=len(room))
    return np.concatenate(found)
