"""Straight segments, the model that every arc has until another beats it.

The searches choose its vertices. The fit moves the free ones to where the lines that fit the source meet, and holds the
area under each stretch.

To first order a segment's offset from its source changes linearly with the moves of its two ends. Least squares
over a stretch between fixed vertices is then a block-tridiagonal system. It is solved for two right-hand sides, the
offsets and the area's gradient, and the multiple of the second that restores the area exactly is a quadratic's root.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.ground import Ground, scale_at
from ..geometry.spans import over_spans
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from ..topology.arcs import Arcs
from ..topology.solution import Solution

#: Resistance to any move, per unit of the segments' length. It stops a flat corner from sliding far along its lines.
_STIFFNESS = 0.004
#: A least-squares move is cut to this many times the source's largest offset from the vertex's two segments.
_LONGEST_MOVE = 1.0
#: The lines of a sharp corner meet far outside the source, in a spike. A full turn adds this much resistance.
_SHARP_STIFFNESS = 0.2

#: The columns, with a row for each vertex. The system: its symmetric block, and its coupling to the next vertex.
_A, _B, _C, _NA, _NB, _NC = range(6)
#: The two right-hand sides, which are the pull of the offsets and the gradient of the area.
_PULL_X, _PULL_Y, _GRADIENT_X, _GRADIENT_Y = range(6, 10)
#: Their solutions on the ground: the least-squares move, and the direction in which the area changes most cheaply.
_MOVE_X, _MOVE_Y, _GROW_X, _GROW_Y = range(10, 14)
#: That direction in the map's coordinates, the segment that arrives, and how far the vertex may move.
_SHIFT_X, _SHIFT_Y, _ARRIVES_X, _ARRIVES_Y, _LEASH = range(14, 19)


class _Fit(NamedTuple):
    xy: np.ndarray
    ground: Ground
    kept: np.ndarray
    #: Stretches, as positions in `kept`.
    spans: np.ndarray
    #: For each kept vertex: where it stands if it may not move, and then where it goes.
    to: np.ndarray


@inlined
def _cross(xy: np.ndarray, origin: int, a: int, b: int) -> float:
    ox, oy = xy[origin, 0], xy[origin, 1]
    return (xy[a, 0] - ox) * (xy[b, 1] - oy) - (xy[a, 1] - oy) * (xy[b, 0] - ox)


@inner
def _add_segment(fit: _Fit, n: int, work: np.ndarray, row: int) -> None:
    """Add the normal equations of the segment that leaves kept vertex `n`."""
    xy, ax, ay = fit.xy, fit.to[n, 0], fit.to[n, 1]
    kx, ky = scale_at(fit.ground, (ay + fit.to[n + 1, 1]) / 2)
    dx, dy = (fit.to[n + 1, 0] - ax) * kx, (fit.to[n + 1, 1] - ay) * ky
    length = max(math.sqrt(dx * dx + dy * dy), 1e-150)
    nx, ny = -dy / length, dx / length
    total = s_t = s_tt = s_y = s_ty = most = px = py = t0 = y0 = 0.0
    for k in range(fit.kept[n], fit.kept[n + 1] + 1):
        x, y = (xy[k, 0] - ax) * kx, (xy[k, 1] - ay) * ky
        t1, y1 = min(max((x * ny - y * nx) / length, 0.0), 1.0), x * nx + y * ny
        w = math.sqrt((x - px) * (x - px) + (y - py) * (y - py)) if k > fit.kept[n] else 0.0
        total, s_t, s_y = total + w, s_t + w * (t0 + t1) / 2, s_y + w * (y0 + y1) / 2
        s_tt += w * (t0 * (t0 + t1) + t1 * t1) / 3
        s_ty += w * (t0 * (2 * y0 + y1) + t1 * (2 * y1 + y0)) / 6
        most, px, py, t0, y0 = max(most, abs(y1)), x, y, t1, y1
    for end in range(2):
        own, pull = (s_tt, s_ty) if end else (total - 2 * s_t + s_tt, s_y - s_ty)
        work[row + end, _A] += own * nx * nx + _STIFFNESS * length
        work[row + end, _B] += own * nx * ny
        work[row + end, _C] += own * ny * ny + _STIFFNESS * length
        work[row + end, _PULL_X] += pull * nx
        work[row + end, _PULL_Y] += pull * ny
        work[row + end, _GRADIENT_X] += dy
        work[row + end, _GRADIENT_Y] -= dx
        work[row + end, _LEASH] = max(work[row + end, _LEASH], _LONGEST_MOVE * most)
    before = math.sqrt(work[row, _ARRIVES_X] ** 2 + work[row, _ARRIVES_Y] ** 2)
    sharpness = max(-(work[row, _ARRIVES_X] * dx + work[row, _ARRIVES_Y] * dy) / max(before * length, 1e-300), 0.0)
    work[row, _A] += _SHARP_STIFFNESS * sharpness**2 * (before + length)
    work[row, _C] += _SHARP_STIFFNESS * sharpness**2 * (before + length)
    work[row + 1, _ARRIVES_X], work[row + 1, _ARRIVES_Y] = dx, dy
    shared = s_t - s_tt
    work[row, _NA], work[row, _NB], work[row, _NC] = shared * nx * nx, shared * nx * ny, shared * ny * ny


@inlined
def _divide(work: np.ndarray, row: int, x: float, y: float) -> tuple[float, float]:
    """The row's block, inverted, times a vector."""
    a, b, c = work[row, _A], work[row, _B], work[row, _C]
    determinant = max(a * c - b * b, 1e-300)
    return (c * x - b * y) / determinant, (a * y - b * x) / determinant


