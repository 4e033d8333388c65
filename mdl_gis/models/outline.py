"""Fit the pieces of a stroke, and draw them. A corner is where two pieces meet."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..runtime.compiler import inlined, inner, kernel
from .canvas import Canvas, close, put, segments_for
from .code import ACROSS, CIRCLE, LINE, Noise
from .junctions import NORMAL_X, NORMAL_Y, SHIFT, SURE, meeting
from .moments import Curve, Sums, circle, line_along, offset_from, spread, sums_between, with_mass
from .strokes import PINNED, UNIT, Runs, Strokes, X, Y

#: A point that a piece must pass through weighs this many times as much as all its samples. A circle's sums have
#: fewer digits to spare.
_PIN, _CIRCLE_PIN = 1e7, 1e3
#: An arc that turns by less than this is straight.
_FLAT = 2e-4


class Outline(NamedTuple):
    """The pieces of all strokes."""

    pieces: Runs
    kind: np.ndarray
    #: For each stroke, the cosine and sine of twice its walls' direction.
    direction: np.ndarray


@inlined
def piece_sums(s: Strokes, pieces: Runs, n: int) -> Sums:
    """A staircase's corners are cut, and a network rounds them further, so a piece's very ends say little of it."""
    stroke = pieces.stroke[n]
    return sums_between(s.samples, pieces.first[n], pieces.last[n], s.plane[stroke, UNIT] / 2 * s.on_lattice[stroke])


@inner
def fitted(o: Outline, n: int, sums: Sums, length: float) -> Curve:
    """Piece `n`, as seen from its first sample."""
    (_, cosine, sine), kind, stroke = spread(sums), o.kind[n], o.pieces.stroke[n]
    if kind == CIRCLE:
        curve = circle(sums)
        if 2 * abs(curve[0]) * length > _FLAT:
            return curve
    elif kind != LINE:
        sign = -1.0 if kind == ACROSS else 1.0
        cosine, sine = sign * o.direction[stroke, 0], sign * o.direction[stroke, 1]
    return line_along(sums, cosine, sine)


@inlined
def offset_of(s: Strokes, curve: Curve, first: int, x: float, y: float) -> tuple[float, float, float]:
    return offset_from(curve, x - s.samples[first, X], y - s.samples[first, Y])


@kernel
def judge_ends(s: Strokes, which: np.ndarray, o: Outline, out: np.ndarray, start: int, stop: int) -> None:
    """Say where each stroke's first and last piece would have its ends."""
    for number in range(start, stop):
        stroke = which[number]
        for end in range(2):
            n, row = o.pieces.offsets[stroke + end] - end, s.rows[stroke, end]
            sums = piece_sums(s, o.pieces, n)
            offset, x, y = offset_of(
                s, fitted(o, n, sums, sums[0]), o.pieces.first[n], s.samples[row, X], s.samples[row, Y]
            )
            out[stroke, end, NORMAL_X], out[stroke, end, NORMAL_Y], out[stroke, end, SHIFT] = x, y, -offset
            # The end of a line has four times the variance of a wall, and that of an arc nine times.
            out[stroke, end, SURE] = sums[0] / (4.0 if o.kind[n] == LINE else 9.0 if o.kind[n] == CIRCLE else 1.0)


@inner
def _pinned(s: Strokes, o: Outline, canvas: Canvas, n: int) -> Curve:
    """Piece `n`, through its fixed vertices and the stroke's ends."""
    stroke, i, sums = o.pieces.stroke[n], o.pieces.first[n], piece_sums(s, o.pieces, n)
    length, last = sums[0], s.rows[stroke, 1]
    weight = length * (_CIRCLE_PIN if o.kind[n] == CIRCLE else _PIN)
    # A free vertex lies on the polygon and not on its circle, and the segments beside it take up the difference.
    for row in range(i, o.pieces.last[n] + 1 if o.kind[n] != CIRCLE or s.on_lattice[stroke] else i):
        x, y, is_end = s.samples[row, X], s.samples[row, Y], row in (s.rows[stroke, 0], last) and not s.closed[stroke]
        if is_end:
            x, y = canvas.ends[stroke, int(row == last), 0], canvas.ends[stroke, int(row == last), 1]
        if is_end or s.mark[row] == PINNED:
            sums = with_mass(sums, x - s.samples[i, X], y - s.samples[i, Y], weight, 0.0)
    return fitted(o, n, sums, length)


@inner
def _corner(s: Strokes, one: Curve, i: int, other: Curve, j: int, leash: float) -> tuple[float, float]:
    """Where two pieces meet, which begin at the samples `i` and `j`. With a circle that takes a second step."""
    x, y = s.samples[j, X], s.samples[j, Y]
    for _ in range(0 if s.mark[j] == PINNED else 1 if one[0] == 0.0 and other[0] == 0.0 else 2):
        (a, ax, ay), (b, bx, by) = offset_of(s, one, i, x, y), offset_of(s, other, j, x, y)
        dx, dy = meeting(
            ax * ax + bx * bx, ax * ay + bx * by, ay * ay + by * by, -a * ax - b * bx, -a * ay - b * by, leash
        )
        x, y, leash = x + dx, y + dy, leash / 4
    return x, y


