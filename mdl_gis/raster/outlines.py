"""Trace the outlines of a raster's patches along the edges of their pixels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import gathered
from ..geometry.polygons import MULTIPOLYGON_CODE, Nesting, written
from ..geometry.wkb import POLYGON_CODE, Wkb
from ..patches.pixels import labelled, run_starts
from ..runtime.compiler import inlined, kernel
from ..runtime.workers import Workers


class Ranks(NamedTuple):
    """A raster whose classes are numbered from 0. Nodata is the next number, `void`."""

    pixels: np.ndarray
    void: int
    #: In rasterio's order.
    transform: Sequence[float]
    #: Whether pixels that touch at a corner are one feature.
    eight: bool

    def on_map(self, column: np.ndarray, row: np.ndarray) -> np.ndarray:
        ux, vx, x, uy, vy, y = self.transform
        return np.column_stack([x + column * ux + row * vx, y + column * uy + row * vy])


class _Rings(NamedTuple):
    offsets: np.ndarray
    #: For each ring the pixel at which it was found, and for each vertex its column and row.
    pixel: np.ndarray
    corners: np.ndarray
    #: For each pixel, whether a ring has passed its left side. Then one number: how many rings there are so far.
    seen: np.ndarray
    made: np.ndarray


@inlined
def _at(patch: np.ndarray, row: int, column: int) -> int:
    return patch[row, column] if 0 <= row < patch.shape[0] and 0 <= column < patch.shape[1] else -1


@kernel
def _walk(patch: np.ndarray, left_sides: np.ndarray, out: _Rings, start: int, stop: int) -> None:
    """Where a patch touches itself at a corner, the ring goes round the pixel outside, so that no ring meets itself.

    A vertex stands at each turn, and wherever the neighbour changes.
    """
    for side in range(start, stop):
        row, column = left_sides[side] // patch.shape[1], left_sides[side] % patch.shape[1]
        if out.seen[row, column]:
            continue
        own, down, right, count, turned = patch[row, column], 1, 0, out.offsets[out.made[0]], True
        while down != 1 or not out.seen[row, column]:
            if turned:
                out.corners[count, 0], out.corners[count, 1] = column + (down + right < 0), row + (right > down)
                count += 1
            out.seen[row, column] |= down == 1
            # The pixel outside lies `right` rows down and `down` columns to the left.
            diagonal = _at(patch, row + down + right, column + right - down)
            if diagonal == own:
                row, column, down, right, turned = row + down + right, column + right - down, right, -down, True
            elif _at(patch, row + down, column + right) == own:
                turned = diagonal != _at(patch, row + right, column - down)
                row, column = row + down, column + right
            else:
                down, right, turned = -right, down, True
        out.pixel[out.made[0]], out.offsets[out.made[0] + 1] = left_sides[side], count
        out.made[0] += 1


def borders_by_row(pixels: np.ndarray) -> np.ndarray:
    """How many sides of its pixels each row has against another class, to their left or above."""
    borders = np.count_nonzero(pixels[:, 1:] != pixels[:, :-1], axis=1)
    borders[1:] += np.count_nonzero(pixels[1:] != pixels[:-1], axis=1)
    return borders


def outlines(ranks: Ranks, top: float, bottom: float, workers: Workers) -> tuple[Wkb, np.ndarray]:
    """The patches between two rows, which may be cut through, and the rank of each."""
    pixels = ranks.pixels[int(top) : int(np.ceil(bottom))]
    patch, left_sides = labelled(pixels, False, ranks.void), np.flatnonzero(run_starts(pixels) & (pixels != ranks.void))
    room = 2 * int(borders_by_row(pixels).sum() + sum(pixels.shape))
    rings = _Rings(
        np.zeros(len(left_sides) + 1, np.int64),
        np.empty(len(left_sides), np.int64),
        np.empty((room, 2), np.int32),
        np.zeros(pixels.shape, bool),
        np.zeros(1, np.int64),
    )
    workers.run_in_order(_walk, len(left_sides), patch, left_sides, rings)

    pixel = rings.pixel[: rings.made[0]]
    part, feature = patch.take(pixel), (labelled(pixels, True, ranks.void) if ranks.eight else patch).take(pixel)
    order = np.lexsort((part, feature))  # A patch's shell is found before its holes.
    offsets, vertex = gathered(rings.offsets[: len(pixel) + 1], order)
    nesting, (column, row) = Nesting.of(feature[order], part[order], offsets), rings.corners.take(vertex, axis=0).T
    xy = ranks.on_map(column, (row + float(int(top))).clip(top, bottom))
    found = pixels.take(pixel[order[nesting.polygons[nesting.features[:-1]]]])
    return written(xy, nesting, np.full(len(found), MULTIPOLYGON_CODE if ranks.eight else POLYGON_CODE)), found
