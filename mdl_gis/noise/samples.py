"""Samples of Z or M, in units of their own roughness. They are coded as pixels are, with one at each vertex."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.spans import Lines
from ..runtime.compiler import record
from .lattice import LATTICE_REACH, LATTICE_VERTEX_BITS, lattice_noise_bits
from .model import REACH, WEIGHT, Moments, X, Y, add_point


@record
class Samples(NamedTuple):
    lookahead: int = 32

    def explains(self, edges: np.ndarray) -> np.ndarray:
        return np.ones(len(edges), bool)

    def lay_out(self, lines: Lines, first: int, last: int, reach: float, span: np.ndarray) -> None:
        for k in range(last - first + 1):
            span[k, X], span[k, Y] = lines.xy[first + k, 0], lines.xy[first + k, 1]
            span[k, WEIGHT], span[k, REACH] = 1.0, LATTICE_REACH

    def scale_near(self, span: np.ndarray, row: int) -> tuple[float, float]:
        return 1.0, 1.0

    def add_samples(self, sums: Moments, px: float, py: float, x: float, y: float, weight: float) -> Moments:
        return add_point(sums, px, py)

    def evidence_between(self, span: np.ndarray, i: int, j: int) -> float:
        return 0.0

    def segment_bits(
        self, edges: float, radius: float, squares: float, weight: float, evidence: float, arc_size: int
    ) -> tuple[float, float]:
        return LATTICE_VERTEX_BITS, lattice_noise_bits(edges, edges, squares / weight)
