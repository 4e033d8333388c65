"""Pixel steps: the line was rounded to a lattice. Lengths are in pixels."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.spans import Lines
from ..runtime.compiler import inlined, record
from .bits import lb
from .exact import step_to
from .model import EVIDENCE, REACH, WEIGHT, Moments, X, Y, add_edge

#: The least mean squared offset that a staircase has from its line: a diagonal one's.
PIXEL_VARIANCE = 1 / 24
#: How many pixel edges a line crosses for each pixel of its length, over all directions.
EDGES_PER_PIXEL = 4 / math.pi
#: The most independent samples that one straight leg of a staircase gives.
SAMPLES_PER_LEG = 6.0
#: The mean squared offset that rounding explains: from a segment between two corners of a flat staircase.
ROUNDING_VARIANCE = 1 / 8
LATTICE_VERTEX_BITS = 17.0
#: A dropped corner lies within this many pixels of its segment. Not a round number, so that no corner ties with it.
LATTICE_REACH = 2.47
#: The fit may take a segment half a pixel farther, to hold an area.
FITTED_REACH = 2.97
#: The sine from which a turn starts a new leg.
_TURN = 0.1
#: A little over a half, so that a length of exactly half a pixel rounds up in any unit.
_HALF_UP = 0.501


@inlined
def lattice_noise_bits(pixels: float, legs: float, variance: float) -> float:
    """What the offsets from a segment add to those that a staircase always has.

    Along a long leg the rounding errors repeat one another. There, only offsets beyond rounding cost bits.
    """
    samples = min(pixels, SAMPLES_PER_LEG * legs)
    bits = samples * lb(1.0 + variance / PIXEL_VARIANCE)
    bits += (pixels - samples) * lb(max(variance / ROUNDING_VARIANCE, 1.0))
    return bits / 2


@record
class OnLattice(NamedTuple):
    """Its evidence is the corners."""

    #: Each edge's length in pixels, or 0 where it lies on no lattice.
    pixels: np.ndarray
    lookahead: int = 48

    def title(self) -> str:
        return "lattice"

    def explains(self, edges: np.ndarray) -> np.ndarray:
        return self.pixels[edges] > 0

    def lay_out(self, lines: Lines, first: int, last: int, reach: float, span: np.ndarray) -> None:
        span[0, X] = span[0, Y] = span[0, WEIGHT] = span[0, REACH] = span[0, EVIDENCE] = 0.0
        px = py = before = 0.0
        for k in range(1, last - first + 1):
            dx, dy, step = step_to(lines, first + k - 1, first + k)
            zoom = self.pixels[first + k - 1] / step
            span[k, X], span[k, Y] = span[k - 1, X] + dx * zoom, span[k - 1, Y] + dy * zoom
            span[k, WEIGHT], span[k, REACH] = step * zoom, min(LATTICE_REACH, reach * zoom)
            span[k, EVIDENCE] = span[k - 1, EVIDENCE] + (abs(px * dy - py * dx) > _TURN * before * step)
            px, py, before = dx, dy, step

    def scale_near(self, span: np.ndarray, row: int) -> tuple[float, float]:
        return 1.0, 1.0

    def add_samples(self, sums: Moments, px: float, py: float, x: float, y: float, weight: float) -> Moments:
        return add_edge(sums, px, py, x, y, weight)

    def evidence_between(self, span: np.ndarray, i: int, j: int) -> float:
        """The number of legs."""
        return span[j, EVIDENCE] - (span[i + 1, EVIDENCE] - 1.0)

    def segment_bits(
        self, edges: float, radius: float, squares: float, weight: float, evidence: float, arc_size: int
    ) -> tuple[float, float]:
        # A ragged border has more edges than a smooth one, but no more independent samples.
        return LATTICE_VERTEX_BITS, lattice_noise_bits(EDGES_PER_PIXEL * math.sqrt(radius), evidence, squares / weight)

    def vertex_bits(self) -> float:
        return LATTICE_VERTEX_BITS

    def squared_offset(self, before: float, offset: float, weight: float) -> float:
        return weight * (before * (before + offset) + offset**2) / 3

    def cell_size(self, span: np.ndarray, last: int) -> float:
        return 1.0

    def steps_in(self, weight: float) -> float:
        return max(math.floor(min(weight, 1e15) + _HALF_UP), 1.0)
