"""Find the patches of a raster, and merge the small ones."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import components
from ..geometry.ground import TIE
from ..runtime.compiler import kernel
from .merging import Patches, merge


def run_starts(ranks: np.ndarray) -> np.ndarray:
    """The pixels that differ from the one to their left, or have none."""
    starts = np.ones(ranks.shape, bool)
    np.not_equal(ranks[:, 1:], ranks[:, :-1], out=starts[:, 1:])
    return starts


def labelled(ranks: np.ndarray, diagonal: bool, void: int) -> np.ndarray:
    """Each pixel's patch, numbered in the order of their first pixels. Nodata is never joined at a corner."""
    starts, width = run_starts(ranks), ranks.shape[1]
    first = np.flatnonzero(starts)
    upper = np.flatnonzero((ranks[:-1] == ranks[1:]) & (starts[:-1] | starts[1:]))
    run = starts.ravel().cumsum(dtype=np.int32)
    pairs = [np.c_[run[upper], run[upper + width]]]
    if diagonal:
        upper = np.flatnonzero(starts[:-1] & starts[1:])
        upper = upper[upper % width > 0]
        for one, other in (upper - 1, upper + width), (upper, upper + width - 1):
            same = (ranks.take(one) == ranks.take(other)) & (ranks.take(one) != void)
            pairs.append(np.c_[run[one[same]], run[other[same]]])
    del run, upper
    root = components(len(first), np.concatenate(pairs) - 1)
    number = (root == np.arange(len(root))).cumsum(dtype=np.int32) - 1
    return number[root].repeat(np.diff(first, append=ranks.size)).reshape(ranks.shape)


@kernel
def _measure(patch: np.ndarray, ranks: np.ndarray, row_area: np.ndarray, out: Patches) -> None:
    for row in range(patch.shape[0]):
        for column in range(patch.shape[1]):
            out.area[patch[row, column]] += row_area[row]
            out.kind[patch[row, column]] = ranks[row, column]


@kernel
def _list_borders(patch: np.ndarray, small: np.ndarray, out: np.ndarray) -> int:
    """Each pixel edge of a small patch, as both its patches in one number. With no room in `out`, only count."""
    count = 0
    for row in range(patch.shape[0]):
        for column in range(patch.shape[1]):
            one = int(patch[row, column])
            for other in (patch[max(row - 1, 0), column], patch[row, max(column - 1, 0)]):
                if one != other and (small[one] or small[other]):
                    if len(out):
                        out[count] = min(one, other) << 32 | max(one, other)
                    count += 1
    return count


def sieved(ranks: np.ndarray, void: int, row_area: np.ndarray, least: float, diagonal: bool) -> np.ndarray:
    """The classes with no patch under the `least` area. `void` is the rank of nodata, and the highest.

    A small hole of nodata is filled, unless it reaches the raster's edge. A speck with no neighbour becomes nodata.
    """
    patch = labelled(ranks, diagonal, void)
    count = int(patch.max()) + 1
    scattered = np.arange(count, dtype=np.int64) * 2654435761 % 2**32 / 2**32
    patches = Patches(np.zeros(count), np.empty(count, np.int64), np.zeros(count, bool), scattered)
    _measure(patch, ranks, row_area, patches)
    small, is_void = patches.area < least * (1 - TIE), patches.kind == void
    at_edge = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
    hole = small & is_void
    hole[at_edge] = False

    keys = np.empty(_list_borders(patch, small, np.empty(0, np.int64)), np.int64)
    _list_borders(patch, small, keys)
    keys, borders = np.unique(keys, return_counts=True)
    pairs = np.c_[keys >> 32, keys & 0xFFFFFFFF]
    takes_part = (hole | ~is_void)[pairs].all(axis=1)
    head, area = merge(patches, pairs[takes_part], borders[takes_part], least, balanced=True, void=void)
    alone = (area < least * (1 - TIE)) & (is_void.any() or (area >= least * (1 - TIE)).any())
    return np.where(alone, void, patches.kind[head]).astype(ranks.dtype)[patch]