class _Circle(NamedTuple):
    x: float
    y: float
    radius: float


@inlined
def _angle(c: _Circle, ax: float, ay: float, bx: float, by: float) -> float:
    """From a to b, as seen from the centre."""
    ax, ay, bx, by = ax - c.x, ay - c.y, bx - c.x, by - c.y
    return math.atan2(ax * by - ay * bx, ax * bx + ay * by)


@inlined
def _step_angle(s: Strokes, c: _Circle, row: int) -> float:
    return _angle(c, s.samples[row, X], s.samples[row, Y], s.samples[row + 1, X], s.samples[row + 1, Y])


@inner
def _draw_arc(
    s: Strokes, noise: Noise, canvas: Canvas, pieces: Runs, n: int, c: _Circle, ends: tuple[float, ...], spare: float
) -> float:
    """The vertices between the ends lie a little outside the circle, to hold its area. Returns by what factor."""
    stroke, i, j, (ax, ay, bx, by) = pieces.stroke[n], pieces.first[n], pieces.last[n], ends
    passed = _angle(c, ax, ay, s.samples[i, X], s.samples[i, Y])
    sweep = passed + _angle(c, s.samples[j, X], s.samples[j, Y], bx, by)
    for row in range(i, j):
        sweep += _step_angle(s, c, row)
    needed = segments_for(abs(sweep) * c.radius, abs(sweep), noise.sagitta[stroke])
    count = max(int(min(needed + 0.97, spare + 1.001, 2 * (j - i) - 1)), 1)
    turn, row, step = sweep / count, i, _step_angle(s, c, i)
    wider = math.sqrt(turn / math.sin(turn)) if 0.0 < abs(turn) < 2.5 else 1.0
    for k in range(1, count):
        while row < j - 1 and (passed + step - k * turn) * sweep <= 0.0:
            row, passed, step = row + 1, passed + step, _step_angle(s, c, row + 1)
        share = min(max((k * turn - passed) / step, 0.0), 1.0) if step != 0.0 else 0.0
        angle = math.atan2(ay - c.y, ax - c.x) + k * turn
        x, y = c.x + wider * c.radius * math.cos(angle), c.y + wider * c.radius * math.sin(angle)
        put(s, canvas, stroke, x, y, row, 0.01 + 0.97 * share + 0.01 * k / count)  # Strictly forward.
    return wider


@inner
def _draw_stroke(s: Strokes, noise: Noise, o: Outline, canvas: Canvas, stroke: int) -> None:
    pieces, leash = o.pieces, noise.leash[stroke]
    first, final = pieces.offsets[stroke], pieces.offsets[stroke + 1] - 1
    spare, curved = canvas.room[stroke] - (final - first), 0
    for n in range(first, final + 1):
        curved += (pieces.last[n] - pieces.first[n]) * (o.kind[n] == CIRCLE)
        for row in range(pieces.first[n] + 1, pieces.last[n]):
            spare -= s.mark[row] == PINNED
    curve, ends = _pinned(s, o, canvas, first), canvas.ends
    x, y, end_x, end_y = ends[stroke, 0, 0], ends[stroke, 0, 1], ends[stroke, 1, 0], ends[stroke, 1, 1]
    if s.closed[stroke]:
        x, y = end_x, end_y = _corner(
            s, _pinned(s, o, canvas, final), pieces.first[final], curve, pieces.first[first], leash
        )
    for n in range(first, final + 1):
        i, j, following, to_x, to_y = pieces.first[n], pieces.last[n], curve, end_x, end_y
        if n < final:
            following = _pinned(s, o, canvas, n + 1)
            to_x, to_y = _corner(s, curve, i, following, j, leash)
        if curve[0] != 0.0:
            half = 0.5 / curve[0]
            c = _Circle(s.samples[i, X] - curve[1] * half, s.samples[i, Y] - curve[2] * half, abs(half))
            wider = _draw_arc(s, noise, canvas, pieces, n, c, (x, y, to_x, to_y), spare * (j - i) / curved)
            if first == final:  # The start of a whole circle is a vertex like the others.
                end_x, end_y = c.x + wider * (end_x - c.x), c.y + wider * (end_y - c.y)
        if n < final:
            put(s, canvas, stroke, to_x, to_y, j, 0.0)
        curve, x, y = following, to_x, to_y
    if s.closed[stroke]:
        close(s, canvas, stroke, end_x, end_y)


@kernel
def draw(s: Strokes, which: np.ndarray, noise: Noise, o: Outline, canvas: Canvas, start: int, stop: int) -> None:
    for number in range(start, stop):
        _draw_stroke(s, noise, o, canvas, which[number])
