"""Inlets and spurs that are too narrow to print: stretches of a border that come back to where they set out."""

from __future__ import annotations

import math

import numpy as np

from ..geometry.ground import scale_at
from ..geometry.spans import Lines, over_spans
from ..noise.exact import step_to
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers

#: The way out and back is at least this many widths long, and is followed for at most this many.
_SHORTEST, _LONGEST = 3.03, 301.0
#: Mouths are tried this many widths apart.
_STRIDE = 0.203
#: The columns, with a row for each slot: the length up to it, and twice the area that the way sweeps.
_LENGTH, _AREA = range(2)


@inlined
def _first_beyond(sums: np.ndarray, row: int, last: int, length: float) -> int:
    """The first row after this one that is at least this far along, or `last` + 1."""
    reach = 1
    while row + reach <= last and sums[row + reach, _LENGTH] < length:
        row, reach = row + reach, 2 * reach
    while reach > 1:
        reach >>= 1
        row += reach * (row + reach <= last and sums[row + reach, _LENGTH] < length)
    return row + 1


@inner
def _other_shore(lines: Lines, sums: np.ndarray, first: int, i: int, count: int, width: float) -> int:
    """The last row within the width of row `i` that closes a stretch which is no wider on average, or else `i`."""
    xy, found, begin = lines.xy, i, sums[i, _LENGTH]
    (kx, ky), x, y = scale_at(lines.ground, xy[first + i, 1]), xy[first + i, 0], xy[first + i, 1]
    j = _first_beyond(sums, i, count, begin + _SHORTEST * width)
    while j <= count and sums[j, _LENGTH] < begin + _LONGEST * width:
        dx, dy = xy[first + j, 0] - x, xy[first + j, 1] - y
        mouth, length = math.sqrt((dx * kx) ** 2 + (dy * ky) ** 2), sums[j, _LENGTH] - begin
        area = abs(sums[j, _AREA] - sums[i, _AREA] - (x - xy[first, 0]) * dy + (y - xy[first, 1]) * dx) * kx * ky
        # A ragged shore is long for its depth, so the area counts against half of its length.
        if 0.0 < mouth <= width and area <= width * length / 2:
            found = j
        j = _first_beyond(sums, j, count, sums[j, _LENGTH] + mouth - width)  # None is nearer before that.
    return found


@kernel
def _mark(
    lines: Lines, spans: np.ndarray, width: float, inside: np.ndarray, sums: np.ndarray, start: int, stop: int
) -> None:
    xy = lines.xy
    for span in range(start, stop):
        first, count = spans[span, 0], spans[span, 1] - spans[span, 0]
        sums[0, _LENGTH] = sums[0, _AREA] = 0.0
        for k in range(count):
            x, y = xy[first + k, 0] - xy[first, 0], xy[first + k, 1] - xy[first, 1]
            swept = x * (xy[first + k + 1, 1] - xy[first + k, 1]) - y * (xy[first + k + 1, 0] - xy[first + k, 0])
            sums[k + 1, _LENGTH] = sums[k, _LENGTH] + step_to(lines, first + k, first + k + 1)[2]
            sums[k + 1, _AREA] = sums[k, _AREA] + swept
        i = 0
        while i < count:
            j = _other_shore(lines, sums, first, i, count, width)
            for k in range(i + 1, j):
                inside[first + k] = True
            i = j if j > i else _first_beyond(sums, i, count, sums[i, _LENGTH] + _STRIDE * width)


def narrows(lines: Lines, spans: np.ndarray, width: float, workers: Workers) -> np.ndarray:
    """The slots of these spans that lie behind a mouth of at most this width, in a stretch that is narrow too."""
    inside = np.zeros(len(lines.xy), bool)
    over_spans(_mark, spans, lambda rows: np.empty((rows, _AREA + 1)), workers, lines, spans, width, inside)
    return inside
