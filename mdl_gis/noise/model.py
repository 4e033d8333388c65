"""What every model of noise does, and the sums that they share.

A segment is a kept vertex and the source vertices that are dropped before it. Its length in bits is a model part, for
the vertex, and a noise part, for what it drops. docs/method.md gives the reason for each constant.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from ..geometry.spans import Lines
from ..runtime.compiler import inlined

#: The columns of a span as its noise lays it out, with a row for each vertex: where it is, how far a segment may pass
#: from it, the weight of the edge that arrives, and a running sum of what else the code needs to know of the edges.
X, Y, REACH, WEIGHT, EVIDENCE = range(5)
COLUMNS = 5

#: The sums of xx, 2xy and yy.
Moments = tuple[float, float, float]


class Noise(Protocol):
    """A `record`. These are the methods that every search calls."""

    def explains(self, edges: np.ndarray) -> Any:
        """Which of these edges it is the noise of. Not for kernels."""

    def lay_out(self, lines: Lines, first: int, last: int, reach: float, span: np.ndarray) -> None:
        """Fill `span` with these slots. No vertex may be passed at more than `reach` on the ground."""

    def scale_near(self, span: np.ndarray, row: int) -> tuple[float, float]:
        """What turns differences of X and Y near this row into lengths."""

    def add_samples(self, sums: Moments, px: float, py: float, x: float, y: float, weight: float) -> Moments:
        """Add the samples that a segment drops when its end moves on from p to (x, y)."""

    def evidence_between(self, span: np.ndarray, i: int, j: int) -> float: ...


class CodedNoise(Noise, Protocol):
    """A noise that has a code, so that descriptions can be compared by their bits."""

    @property
    def lookahead(self) -> int:
        """How many candidates one scan tries."""

    def segment_bits(
        self, edges: float, radius: float, squares: float, weight: float, evidence: float, arc_size: int
    ) -> tuple[float, float]:
        """A segment's model and noise bits, from its squared length and its samples' squared offsets."""


class SourceNoise(CodedNoise, Protocol):
    """A noise that a layer's edges can have. The figures and the published split need a little more of it."""

    def title(self) -> str: ...

    def vertex_bits(self) -> float:
        """Of a vertex that drops nothing."""

    def squared_offset(self, before: float, offset: float, weight: float) -> float:
        """What an edge adds to a segment's squared offsets, from those at its two ends."""

    def cell_size(self, span: np.ndarray, last: int) -> float:
        """The resolution of the span, in its own units."""

    def steps_in(self, weight: float) -> float:
        """How many samples an edge has."""


def by_noise(noises: Sequence[Any], spans: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
    """Each span goes to the first noise that explains its edges. The last noise explains any."""
    for noise in noises[:-1]:
        own = noise.explains(spans[:, 0])
        if np.count_nonzero(own):
            yield noise, spans[own]
            spans = spans[~own]
    if len(spans):
        yield noises[-1], spans


def new_span(rows: int) -> np.ndarray:
    return np.empty((rows, COLUMNS))


@inlined
def add_point(sums: Moments, x: float, y: float) -> Moments:
    return sums[0] + x * x, sums[1] + 2.0 * x * y, sums[2] + y * y


@inlined
def add_edge(sums: Moments, px: float, py: float, x: float, y: float, weight: float) -> Moments:
    """Add the integrals along the edge from p."""
    weight *= 1 / 3
    sxy = sums[1] + weight * (px * (2.0 * py + y) + x * (2.0 * y + py))
    return sums[0] + weight * (px * (px + x) + x * x), sxy, sums[2] + weight * (py * (py + y) + y * y)


@inlined
def squared_error(sums: Moments, x: float, y: float) -> float:
    """The summed squared offsets from the line through the origin and (x, y), or from the origin if that is all."""
    (sxx, sxy, syy), radius = sums, x * x + y * y
    return max(sxx * y * y - sxy * x * y + syy * x * x, 0.0) / max(radius, 1e-300) + (sxx + syy) * (radius == 0.0)
