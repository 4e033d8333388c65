"""The one vertex that would do each shortcut most good, for a budget to spend on or a fit to move."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..runtime.compiler import inner, kernel
from ..runtime.workers import Workers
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


class Splits(NamedTuple):
    """Columns, with a row for each shortcut."""

    #: The best slot to restore, and the squared error that this saves.
    slot: np.ndarray
    gain: np.ndarray
    #: Whether the shortcut changes an area, and the area that it moves to the other side, left and right together.
    changes_area: np.ndarray
    swept: np.ndarray


@inner
def _swept(goal: Goal, work: np.ndarray, count: int) -> float:
    kx, ky = scale_of(goal, COUNT, work, count // 2)
    dx, dy = (work[count, X] - work[0, X]) * kx, (work[count, Y] - work[0, Y]) * ky
    dx = dx if dx * dx + dy * dy > 0.0 else 1.0
    left = right = along = across = 0.0
    for k in range(1, count + 1):
        x, y = (work[k, X] - work[0, X]) * kx, (work[k, Y] - work[0, Y]) * ky
        step, offset = x * dx + y * dy - along, y * dx - x * dy
        height = abs(across) + abs(offset) + 1e-300
        left += step * (max(across, 0.0) + max(offset, 0.0)) ** 2 / height
        right += step * (min(across, 0.0) + min(offset, 0.0)) ** 2 / height
        along, across = along + step, offset
    return (abs(left) + abs(right)) / (2 * (dx * dx + dy * dy))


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
        out[span, 2], out[span, 3] = abs(area) / chord if chord > 0.0 else 1.0, _swept(goal, work, count)


def best_splits(goal: Goal, spans: np.ndarray, workers: Workers) -> Splits:
    out = np.empty((len(spans), 4))
    over_spans(_split, spans, workers, goal, spans, out)
    return Splits(out[:, 0].astype(np.int64), out[:, 1], out[:, 2] > 1e-5, out[:, 3])


def within_room(owner: np.ndarray, gain: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Which splits their owners can afford: each takes its best third, since a split may open a better one."""
    order = np.lexsort((-gain, owner))
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - owner[order].searchsorted(owner[order])
    return rank < np.minimum(room[owner], np.maximum(np.bincount(owner)[owner] // 3, 1))
