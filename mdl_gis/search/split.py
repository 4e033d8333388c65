"""Pan and Förstner's recursive split. Equation numbers are theirs; docs/method.md lists where this departs from them.

A polyline is rows of a table: X and Y in cells of the resolution, the number of equal STEPS in the edge
that arrives there, and the NEXT row that is kept. The paper has a point at every pixel, and those that a
polygonizer left out are summed in closed form.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.spans import Lines, over_spans, spans_between
from ..noise import model
from ..noise.bits import GAUSSIAN_WIDTH
from ..noise.model import SourceNoise, by_noise, new_span
from ..runtime.compiler import inner, kernel
from ..runtime.workers import Workers

X, Y, STEPS, NEXT = range(4)
#: The resolution of every sigma, and its floor: that of rounding to a cell.
SIGMA_0 = math.sqrt(1 / 12)
#: Stands for a correlation that is estimated on each segment.
AUTO = -1.0
_TIE = 1e-6


@inner
def markov_parameters(line: np.ndarray, last: int, kept_only: bool) -> tuple[float, float, float, float, float]:
    """Equations 9-13 and 15: sigma_r, sigma_alpha, the steps' number and mean lb length, and the first's length."""
    i, steps, ratios, turns, logs, first, px, py = 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    while i < last:
        j = int(line[i, NEXT]) if kept_only else i + 1
        count = 1.0 if kept_only else line[j, STEPS]
        u, v = (line[j, X] - line[i, X]) / count, (line[j, Y] - line[i, Y]) / count
        length = max(math.sqrt(u * u + v * v), 1e-100)
        if i:
            ratios += math.log(length / max(math.sqrt(px * px + py * py), 1e-100)) ** 2
            turns += math.atan2(px * v - py * u, px * u + py * v) ** 2
        else:
            first = length
        i, steps, logs, px, py = j, steps + count, logs + count * math.log2(max(length, 1.0)), u, v
    pairs = max(steps - 1.0, 1.0)
    return math.sqrt(ratios / pairs), math.sqrt(turns / pairs), steps, logs / steps, first


@inner
def polyline_bits(line: np.ndarray, last: int, kept_only: bool) -> float:
    """Equations 18 and 19, less the starting point, which every description has."""
    sigma_r, sigma_alpha, steps, log_step, first = markov_parameters(line, last, kept_only)
    bits = math.log2(max(math.pi * first * first, 1.0))
    if steps > 1.0:
        for sigma in (sigma_r, sigma_alpha):
            cells = max(sigma * 2.0**log_step, SIGMA_0)  # A ratio or an angle, as a distance at the step's end.
            bits += math.log2(cells / SIGMA_0) + (steps - 1.0) * math.log2(GAUSSIAN_WIDTH * cells)
    return bits


@inner
def extremes(line: np.ndarray, i: int, j: int) -> tuple[int, int, float, float, float]:
    """Equations 32 and 36: the lowest and highest rows in the chord's frame, their offsets, and the box's width."""
    dx, dy = line[j, X] - line[i, X], line[j, Y] - line[i, Y]
    length = math.sqrt(dx * dx + dy * dy)
    lowest, highest, low, high, left, right = i, i, 0.0, 0.0, 0.0, length
    for k in range(i + 1, j):
        u, v = line[k, X] - line[i, X], line[k, Y] - line[i, Y]
        x, y = ((u * dx + v * dy) / length, (dx * v - dy * u) / length) if length > _TIE else (0.0, math.hypot(u, v))
        left, right = min(left, x), max(right, x)
        if y < low - _TIE:
            lowest, low = k, y
        if y > high + _TIE:
            highest, high = k, y
    return lowest, highest, low, high, right - left


@inner
def noise_bits(line: np.ndarray, i: int, j: int, correlation: float) -> float:
    """Equations 22-26 for the points between rows i and j."""
    dx, dy = line[j, X] - line[i, X], line[j, Y] - line[i, Y]
    length = max(math.sqrt(dx * dx + dy * dy), 1e-100)
    count = squares = products = low = high = y = 0.0
    for k in range(i + 1, j + 1):
        following, n = (dx * (line[k, Y] - line[i, Y]) - dy * (line[k, X] - line[i, X])) / length, line[k, STEPS]
        rise = (following - y) / n
        own = n * y * y + y * rise * n * (n - 1) + rise * rise * (n - 1) * n * (2 * n - 1) / 6
        squares, products = squares + own, products + own + rise * n * (y + rise * (n - 1) / 2)
        count, y, low, high = count + n, following, min(low, following), max(high, following)
    if correlation == AUTO:
        correlation = min(max(products / squares, 0.0), 1.0) if squares > 0.0 else 0.0
    # Both ends have no offset, so the squares of the y[j + 1] add up to those of the y[j].
    errors = (1 + correlation * correlation) * squares - 2 * correlation * products
    sigma = max(math.sqrt(max(errors, 0.0) / count), SIGMA_0)
    return math.log2(sigma / SIGMA_0) + math.log2(max(high - low, 1.0)) + count * math.log2(GAUSSIAN_WIDTH * sigma)


@inner
def hypotheses(line: np.ndarray, i: int, j: int, correlation: float) -> tuple[float, float, float, int, int, int]:
    """Equations 40-43: the bits of hypotheses 0, 1 and 2, the split of 1, and the two splits of 2."""
    lowest, highest, low, high, width = extremes(line, i, j)
    farthest, one, other = lowest if -low > high + _TIE else highest, min(lowest, highest), max(lowest, highest)
    vertex = math.log2(max(width, 1.0)) + math.log2(max(high - low, 1.0))
    closed = abs(line[j, X] - line[i, X]) + abs(line[j, Y] - line[i, Y]) <= _TIE
    zero = math.inf if closed and farthest > i else noise_bits(line, i, j, correlation)
    first = second = math.inf
    if farthest > i:
        first = vertex + noise_bits(line, i, farthest, correlation) + noise_bits(line, farthest, j, correlation)
    if one > i:
        second = 2 * vertex + noise_bits(line, i, one, correlation) + noise_bits(line, one, other, correlation)
        second += noise_bits(line, other, j, correlation)
    return zero, first, second, farthest, one, other


@inner
def generalize(line: np.ndarray, last: int, correlation: float) -> bool:
    """Link each kept row to the next in NEXT, which also serves as the stack. Returns whether condition 6 holds."""
    i, noise = 0, 0.0
    line[0, NEXT] = last
    while i < last:
        j = int(line[i, NEXT])
        zero, first, second, farthest, one, other = hypotheses(line, i, j, correlation)
        if second < min(zero, first) - _TIE:
            line[i, NEXT], line[one, NEXT], line[other, NEXT] = one, other, j
        elif first < zero - _TIE:
            line[i, NEXT], line[farthest, NEXT] = farthest, j
        else:
            i, noise = j, noise + zero
    return noise + polyline_bits(line, last, True) < polyline_bits(line, last, False) - _TIE


@inner
def _in_cells(noise: SourceNoise, span: np.ndarray, last: int, line: np.ndarray) -> None:
    cell = noise.cell_size(span, last)
    x, y, px, py = 0.0, 0.0, span[0, model.X], span[0, model.Y]
    for k in range(last + 1):
        kx, ky = noise.scale_near(span, k)
        x, y = x + (span[k, model.X] - px) * kx / cell, y + (span[k, model.Y] - py) * ky / cell
        px, py = span[k, model.X], span[k, model.Y]
        line[k, X], line[k, Y], line[k, STEPS] = x, y, noise.steps_in(span[k, model.WEIGHT])


class _Work(NamedTuple):
    span: np.ndarray
    line: np.ndarray


def _new_work(rows: int) -> _Work:
    return _Work(new_span(rows), np.empty((rows, NEXT + 1)))


@kernel
def _split(
    lines: Lines,
    noise: SourceNoise,
    correlation: float,
    spans: np.ndarray,
    keep: np.ndarray,
    work: _Work,
    start: int,
    stop: int,
) -> None:
    span, line = work
    for n in range(start, stop):
        first, last = spans[n, 0], spans[n, 1] - spans[n, 0]
        noise.lay_out(lines, first, first + last, math.inf, span)
        _in_cells(noise, span, last, line)
        if generalize(line, last, correlation):
            i = 0
            while i < last:
                for k in range(i + 1, int(line[i, NEXT])):
                    keep[first + k] = False
                i = int(line[i, NEXT])


def split(
    lines: Lines, noises: Sequence[SourceNoise], fixed: np.ndarray, correlation: float | str | None, workers: Workers
) -> np.ndarray:
    """Which slots the recursion keeps."""
    keep, a = np.ones(len(fixed), bool), AUTO if correlation == "auto" else float(correlation or 0)
    for noise, spans in by_noise(noises, spans_between(fixed.nonzero()[0])):
        over_spans(_split, spans, _new_work, workers, lines, noise, a, spans, keep)
    return keep
