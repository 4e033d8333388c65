"""The fewest vertices within a bound.

Where a line is far denser than its bound, only some vertices compete, so that the search's lookahead spans a segment.
"""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import arc_of
from ..geometry.spans import Lines, spans_between
from ..runtime.compiler import inner, kernel
from ..runtime.workers import Workers
from ..topology.guard import farthest
from .objectives import Count
from .shortest import search

#: A stretch of this many edges or more that could be one segment is cut into this many blocks. Each block offers its
#: end and its farthest vertex, so a segment ends at most 3% short of where it could.
_DENSE, _BLOCKS = 128, 16


@inner
def _worst(lines: Lines, i: int, j: int) -> tuple[int, float]:
    xy = lines.xy
    return farthest(xy, i, j, (xy[i, 0], xy[i, 1], xy[j, 0], xy[j, 1]), lines.ground)


@inner
def _thin_block(lines: Lines, limit: float, i: int, end: int, candidates: np.ndarray) -> None:
    """Leave the block's farthest vertex, and whatever else keeps each gap within the limit."""
    j = _worst(lines, i, end)[0]
    while i < end:
        slot, squared = _worst(lines, i, j)
        if squared > limit:
            j = min(slot, (i + 3 * j) // 4)
            continue
        for k in range(i + 1, j):
            candidates[k] = False
        i, j = j, min(end, j + 2 * (j - i) + _DENSE)


@kernel
def _thin(lines: Lines, spans: np.ndarray, candidates: np.ndarray, start: int, stop: int) -> None:
    arc = 0
    for span in range(start, stop):
        i, last = spans[span, 0], spans[span, 1]
        arc = arc_of(lines.offsets, i, arc)
        limit = lines.bound[arc] ** 2
        while i + _DENSE <= last:
            length = _DENSE // 2
            while i + 2 * length <= last and _worst(lines, i, i + 2 * length)[1] <= limit:
                length *= 2
            for block in range(i, i + length if length >= _DENSE else i, length // _BLOCKS):
                _thin_block(lines, limit, block, block + length // _BLOCKS, candidates)
            i += length


def _thinned(lines: Lines, fixed: np.ndarray, workers: Workers) -> np.ndarray | None:
    """The slots that should compete under the bound, or None for all."""
    spans = spans_between(fixed.nonzero()[0])
    spans = spans[spans[:, 1] - spans[:, 0] >= 2 * _DENSE]
    if not len(spans):
        return None
    candidates = np.ones(len(fixed), bool)
    workers.run(_thin, np.append(0, (spans[:, 1] - spans[:, 0]).cumsum()), lines, spans, candidates)
    return None if candidates.all() else candidates


def fewest(lines: Lines, fixed: np.ndarray, workers: Workers) -> np.ndarray:
    return search(lines, Count(), fixed, workers, among=_thinned(lines, fixed, workers))
