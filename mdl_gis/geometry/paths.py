"""Flatten WKB into paths: every point, line and ring as a run in one coordinate array."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..errors import GeometryError, MdlError
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .arrays import owners
from .wkb import (
    CIRCULAR_CODE,
    COLLECTION_CODE,
    HEADER_BYTES,
    LINE_CODE,
    MOST_LEVELS,
    POINT_CODE,
    POLYGON_CODE,
    TRIANGLE_CODE,
    Wkb,
)

POINT, LINE, SHELL, HOLE = range(4)
HAS_Z, HAS_M = 1, 2
#: Indices are 32 bits wide, and cutting into arcs can double the vertices.
MOST_VERTICES = 500_000_000
#: Squares of coordinates, and products of two squares, must stay finite.
LARGEST_COORDINATE = 1e60

_PLAIN, _CURVED, _DAMAGED, _NOT_FINITE, _TOO_DEEP = range(5)


class Paths(NamedTuple):
    xy: np.ndarray
    offsets: np.ndarray
    kind: np.ndarray
    feature: np.ndarray
    #: The byte at which each path's first coordinate stands in the WKB, which also holds its Z and M.
    at: np.ndarray
    dimensions: np.ndarray
    #: The WKB read as a double at every byte.
    doubles: np.ndarray


class Flat(NamedTuple):
    wkb: Wkb
    paths: Paths
    #: Each feature's first path.
    first_path: np.ndarray
    #: Features with true curves or surfaces. Their control points are read as paths.
    curved: np.ndarray


def doubles_of(data: np.ndarray) -> np.ndarray:
    """A view whose item `i` is the double that starts at byte `i`."""
    buffer = data if len(data) > 8 else np.zeros(16, np.uint8)
    return np.ndarray((len(buffer) - 7,), np.float64, buffer, strides=(1,))  # type: ignore[arg-type]


def read_only(array: np.ndarray) -> np.ndarray:
    """Arrow's buffers cannot be written, and one compiled version should serve all."""
    view = array.view()
    view.flags.writeable = False
    return view


@inlined
def width_of(dimensions: int) -> int:
    """Bytes per vertex."""
    return 16 + 8 * (dimensions & 1) + 4 * (dimensions & 2)


@inlined
def byte_of(paths: Paths, path: int, vertex: int) -> int:
    return paths.at[path] + (vertex - paths.offsets[path]) * width_of(paths.dimensions[path])


def values_at(paths: Paths, path: np.ndarray, vertex: np.ndarray, flag: int) -> np.ndarray:
    """Z or M, as `flag` says, of source vertices whose paths have it."""
    both = paths.dimensions[path] == HAS_Z | HAS_M
    at = paths.at[path] + (vertex - paths.offsets[path]) * np.where(both, 32, 24)
    return paths.doubles[at + np.where(both & (flag == HAS_M), 24, 16)]


def heights_of(paths: Paths) -> np.ndarray | None:
    """Each vertex's Z or NaN, if any path has Z."""
    if not np.count_nonzero(paths.dimensions & HAS_Z):
        return None
    path = owners(paths.offsets)
    vertex, heights = np.flatnonzero(paths.dimensions[path] & HAS_Z), np.full(len(path), np.nan)
    heights[vertex] = values_at(paths, path[vertex], vertex, HAS_Z)
    return heights


@inlined
def integer_at(data: np.ndarray, at: int) -> int:
    return data[at] + data[at + 1] * 256 + data[at + 2] * 65536 + data[at + 3] * 16777216


