"""Solina and Leonardis's selection among piecewise-constant models of a 1-D signal. Equation numbers are theirs."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..errors import MdlError
from ..noise.bits import GAUSSIAN_WIDTH
from ..runtime.compiler import inlined, kernel
from ..runtime.workers import Workers
from ..values import positive

#: Intervals that compete at once. The hopeless ones leave anyway, so this binds only on long level stretches.
_RIVALS = 128
_START, _BEFORE, _MEAN, _SQUARES, _TOTAL = range(5)


class Segmentation(NamedTuple):
    """One row for each interval: `values[start:stop]`, its level, its standard deviation, and its bits."""

    intervals: np.ndarray
    levels: np.ndarray
    scales: np.ndarray
    bits: np.ndarray


@inlined
def _residual_bits(count: float, squares: float) -> float:
    """Equation 3. Deviations within the precision cost nothing, which makes this the exact model too."""
    return count * max(0.5 * math.log2(squares / count + 1e-300) + math.log2(GAUSSIAN_WIDTH), 0.0)


class _Table(NamedTuple):
    rivals: np.ndarray
    #: One number: how many rivals there are.
    alive: np.ndarray
    #: For each length of the signal: the shortest description, and where its last interval starts.
    best: np.ndarray
    back: np.ndarray


@kernel
def _select(values: np.ndarray, interval_bits: float, table: _Table, start: int, stop: int) -> None:
    rivals, count = table.rivals, table.alive[0]
    for t in range(start, stop):
        rivals[count, _START], rivals[count, _BEFORE] = t, table.best[t]
        rivals[count, _MEAN] = rivals[count, _SQUARES] = 0.0
        count += 1
        winner = 0
        for r in range(count):
            size, miss = t + 1 - rivals[r, _START], values[t] - rivals[r, _MEAN]
            rivals[r, _MEAN] += miss / size
            rivals[r, _SQUARES] += miss * (values[t] - rivals[r, _MEAN])
            rivals[r, _TOTAL] = rivals[r, _BEFORE] + interval_bits + _residual_bits(size, rivals[r, _SQUARES])
            if rivals[r, _TOTAL] < rivals[winner, _TOTAL] - 1e-9:
                winner = r
        table.best[t + 1], table.back[t + 1] = rivals[winner, _TOTAL], int(rivals[winner, _START])
        # An interval that is a whole new one's cost behind can never win again.
        hopeless, worst = table.best[t + 1] + interval_bits + 1e-9, -1
        if count == _RIVALS:
            worst = 0
            for r in range(count - _RIVALS // 4):  # The youngest have had no time to show their worth.
                worst = r if rivals[r, _TOTAL] >= rivals[worst, _TOTAL] else worst
        left = 0
        for r in range(count):
            if r != worst and rivals[r, _TOTAL] <= hopeless:
                for column in range(_TOTAL):
                    rivals[left, column] = rivals[r, column]
                left += 1
        count = left
    table.alive[0] = count


def _precision_of(values: np.ndarray) -> float:
    """The last decimal that the values use, or a millionth of their range."""
    finest = float(np.ptp(values)) * 1e-6 or 1.0
    for decimals in range(max(0, min(math.ceil(-math.log10(finest)), 15))):
        scaled = values * 10.0**decimals
        if (abs(scaled - np.rint(scaled)) <= 1e-6 * np.minimum(abs(scaled), 1e3)).all():
            return 10.0**-decimals
    return finest


def segment_signal(values: Any, *, precision: float | None = None) -> Segmentation:
    """Describe a series as constant levels with noise, in the fewest bits.

    Each interval costs a level and a boundary (equation 2), and its residuals at its own scale (equation 3), so
    exact and coarse models compete for every stretch.

    Parameters
    ----------
    values : array_like
        Evenly spaced, finite samples.
    precision : float, optional
        The step to which they are rounded. By default the last decimal that they use.

    Examples
    --------
    >>> segment_signal([5] * 20 + [90] * 30).intervals.tolist()
    [[0, 20], [20, 50]]
    """
    try:
        series = np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise MdlError(f"the signal must be numbers: {error}") from error
    if series.ndim != 1:
        raise MdlError(f"the signal must be one-dimensional, not of shape {series.shape}")
    for sample in np.flatnonzero(~np.isfinite(series))[:1]:
        raise MdlError(f"sample {sample} of the signal is {'NaN' if np.isnan(series[sample]) else 'infinite'}")
    count = len(series)
    if not count:
        return Segmentation(np.empty((0, 2), np.int64), *np.empty((3, 0)))
    step = _precision_of(series) if precision is None else positive("precision", precision)
    cells = (series - series.min()) / step
    table = _Table(np.empty((_RIVALS, 5)), np.zeros(1, np.int64), np.zeros(count + 1), np.zeros(count + 1, np.int64))
    Workers().run_in_order(_select, count, cells, math.log2(cells.max() + 1) + math.log2(count), table)
    stops = [count]
    while stops[-1]:
        stops.append(table.back[stops[-1]])
    edges = np.array(stops[::-1])
    sizes = np.diff(edges)
    levels = np.add.reduceat(series, edges[:-1]) / sizes
    scales = np.sqrt(np.add.reduceat((series - levels.repeat(sizes)) ** 2, edges[:-1]) / sizes)
    return Segmentation(np.column_stack([edges[:-1], edges[1:]]), levels, scales, np.diff(table.best[edges]))
