"""A smoothing spline through a stroke's samples, as one five-diagonal system.

It minimizes the squared offsets plus the squared curvature times the fourth power of a width. Where the width is 0,
the curve may have a corner. A closed stroke is continued beyond both its ends.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..runtime.compiler import inlined, inner
from . import strokes
from .strokes import Strokes, X, Y

#: The columns, with a row for each sample: its place, what the spline takes from that, and the same for this residual.
AT_X, AT_Y, OFF_X, OFF_Y, AGAIN_X, AGAIN_Y = range(6)
#: The step to the next sample, the weight, the width, and the two couplings that elimination leaves.
STEP, WEIGHT, WIDTH, _NEXT, _SECOND = range(6, 11)
COLUMNS = 11
#: A sample's influence ends after this many widths.
_INFLUENCE = 4.7


class Rows(NamedTuple):
    """A stroke's samples are the rows `first` to `last` of `table`. A closed one needs as many again on both sides."""

    table: np.ndarray
    first: int
    last: int
    closed: bool
    #: What turns a row into the number of its sample.
    shift: int


def new_table(samples: int, columns: int) -> np.ndarray:
    return np.empty((3 * samples, columns))


@inner
def load(s: Strokes, stroke: int, t: np.ndarray) -> Rows:
    """The stroke's samples, with no corner yet."""
    first, count = s.rows[stroke, 0], s.rows[stroke, 1] - s.rows[stroke, 0]
    before = s.samples[first + count - 1, strokes.STEP] if s.closed[stroke] else 0.0
    for k in range(count + 1):
        row, step = count + k, s.samples[first + k, strokes.STEP] if k < count else 0.0
        t[row, AT_X], t[row, AT_Y], t[row, WIDTH] = s.samples[first + k, X], s.samples[first + k, Y], 1.0
        t[row, STEP], t[row, WEIGHT], before = step, (before + step) / 2, step
    return Rows(t, count, 2 * count, s.closed[stroke], first - count)


@inner
def _continued(rows: Rows, source: int) -> tuple[int, int]:
    """The rows to solve for."""
    (t, first, last, closed, _), widest, reach, pad = rows, 0.0, 0.0, 0
    if not closed:
        return first, last
    for row in range(first, last):
        widest = max(widest, t[row, WIDTH])
    while pad < last - first and (reach < _INFLUENCE * widest or pad < 2):
        pad += 1
        reach += min(t[first + pad - 1, STEP], t[last - pad, STEP])
    for k in range(pad + 1):
        for column in (source, source + 1, STEP, WEIGHT, WIDTH):
            t[last + k, column] = t[first + k, column]
            t[first - k, column] = t[last - k, column]
    return first - pad, last + pad


@inner
def residuals(rows: Rows, source: int, target: int) -> None:
    """Put what smoothing takes from the two columns at `source` into those at `target`."""
    t, (low, high) = rows.table, _continued(rows, source)
    # The equations of this row and the next, as far as they are known: diagonal, coupling, and right-hand sides.
    d0, e0, x0, y0, d1, x1, y1 = t[low, WEIGHT], 0.0, 0.0, 0.0, t[low + 1, WEIGHT], 0.0, 0.0
    b = 1.0 / t[low, STEP]
    for row in range(low, high + 1):
        d2, e1, f0, x2, y2 = 1.0, 0.0, 0.0, 0.0, 0.0
        if row + 2 <= high:
            a, b, width = b, 1.0 / t[row + 1, STEP], t[row + 1, WIDTH]
            stiff, m = 2 * (width * width) * (width * width) / (t[row, STEP] + t[row + 1, STEP]), a + b
            x = stiff * (b * (t[row + 2, source] - t[row + 1, source]) - a * (t[row + 1, source] - t[row, source]))
            y = stiff * (
                b * (t[row + 2, source + 1] - t[row + 1, source + 1])
                - a * (t[row + 1, source + 1] - t[row, source + 1])
            )
            d0, d1, d2 = d0 + stiff * a * a, d1 + stiff * m * m, t[row + 2, WEIGHT] + stiff * b * b
            e0, e1, f0 = e0 - stiff * a * m, -stiff * m * b, stiff * a * b
            x0, y0, x1, y1, x2, y2 = x0 + a * x, y0 + a * y, x1 - m * x, y1 - m * y, b * x, b * y
        each = 1.0 / max(d0, 1e-300)
        p, q = e0 * each, f0 * each
        t[row, _NEXT], t[row, _SECOND], t[row, target], t[row, target + 1] = p, q, x0 * each, y0 * each
        d0, e0, d1 = d1 - p * e0, e1 - p * f0, d2 - q * f0
        x0, y0, x1, y1 = x1 - p * x0, y1 - p * y0, x2 - q * x0, y2 - q * y0
    x0 = y0 = x1 = y1 = 0.0
    for row in range(high, max(low, rows.first - 1) - 1, -1):
        p, q = t[row, _NEXT], t[row, _SECOND]
        x0, y0, x1, y1 = t[row, target] - q * x1 - p * x0, t[row, target + 1] - q * y1 - p * y0, x0, y0
        t[row, target], t[row, target + 1] = x0, y0


@inlined
def point(t: np.ndarray, row: int) -> tuple[float, float]:
    return t[row, AT_X] - t[row, OFF_X], t[row, AT_Y] - t[row, OFF_Y]


@inlined
def beside(rows: Rows, row: int) -> tuple[int, int]:
    """The rows before and after. At the end of an open stroke, the row itself."""
    before = row - 1 if row > rows.first else rows.last - 1 if rows.closed else row
    return before, row + 1 if row < rows.last else rows.first + 1 if rows.closed else row


@inlined
def normal(rows: Rows, row: int) -> tuple[float, float]:
    """The unit vector to the curve's right."""
    before, after = beside(rows, row)
    (ax, ay), (bx, by) = point(rows.table, before), point(rows.table, after)
    each = 1.0 / math.sqrt((bx - ax) ** 2 + (by - ay) ** 2 + 1e-300)
    return (by - ay) * each, (ax - bx) * each


@inlined
def bend(rows: Rows, row: int, source: int) -> tuple[float, float]:
    """The second derivative of the smoothed columns at `source`, whose residuals are in the next two. 0 at a corner."""
    t, (before, after) = rows.table, beside(rows, row)
    if before == row or after == row or t[row, WIDTH] == 0.0:
        return 0.0, 0.0
    a, b, x, y = t[before, STEP], t[after - 1, STEP], 0.0, 0.0
    for other, weight in ((before, 1 / a), (row, -1 / a - 1 / b), (after, 1 / b)):
        x += weight * (t[other, source] - t[other, source + 2])
        y += weight * (t[other, source + 1] - t[other, source + 3])
    return 2 * x / (a + b), 2 * y / (a + b)
