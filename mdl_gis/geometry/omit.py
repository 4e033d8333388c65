"""Leave rings and parts out of WKB."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .arrays import owners
from .paths import HOLE, Flat, flatten, integer_at, read_only, width_of
from .wkb import HEADER_BYTES, LINE_CODE, MOST_LEVELS, POINT_CODE, POLYGON_CODE, Wkb

#: The columns of the open collections: how many members are still to come, and the byte of its count in the result.
_TO_COME, _COUNT_AT = range(2)


class _Copy(NamedTuple):
    source: np.ndarray
    #: The bytes at which the coordinates of an omitted path start.
    omitted: np.ndarray
    data: np.ndarray
    collections: np.ndarray


@inlined
def _append(copy: _Copy, at: int, size: int, to: int) -> tuple[int, int]:
    for byte in range(size):
        copy.data[to + byte] = copy.source[at + byte]
    return at + size, to + size


@inlined
def _count_down(data: np.ndarray, at: int) -> None:
    count = integer_at(data, at) - 1
    for byte in range(4):
        data[at + byte] = count >> 8 * byte & 255


@inner
def _copy_part(copy: _Copy, shape: int, width: int, at: int, to: int) -> tuple[int, int]:
    """Copy a point, line or polygon. If its only path or its shell is omitted, nothing is written."""
    start, runs = to, integer_at(copy.source, at + HEADER_BYTES) if shape == POLYGON_CODE else 1
    at, to = _append(copy, at, HEADER_BYTES + (4 if shape == POLYGON_CODE else 0), to)
    gone, counted = False, 0 if shape == POINT_CODE else 4
    for run in range(runs):
        size = counted + width * (integer_at(copy.source, at) if counted else 1)
        if size > counted and copy.omitted[at + counted]:
            gone, at = gone or run == 0, at + size
            if run:
                _count_down(copy.data, start + HEADER_BYTES)
        else:
            at, to = _append(copy, at, size, to)
    return at, start if gone else to


@kernel
def _copy_features(copy: _Copy, ends: np.ndarray, touched: np.ndarray, new_ends: np.ndarray) -> None:
    to, collections = 0, copy.collections
    for feature in range(len(touched)):
        at, depth = ends[feature], 0
        if not touched[feature]:
            at, to = _append(copy, at, ends[feature + 1] - at, to)
        while at < ends[feature + 1]:
            code, start, top = integer_at(copy.source, at + 1), to, depth - 1
            if depth:
                collections[top, _TO_COME] -= 1
            if code % 1000 in (POINT_CODE, LINE_CODE, POLYGON_CODE):
                at, to = _copy_part(copy, code % 1000, width_of(code // 1000), at, to)
                if to == start and depth:
                    _count_down(copy.data, collections[top, _COUNT_AT])
            else:
                collections[depth, _TO_COME] = integer_at(copy.source, at + HEADER_BYTES)
                collections[depth, _COUNT_AT], depth = to + HEADER_BYTES, depth + 1
                at, to = _append(copy, at, HEADER_BYTES + 4, to)
            while depth and collections[depth - 1, _TO_COME] == 0:
                depth -= 1
        new_ends[feature + 1] = to


def with_holes(flat: Flat, omitted: np.ndarray) -> np.ndarray:
    """The omitted paths, and the holes of the omitted shells. A feature with true curves loses nothing."""
    kind = flat.paths.kind[: len(omitted)]
    shell = owners(np.append(np.flatnonzero(kind != HOLE), len(kind)))
    return (omitted | omitted[kind != HOLE][shell]) & ~flat.curved[flat.paths.feature[: len(omitted)]]


def without_paths(wkb: Wkb, omitted: np.ndarray, workers: Workers) -> Wkb:
    """A collection that loses all its members is empty, and any other feature that loses all has no bytes."""
    paths, starts = flatten(wkb, len(wkb), workers).paths, np.zeros(len(wkb.data), bool)
    starts[paths.at[omitted]] = True
    copy = _Copy(read_only(wkb.data), starts, np.empty_like(wkb.data), np.empty((MOST_LEVELS + 1, 2), np.int64))
    ends = np.zeros(len(wkb) + 1, np.int64)
    _copy_features(copy, wkb.offsets, np.bincount(paths.feature[omitted], minlength=len(wkb)) > 0, ends)
    return Wkb(copy.data[: ends[-1]], ends)
