"""The curve that is drawn: the spline, made narrower in bends, within reach of the source and through what is fixed."""

from __future__ import annotations

import math

import numpy as np

from ..runtime.compiler import inlined, inner
from . import spline
from .code import CURVE, LINE, Noise
from .spline import (
    AGAIN_X,
    AGAIN_Y,
    AT_X,
    AT_Y,
    OFF_X,
    OFF_Y,
    STEP,
    WEIGHT,
    WIDTH,
    Rows,
    bend,
    beside,
    normal,
    point,
    residuals,
)
from .strokes import EDGE_X, EDGE_Y, PINNED, UNIT, Strokes, X, Y
from .widths import Curves

#: One more column: how sharply a first curve bends around here, in turns for each width.
_BEND = spline.COLUMNS
COLUMNS = _BEND + 1

#: A sample's width is the chosen one times this, over (1 + b squared) to this power. b is its bend, over this much plus
#: this share of the stroke's mean bend.
_ON_STRAIGHTS, _BEND_POWER, _SLIGHT_BEND, _OF_MEAN_BEND = 1.7, 0.38, 0.04, 0.8
#: A border is ragged from this mean of its squared bend and the squared share of its length that smoothing takes.
#: It then gets this share of the width throughout, since narrower bends between wider runs would be thorns.
_RAGGED, _WHEN_RAGGED = 0.15, 0.55
#: A contour that does not waver has no steps to hide, and gets this share of the width.
_BETWEEN_PIXELS = 0.6
#: The variance of a sample on a pixel edge that crosses the curve, as a share of that on one that runs along it.
_ON_STEP = 0.15
#: A sample lies within this many cells and sigmas of the curve, and within this share of a bound.
_REACH_CELLS, _REACH_SIGMAS, _OF_BOUND, _REACH_ROUNDS = 1.2, 3.0, 0.7, 6
#: A fixed vertex bends the curve over this many units, and this many times its own distance from it.
_PULL_UNITS, _PULL_DISTANCES = 1.75, 2.5


@inner
def _adapt(s: Strokes, noise: Noise, stroke: int, rows: Rows) -> None:
    """Set each sample's width and weight from a first curve."""
    t, unit, ragged, usual = rows.table, s.plane[stroke, UNIT], 0.0, 0.0
    waver = _ON_STEP + 12 * (noise.sigma[stroke] / unit) ** 2
    residuals(rows, AT_X, OFF_X)
    for row in range(rows.first, rows.last + 1):
        (x, y), sample = bend(rows, row, AT_X), row + rows.shift
        t[row, _BEND] = math.sqrt(x * x + y * y) * t[row, WIDTH]
        if row < rows.last:
            (ax, ay), (bx, by) = point(t, row), point(t, row + 1)
            lost = max(1 - math.sqrt((bx - ax) ** 2 + (by - ay) ** 2) / t[row, STEP], 0.0)
            usual += t[row, _BEND] / (rows.last - rows.first)
            ragged += (t[row, _BEND] ** 2 + lost * lost) / (rows.last - rows.first)
        if s.on_lattice[stroke]:  # The true line crosses a step of a staircase near its middle.
            nx, ny = normal(rows, row)
            edge_x, edge_y = s.samples[sample, EDGE_X], s.samples[sample, EDGE_Y]
            along = edge_x * ny - edge_y * nx if edge_x != 0.0 or edge_y != 0.0 else 1.0
            t[row, WEIGHT] *= (0.6 + waver) / (along * along + waver)
    for way in (1, -1):
        around = t[rows.first if way > 0 else rows.last, _BEND]
        for k in range(rows.last - rows.first + 1):
            row = rows.first + k if way > 0 else rows.last - k
            around += min(unit / (0.9 * t[row, WIDTH] + 1e-300), 1.0) * (t[row, _BEND] - around)
            t[row, _BEND] = around
    calm = 1 / (1 + (ragged / _RAGGED) ** 5)
    for row in range(rows.first, rows.last + 1):
        in_bend = _ON_STRAIGHTS / (1 + (t[row, _BEND] / (_SLIGHT_BEND + _OF_MEAN_BEND * usual)) ** 2) ** _BEND_POWER
        t[row, WIDTH] *= calm * in_bend + (1 - calm) * _WHEN_RAGGED
        t[row, WIDTH] *= _BETWEEN_PIXELS if s.between_pixels[stroke] and noise.sigma[stroke] == 0.0 else 1.0


