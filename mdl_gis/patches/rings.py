"""Chain directed edges into the rings of polygons."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.compiler import kernel


class Chained(NamedTuple):
    """Rings, as the edges in their order."""

    offsets: np.ndarray
    edge: np.ndarray


class _Work(NamedTuple):
    #: For each edge: its two places.
    start: np.ndarray
    end: np.ndarray
    #: For each place: an unused edge that leaves it, and its position in the open chain, or else -1.
    leaving: np.ndarray
    position: np.ndarray
    #: For each edge, the next that leaves its place. Then the open chain.
    following: np.ndarray
    chain: np.ndarray


@kernel
def _chain(offsets: np.ndarray, w: _Work, out: Chained) -> int:
    rings = 0
    for polygon in range(len(offsets) - 1):
        for edge in range(offsets[polygon], offsets[polygon + 1]):
            w.following[edge], w.leaving[w.start[edge]] = w.leaving[w.start[edge]], edge
        for first in range(offsets[polygon], offsets[polygon + 1]):
            place, size = w.start[first], 0
            while w.leaving[place] >= 0:
                edge = w.leaving[place]
                w.leaving[place], w.position[place], w.chain[size] = w.following[edge], size, edge
                place, size = w.end[edge], size + 1
                if w.position[place] >= 0:
                    begin, at = w.position[place], out.offsets[rings]
                    for k in range(begin, size):
                        out.edge[at + k - begin], w.position[w.start[w.chain[k]]] = w.chain[k], -1
                    out.offsets[rings + 1], rings, size = at + size - begin, rings + 1, begin
    return rings


def chained(offsets: np.ndarray, start: np.ndarray, end: np.ndarray) -> Chained:
    """Each polygon's edges begin at its offset, and as many leave each place as reach it.

    A ring closes as soon as it meets itself, so a hole that touches the shell is a ring of its own, as it must be.
    """
    places, count = start.max(initial=0) + 1, len(start)
    work = _Work(start, end, *np.full((2, places), -1), *np.empty((2, count), np.int64))
    out = Chained(np.zeros(count + 1, np.int64), np.empty(count, np.int64))
    return out._replace(offsets=out.offsets[: _chain(offsets, work, out) + 1])
