"""Write polygons as WKB."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.compiler import inlined, kernel
from .arrays import owners_of
from .paths import HAS_M, HAS_Z, Paths, doubles_of, values_at, width_of
from .wkb import HEADER_BYTES, POLYGON_CODE, Wkb

MULTIPOLYGON_CODE = POLYGON_CODE + 3


class Nesting(NamedTuple):
    """Where each feature's polygons start, each polygon's rings, and each ring's vertices. The rings are open."""

    features: np.ndarray
    polygons: np.ndarray
    rings: np.ndarray

    @classmethod
    def of(cls, feature: np.ndarray, polygon: np.ndarray, offsets: np.ndarray) -> Nesting:
        """From each ring's feature and polygon, in order."""
        polygons = np.flatnonzero(np.diff(polygon, prepend=-1, append=-1))
        features = np.flatnonzero(np.diff(feature[polygons[:-1]], prepend=-1, append=-1))
        return cls(features, polygons, offsets) if len(polygons) else cls(offsets, offsets, offsets)


@inlined
def put_integer(data: np.ndarray, at: int, number: int) -> int:
    for byte in range(4):
        data[at + byte] = number >> 8 * byte & 255
    return at + 4


@inlined
def header(data: np.ndarray, at: int, code: int, count: int) -> int:
    data[at] = 1
    return put_integer(data, put_integer(data, at + 1, code), count)


@kernel
def _write(
    n: Nesting, codes: np.ndarray, values: np.ndarray, data: np.ndarray, doubles: np.ndarray, ends: np.ndarray
) -> None:
    at = 0
    for feature in range(len(codes)):
        dimensions, first, last = codes[feature] // 1000, n.features[feature], n.features[feature + 1]
        if last - first > 1 or (last > first and codes[feature] % 1000 == MULTIPOLYGON_CODE):
            at = header(data, at, 1000 * dimensions + MULTIPOLYGON_CODE, last - first)
        for polygon in range(first, last):
            at = header(data, at, 1000 * dimensions + POLYGON_CODE, n.polygons[polygon + 1] - n.polygons[polygon])
            for ring in range(n.polygons[polygon], n.polygons[polygon + 1]):
                begin, size = n.rings[ring], n.rings[ring + 1] - n.rings[ring]
                at = put_integer(data, at, size + 1)
                for k in range(size + 1):
                    for column in range(4):
                        if column < 2 or dimensions & (HAS_Z if column == 2 else HAS_M):
                            doubles[at], at = values[begin + k % size, column], at + 8
        ends[feature + 1] = at


def written(values: np.ndarray, nesting: Nesting, codes: np.ndarray) -> Wkb:
    """Features of the ISO types `codes`, from rows of X, Y and, if any needs them, Z and M.

    One with several polygons is a MultiPolygon, and one with none is missing.
    """
    rings, headers = len(nesting.rings), len(nesting.polygons) + len(codes)
    width = width_of(int(np.bitwise_or.reduce(codes // 1000, initial=0)))
    data = np.empty((len(values) + rings) * width + 4 * rings + (HEADER_BYTES + 4) * headers, np.uint8)
    ends = np.zeros(len(codes) + 1, np.int64)
    _write(nesting, codes, values, data, doubles_of(data), ends)
    return Wkb(data[: ends[-1]], ends)


def polygons_of(paths: Paths, vertex: np.ndarray, nesting: Nesting, codes: np.ndarray) -> Wkb:
    """`written` for vertices of a source."""
    values, dimensions = np.zeros((len(vertex), 4)), int(np.bitwise_or.reduce(codes // 1000, initial=0))
    values[:, :2] = paths.xy.take(vertex, axis=0)
    for column, flag in (2, HAS_Z), (3, HAS_M):
        if dimensions & flag:
            path = owners_of(paths.offsets, vertex)
            has = paths.dimensions[path] & flag > 0
            values[has, column] = values_at(paths, path[has], vertex[has], flag)
    return written(values, nesting, codes)