@inner
def fit(s: Strokes, noise: Noise, curves: Curves, stroke: int, rows: Rows) -> None:
    """Replace the samples by the curve. Smoothing the residual too gives back what the first pass took of the shape."""
    t, bound = rows.table, noise.bound[stroke]
    reach = min(_REACH_CELLS * noise.cell[stroke] + _REACH_SIGMAS * noise.sigma[stroke], _OF_BOUND * bound) + 1e-100
    for row in range(rows.first, rows.last + 1):
        t[row, WIDTH] = curves.width[row + rows.shift]
    _adapt(s, noise, stroke, rows)
    for _ in range(_REACH_ROUNDS):
        residuals(rows, AT_X, OFF_X)
        residuals(rows, OFF_X, AGAIN_X)
        settled = True
        for row in range(rows.first, rows.last + 1):
            t[row, OFF_X], t[row, OFF_Y] = t[row, AGAIN_X], t[row, AGAIN_Y]
        for row in range(rows.first, rows.last + 1):
            x, y = t[row, OFF_X], t[row, OFF_Y]
            if x * x + y * y > reach * reach and (curves.kind[row + rows.shift] == CURVE or bound < math.inf):
                nx, ny = normal(rows, row)  # Along the curve a sample may slide a little farther.
                far = max(
                    (x * nx + y * ny) ** 2 / reach**2, (x * x + y * y) / min(1.6 * reach, 0.9 * bound + 1e-100) ** 2
                )
                if far > 1.0:
                    t[row, WEIGHT], settled = t[row, WEIGHT] * min(2 * far, 30.0), False
        if settled:
            break
    for row in range(rows.first, rows.last + 1):
        t[row, AT_X], t[row, AT_Y] = point(t, row)
    _move(rows, rows.first, t[rows.first, AT_X], t[rows.first, AT_Y])  # A ring closes exactly.


@inlined
def is_anchor(s: Strokes, rows: Rows, row: int) -> bool:
    """Whether the sample is a vertex of the result in any case: an end, a corner, or fixed."""
    at_end = row in (rows.first, rows.last) and not rows.closed
    return at_end or rows.table[row, WIDTH] == 0.0 or s.mark[row + rows.shift] == PINNED


@inlined
def _move(rows: Rows, row: int, x: float, y: float) -> None:
    t, twin = rows.table, rows.first + rows.last - row if rows.closed and row in (rows.first, rows.last) else row
    t[row, AT_X], t[row, AT_Y] = t[twin, AT_X], t[twin, AT_Y] = x, y


@inner
def _pull(s: Strokes, curves: Curves, rows: Rows, pin: int, x: float, y: float, unit: float) -> None:
    """A fixed vertex is no better known than the other samples, so it bends a curve only nearby. A line it tilts."""
    t = rows.table
    dx, dy = x - t[pin, AT_X], y - t[pin, AT_Y]
    reach = _PULL_UNITS * unit + _PULL_DISTANCES * math.sqrt(dx * dx + dy * dy)
    for way in range(2):
        row, room, straight, steps = pin, 0.0, False, 0
        while (
            beside(rows, row)[way] != row
            and (straight or room < reach)
            and (row == pin or not is_anchor(s, rows, row))
            and steps < rows.last - rows.first
        ):
            row, steps = beside(rows, row)[way], steps + 1
            room, straight = room + t[row - way, STEP], curves.kind[row - way + rows.shift] == LINE
        row, left, passes_on = pin, 1.0, beside(rows, pin)[1 - way] != pin and t[pin, WIDTH] > 0.0
        for _ in range(steps - 1):
            row = beside(rows, row)[way]
            left -= t[row - way, STEP] / room
            share = left if straight else left * left * (3 - 2 * left if passes_on else 1.0)
            _move(rows, row, t[row, AT_X] + share * dx, t[row, AT_Y] + share * dy)
    _move(rows, pin, x, y)


@inner
def pin(s: Strokes, curves: Curves, stroke: int, rows: Rows, ends: np.ndarray) -> None:
    """Take the curve through its `ends` and its fixed vertices."""
    for row in range(rows.first, rows.last + (not rows.closed)):
        x, y, end = s.samples[row + rows.shift, X], s.samples[row + rows.shift, Y], int(row == rows.last)
        at_end = row in (rows.first, rows.last) and not rows.closed
        if at_end or s.mark[row + rows.shift] == PINNED:
            x, y = (ends[stroke, end, 0], ends[stroke, end, 1]) if at_end else (x, y)
            _pull(s, curves, rows, row, x, y, s.plane[stroke, UNIT])
