"""Where the models draw their vertices."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..runtime.compiler import inlined
from .strokes import ARRIVES, KX, KY, LEAVES, X0, Y0, Strokes

#: No vertex of a curve turns by more than about this many radians, so that none looks like a corner.
_WIDEST_TURN = 0.55


class Canvas(NamedTuple):
    #: For each stroke: where its two ends stand on its plane, and the most vertices that it may have between them.
    #: A model draws the end of a closed stroke itself, as its last vertex.
    ends: np.ndarray
    room: np.ndarray
    #: Rows of X and Y on the map, and a position on the source. A stroke has two for each sample, and `used` of them.
    vertices: np.ndarray
    used: np.ndarray

    @classmethod
    def blank(cls, s: Strokes, ends: np.ndarray, room: np.ndarray) -> Canvas:
        """`ends` are on the map."""
        ends = (ends - s.plane[:, None, X0 : Y0 + 1]) * s.plane[:, None, KX : KY + 1]
        return cls(ends, room, np.empty((2 * len(s.mark), 3)), np.zeros(len(room), np.int64))

    def last_drawn(self, s: Strokes, which: np.ndarray) -> np.ndarray:
        return self.vertices[2 * s.rows[which, 0] + self.used[which] - 1, :2]

    def drawn(self, s: Strokes, which: np.ndarray) -> np.ndarray:
        """These strokes' vertices, in the order of the source."""
        count = self.used[which]
        rows = np.arange(count.sum()) + (2 * s.rows[which, 0] - count.cumsum() + count).repeat(count)
        return self.vertices.take(rows[self.vertices[rows, 2].argsort(kind="stable")], axis=0)


@inlined
def put(s: Strokes, canvas: Canvas, stroke: int, x: float, y: float, row: int, share: float) -> None:
    """Draw a vertex that stands for the point this share of the way from the sample in `row` to the next."""
    at, out = s.samples[row, ARRIVES], 2 * s.rows[stroke, 0] + canvas.used[stroke]
    if share > 0.0:
        at = s.samples[row, LEAVES] + share * (s.samples[row + 1, ARRIVES] - s.samples[row, LEAVES])
    x, y = s.plane[stroke, X0] + x / s.plane[stroke, KX], s.plane[stroke, Y0] + y / s.plane[stroke, KY]
    canvas.vertices[out, 0], canvas.vertices[out, 1], canvas.vertices[out, 2] = x, y, at
    canvas.used[stroke] += 1


@inlined
def close(s: Strokes, canvas: Canvas, stroke: int, x: float, y: float) -> None:
    """Draw the vertex at which a closed stroke ends, and begins."""
    put(s, canvas, stroke, x, y, s.rows[stroke, 1], 0.0)


@inlined
def segments_for(length: float, turn: float, sagitta: float) -> float:
    """How many segments a bend needs."""
    return math.sqrt(turn * length / (8 * sagitta + 1e-300) + (turn / _WIDEST_TURN) ** 2)
