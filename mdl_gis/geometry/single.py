"""WKB for the geometries that are one line or ring, as most are. GEOS takes several times as long to write it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import shapely

from ..runtime.compiler import kernel
from .paths import doubles_of, read_only
from .polygons import MULTIPOLYGON_CODE, header, put_integer
from .wkb import LINE_CODE, POLYGON_CODE, Wkb

#: By Shapely's type, with None last: the code in WKB, or 0 for a type that GEOS writes. By that code: its bytes
#: besides the coordinates.
_CODES, _HEADERS = np.array([0, 2, 0, 3, 0, 5, 6, 0, 0]), np.array([0, 0, 9, 13, 0, 18, 22])
#: Copying the parts out of a flat multipart geometry pays if they have this many vertices on average.
_LARGE_PARTS = 32


class _Items(NamedTuple):
    """Columns, with a row for each geometry or part."""

    #: Its code, or 0 if GEOS writes it, and its rows of `values`.
    codes: np.ndarray
    counts: np.ndarray
    #: For the first part of a geometry that was taken apart: that one's code, and how many parts it has. Else 0.
    whole: np.ndarray
    members: np.ndarray
    #: Not a column.
    values: np.ndarray


@kernel
def _refuse_holes(items: _Items) -> None:
    """Shapely does not count a multipolygon's holes. It has none if only its last vertex is back at its first."""
    first, values = 0, items.values
    for n in range(len(items.codes)):
        for vertex in range(first + 1, first + items.counts[n] - 1 if items.codes[n] == MULTIPOLYGON_CODE else 0):
            if values[vertex, 0] == values[first, 0] and values[vertex, 1] == values[first, 1]:
                items.codes[n] = 0
        first += items.counts[n]


@kernel
def _write(items: _Items, others: np.ndarray, ends: np.ndarray, data: np.ndarray, doubles: np.ndarray) -> None:
    first, other, width = 0, 0, items.values.shape[1]
    extra = 1000 * (width - 2)
    for n in range(len(items.codes)):
        at, code = ends[n], items.codes[n]
        if items.whole[n]:
            at = header(data, at, items.whole[n], items.members[n])
        if not code:
            for byte in range(ends[n + 1] - at):
                data[np.uint64(at + byte)] = others[np.uint64(other + byte)]
            other += ends[n + 1] - at
        else:
            if code > POLYGON_CODE:
                at, code = header(data, at, code + extra, 1), code - 3
            at = header(data, at, code + extra, items.counts[n] if code == LINE_CODE else 1)
            if code == POLYGON_CODE:
                at = put_integer(data, at, items.counts[n])
            for vertex in range(first, first + items.counts[n]):
                doubles[at], doubles[at + 8] = items.values[vertex, 0], items.values[vertex, 1]
                if width > 2:
                    doubles[at + 16] = items.values[vertex, 2]
                at += 8 * width
        first += items.counts[n]


def by_geos(geometries: np.ndarray) -> Wkb:
    return Wkb.from_list(shapely.to_wkb(geometries, flavor="iso", byte_order=1).tolist())


def _single_codes(
    geometries: np.ndarray, codes: np.ndarray, dimensions: np.ndarray, is_one: np.ndarray
) -> tuple[np.ndarray, int]:
    """Each one's code if it may be one line or ring, and else 0. They all have Z or none, as the width says."""
    width = 3 if 2 * np.count_nonzero(dimensions == 3) > len(codes) else 2
    is_one = is_one & (dimensions == width) & (width == 2 or shapely.has_z(geometries))
    return codes * (is_one & (shapely.get_num_interior_rings(geometries) == 0)), width


def written_directly(geometries: np.ndarray, types: np.ndarray) -> Wkb:
    """The same bytes as `by_geos` gives."""
    codes, parts = _CODES[types], shapely.get_num_geometries(geometries)
    counts, dimensions = shapely.get_num_coordinates(geometries), shapely.get_coordinate_dimension(geometries)
    apart = (codes > POLYGON_CODE) & (parts > 1) & (counts >= _LARGE_PARTS * parts) & (dimensions == 2)
    sizes = np.where(apart, parts, 1)
    starts = np.append(0, sizes.cumsum())
    whole, members = np.zeros((2, starts[-1]), np.int64)
    if np.count_nonzero(apart):
        whole[starts[:-1]], members[starts[:-1]], is_part = codes * apart, sizes, apart.repeat(sizes)
        pieces = shapely.get_parts(geometries[apart])
        geometries, codes, parts, counts, dimensions = (
            column.repeat(sizes) for column in (geometries, codes, parts, counts, dimensions)
        )
        geometries[is_part], parts[is_part], counts[is_part] = pieces, 1, shapely.get_num_coordinates(pieces)
        codes[is_part] -= 3

    codes, width = _single_codes(geometries, codes, dimensions, (parts == 1) & (counts > 0))
    values = shapely.get_coordinates(geometries[codes > 0], include_z=width > 2)
    items = _Items(codes, counts.astype(np.int64) * (codes > 0), whole, members, values)
    _refuse_holes(items)
    others, sizes = by_geos(geometries[codes == 0]), _HEADERS[codes] + 8 * width * items.counts
    sizes[codes == 0] = np.diff(others.offsets)
    ends = np.append(0, (sizes + _HEADERS[LINE_CODE] * (whole > 0)).cumsum())
    data = np.empty(ends[-1], np.uint8)
    _write(items, read_only(others.data), ends, data, doubles_of(data))
    return Wkb(data, ends[starts])
