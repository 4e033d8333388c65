"""Close the pinholes that a network leaves where two objects of an instance mask meet."""

from __future__ import annotations

import numpy as np

from .pixels import labelled, run_starts

#: With fewer values than this, nothing shows that they number objects. Each has fewer patches than this on average,
#: and so few runs in each row.
_FEWEST_OBJECTS, _MOST_PATCHES, _MOST_RUNS = 8, 1.5, 4
#: Steps to a pixel's neighbours. The first four share a side with it.
_DOWN, _RIGHT = np.array([[-1, 0, 1, 0, -1, -1, 1, 1], [0, -1, 0, 1, -1, 1, -1, 1]])


def _around(ranks: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return ranks.take(pixels[:, None] + _DOWN * ranks.shape[1] + _RIGHT)


def _seam_pixels(ranks: np.ndarray, void: int, patch: np.ndarray) -> np.ndarray:
    """Those of each gap that is closed, at most two pixels wide, and has more than one object around it."""
    empty, stays = ranks == void, np.zeros(patch.max() + 1, bool)
    tall = empty[:-2] & empty[1:-1] & empty[2:]
    stays[patch[1:-1, 1:-1][tall[:, :-2] & tall[:, 1:-1] & tall[:, 2:]]] = True
    stays[np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])] = True
    pixels = np.flatnonzero(empty & ~stays[patch])
    beside, gap = _around(ranks, pixels)[:, :4].astype(np.int64), patch.take(pixels)
    lowest, highest = np.full(len(stays), void), np.full(len(stays), -1)
    np.minimum.at(lowest, gap, beside.min(axis=1))
    np.maximum.at(highest, gap, np.where(beside == void, -1, beside).max(axis=1))
    return pixels[(lowest < highest)[gap]]


def without_seams(ranks: np.ndarray, void: int) -> np.ndarray:
    """`void` is the rank of nodata, and the highest. Any raster but an instance mask stays as it is."""
    if void < _FEWEST_OBJECTS or ranks.max() < void:
        return ranks
    starts = run_starts(ranks) & (ranks != void)
    if np.count_nonzero(starts) > _MOST_RUNS * void * len(ranks):
        return ranks
    patch = labelled(ranks, False, void)
    if len(np.unique(patch[starts])) > _MOST_PATCHES * void:
        return ranks
    ranks, pixels = ranks.copy(), _seam_pixels(ranks, void, patch)
    while len(pixels):  # Each goes to that neighbour at its sides which has most of the eight around it.
        around = _around(ranks, pixels)
        votes = (around[:, :4, None] == around[:, None]).sum(axis=2) * (around[:, :4] != void)
        ranks.put(pixels, around[np.arange(len(pixels)), votes.argmax(axis=1)])
        pixels = pixels[ranks.take(pixels) == void]
    return ranks
