"""Free vertices, as surveyed or digitized: each lies off the true line by a Gaussian offset."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.ground import Ground, scale_at
from ..geometry.spans import Lines
from ..runtime.compiler import inlined, record
from .bits import GAUSSIAN_WIDTH, lb
from .exact import copy_span
from .model import EVIDENCE, REACH, WEIGHT, Moments, Y, add_point

#: A free vertex gives each coordinate in cells of 1/32 of the local step.
STEP_BITS = 5.0
#: An arc's noise level takes 8 bits. It has about one segment for 4 vertices, so a noisy segment's share is this
#: over the arc's vertices. A short arc thus gives too little evidence to call its corners noise.
NOISE_LEVEL_BITS = 8.0 * 4
#: A dropped free vertex lies within this many local steps of its segment.
FREE_REACH = 0.5


@inlined
def free_model_bits(dropped: float) -> float:
    """Two coordinates, a flag, and for a run its length m, with chance 1/(4m)."""
    return 2 * STEP_BITS + 1.0 + lb(max(dropped, 1.0)) + 2.0 * min(dropped, 1.0)


@inlined
def offset_bits(variance: float, log_step: float) -> float:
    """One Gaussian offset, in cells. Zero or less means that it lies within a cell."""
    return 0.5 * lb(variance + 1e-300) - log_step + (math.log2(GAUSSIAN_WIDTH) + STEP_BITS)


@record
class Free(NamedTuple):
    """Its evidence is the logarithm of each step."""

    ground: Ground
    lookahead: int = 16

    def title(self) -> str:
        return "free"

    def explains(self, edges: np.ndarray) -> np.ndarray:
        return np.ones(len(edges), bool)

    def lay_out(self, lines: Lines, first: int, last: int, reach: float, span: np.ndarray) -> None:
        copy_span(lines, first, last, reach, span)
        span[0, EVIDENCE] = 0.0
        for k in range(1, last - first + 1):
            before, step = span[k - 1, WEIGHT], span[k, WEIGHT]
            span[k, EVIDENCE] = span[k - 1, EVIDENCE] + lb(step)
            span[k - 1, REACH] = min(reach, FREE_REACH * math.sqrt(before * step))

    def scale_near(self, span: np.ndarray, row: int) -> tuple[float, float]:
        return scale_at(self.ground, span[row, Y])

    def add_samples(self, sums: Moments, px: float, py: float, x: float, y: float, weight: float) -> Moments:
        return add_point(sums, px, py)

    def evidence_between(self, span: np.ndarray, i: int, j: int) -> float:
        return span[j, EVIDENCE] - span[i, EVIDENCE]

    def segment_bits(
        self, edges: float, radius: float, squares: float, weight: float, evidence: float, arc_size: int
    ) -> tuple[float, float]:
        offset = offset_bits(squares / max(edges - 1.0, 1.0), evidence / edges)
        # Within a cell nothing is left to code, so no noise level either.
        level = NOISE_LEVEL_BITS / arc_size if (offset > 0.0) & (edges > 1.0) else 0.0
        return free_model_bits(edges - 1.0) + level, (edges - 1.0) * (STEP_BITS + max(offset, 0.0))

    def vertex_bits(self) -> float:
        return free_model_bits(0.0)

    def squared_offset(self, before: float, offset: float, weight: float) -> float:
        return offset**2

    def cell_size(self, span: np.ndarray, last: int) -> float:
        return 2.0 ** (span[last, EVIDENCE] / last - STEP_BITS)

    def steps_in(self, weight: float) -> float:
        return 1.0
