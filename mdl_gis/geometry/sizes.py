"""Lengths and areas on the ground, and boxes."""

from __future__ import annotations

import math

import numpy as np

from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from .ground import PLANE, Ground, scale_at
from .paths import HOLE, SHELL, Flat, flatten
from .wkb import Wkb


@kernel
def _sizes(
    xy: np.ndarray, row: np.ndarray, offsets: np.ndarray, ground: Ground, out: np.ndarray, start: int, stop: int
) -> None:
    for path in range(start, stop):
        length, area, x0 = 0.0, 0.0, xy[row[offsets[path]], 0] if offsets[path] < len(row) else 0.0
        for i in range(offsets[path], offsets[path + 1] - 1):
            ax, ay, bx, by = xy[row[i], 0], xy[row[i], 1], xy[row[i + 1], 0], xy[row[i + 1], 1]
            kx, ky = scale_at(ground, (ay + by) / 2)
            length += math.sqrt(((bx - ax) * kx) ** 2 + ((by - ay) * ky) ** 2)
            area += (ax - x0 + (bx - x0)) / 2 * kx * (by - ay) * ky
        out[0, path], out[1, path] = length, abs(area)


def sizes(xy: np.ndarray, row: np.ndarray, offsets: np.ndarray, ground: Ground, workers: Workers) -> np.ndarray:
    """Two rows: each path's length, and the area that it encloses."""
    out = np.empty((2, len(offsets) - 1))
    workers.run(_sizes, offsets, xy, row, offsets, ground, out)
    return out


def area_signs(kind: np.ndarray) -> np.ndarray:
    """How each path counts in its feature's area: a shell adds, a hole takes away, and a line has none."""
    return (kind == SHELL).astype(float) - (kind == HOLE)


def plane_areas(wkb: Wkb) -> np.ndarray:
    """Each feature's area in the map's units."""
    paths, workers = flatten(wkb, len(wkb), Workers(1)).paths, Workers(1)
    of_rings = sizes(paths.xy, np.arange(len(paths.xy), dtype=np.int32), paths.offsets, PLANE, workers)[1]
    return np.bincount(paths.feature, of_rings * area_signs(paths.kind), len(wkb))


def boxes_of(xy: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The least X and Y of each run of vertices, and the greatest."""
    return np.hstack([np.minimum.reduceat(xy, starts), np.maximum.reduceat(xy, starts)])


def feature_boxes(layer: Flat) -> np.ndarray:
    """NaN for a feature without a vertex."""
    firsts = layer.paths.offsets[layer.first_path]
    boxes, present = np.full((len(layer.wkb), 4), np.nan), np.diff(firsts) > 0
    boxes[present] = boxes_of(layer.paths.xy, firsts[:-1][present])
    return boxes
