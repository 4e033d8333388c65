"""Take the guarded chords to other shapes without breaking the topology, a bound or another limit.

The chords are subdivided, and their points travel to the new shapes under the motion guard. A point that would
collide goes half as far, and at last stays on its chord. So a fault is mended where it is, and the rest arrives.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Optional

import numpy as np

from ..runtime.compiler import inlined, kernel
from ..runtime.workers import Workers
from .arcs import Arcs
from .guard import Bound
from .motion import MotionGuard, beyond_bound, moved
from .solution import Solution

#: Given vertices' places before and after a move, and which of them end an arc: those that may not move so.
Fence = Optional[Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]]

#: The share of its move that a vertex makes after each time that it was blamed.
_SHARES = np.array([1.0, 0.5, 0.25, 0.0])
_HOME = len(_SHARES) - 1


class Limits(NamedTuple):
    """What a new shape may not break."""

    group: np.ndarray | None
    bound: Bound
    fence: Fence
    #: Given a solution, the arcs that must give up their new shape altogether.
    veto: Callable[[Solution], np.ndarray] | None = None


class _Passage(NamedTuple):
    """The vertices of two solutions together, each standing on the old one, and where it would go on the new."""

    start: Solution
    to: np.ndarray
    is_old: np.ndarray
    is_new: np.ndarray


@inlined
def _place(shape: Solution, after: int, ahead: float, out: np.ndarray, row: int) -> None:
    """The point of the shape that lies this far before its vertex `after`, measured in the source's slots."""
    out[row, 0], out[row, 1] = shape.xy[after, 0], shape.xy[after, 1]
    if ahead > 0.0:
        share = ahead / (shape.slot[after] - shape.slot[after - 1] + shape.along[after] - shape.along[after - 1])
        for axis in range(2):
            out[row, axis] += share * (shape.xy[after - 1, axis] - shape.xy[after, axis])


@kernel
def _merge(old: Solution, new: Solution, out: _Passage) -> int:
    row = 0
    for arc in range(len(old.offsets) - 1):
        i, j = old.offsets[arc], new.offsets[arc]
        while i < old.offsets[arc + 1]:
            lead = new.slot[j] - old.slot[i] + new.along[j]
            lead = 0.0 if abs(lead) < 1e-6 else lead
            _place(old, i, -lead, out.start.xy, row)
            _place(new, j, lead, out.to, row)
            out.start.slot[row], out.start.along[row] = (
                (old.slot[i], 0.0) if lead >= 0.0 else (new.slot[j], new.along[j])
            )
            out.is_old[row], out.is_new[row] = lead >= 0.0, lead <= 0.0
            i, j, row = i + (lead >= 0.0), j + (lead <= 0.0), row + 1
        out.start.offsets[arc + 1] = row
    return row


def _between(chords: Solution, new: Solution) -> _Passage:
    if new.slot is chords.slot:
        every = np.ones(len(new.xy), bool)
        return _Passage(chords, new.xy, every, every)
    room = len(chords.xy) + len(new.xy)
    out = _Passage(Solution.blank(chords, room), np.empty((room, 2)), *np.empty((2, room), bool))
    count = _merge(chords, new, out)
    return _Passage(out.start.first(count), *(column[:count] for column in out[1:]))


class _Reached(NamedTuple):
    solution: Solution
    #: For each of its vertices: the row in the passage, and whether it or the segment that leaves it has changed.
    rows: np.ndarray
    changed: np.ndarray


@kernel
def _list_reached(passage: _Passage, to: np.ndarray, strikes: np.ndarray, news: np.ndarray, out: _Reached) -> int:
    """An old vertex that arrived or a new one that stayed lies on a straight line, and goes."""
    start, solution, count = passage.start, out.solution, 0
    for arc in range(len(start.offsets) - 1):
        for row in range(start.offsets[arc], start.offsets[arc + 1]):
            before, after = max(row - 1, 0), min(row + 1, len(strikes) - 1)
            changed = news[before] | news[row] | news[after]
            if changed and count:
                out.changed[count - 1] = True
            arrived = (strikes[before] | strikes[row] | strikes[after]) == 0
            home = min(strikes[before], strikes[row], strikes[after]) == _HOME
            if passage.is_new[row] if arrived else passage.is_old[row] or not home:
                solution.xy[count, 0], solution.xy[count, 1] = to[row, 0], to[row, 1]
                solution.slot[count], solution.along[count] = start.slot[row], start.along[row]
                out.rows[count], out.changed[count], count = row, changed, count + 1
        solution.offsets[arc + 1] = count
    return count


