"""Write the kept vertices back into WKB. Everything between the paths is copied byte for byte."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.compiler import inner, kernel
from ..runtime.workers import Workers
from .paths import POINT, Flat, Paths, byte_of, doubles_of, read_only, width_of
from .wkb import Wkb


class Vertices(NamedTuple):
    """The output's vertices, path by path."""

    offsets: np.ndarray
    #: The source vertex, or `~i` for a vertex put into the edge that leaves source vertex `i`.
    origin: np.ndarray
    #: The row of `xy` that says where the vertex stands.
    row: np.ndarray
    xy: np.ndarray
    #: For each row, the point at which a vertex that was put into an edge takes that edge's Z and M.
    anchors: np.ndarray


@inner
def _interpolate(paths: Paths, path: int, before: int, x: float, y: float, out: np.ndarray, at: int) -> None:
    """Z and M for a vertex put into the edge that leaves `before` or its last repeat."""
    xy = paths.xy
    while xy[before + 1, 0] == xy[before, 0] and xy[before + 1, 1] == xy[before, 1]:
        before += 1
    dx, dy = xy[before + 1, 0] - xy[before, 0], xy[before + 1, 1] - xy[before, 1]
    share = (x - xy[before, 0]) / dx if abs(dx) > abs(dy) else (y - xy[before, 1]) / dy
    source, width = byte_of(paths, path, before), width_of(paths.dimensions[path])
    for extra in range(16, width, 8):
        low, high = paths.doubles[source + extra], paths.doubles[source + width + extra]
        out[at + extra] = low if low == high else low + min(max(share, 0.0), 1.0) * (high - low)


@inner
def _write_path(paths: Paths, chosen: Vertices, path: int, out: np.ndarray, at: int) -> bool:
    """Write one path's coordinates, and say whether they differ from the source's."""
    width, first = width_of(paths.dimensions[path]), chosen.offsets[path]
    base = paths.offsets[path]
    changed = chosen.offsets[path + 1] - first != paths.offsets[path + 1] - base
    for i in range(first, chosen.offsets[path + 1]):
        origin, row = chosen.origin[i], chosen.row[i]
        x, y = chosen.xy[row, 0], chosen.xy[row, 1]
        if origin < 0:
            _interpolate(paths, path, ~origin, chosen.anchors[row, 0], chosen.anchors[row, 1], out, at)
            changed = True
        else:
            if x == paths.xy[origin, 0] and y == paths.xy[origin, 1]:
                x, y = paths.xy[origin, 0], paths.xy[origin, 1]  # A zero keeps its sign.
                changed |= origin - base != i - first
            else:
                changed = True
            for extra in range(16, width, 8):
                out[at + extra] = paths.doubles[paths.at[path] + (origin - base) * width + extra]
        out[at], out[at + 8] = x, y
        at += width
    return changed


class _Copy(NamedTuple):
    source: np.ndarray
    source_ends: np.ndarray
    first_path: np.ndarray
    data: np.ndarray
    doubles: np.ndarray
    ends: np.ndarray
    changed: np.ndarray


@kernel
def _measure(paths: Paths, chosen: Vertices, first_path: np.ndarray, source_ends: np.ndarray, ends: np.ndarray) -> int:
    for feature in range(len(ends) - 1):
        size = source_ends[feature + 1] - source_ends[feature]
        for path in range(first_path[feature], first_path[feature + 1]):
            gained = chosen.offsets[path + 1] - chosen.offsets[path] - paths.offsets[path + 1] + paths.offsets[path]
            size += gained * width_of(paths.dimensions[path])
        ends[feature + 1] = ends[feature] + size
    return ends[len(ends) - 1]


@kernel
def _write(paths: Paths, chosen: Vertices, copy: _Copy, start: int, stop: int) -> None:
    for feature in range(start, stop):
        source, at, changed = copy.source_ends[feature], copy.ends[feature], False
        last = copy.first_path[feature + 1]
        for path in range(copy.first_path[feature], last + 1):
            for byte in range(source, paths.at[path] if path < last else copy.source_ends[feature + 1]):
                copy.data[at] = copy.source[byte]
                at += 1
            if path < last:
                count = chosen.offsets[path + 1] - chosen.offsets[path]
                if paths.kind[path] != POINT:
                    for byte in range(4):
                        copy.data[at - 4 + byte] = count >> 8 * byte & 255
                changed |= _write_path(paths, chosen, path, copy.doubles, at)
                at += count * width_of(paths.dimensions[path])
                source = byte_of(paths, path, paths.offsets[path + 1])
        copy.changed[feature] = changed


def rebuild(layer: Flat, chosen: Vertices, count: int, workers: Workers) -> tuple[Wkb, np.ndarray]:
    """The first `count` features with the chosen vertices, and which of them changed."""
    source_ends = np.require(layer.wkb.offsets, np.int64, ["C", "A", "W"])
    ends, changed = np.zeros(count + 1, np.int64), np.empty(count, bool)
    data = np.empty(_measure(layer.paths, chosen, layer.first_path, source_ends, ends), np.uint8)
    copy = _Copy(read_only(layer.wkb.data), source_ends, layer.first_path, data, doubles_of(data), ends, changed)
    workers.run(_write, ends >> 4, layer.paths, chosen, copy)
    return Wkb(data, ends), changed
