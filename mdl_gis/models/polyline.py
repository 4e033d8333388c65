"""Write a curve as few segments that enclose its source's area."""

from __future__ import annotations

import math

import numpy as np

from ..runtime.compiler import inlined, inner, kernel
from . import curve
from .canvas import Canvas, close, put, segments_for
from .code import CURVE, Noise
from .curve import is_anchor
from .line import area_multiple
from .spline import AT_X, AT_Y, OFF_X, OFF_Y, STEP, WIDTH, Rows, beside, load, point
from .strokes import AREA, PINNED, Strokes, X, Y
from .widths import Curves

#: More columns: how freely a point moves for the area, the turn there or -1 at a corner, the tangent, and how many
#: segments the next step needs. A vertex also has the row of the sample before it, and its share of the way on.
_FREE, _TURN, _TANGENT_X, _TANGENT_Y, _NEED, _ROW, _SHARE = range(curve.COLUMNS, curve.COLUMNS + 7)
COLUMNS = _SHARE + 1
#: A point moves freely from this many widths away from an anchor.
_TAPER = 2.0


@inlined
def _direction(t: np.ndarray, a: int, b: int) -> tuple[float, float, float]:
    dx, dy = t[b, AT_X] - t[a, AT_X], t[b, AT_Y] - t[a, AT_Y]
    length = math.sqrt(dx * dx + dy * dy + 1e-300)
    return dx / length, dy / length, length


@inner
def _taper(s: Strokes, rows: Rows) -> None:
    t, count = rows.table, rows.last - rows.first
    for row in range(rows.first, rows.last + 1):
        t[row, _FREE] = 0.0 if is_anchor(s, rows, row) else 1.0
    for way in range(2):
        row = rows.first if way else rows.last
        for _ in range(2 * count if rows.closed else count):
            before, row = row, beside(rows, row)[way]
            if t[row, _FREE] > 0.0:
                t[row, _FREE] = min(t[row, _FREE], t[before, _FREE] + t[row - way, STEP] / (_TAPER * t[row, WIDTH]))
    t[rows.first, _FREE] = t[rows.last, _FREE] = min(t[rows.first, _FREE], t[rows.last, _FREE])
    for row in range(rows.first, rows.last + 1):
        t[row, _FREE] *= 2 - t[row, _FREE]


@inner
def _hold_area(s: Strokes, noise: Noise, stroke: int, rows: Rows) -> None:
    """Move the points sideways, each as freely as it may, until they sweep the source's area."""
    t, end, constant, linear, square = rows.table, s.rows[stroke, 1], -s.plane[stroke, AREA], 0.0, 0.0
    if not rows.closed:  # The way from a node to its new place counts as part of the stroke.
        constant += t[rows.last, AT_X] * s.samples[end, Y] - t[rows.last, AT_Y] * s.samples[end, X]
    for row in range(rows.first, rows.last + 1):
        before, after = beside(rows, row)
        dx, dy, _ = _direction(t, before, after)
        t[row, OFF_X], t[row, OFF_Y] = dy * t[row, _FREE], -dx * t[row, _FREE]
    for row in range(rows.first, rows.last):
        ax, ay, bx, by = t[row, AT_X], t[row, AT_Y], t[row + 1, AT_X], t[row + 1, AT_Y]
        px, py, qx, qy = t[row, OFF_X], t[row, OFF_Y], t[row + 1, OFF_X], t[row + 1, OFF_Y]
        constant += ax * by - ay * bx
        linear += ax * qy - ay * qx + px * by - py * bx
        square += px * qy - py * qx
    leash = min(noise.leash[stroke], noise.bound[stroke] / 4)
    move = min(max(area_multiple(constant, linear, square), -leash), leash)
    for row in range(rows.first, rows.last + 1):
        t[row, AT_X] += move * t[row, OFF_X]
        t[row, AT_Y] += move * t[row, OFF_Y]


@inner
def _measure(curves: Curves, rows: Rows, sagitta: float) -> float:
    """Note the curve's tangents, and how many segments each step needs. Returns their sum."""
    t, total = rows.table, 0.0
    for row in range(rows.first, rows.last + 1):
        before, after = beside(rows, row)
        (ax, ay, _), (bx, by, _) = _direction(t, before, row), _direction(t, row, after)
        smooth = before != row and after != row and t[row, WIDTH] > 0.0
        t[row, _TURN] = math.sqrt((bx - ax) ** 2 + (by - ay) ** 2) if smooth else -1.0
        t[row, _TANGENT_X], t[row, _TANGENT_Y] = (ax + bx) / 2, (ay + by) / 2
    for row in range(rows.first, rows.last):
        turn = (max(t[row, _TURN], 0.0) + max(t[row + 1, _TURN], 0.0)) / 2 * (curves.kind[row + rows.shift] == CURVE)
        t[row, _NEED] = segments_for(_direction(t, row, row + 1)[2], turn, sagitta)
        total += t[row, _NEED]
    return total


