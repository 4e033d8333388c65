"""Chain the spans between fixed slots into strokes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import owners_of
from ..geometry.spans import Lines
from ..noise.exact import step_to
from ..runtime.compiler import kernel
from ..runtime.workers import Workers
from ..topology.arcs import Arcs

#: A run is straight if it is at most this many times as long as its chord, as a reprojected frame is.
_STRAIGHT = 1.00003


class Links(NamedTuple):
    """The spans in the order of their strokes, each as the slots that it runs from and to."""

    offsets: np.ndarray
    spans: np.ndarray
    #: For each stroke.
    closed: np.ndarray

    @property
    def edges(self) -> np.ndarray:
        return abs(self.spans[:, 1] - self.spans[:, 0])


@kernel
def _mark_still(lines: Lines, held: np.ndarray, spans: np.ndarray, still: np.ndarray, start: int, stop: int) -> None:
    """A straight span between two slots that may not move has nothing to gain."""
    for span in range(start, stop):
        first, last, length = spans[span, 0], spans[span, 1], 0.0
        if held[first] and held[last]:
            for slot in range(first, last):
                length += step_to(lines, slot, slot + 1)[2]
            still[span] = length <= _STRAIGHT * step_to(lines, first, last)[2]


@kernel
def _chain(ends: np.ndarray, partner: np.ndarray, order: np.ndarray, used: np.ndarray, links: Links) -> int:
    """`ends` has each span's two slots in turn. Set out from those in `order`, and go on to each end's `partner`."""
    count = strokes = 0
    for n in range(len(order)):
        end = order[n]
        if used[end >> 1]:
            continue
        while end >= 0 and not used[end >> 1]:
            used[end >> 1], links.spans[count, 0], links.spans[count, 1] = True, ends[end], ends[end ^ 1]
            count, end = count + 1, partner[end ^ 1]
        links.offsets[strokes + 1], links.closed[strokes], strokes = count, end >= 0, strokes + 1
    return strokes


def link(arcs: Arcs, lines: Lines, fixed: np.ndarray, held: np.ndarray, gains: np.ndarray, workers: Workers) -> Links:
    """Chain the spans where just two meet at a `held` slot.

    Two arcs stay apart unless both are flagged in `gains`, as each of the others has a count of its own.
    """
    stops = np.flatnonzero(fixed)
    spans = np.c_[stops[:-1], stops[1:]][~arcs.last[stops[:-1]]]
    still, degree = np.zeros(len(spans), bool), np.bincount(arcs.place[spans.ravel()])
    workers.run(_mark_still, len(spans), lines, held, spans, still, weight=4)
    ends = spans[~still].ravel()

    joints = np.flatnonzero(degree[arcs.place[ends]] == 2)
    joints = joints[arcs.place[ends[joints]].argsort(kind="stable")]
    pairs = np.c_[joints[:-1], joints[1:]][np.diff(arcs.place[ends[joints]]) == 0]
    one, other = owners_of(arcs.offsets, ends[pairs.T])
    loops = pairs[:, 0] >> 1 == pairs[:, 1] >> 1
    pairs = pairs[loops | (held[ends[pairs[:, 0]]] & ((one == other) | (gains[one] & gains[other])))]
    partner = np.full(len(ends), -1)
    partner[pairs] = pairs[:, ::-1]

    # A chain sets out from a free end if it has one. Coordinates decide the rest, and not the order of the features.
    chained = ((partner[::2] >= 0) | (partner[1::2] >= 0)).repeat(2)
    first = np.flatnonzero(chained)
    second = ends[first] + 1 - 2 * (first & 1)
    first = first[np.lexsort((*arcs.xy[second].T, *arcs.xy[ends[first]].T, partner[first] >= 0))]
    most, order = len(ends) // 2, np.append(np.flatnonzero(~chained)[::2], first)
    links = Links(np.zeros(most + 1, np.int64), np.empty((most, 2), np.int64), np.empty(most, bool))
    count = _chain(ends, partner, order, np.zeros(most, bool), links)
    return Links(links.offsets[: count + 1], links.spans, links.closed[:count])
