"""What given chords cost in bits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import arc_of
from ..geometry.spans import Lines, over_spans
from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from .model import WEIGHT, SourceNoise, X, Y, new_span


class Costs(NamedTuple):
    """Columns, with a row for each chord."""

    #: The number of its noise: the first that explains all its edges.
    noise: np.ndarray
    model_bits: np.ndarray
    noise_bits: np.ndarray
    #: The bits of the same stretch with every vertex kept.
    source_bits: np.ndarray


@kernel
def _price(
    lines: Lines, noise: SourceNoise, spans: np.ndarray, out: np.ndarray, span: np.ndarray, start: int, stop: int
) -> None:
    arc = 0
    for n in range(start, stop):
        first, count = spans[n, 0], spans[n, 1] - spans[n, 0]
        arc = arc_of(lines.offsets, first, arc)
        noise.lay_out(lines, first, first + count, math.inf, span)
        kx, ky = noise.scale_near(span, 0)
        dx, dy = (span[count, X] - span[0, X]) * kx, (span[count, Y] - span[0, Y]) * ky
        length = max(math.sqrt(dx * dx + dy * dy), 1e-150)
        weight = squares = before = 0.0
        for k in range(1, count + 1):
            offset = ((span[k, X] - span[0, X]) * kx * dy - (span[k, Y] - span[0, Y]) * ky * dx) / length
            squares += noise.squared_offset(before, offset, span[k, WEIGHT])
            weight, before = weight + span[k, WEIGHT], offset
        evidence, size = noise.evidence_between(span, 0, count), lines.offsets[arc + 1] - lines.offsets[arc]
        out[0, n], out[1, n] = noise.segment_bits(
            float(count), length * length, squares, max(weight, 1e-300), evidence, size
        )


def costs_of(lines: Lines, noises: Sequence[SourceNoise], spans: np.ndarray, workers: Workers) -> Costs:
    edges, chosen, claimed = spans[:, 1] - spans[:, 0], np.full(len(spans), len(noises) - 1), np.False_
    source = edges * noises[-1].vertex_bits()  # The last noise explains what the others leave.
    for number, noise in enumerate(noises[:-1]):
        own = ~claimed & noise.explains(np.arange(len(lines.xy)))
        counts, claimed = np.diff(np.append(0, own.cumsum())[spans]).ravel(), claimed | own
        chosen[counts == edges] = number
        source += counts * (noise.vertex_bits() - noises[-1].vertex_bits())
    costs = Costs(chosen, source.copy(), np.zeros(len(spans)), source)
    for number, noise in enumerate(noises):
        rows = np.flatnonzero((chosen == number) & (edges > 1))
        if len(rows):
            bits = np.empty((2, len(rows)))
            over_spans(_price, spans[rows], new_span, workers, lines, noise, spans[rows], bits)
            costs.model_bits[rows], costs.noise_bits[rows] = bits
    return costs
