"""Pan and Förstner's recursive split. Equation numbers are theirs; docs/method.md lists where this departs from them.

A polyline is rows of a table: X and Y in cells of the resolution, and in WEIGHT the number of equal steps in the edge
that arrives there. The paper has a point at every pixel, and those that a polygonizer left out are summed in closed
form.
"""

from __future__ import annotations

import math

import numpy as np

from ..noise import codes
from ..runtime.compiler import inner, kernel
from ..runtime.workers import Workers
from ..topology.arcs import arc_of
from .spans import (
    BACK,
    FREE,
    LOGS,
    WEIGHT,
    Goal,
    X,
    Y,
    kind_at,
    lay_out,
    over_spans,
    scale_of,
    spans_between,
)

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
        j = int(line[i, BACK]) if kept_only else i + 1
        count = 1.0 if kept_only else line[j, WEIGHT]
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
            bits += math.log2(cells / SIGMA_0) + (steps - 1.0) * math.log2(codes.GAUSSIAN_WIDTH * cells)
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
        following, n = (dx * (line[k, Y] - line[i, Y]) - dy * (line[k, X] - line[i, X])) / length, line[k, WEIGHT]
        rise = (following - y) / n
        own = n * y * y + y * rise * n * (n - 1) + rise * rise * (n - 1) * n * (2 * n - 1) / 6
        squares, products = squares + own, products + own + rise * n * (y + rise * (n - 1) / 2)
        count, y, low, high = count + n, following, min(low, following), max(high, following)
    if correlation == AUTO:
        correlation = min(max(products / squares, 0.0), 1.0) if squares > 0.0 else 0.0
    # Both ends have no offset, so the squares of the y[j + 1] add up to those of the y[j].
    errors = (1 + correlation * correlation) * squares - 2 * correlation * products
    sigma = max(math.sqrt(max(errors, 0.0) / count), SIGMA_0)
    return (
        math.log2(sigma / SIGMA_0) + math.log2(max(high - low, 1.0)) + count * math.log2(codes.GAUSSIAN_WIDTH * sigma)
    )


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
    """Link each kept row to the next in BACK, which also serves as the stack. Returns whether condition 6 holds."""
    i, noise = 0, 0.0
    line[0, BACK] = last
    while i < last:
        j = int(line[i, BACK])
        zero, first, second, farthest, one, other = hypotheses(line, i, j, correlation)
        if second < min(zero, first) - _TIE:
            line[i, BACK], line[one, BACK], line[other, BACK] = one, other, j
        elif first < zero - _TIE:
            line[i, BACK], line[farthest, BACK] = farthest, j
        else:
            i, noise = j, noise + zero
    return noise + polyline_bits(line, last, True) < polyline_bits(line, last, False) - _TIE


@kernel
def _split(
    goal: Goal, correlation: float, spans: np.ndarray, keep: np.ndarray, work: np.ndarray, start: int, stop: int
) -> None:
    arc = 0
    for span in range(start, stop):
        first, last = spans[span, 0], spans[span, 1] - spans[span, 0]
        kind, arc = kind_at(goal, first), arc_of(goal.offsets, first, arc)
        lay_out(goal, kind, arc, first, first + last, work)
        cell = 2.0 ** (work[last, LOGS] / last - codes.STEP_BITS) if kind == FREE else 1.0
        x, y, px, py = 0.0, 0.0, work[0, X], work[0, Y]
        for k in range(last + 1):
            kx, ky = scale_of(goal, kind, work, k)
            x, y = x + (work[k, X] - px) * kx / cell, y + (work[k, Y] - py) * ky / cell
            px, py, work[k, X], work[k, Y] = work[k, X], work[k, Y], x, y
            work[k, WEIGHT] = 1.0 if kind == FREE else max(math.floor(min(work[k, WEIGHT], 1e15) + 0.501), 1.0)
        if generalize(work, last, correlation):
            i = 0
            while i < last:
                for k in range(i + 1, int(work[i, BACK])):
                    keep[first + k] = False
                i = int(work[i, BACK])


def split(goal: Goal, fixed: np.ndarray, correlation: float | str | None, workers: Workers) -> np.ndarray:
    """Which slots the recursion keeps."""
    keep, spans = np.ones(len(fixed), bool), spans_between(fixed.nonzero()[0])
    over_spans(_split, spans, workers, goal, AUTO if correlation == "auto" else float(correlation or 0), spans, keep)
    return keep
