"""WKB for the geometries that are one line or ring, as most are. GEOS takes several times as long to write it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import shapely

from ..runtime.compiler import kernel
from .paths import doubles_of, read_only
from .polygons import header, put_integer
from .wkb import LINE_CODE, POLYGON_CODE, Wkb

#: By Shapely's type, with None last: the code in WKB, or 0 for a type that GEOS writes. By that code: its bytes
#: besides the coordinates.
_CODES, _HEADERS = np.array([0, 2, 0, 3, 0, 5, 0, 0, 0]), np.array([0, 0, 9, 13, 0, 18])


class _Parts(NamedTuple):
    codes: np.ndarray
    counts: np.ndarray
    values: np.ndarray
    #: The other geometries' WKB.
    others: np.ndarray


@kernel
def _write(parts: _Parts, ends: np.ndarray, data: np.ndarray, doubles: np.ndarray) -> None:
    vertex, other, width = 0, 0, parts.values.shape[1]
    extra = 1000 * (width - 2)
    for n in range(len(parts.codes)):
        at, code = ends[n], parts.codes[n]
        if not code:
            for byte in range(ends[n + 1] - at):
                data[np.uint64(at + byte)] = parts.others[np.uint64(other + byte)]
            other += ends[n + 1] - at
            continue
        if code > POLYGON_CODE:
            at, code = header(data, at, code + extra, 1), code - 3
        at = header(data, at, code + extra, parts.counts[n] if code == LINE_CODE else 1)
        if code == POLYGON_CODE:
            at = put_integer(data, at, parts.counts[n])
        for _ in range(parts.counts[n]):
            doubles[at], doubles[at + 8] = parts.values[vertex, 0], parts.values[vertex, 1]
            if width > 2:
                doubles[at + 16] = parts.values[vertex, 2]
            at, vertex = at + 8 * width, vertex + 1


def single_codes(geometries: np.ndarray, types: np.ndarray) -> tuple[np.ndarray, int]:
    """Each one's code in WKB if it is such a geometry, and else 0. They all have Z or none, as the width says."""
    has_z = shapely.has_z(geometries)
    width = 3 if 2 * np.count_nonzero(has_z) > len(has_z) else 2
    single = (shapely.get_num_geometries(geometries) == 1) & (shapely.get_num_interior_rings(geometries) == 0)
    single &= (shapely.get_coordinate_dimension(geometries) == width) & (has_z == (width == 3))
    return _CODES[types] * (single & ~shapely.is_empty(geometries)), width


def with_singles(geometries: np.ndarray, codes: np.ndarray, width: int, others: Wkb) -> Wkb:
    """`others` are the geometries whose code is 0."""
    counts = shapely.get_num_coordinates(geometries).astype(np.int64)
    sizes = _HEADERS[codes] + 8 * width * counts
    sizes[codes == 0] = np.diff(others.offsets)
    ends = np.append(0, sizes.cumsum())
    data, values = np.empty(ends[-1], np.uint8), shapely.get_coordinates(geometries[codes > 0], include_z=width > 2)
    _write(_Parts(codes, counts, values, read_only(others.data)), ends, data, doubles_of(data))
    return Wkb(data, ends)
