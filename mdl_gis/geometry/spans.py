"""A span is a run of a line between two vertices that stay. The searches work on one at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..runtime.workers import Workers
from .ground import Ground

#: Candidates in one span. Longer spans are cut, so that threads share a huge ring, and joined in the next pass.
LONGEST_SPAN = 4096


class Lines(NamedTuple):
    """What a search works on: the arcs, a sample of them, or profiles."""

    #: Where each line starts in `xy`.
    offsets: np.ndarray
    xy: np.ndarray
    ground: Ground
    #: How far each line may move. May be empty.
    bound: np.ndarray = np.empty(0)


def spans_between(stops: np.ndarray) -> np.ndarray:
    """Pairs of neighbouring stops with something between them. One arc's end and the next one's start never have."""
    gaps = (stops[1:] - stops[:-1] > 1).nonzero()[0]
    spans = np.empty((len(gaps), 2), np.int64)
    spans[:, 0], spans[:, 1] = stops[gaps], stops[gaps + 1]
    return spans


def cut_spans(spans: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The spans in pieces no longer than `longest`, and the cuts that this took."""
    lengths = spans[:, 1] - spans[:, 0]
    if not np.count_nonzero(lengths > longest):
        return spans, lengths[:0]
    pieces = (lengths + longest - 1) // longest
    within = np.arange(pieces.sum()) - (pieces.cumsum() - pieces).repeat(pieces)
    first = spans[:, 0].repeat(pieces) + within * longest
    return np.column_stack([first, np.minimum(first + longest, spans[:, 1].repeat(pieces))]), first[within > 0]


def over_spans(
    loop: Callable[..., None], spans: np.ndarray, scratch: Callable[[int], Any], workers: Workers, *arguments: object
) -> None:
    """Run `loop(*arguments, scratch(rows), start, stop)` over the spans, with room for a chunk's longest."""
    lengths = spans[:, 1] - spans[:, 0]
    offsets = np.zeros(len(spans) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])

    def task(start: int, stop: int) -> None:
        rows = offsets[stop] - offsets[start]
        loop(*arguments, scratch(1 + (rows if rows <= LONGEST_SPAN else lengths[start:stop].max())), start, stop)

    workers.run(task, offsets)