@inlined
def _add_vertex(t: np.ndarray, row: int, u: float, out: np.ndarray, vertex: int) -> None:
    """The point this share of the way along a step, on the cubic that has the curve's tangents."""
    x, y, free = t[row, AT_X], t[row, AT_Y], t[row, _FREE]
    if u > 0.0:
        dx, dy, length = _direction(t, row, row + 1)
        x, y, free = x + u * length * dx, y + u * length * dy, free + u * (t[row + 1, _FREE] - free)
        for end in range(2):
            pull = length * u * (1 - u) * (-u if end else 1 - u) * (t[row + end, _TURN] >= 0.0)
            x, y = x + pull * (t[row + end, _TANGENT_X] - dx), y + pull * (t[row + end, _TANGENT_Y] - dy)
    out[vertex, AT_X], out[vertex, AT_Y], out[vertex, _FREE], out[vertex, _ROW], out[vertex, _SHARE] = (
        x,
        y,
        free,
        row,
        u,
    )


@inner
def _choose_vertices(s: Strokes, rows: Rows, needed: float, room: float, out: np.ndarray) -> Rows:
    """Spread vertices evenly by need between the anchors, and more thinly if there is no room."""
    t, i, count = rows.table, rows.first, 0
    for row in range(rows.first + 1, rows.last):
        room -= is_anchor(s, rows, row)
    while i < rows.last:
        j, total = i + 1, t[i, _NEED]
        while j < rows.last and not is_anchor(s, rows, j):
            j, total = j + 1, total + t[j, _NEED]
        parts = total + 0.83 if needed <= room else 1 + total * room / (needed + 1e-300) + 1e-3
        whole = j - i == rows.last - rows.first > 1 and room >= 1.0  # Then it needs a free vertex for the area.
        parts, row, passed = max(int(min(parts, 2 * (j - i))), 1 + whole), i, 0.0
        _add_vertex(t, i, 0.0, out, count)
        for k in range(1, parts):
            while row < j - 1 and passed + t[row, _NEED] < k * total / parts:
                row, passed = row + 1, passed + t[row, _NEED]
            u = min(max((k * total / parts - passed) / (t[row, _NEED] + 1e-300), 1e-3), 1 - 1e-3)
            row, u = ((i + j) // 2, 0.0) if total < 0.1 else (row, u)
            _add_vertex(t, row, u, out, count + k)
        i, count = j, count + parts
    _add_vertex(t, rows.last, 0.0, out, count)
    return Rows(out, 0, count, rows.closed, rows.shift)


@inner
def _straddle(s: Strokes, vertices: Rows) -> None:
    """Segments between points of a curve lie inside it, so each vertex moves out by two thirds of their sagitta."""
    t, free = vertices.table, 0.0
    for row in range(vertices.last + 1):
        before, after = beside(vertices, row)
        dx, dy, _ = _direction(t, before, after)
        height = ((t[row, AT_X] - t[before, AT_X]) * dy - (t[row, AT_Y] - t[before, AT_Y]) * dx) * (t[row, _FREE] > 0.0)
        t[row, OFF_X], t[row, OFF_Y], free = -height * dy / 6, height * dx / 6, free + t[row, _FREE]
    for row in range(vertices.last + 1):
        t[row, AT_X], t[row, AT_Y] = point(t, row)
        if free == 0.0 and (
            vertices.closed or 0 < row < vertices.last
        ):  # Between straight pieces, corners hold the area.
            t[row, _FREE] = s.mark[int(t[row, _ROW]) + vertices.shift] != PINNED


@kernel
def draw(
    s: Strokes,
    which: np.ndarray,
    noise: Noise,
    curves: Curves,
    canvas: Canvas,
    tables: tuple[np.ndarray, np.ndarray],
    start: int,
    stop: int,
) -> None:
    table, out = tables
    for number in range(start, stop):
        stroke = which[number]
        rows = load(s, stroke, table)
        curve.fit(s, noise, curves, stroke, rows)
        curve.pin(s, curves, stroke, rows, canvas.ends)
        _taper(s, rows)
        _hold_area(s, noise, stroke, rows)
        vertices = _choose_vertices(s, rows, _measure(curves, rows, noise.sagitta[stroke]), canvas.room[stroke], out)
        _straddle(s, vertices)
        _hold_area(s, noise, stroke, vertices)
        for k in range(1, vertices.last):
            put(s, canvas, stroke, out[k, AT_X], out[k, AT_Y], int(out[k, _ROW]) + rows.shift, out[k, _SHARE])
        if rows.closed:
            close(s, canvas, stroke, out[0, AT_X], out[0, AT_Y])
