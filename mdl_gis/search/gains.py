"""The one vertex that would do each shortcut most good, for a budget to spend on or a fit to move."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.ground import TIE
from ..geometry.spans import Lines, over_spans, spans_between
from ..noise.exact import Exact
from ..noise.model import WEIGHT, X, Y, new_span, squared_error
from ..runtime.compiler import inner, kernel
from ..runtime.workers import Workers

#: An area of less than this share of the chord's square is rounding.
_NO_AREA = 1e-5


class Splits(NamedTuple):
    """Columns, with a row for each shortcut."""

    #: The best slot to restore, and the squared error that this saves.
    slot: np.ndarray
    gain: np.ndarray
    #: Whether the shortcut changes an area, and the area that it moves to the other side, left and right together.
    changes_area: np.ndarray
    swept: np.ndarray


@inner
def _swept(noise: Exact, span: np.ndarray, count: int) -> float:
    kx, ky = noise.scale_near(span, count // 2)
    dx, dy = (span[count, X] - span[0, X]) * kx, (span[count, Y] - span[0, Y]) * ky
    dx = dx if dx * dx + dy * dy > 0.0 else 1.0
    left = right = along = across = 0.0
    for k in range(1, count + 1):
        x, y = (span[k, X] - span[0, X]) * kx, (span[k, Y] - span[0, Y]) * ky
        step, offset = x * dx + y * dy - along, y * dx - x * dy
        height = abs(across) + abs(offset) + 1e-300
        left += step * (max(across, 0.0) + max(offset, 0.0)) ** 2 / height
        right += step * (min(across, 0.0) + min(offset, 0.0)) ** 2 / height
        along, across = along + step, offset
    return (abs(left) + abs(right)) / (2 * (dx * dx + dy * dy))


@inner
def _errors_from(noise: Exact, span: np.ndarray, anchor: int, step: int, count: int, errors: np.ndarray) -> None:
    """The squared error of the shortcut from `anchor` to each other row."""
    (kx, ky), sums, px, py = noise.scale_near(span, 0), (0.0, 0.0, 0.0), 0.0, 0.0
    for n in range(1, count + 1):
        k = anchor + n * step
        x, y = (span[k, X] - span[anchor, X]) * kx, (span[k, Y] - span[anchor, Y]) * ky
        sums = noise.add_samples(sums, px, py, x, y, span[k if step > 0 else k + 1, WEIGHT])
        errors[k], px, py = squared_error(sums, x, y), x, y


class _Work(NamedTuple):
    span: np.ndarray
    #: For each row, the errors of the shortcuts to it from the start and from the end.
    before: np.ndarray
    after: np.ndarray


@kernel
def _split(lines: Lines, noise: Exact, spans: np.ndarray, out: Splits, work: _Work, start: int, stop: int) -> None:
    span, before, after = work
    for n in range(start, stop):
        first, count = spans[n, 0], spans[n, 1] - spans[n, 0]
        noise.lay_out(lines, first, first + count, math.inf, span)
        _errors_from(noise, span, 0, 1, count, before)
        _errors_from(noise, span, count, -1, count, after)
        choice, least, area = 1, math.inf, 0.0
        for k in range(1, count):
            if before[k] + after[k] < least - TIE * before[count]:
                choice, least = k, before[k] + after[k]
            area += (span[k, X] - span[0, X]) * (span[k + 1, Y] - span[0, Y])
            area -= (span[k, Y] - span[0, Y]) * (span[k + 1, X] - span[0, X])
        chord = (span[count, X] - span[0, X]) ** 2 + (span[count, Y] - span[0, Y]) ** 2
        out.slot[n], out.gain[n], out.swept[n] = first + choice, before[count] - least, _swept(noise, span, count)
        out.changes_area[n] = chord == 0.0 or abs(area) / chord > _NO_AREA


def best_splits(lines: Lines, spans: np.ndarray, workers: Workers) -> Splits:
    def scratch(rows: int) -> _Work:
        return _Work(new_span(rows), np.empty(rows), np.empty(rows))

    count = len(spans)
    out = Splits(np.empty(count, np.int64), np.empty(count), np.empty(count, bool), np.empty(count))
    over_spans(_split, spans, scratch, workers, lines, Exact(lines.ground), spans, out)
    return out


@kernel
def _find_again(known: np.ndarray, spans: np.ndarray, out: np.ndarray) -> None:
    """Each span's row among the `known`, or -1. Both are in order."""
    row = 0
    for n in range(len(spans)):
        while row + 1 < len(known) and known[row, 0] < spans[n, 0]:
            row += 1
        out[n] = row if known[row, 0] == spans[n, 0] and known[row, 1] == spans[n, 1] else -1


class Splitter:
    """`best_splits` for all the shortcuts of one selection after another. Few of them change from each to the next."""

    def __init__(self, lines: Lines, workers: Workers) -> None:
        self.lines, self._workers, self._spans = lines, workers, np.empty((0, 2), np.int64)

    def of(self, keep: np.ndarray) -> tuple[np.ndarray, Splits]:
        spans = spans_between(keep.nonzero()[0])
        if len(self._spans):
            old = np.empty(len(spans), np.int64)
            _find_again(self._spans, spans, old)
            new = np.flatnonzero(old < 0)
            self._splits: Splits = Splits(*(column.take(old) for column in self._splits))
            for column, values in zip(self._splits, best_splits(self.lines, spans[new], self._workers)):
                column[new] = values
        else:
            self._splits = best_splits(self.lines, spans, self._workers)
        self._spans = spans
        return spans, self._splits


def within_room(owner: np.ndarray, gain: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Which splits their owners can afford: each takes its best third, since a split may open a better one."""
    order = np.lexsort((-gain, owner))
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - owner[order].searchsorted(owner[order])
    return rank < np.minimum(room[owner], np.maximum(np.bincount(owner)[owner] // 3, 1))
