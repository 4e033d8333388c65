"""The one vertex that would do each shortcut most good, for a budget to spend on or a fit to move."""

from __future__ import annotations

import math

import numpy as np

from ..compiler import inner, kernel
from ..workers import Workers
from .spans import (
    BACK,
    BEST,
    COUNT,
    WEIGHT,
    Goal,
    X,
    Y,
    add_edge,
    lay_out,
    over_spans,
    scale_of,
    squared_error,
)


@inner
def _errors_from(goal: Goal, work: np.ndarray, anchor: int, step: int, count: int, column: int) -> None:
    """The squared error of the shortcut from `anchor` to each other row."""
    kx, ky = scale_of(goal, COUNT, work, 0)
    sxx = sxy = syy = px = py = 0.0
    for n in range(1, count + 1):
        k = anchor + n * step
        x, y = (work[k, X] - work[anchor, X]) * kx, (work[k, Y] - work[anchor, Y]) * ky
        sxx, sxy, syy = add_edge(sxx, sxy, syy, px, py, x, y, work[k if step > 0 else k + 1, WEIGHT])
        work[k, column], px, py = squared_error(sxx, sxy, syy, x, y), x, y


@kernel
def _split(goal: Goal, spans: np.ndarray, out: np.ndarray, work: np.ndarray, start: int, stop: int) -> None:
    for span in range(start, stop):
        first, count = spans[span, 0], spans[span, 1] - spans[span, 0]
        lay_out(goal, COUNT, 0, first, first + count, work)
        _errors_from(goal, work, 0, 1, count, BEST)
        _errors_from(goal, work, count, -1, count, BACK)
        choice, least, area = 1, math.inf, 0.0
        for k in range(1, count):
            if work[k, BEST] + work[k, BACK] < least - 1e-6 * work[count, BEST]:
                choice, least = k, work[k, BEST] + work[k, BACK]
            area += (work[k, X] - work[0, X]) * (work[k + 1, Y] - work[0, Y])
            area -= (work[k, Y] - work[0, Y]) * (work[k + 1, X] - work[0, X])
        chord = (work[count, X] - work[0, X]) ** 2 + (work[count, Y] - work[0, Y]) ** 2
        out[span, 0], out[span, 1] = first + choice, work[count, BEST] - least
        out[span, 2] = abs(area) / chord if chord > 0.0 else 1.0


def best_splits(goal: Goal, spans: np.ndarray, workers: Workers) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each shortcut: that slot, the squared error that it saves, and whether the shortcut changes an area."""
    out = np.empty((len(spans), 3))
    over_spans(_split, spans, workers, goal, spans, out)
    return out[:, 0].astype(np.int64), out[:, 1], out[:, 2] > 1e-5