@inner
def _read_feature(
    data: np.ndarray, at: int, end: int, paths: Paths, feature: int, path: int, vertex: int, to_come: np.ndarray
) -> tuple[int, int, int]:
    """Step through one feature, and copy it if `paths` has room. Members follow their collection's header.

    `to_come` is room to count the members that each open collection still has.
    """
    state, depth = _PLAIN, 0
    while at < end:
        if at + HEADER_BYTES + 4 > end or data[at] != 1:
            return _DAMAGED, path, vertex
        code = integer_at(data, at + 1)
        # Z and M are in the thousands, or in the two highest bits as PostGIS writes them.
        dimensions = (code & 0xFFFF) // 1000 | (code >> 31 & 1) | (code >> 29 & 2)
        shape = (code & 0xFFFF) % 1000
        at += HEADER_BYTES
        if shape < POINT_CODE or shape > TRIANGLE_CODE or dimensions > 3 or code & 0x3FFF0000:
            return _DAMAGED, path, vertex
        if shape > COLLECTION_CODE and state == _PLAIN:
            state = _CURVED
        if depth > MOST_LEVELS:
            return _TOO_DEEP, path, vertex
        to_come[depth] -= 1
        if POLYGON_CODE < shape < TRIANGLE_CODE and shape != CIRCULAR_CODE:
            depth += 1
            to_come[depth] = integer_at(data, at)
        while depth and to_come[depth] == 0:
            depth -= 1
        runs, kind = 1, POINT if shape == POINT_CODE else LINE
        if shape not in (POINT_CODE, LINE_CODE, CIRCULAR_CODE):
            runs, kind = integer_at(data, at) if shape in (POLYGON_CODE, TRIANGLE_CODE) else 0, SHELL
            at += 4
        width = width_of(dimensions)
        for _ in range(runs):
            count = 1
            if shape != POINT_CODE:
                count = integer_at(data, at) if at + 4 <= end else end
                at += 4
            if at + count * width > end:
                return _DAMAGED, path, vertex
            if count and not (
                shape == POINT_CODE and math.isnan(paths.doubles[at]) and math.isnan(paths.doubles[at + 8])
            ):
                if len(paths.kind):
                    paths.offsets[path + 1], paths.at[path], paths.feature[path] = vertex + count, at, feature
                    paths.kind[path], paths.dimensions[path] = kind, dimensions
                    for i in range(count):
                        x, y = float(paths.doubles[at + i * width]), float(paths.doubles[at + i * width + 8])
                        paths.xy[vertex + i, 0], paths.xy[vertex + i, 1] = x, y
                        if not abs(x) + abs(y) < LARGEST_COORDINATE:
                            state = _NOT_FINITE
                path += 1
                vertex += count
            at += count * width
            kind = HOLE
    return state, path, vertex


@kernel
def _read(
    data: np.ndarray,
    ends: np.ndarray,
    paths: Paths,
    firsts: np.ndarray,
    states: np.ndarray,
    to_come: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Without room in `paths`, count each feature's paths and vertices into `firsts`. With room, copy them."""
    copying = len(paths.kind) > 0
    for feature in range(start, stop):
        path, vertex = (firsts[0, feature], firsts[1, feature]) if copying else (0, 0)
        states[feature], path, vertex = _read_feature(
            data, ends[feature], ends[feature + 1], paths, feature, path, vertex, to_come
        )
        if not copying:
            firsts[0, feature + 1], firsts[1, feature + 1] = path, vertex


def _new_counts() -> np.ndarray:
    return np.zeros(MOST_LEVELS + 2, np.int64)


def _room(count: int, vertices: int, doubles: np.ndarray) -> Paths:
    kind, dimensions = np.empty(count, np.int8), np.empty(count, np.int8)
    feature, at = np.empty(count, np.int32), np.empty(count, np.int64)
    return Paths(np.empty((vertices, 2)), np.zeros(count + 1, np.int64), kind, feature, at, dimensions, doubles)


def flatten(wkb: Wkb, own: int, workers: Workers) -> Flat:
    """Read all paths. Features from `own` on are barriers, which matters for the wording of an error."""
    data, ends = read_only(wkb.data), np.require(wkb.offsets, np.int64, ["C", "A", "W"])
    doubles = doubles_of(data) if len(data) > 8 else read_only(doubles_of(data))
    firsts, states = np.zeros((2, len(ends)), np.int64), np.empty(len(wkb), np.int8)
    workers.run(_read, len(wkb), data, ends, _room(0, 0, doubles), firsts, states, scratch=_new_counts)
    firsts = firsts.cumsum(axis=1)
    count, vertices = firsts[:, -1].tolist()
    if vertices > MOST_VERTICES:
        raise MdlError(f"{vertices:,} vertices are more than the {MOST_VERTICES:,} of one run: use mdl_gis.dask")
    paths = _room(count, vertices, doubles)
    if count:
        workers.run(_read, firsts[1], data, ends, paths, firsts, states, scratch=_new_counts)
    if states.max(initial=0) > _CURVED:
        feature = int((states > _CURVED).argmax())
        name = f"feature {feature}" if feature < own else f"barrier or mask geometry {feature - own}"
        if states[feature] == _DAMAGED:
            raise GeometryError(f"{name} is not readable as little-endian ISO WKB")
        if states[feature] == _TOO_DEEP:
            raise GeometryError(f"{name} has collections nested deeper than the limit of {MOST_LEVELS} levels")
        raise GeometryError(f"{name} has an X or Y that is NaN, infinite or beyond {LARGEST_COORDINATE:g}")
    return Flat(wkb, paths, firsts[0], states == _CURVED)
