"""No noise: under an amount, the source is taken as it is, and each point of its edges counts."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.ground import Ground, scale_at
from ..geometry.spans import Lines
from ..runtime.compiler import inlined, record
from .model import REACH, WEIGHT, Moments, X, Y, add_edge


@inlined
def step_to(lines: Lines, before: int, slot: int) -> tuple[float, float, float]:
    """An edge on the ground, and its length, which is never quite 0."""
    xy = lines.xy
    kx, ky = scale_at(lines.ground, xy[slot, 1])
    dx, dy = (xy[slot, 0] - xy[before, 0]) * kx, (xy[slot, 1] - xy[before, 1]) * ky
    return dx, dy, max(math.sqrt(dx * dx + dy * dy), 1e-150)


@inlined
def copy_span(lines: Lines, first: int, last: int, reach: float, span: np.ndarray) -> None:
    """The map's own coordinates, with each edge weighted by its length."""
    for k in range(last - first + 1):
        slot = first + k
        span[k, X], span[k, Y], span[k, REACH] = lines.xy[slot, 0], lines.xy[slot, 1], reach
        span[k, WEIGHT] = step_to(lines, slot - 1 if k else slot, slot)[2]


@record
class Exact(NamedTuple):
    ground: Ground

    def explains(self, edges: np.ndarray) -> np.ndarray:
        return np.ones(len(edges), bool)

    def lay_out(self, lines: Lines, first: int, last: int, reach: float, span: np.ndarray) -> None:
        copy_span(lines, first, last, reach, span)

    def scale_near(self, span: np.ndarray, row: int) -> tuple[float, float]:
        return scale_at(self.ground, span[row, Y])

    def add_samples(self, sums: Moments, px: float, py: float, x: float, y: float, weight: float) -> Moments:
        return add_edge(sums, px, py, x, y, weight)

    def evidence_between(self, span: np.ndarray, i: int, j: int) -> float:
        return 0.0