@inner
def _solve(work: np.ndarray, count: int) -> None:
    """Block elimination over rows 1 to count - 1."""
    for row in range(1, count - 1):
        na, nb, nc = work[row, _NA], work[row, _NB], work[row, _NC]
        ax, ay = _divide(work, row, na, nb)
        bx, by = _divide(work, row, nb, nc)
        work[row + 1, _A] -= na * ax + nb * ay
        work[row + 1, _B] -= na * bx + nb * by
        work[row + 1, _C] -= nb * bx + nc * by
        for x in (_PULL_X, _GRADIENT_X):
            work[row + 1, x] -= ax * work[row, x] + ay * work[row, x + 1]
            work[row + 1, x + 1] -= bx * work[row, x] + by * work[row, x + 1]
    for x, solution in ((_PULL_X, _MOVE_X), (_GRADIENT_X, _GROW_X)):
        u = v = 0.0
        for row in range(count - 1, 0, -1):
            na, nb, nc = work[row, _NA], work[row, _NB], work[row, _NC]
            u, v = _divide(work, row, work[row, x] - na * u - nb * v, work[row, x + 1] - nb * u - nc * v)
            work[row, solution], work[row, solution + 1] = u, v


@inlined
def area_multiple(constant: float, linear: float, square: float) -> float:
    """The smaller root of the quadratic by which a move changes an area, or 0 if it has none."""
    root = linear * linear - 4 * square * constant
    return -2 * constant / (linear + math.sqrt(root)) if root >= 0.0 and linear > 0.0 else 0.0


@inner
def _hold_area(fit: _Fit, first: int, count: int, work: np.ndarray) -> float:
    """The multiple of the second solution that gives the stretch its source's signed area."""
    to, begin, end = fit.to, fit.kept[first], fit.kept[first + count]
    ox, oy = fit.xy[begin, 0], fit.xy[begin, 1]
    px, py, linear, square, gx, gy = to[first, 0] - ox, to[first, 1] - oy, 0.0, 0.0, 0.0, 0.0
    # The way from a node to its new place counts as part of the stretch. Around a ring these cancel.
    constant = (to[first + count, 0] - ox) * (fit.xy[end, 1] - oy) - (to[first + count, 1] - oy) * (fit.xy[end, 0] - ox)
    for k in range(begin + 1, end):
        constant -= _cross(fit.xy, begin, k, k + 1)
    for row in range(1, count + 1):
        x, y = to[first + row, 0] - ox, to[first + row, 1] - oy
        hx, hy = (work[row, _SHIFT_X], work[row, _SHIFT_Y]) if row < count else (0.0, 0.0)
        constant += px * y - py * x
        linear += px * hy - py * hx + gx * y - gy * x
        square += gx * hy - gy * hx
        px, py, gx, gy = x, y, hx, hy
    return area_multiple(constant, linear, square)


@kernel
def _fit(fit: _Fit, work: np.ndarray, start: int, stop: int) -> None:
    to = fit.to
    for span in range(start, stop):
        first, count = fit.spans[span, 0], fit.spans[span, 1] - fit.spans[span, 0]
        if fit.kept[first + count] - fit.kept[first] == count:
            continue
        for row in range(count + 1):
            for column in range(_LEASH + 1):
                work[row, column] = 0.0
        for row in range(count):
            _add_segment(fit, first + row, work, row)
        _solve(work, count)
        leash = 0.0
        for row in range(1, count):
            kx, ky = scale_at(fit.ground, to[first + row, 1])
            move = math.sqrt(work[row, _MOVE_X] ** 2 + work[row, _MOVE_Y] ** 2)
            share = work[row, _LEASH] / move if move > work[row, _LEASH] else 1.0
            to[first + row, 0] += share * work[row, _MOVE_X] / kx
            to[first + row, 1] += share * work[row, _MOVE_Y] / ky
            leash = max(leash, 2 * work[row, _LEASH])
            work[row, _SHIFT_X], work[row, _SHIFT_Y] = work[row, _GROW_X] / kx, work[row, _GROW_Y] / ky
        multiple = _hold_area(fit, first, count, work)
        for row in range(1, count):
            move = abs(multiple) * math.sqrt(work[row, _GROW_X] ** 2 + work[row, _GROW_Y] ** 2)
            if move > leash:
                multiple *= leash / move
        for row in range(1, count):
            to[first + row, 0] += multiple * work[row, _SHIFT_X]
            to[first + row, 1] += multiple * work[row, _SHIFT_Y]


def fit_chords(source: Arcs, ground: Ground, chords: Solution, spans: np.ndarray, workers: Workers) -> None:
    """Move the vertices within the `spans`, which are pairs of the chords' vertices that stand where they will stay."""
    fit = _Fit(source.xy, ground, chords.slot, spans, chords.xy)
    over_spans(_fit, spans, lambda rows: np.empty((rows, _LEASH + 1)), workers, fit)
