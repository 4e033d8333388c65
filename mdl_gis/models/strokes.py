"""What the models work on: each run of border between junctions, as samples on a local plane.

A stroke goes on through a ring's start and through any other fixed vertex, so that a curve can be smooth there.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..geometry.arrays import owners
from ..geometry.spans import over_spans
from ..runtime.workers import Workers

#: The columns of a sample: its place on the stroke's plane, the step to the next one, and the variance that the source
#: has along that step only because it is a staircase or a polygon.
X, Y, STEP, ROUNDING = range(4)
#: Its position on the source, as a slot and a share of an edge. At a node it arrives on one arc and leaves on another.
ARRIVES, LEAVES = 4, 5
#: On a staircase, the direction of the pixel edge that it lies on.
EDGE_X, EDGE_Y = 6, 7
#: Its marks, where a later one implies the earlier: a vertex of the source, one that the chords keep, a fixed one.
PLAIN, VERTEX, KEPT, PINNED = range(4)
#: The columns of a stroke: its plane's origin and scale, its pixel or usual step, its length, and twice the signed
#: area that the source sweeps as seen from the origin.
X0, Y0, KX, KY, UNIT, LENGTH, AREA = range(7)


class Strokes(NamedTuple):
    #: Rows of the first and last sample, and of the first and last slot.
    rows: np.ndarray
    ends: np.ndarray
    closed: np.ndarray
    #: Whether it was traced on pixels, whether between them, and whether an amount let most of its samples go.
    on_lattice: np.ndarray
    between_pixels: np.ndarray
    thinned: np.ndarray
    plane: np.ndarray
    samples: np.ndarray
    mark: np.ndarray


class Runs(NamedTuple):
    """Strokes cut into runs of samples. Each stroke's start at `offsets`, and the rest are columns."""

    offsets: np.ndarray
    stroke: np.ndarray
    first: np.ndarray
    last: np.ndarray


class Users(NamedTuple):
    #: For each stroke, the first and the last of the paths that use it.
    path: np.ndarray
    #: For each stroke, the group of features that it shares its noise and its prices with.
    group: np.ndarray
    #: For each path, whether it is a ring that consists of strokes alone.
    is_ring: np.ndarray

    def path_group(self) -> np.ndarray:
        group = np.zeros(len(self.is_ring), np.int64)
        group[self.path] = self.group[:, None]
        return group

    def by_path(self, of_strokes: np.ndarray) -> np.ndarray:
        (one, other), count = self.path.T, len(self.is_ring)
        return np.bincount(one, of_strokes, count) + np.bincount(other, of_strokes * (one != other), count)


def runs_from(s: Strokes, begins: np.ndarray) -> Runs:
    """The runs that begin at the flagged samples, among which is each stroke's first."""
    begins = begins.copy()
    begins[s.rows[:, 1]] = False
    first = np.flatnonzero(begins)
    offsets, last = np.append(first.searchsorted(s.rows[:, 0]), len(first)), np.roll(first, -1)
    last[offsets[1:] - 1] = s.rows[:, 1]
    return Runs(offsets, owners(offsets), first, last)


def over_strokes(
    loop: Callable[..., None],
    s: Strokes,
    which: np.ndarray,
    scratch: Callable[[int], Any],
    workers: Workers,
    *arguments: Any,
) -> None:
    """Run `loop(s, which, *arguments, scratch(rows), start, stop)` over the strokes that `which` lists."""
    over_spans(loop, s.rows[which], scratch, workers, s, which, *arguments)