class _Retreat:
    """Where the vertices of a passage stand, after each has been sent back as often as it was blamed."""

    def __init__(self, passage: _Passage, arcs: Arcs) -> None:
        self._passage, self._old = passage, np.flatnonzero(passage.is_old)
        self._nodes = np.flatnonzero(arcs.at_nodes() & moved(arcs.xy, passage.to))
        self._junction = np.unique(arcs.place[self._nodes], return_inverse=True)[1]
        room = len(passage.to)
        self.to, self.strikes, self._seen = passage.to.copy(), np.zeros(room, np.int8), np.full(room, -1, np.int8)
        self._out = _Reached(Solution.blank(passage.start, room), np.empty(room, np.int64), np.empty(room, bool))

    def reached(self) -> _Reached:
        """The solution so far, and what has changed in it since the last call. The next call overwrites it."""
        passage, out, news, self._seen = self._passage, self._out, self.strikes > self._seen, self.strikes
        if passage.is_old is passage.is_new:
            return _Reached(passage.start._replace(xy=self.to), np.arange(len(news)), news | np.roll(news, -1))
        count = _list_reached(passage, self.to, self.strikes, news, out)
        return _Reached(out.solution.first(count), out.rows[:count], out.changed[:count])

    def send_back(self, blamed: np.ndarray, home: np.ndarray | None = None) -> np.ndarray:
        """Send the `blamed` back a step, and others all the way `home`. Returns which vertices this changed."""
        (start, goal, is_old, _), rows, strikes = self._passage, np.flatnonzero(blamed), self.strikes.copy()
        strikes[rows] = np.minimum(strikes[rows] + 1, _HOME)
        if home is not None:
            strikes[home] = _HOME
        # A point that is at fault though it is on its chord is so because the chord was bent.
        for chord in np.unique(self._old.searchsorted(rows[(self.strikes[rows] == _HOME) & ~is_old[rows]])).tolist():
            strikes[self._old[chord - 1] : self._old[chord] + 1] = _HOME
        of_junction = np.zeros(len(self._nodes), np.int8)  # All arcs at a node take it equally far.
        np.maximum.at(of_junction, self._junction, strikes[self._nodes])
        strikes[self._nodes] = of_junction[self._junction]
        news, self.strikes = strikes > self.strikes, strikes
        rows = np.flatnonzero(news)
        self.to[rows] = start.xy[rows] + _SHARES[strikes[rows], None] * (goal[rows] - start.xy[rows])
        return news


def travel(source: Arcs, old: Solution, new: Solution, limits: Limits, workers: Workers) -> Solution:
    """As much of the `new` solution as can be reached from the guarded chords `old`."""
    passage = _between(old, new)
    arcs = passage.start.as_arcs(source)
    guard, retreat = MotionGuard(arcs, passage.to, 0.0, limits.group, workers), _Retreat(passage, arcs)
    blamed = guard.collisions(retreat.to)
    while True:
        while blamed.any() and (news := retreat.send_back(blamed)).any():
            blamed = guard.collisions(retreat.to, news)
        (solution, rows, changed), (blamed, home) = retreat.reached(), np.zeros((2, len(blamed)), bool)
        blamed[rows[beyond_bound(source, solution, changed, limits.bound, workers)]] = True
        if limits.fence is not None:
            home |= limits.fence(arcs.xy, retreat.to, arcs.last)
        news = retreat.send_back(blamed, home)
        if limits.veto is not None and not news.any():
            news = retreat.send_back(blamed, limits.veto(solution).repeat(np.diff(arcs.offsets)))
        if not news.any():
            return solution
        blamed = guard.collisions(retreat.to, news)
