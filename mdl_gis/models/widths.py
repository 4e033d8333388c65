"""Describe a stroke as a curve: its corners, and between two of them the spline's width, or that it is straight."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..runtime.compiler import inlined, inner, kernel
from . import spline
from .code import CURVE, END_BITS, LINE, LINE_BITS, NUMBER_BITS, RING_BITS, Noise, noise_bits
from .junctions import NORMAL_X, NORMAL_Y, SHIFT, SURE
from .moments import line_squares, sums_between
from .sampling import GENTLE
from .spline import AGAIN_X, AT_X, AT_Y, OFF_X, OFF_Y, STEP, WIDTH, Rows, bend, beside, load, normal, residuals
from .strokes import LENGTH, PINNED, ROUNDING, UNIT, VERTEX, Strokes

#: More columns: the bits that a corner here would save. In a piece's first row: its least cost so far, the width that
#: has it, and its noise bits then.
_GAIN, _LEAST, _BEST, _NOISE = range(spline.COLUMNS, spline.COLUMNS + 4)
COLUMNS = _NOISE + 1

#: A spline has one number for this many widths of its length, and a turn by one radian leaves this many cubed widths
#: of squared offsets.
_WIDTHS_PER_NUMBER, _CORNER_SQUARES = 8**0.5, 1 / 128**0.5
#: Widths start from this share of a chord, and go by this factor. Each such step costs bits.
_OF_CHORD, _FACTOR, _STEP_BITS = 0.2, 1.3, 1.0
#: The narrowest width in cells, and the widest in units. A ring is at least this many widths long.
_NARROWEST, _WIDEST, _RING_WIDTHS = 0.7, 100.0, 10.0
#: What a number costs when widths are compared. One is predicted from those before it, so that is less than a wall's.
_NUMBER_COST = 2.3
#: A corner is looked for at a width at which a right angle would save five times the bits that it must, up to this
#: many units. It turns by at least this angle, and the residual asks for this share of the curve's own turn.
_CANDIDATE_BITS, _PROBE, _WIDEST_PROBE, _LEAST_TURN, _SHARPNESS = 10.0, 6.0, 3.5, 0.3, 0.82
#: What each corner must then save, with all widths chosen anew.
_CORNER_BITS = 6.0
#: A shorter piece, in units plus two sigmas, is no evidence of a surveyed line, unless it was drawn without noise.
#: A fixed end tilts a line, so that needs more.
_SHORTEST_STRAIGHT, _SHORTEST_TILTED = 35.0, 60.0


class Curves(NamedTuple):
    #: For each sample: the width, which is 0 at a corner, and what the step that leaves it belongs to.
    width: np.ndarray
    kind: np.ndarray
    #: For each stroke: two rows of bits, its corners, and its ends as `junctions` wants them.
    bits: np.ndarray
    corners: np.ndarray
    ends: np.ndarray


@inlined
def _smooth_at(rows: Rows, width: float) -> None:
    for row in range(rows.first, rows.last + 1):
        rows.table[row, WIDTH] = width if rows.table[row, WIDTH] > 0.0 else 0.0
    residuals(rows, AT_X, OFF_X)


@inlined
def _piece_end(rows: Rows, row: int) -> int:
    row += 1
    while row < rows.last and rows.table[row, WIDTH] > 0.0:
        row += 1
    return row


@inner
def _try_width(s: Strokes, per_bit: float, rows: Rows, width: float, extra: float) -> bool:
    """Let each piece take this width if that is briefer. Says whether any did."""
    t, i, better = rows.table, rows.first, False
    _smooth_at(rows, width)
    while i < rows.last:
        j, length, squares, rounding, before = _piece_end(rows, i), 0.0, 0.0, 0.0, 0.0
        for row in range(i, j + 1):
            nx, ny = normal(rows, row)
            offset, step = t[row, OFF_X] * nx + t[row, OFF_Y] * ny, t[row - 1, STEP] if row > i else 0.0
            length, squares, before = length + step, squares + step * ((before + offset) / 2) ** 2, offset
            rounding += step * s.samples[max(row - 1, i) + rows.shift, ROUNDING]
        cost = squares / per_bit + extra + _NUMBER_COST * length / (_WIDTHS_PER_NUMBER * width)
        if cost < t[i, _LEAST] - 1e-5:
            t[i, _LEAST], t[i, _BEST], t[i, _NOISE], better = cost, width, noise_bits(squares, rounding, per_bit), True
        i = j
    return better


@inner
def _choose_widths(s: Strokes, per_bit: float, rows: Rows, usual: float, narrowest: float, widest: float) -> float:
    """Go wider while that helps any piece, and likewise narrower. Returns the cost of all pieces."""
    t, total = rows.table, 0.0
    for row in range(rows.first, rows.last):
        t[row, _LEAST] = math.inf
    _try_width(s, per_bit, rows, usual, 0.0)
    for factor in (_FACTOR, 1 / _FACTOR):
        width, steps = usual * factor, 1
        while narrowest <= width <= widest and _try_width(s, per_bit, rows, width, steps * _STEP_BITS):
            width, steps = width * factor, steps + 1
        if steps > 1 and _piece_end(rows, rows.first) == rows.last:
            break
    for row in range(rows.first, rows.last):
        total += t[row, _LEAST] if t[row, _LEAST] < math.inf else 0.0
    return total


@inlined
def _is_peak(rows: Rows, row: int, reach: float) -> bool:
    """Whether no better corner, and no end, lies within the reach."""
    t = rows.table
    for way in range(2):
        other, passed = row, 0.0
        while passed < reach:
            following = beside(rows, other)[way]
            if following == other or t[following, WIDTH] == 0.0 or t[following, _GAIN] > t[row, _GAIN] * (1 + 1e-6):
                return False
            other, passed = following, passed + t[following - way, STEP]
    return True


@inner
def _add_corners(s: Strokes, per_bit: float, on_lattice: bool, rows: Rows, width: float) -> int:
    """A spline leaves a residual of one shape at every corner. Smoothing the residual again matches that everywhere."""
    t, found = rows.table, 0
    _smooth_at(rows, width)
    residuals(rows, OFF_X, AGAIN_X)
    for row in range(rows.first, rows.last + 1):
        t[row, _GAIN] = 0.0
        if on_lattice or s.mark[row + rows.shift] >= VERTEX:
            (nx, ny), (ax, ay), (bx, by) = normal(rows, row), bend(rows, row, OFF_X), bend(rows, row, AT_X)
            asked, own = (ax * nx + ay * ny) * width / _CORNER_SQUARES, (bx * nx + by * ny) * width * _WIDTHS_PER_NUMBER
            if asked * own > _SHARPNESS * own * own and abs(asked) > _LEAST_TURN:
                t[row, _GAIN] = asked * asked * _CORNER_SQUARES * width**3 / per_bit
    for row in range(rows.first, rows.last):
        if t[row, _GAIN] > _CANDIDATE_BITS and _is_peak(rows, row, 1.49 * width):
            t[row, WIDTH], found = 0.0, found + 1
            t[rows.last, WIDTH] = t[rows.first, WIDTH]
    return found


@inner
def _add_drawn_corners(rows: Rows) -> int:
    """Where there is no noise, every sharp turn is meant."""
    t, found = rows.table, 0
    for row in range(rows.first, rows.last + 1):
        before, after = beside(rows, row)
        ax, ay = t[row, AT_X] - t[before, AT_X], t[row, AT_Y] - t[before, AT_Y]
        bx, by = t[after, AT_X] - t[row, AT_X], t[after, AT_Y] - t[row, AT_Y]
        if ax * bx + ay * by < GENTLE * math.sqrt((ax * ax + ay * ay) * (bx * bx + by * by)):
            t[row, WIDTH], found = 0.0, found + (row < rows.last)
    return found


@inner
def _corners_and_widths(s: Strokes, noise: Noise, stroke: int, rows: Rows) -> int:
    t, unit, per_bit, narrowest = (
        rows.table,
        s.plane[stroke, UNIT],
        noise.per_bit[stroke],
        max(_NARROWEST * noise.cell[stroke], s.plane[stroke, UNIT] / 3),
    )
    widest = min(_WIDEST * unit, s.plane[stroke, LENGTH] / _RING_WIDTHS if rows.closed else math.inf)
    usual = min(max(_OF_CHORD * noise.chord[stroke], narrowest / _NARROWEST), widest)
    drawn = 0 if s.on_lattice[stroke] or noise.sigma[stroke] > 0.0 else _add_drawn_corners(rows)
    plain = _choose_widths(s, per_bit, rows, usual, narrowest, widest)
    if drawn:
        return drawn
    usual, left = t[rows.first, _BEST], t[rows.first, _NOISE]
    probe = min(max(1.2 * usual, min(_PROBE * per_bit ** (1 / 3), _WIDEST_PROBE * unit)), widest)
    corners = _add_corners(s, per_bit, s.on_lattice[stroke], rows, probe)
    if corners:  # One corner can hide another.
        corners += _add_corners(s, per_bit, s.on_lattice[stroke], rows, probe)
        if _choose_widths(s, per_bit, rows, probe / 1.2, narrowest, widest) + _CORNER_BITS * corners < plain:
            return corners
        for row in range(rows.first, rows.last + 1):
            t[row, WIDTH] = usual
        t[rows.first, _LEAST], t[rows.first, _BEST], t[rows.first, _NOISE] = plain, usual, left
    return 0


@inner
def _note_pieces(s: Strokes, noise: Noise, stroke: int, rows: Rows, out: Curves) -> None:
    t, i, unit, per_bit = rows.table, rows.first, s.plane[stroke, UNIT], noise.per_bit[stroke]
    model, left = RING_BITS - END_BITS if rows.closed else 0.0, 0.0
    while i < rows.last:
        j, width, kind = _piece_end(rows, i), t[i, _BEST], CURVE
        sums = sums_between(s.samples, i + rows.shift, j + rows.shift, 0.0)
        bits = END_BITS + _CORNER_BITS * (i > rows.first) + NUMBER_BITS * sums[0] / (_WIDTHS_PER_NUMBER * width)
        tilted = PINNED in (s.mark[i + rows.shift], s.mark[j + rows.shift])
        long = sums[0] > (_SHORTEST_TILTED if tilted else _SHORTEST_STRAIGHT) * (unit + 2 * noise.sigma[stroke]) or (
            not s.on_lattice[stroke] and noise.sigma[stroke] == 0.0
        )
        if long and line_squares(sums) / per_bit + 2 * _NUMBER_COST < t[i, _LEAST]:
            width, kind, bits = min(sums[0], _WIDEST * unit), LINE, LINE_BITS
            t[i, _NOISE] = noise_bits(line_squares(sums), sums[6], per_bit)
        model, left = model + bits, left + t[i, _NOISE]
        for row in range(i, j):
            t[row, WIDTH] = width if t[row, WIDTH] > 0.0 else 0.0
            out.width[row + rows.shift], out.kind[row + rows.shift] = t[row, WIDTH], kind
        i = j
    out.width[rows.last + rows.shift] = t[rows.last, WIDTH] = t[rows.first if rows.closed else rows.last - 1, WIDTH]
    out.bits[0, stroke], out.bits[1, stroke] = model, left


@kernel
def describe(s: Strokes, which: np.ndarray, noise: Noise, out: Curves, t: np.ndarray, start: int, stop: int) -> None:
    for number in range(start, stop):
        stroke = which[number]
        rows = load(s, stroke, t)
        out.corners[stroke] = _corners_and_widths(s, noise, stroke, rows)
        _note_pieces(s, noise, stroke, rows, out)
        if rows.closed or s.mark[s.rows[stroke, 0]] == s.mark[s.rows[stroke, 1]] == PINNED:
            continue
        residuals(rows, AT_X, OFF_X)
        for end, row in enumerate((rows.first, rows.last)):
            x, y = normal(rows, row)
            out.ends[stroke, end, NORMAL_X], out.ends[stroke, end, NORMAL_Y] = x, y
            out.ends[stroke, end, SHIFT] = -t[row, OFF_X] * x - t[row, OFF_Y] * y
            out.ends[stroke, end, SURE] = min(t[row, WIDTH] * 0.7, s.plane[stroke, LENGTH] / 4)
