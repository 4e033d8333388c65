"""Merge the small patches of a raster."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import root_of
from ..geometry.ground import TIE
from ..runtime.compiler import inlined, kernel
from .merging import Patches, merge


@inlined
def _same(ranks: np.ndarray, row: int, column: int, rank: int) -> bool:
    return row >= 0 and 0 <= column < ranks.shape[1] and ranks[row, column] == rank


@kernel
def _label(ranks: np.ndarray, diagonal: bool, void: int, parent: np.ndarray) -> int:
    """Number the patches in `parent`, which has an item for each pixel. Nodata is never joined at a corner."""
    width, count = ranks.shape[1], 0
    for row in range(ranks.shape[0]):
        for column in range(width):
            here, rank = row * width + column, ranks[row, column]
            parent[here] = here
            for up, left in ((0, 1), (1, 0), (1, 1), (1, -1)):
                if (up * left == 0 or (diagonal and rank != void)) and _same(ranks, row - up, column - left, rank):
                    one, other = root_of(parent, here), root_of(parent, here - up * width - left)
                    parent[max(one, other)] = min(one, other)
    for here in range(len(parent)):  # A parent comes before its child, and so already has its number.
        parent[here], count = (count, count + 1) if parent[here] == here else (parent[parent[here]], count)
    return count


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
    parent = np.empty(ranks.size, np.int32)
    count, patch = _label(ranks, diagonal, void, parent), parent.reshape(ranks.shape)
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
