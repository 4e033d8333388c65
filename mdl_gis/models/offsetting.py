"""Give a drawn outline the area of its source, by moving all its sides out or in alike, so that its angles stay.

That is for strokes whose samples were thinned. Those cut across each bend, so a fit to them shrinks an island.
"""

from __future__ import annotations

import math

import numpy as np

from ..runtime.compiler import inlined, inner, kernel
from .canvas import Canvas
from .code import Noise
from .line import area_multiple
from .strokes import AREA, KX, KY, PINNED, X0, Y0, Strokes, X, Y

#: A sharp corner would run far out, so it moves as one does whose angle has this for one plus its cosine.
_SHARPEST = 0.5


@inner
def _vertex(s: Strokes, canvas: Canvas, stroke: int, k: int) -> tuple[float, float]:
    """On the plane. Before the first that was drawn and after the last come the stroke's ends."""
    k = k % canvas.used[stroke] if s.closed[stroke] else k
    if not 0 <= k < canvas.used[stroke]:
        return canvas.ends[stroke, int(k >= 0), 0], canvas.ends[stroke, int(k >= 0), 1]
    row, plane = 2 * s.rows[stroke, 0] + k, s.plane
    x, y = canvas.vertices[row, 0] - plane[stroke, X0], canvas.vertices[row, 1] - plane[stroke, Y0]
    return x * plane[stroke, KX], y * plane[stroke, KY]


@inlined
def _mitre(ax: float, ay: float, bx: float, by: float) -> tuple[float, float]:
    """How the vertex between two sides moves when both move one unit to their right."""
    a, b = math.sqrt(ax * ax + ay * ay + 1e-300), math.sqrt(bx * bx + by * by + 1e-300)
    spread = max(1 + (ax * bx + ay * by) / a / b, _SHARPEST)
    return (ay / a + by / b) / spread, -(ax / a + bx / b) / spread


@inner
def _offset(s: Strokes, noise: Noise, canvas: Canvas, stroke: int, moves: np.ndarray) -> None:
    count, base, end = canvas.used[stroke], 2 * s.rows[stroke, 0], s.rows[stroke, 1]
    constant, linear = -s.plane[stroke, AREA], 0.0
    for k in range(count):
        (ax, ay), (x, y) = _vertex(s, canvas, stroke, k - 1), _vertex(s, canvas, stroke, k)
        bx, by = _vertex(s, canvas, stroke, k + 1)
        moves[k, 0], moves[k, 1] = _mitre(x - ax, y - ay, bx - x, by - y)
        constant, linear = constant + ax * y - ay * x, linear + moves[k, 0] * (by - ay) - moves[k, 1] * (bx - ax)
        if k == count - 1 and not s.closed[stroke]:  # The way from a node to its new place counts as part of it.
            constant += x * by - y * bx + bx * s.samples[end, Y] - by * s.samples[end, X]
    leash = min(noise.leash[stroke], noise.bound[stroke] / 4)
    move = min(max(area_multiple(constant, linear, 0.0), -leash), leash)
    for k in range(count):
        canvas.vertices[base + k, 0] += move * moves[k, 0] / s.plane[stroke, KX]
        canvas.vertices[base + k, 1] += move * moves[k, 1] / s.plane[stroke, KY]


@kernel
def hold_areas(
    s: Strokes, which: np.ndarray, noise: Noise, canvas: Canvas, moves: np.ndarray, start: int, stop: int
) -> None:
    """A side that passes through a fixed vertex cannot move, so its stroke stays."""
    for number in range(start, stop):
        stroke, pins = which[number], 0
        for row in range(s.rows[stroke, 0] + (0 if s.closed[stroke] else 1), s.rows[stroke, 1]):
            pins += s.mark[row] == PINNED
        if not pins:
            _offset(s, noise, canvas, stroke, moves)
