"""Shapes that nature makes: curves, with corners where the evidence pays for them."""

from __future__ import annotations

import numpy as np

from ..runtime.workers import Workers
from . import polyline, widths
from .canvas import Canvas
from .code import Noise
from .junctions import SURE
from .spline import new_table
from .strokes import Strokes, over_strokes


class Smooth:
    def __init__(self, strokes: Strokes, noise: Noise, workers: Workers) -> None:
        self._strokes, self._noise, self._workers = strokes, noise, workers
        count, samples = len(strokes.rows), len(strokes.mark)
        of_strokes = np.empty((2, count)), np.empty(count), np.zeros((count, 2, SURE + 1))
        self._curves = widths.Curves(np.empty(samples), np.zeros(samples, np.int8), *of_strokes)

        def table(rows: int) -> np.ndarray:
            return new_table(rows, widths.COLUMNS)

        over_strokes(widths.describe, strokes, np.arange(count), table, workers, noise, self._curves)

    def bits(self) -> np.ndarray:
        return self._curves.bits

    def path_bits(self) -> np.ndarray | float:
        return 0.0

    def fewest_vertices(self) -> np.ndarray:
        return self._curves.corners + 2 * self._strokes.closed

    def kinds(self, rows: np.ndarray) -> np.ndarray:
        return self._curves.kind[rows]

    def judge_ends(self, which: np.ndarray, out: np.ndarray) -> None:
        out[which] = self._curves.ends[which]

    def draw(self, which: np.ndarray, canvas: Canvas) -> None:
        def tables(rows: int) -> tuple[np.ndarray, np.ndarray]:
            return new_table(rows, polyline.COLUMNS), new_table(rows, polyline.COLUMNS)

        over_strokes(polyline.draw, self._strokes, which, tables, self._workers, self._noise, self._curves, canvas)
