"""Put vertices back until no shortcut changes the topology or breaks its bound.

A shortcut can make a crossing, or move something to its other side, only if a kept vertex lies in the area between
it and the stretch that it replaces, or if another shortcut joins the same two places. Each round judges all
shortcuts against the same kept vertices, so the result depends on neither the order of the arcs nor the threads.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import arc_of
from ..geometry.ground import TIE, Ground, scale_at, squared_distance
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from .arcs import Arcs
from .boxtree import (
    FIRST,
    FUZZ,
    LAST,
    Probe,
    Tree,
    begin,
    box_probe,
    gather,
    holds,
    new_stack,
    next_leaf,
    probe_of,
    widened,
)
from .indexing import for_vertices, of_slots
from .predicates import precedes, side

#: Verdicts other than a slot to restore. A WATCHED shortcut is sound now, but passes vertices that may come back.
_CLEAR, _WATCHED = -1, -2
#: A shortcut keeps this share of its own deviation clear of other vertices, so that reprojection cannot cross them.
CLEARANCE = 0.01
#: Near-ties go to the first candidate, whatever the rounding in these units.
_TIE = 1 + TIE
#: An offender's depth is rounded to this many levels: enough to tell them apart, and no simple fraction ends one.
_DEPTH_LEVELS = 1021.3
#: A shortcut that would need more side tests than this for each vertex that it drops is split untested.
_CROWD = 256
#: With more kept vertices than this around it, a faulty shortcut is simply split at its farthest vertex.
_FEW = 32
#: Shortcuts that start within this many slots share a search of the index.
_TOGETHER = 32


class Bound(NamedTuple):
    """How far each arc may move, measured on `ground`. Without distances there is no bound."""

    distance: np.ndarray
    ground: Ground


@inner
def farthest(xy: np.ndarray, i: int, j: int, ends: tuple[float, ...], ground: Ground) -> tuple[int, float]:
    """The slot between i and j that is farthest from the segment `ends`, and its squared distance."""
    ax, ay, bx, by = ends
    slot, most, chosen = i + 1, 0.0, 0.0
    for k in range(i + 1, j):
        kx, ky = scale_at(ground, xy[k, 1])
        distance = squared_distance((xy[k, 0] - ax) * kx, (xy[k, 1] - ay) * ky, (bx - ax) * kx, (by - ay) * ky)
        most = max(most, distance)
        if distance > chosen * _TIE:
            slot, chosen = k, distance
    return slot, most


@inner
def _swept(xy: np.ndarray, i: int, j: int, x: float, y: float) -> bool:
    """Whether the stretch from i to j, closed by its shortcut, winds around the point."""
    winding, ax, ay = 0, xy[j, 0], xy[j, 1]
    for k in range(i, j + 1):
        bx, by = xy[k, 0], xy[k, 1]
        if (ay <= y) != (by <= y):
            turn = side(ax, ay, bx, by, x, y)
            if turn == 0:
                return True
            if (turn > 0) == (by > ay):
                winding += turn
        ax, ay = bx, by
    return winding != 0


@inner
def _has_twin(arcs: Arcs, keep: np.ndarray, i: int, j: int, slot: int, far: int) -> bool:
    """Whether an edge from `slot` also ends at `far`, and has the better claim: it drops fewer vertices."""
    xy = arcs.xy
    for step in (1, -1):
        if (slot == 0 and step < 0) or arcs.last[slot if step > 0 else slot - 1]:
            continue
        other = slot + step
        while not keep[other]:
            other += step
        if xy[other, 0] == xy[far, 0] and xy[other, 1] == xy[far, 1]:
            span, rival = abs(other - slot), min(slot, other) + 1
            if span < j - i or (span == j - i and precedes(xy[rival, 0], xy[rival, 1], xy[i + 1, 0], xy[i + 1, 1])):
                return True
    return False


@inner
def _mend(xy: np.ndarray, i: int, j: int, p: Probe, x: float, y: float) -> int:
    """The dropped vertex nearest to the offending point, among those that pass it on the outside."""
    depth = p.dx * (y - p.ay) - p.dy * (x - p.ax)
    level = abs(depth) < TIE * (p.high - p.low)
    slot, nearest = (i + j) // 2, math.inf
    for k in range(i + 1, j):
        across = p.dx * (xy[k, 1] - p.ay) - p.dy * (xy[k, 0] - p.ax)
        distance = (xy[k, 0] - x) * (xy[k, 0] - x) + (xy[k, 1] - y) * (xy[k, 1] - y)
        if (level or across / depth * _TIE >= 1.0) and distance * _TIE < nearest:
            slot, nearest = k, distance
    return slot


@inlined
def _grazes(p: Probe, x: float, y: float, across: float, room: float) -> bool:
    """Whether the point lies in a thin lens around the shortcut."""
    along = (p.dx * (x - p.ax) + p.dy * (y - p.ay)) / (p.dx * p.dx + p.dy * p.dy)
    rounding = FUZZ / 2 * (abs(p.ax) + abs(p.ay) + abs(p.dx) + abs(p.dy)) * (abs(p.dx) + abs(p.dy))
    return 0.0 <= along <= 1.0 and abs(across) <= 4.0 * along * (1.0 - along) * room + rounding


@inlined
def _judge(
    arcs: Arcs,
    tree: Tree,
    keep: np.ndarray,
    bound: Bound,
    arc: int,
    i: int,
    j: int,
    around: Probe,
    gathered: int,
    stack: np.ndarray,
) -> int:
    xy = arcs.xy
    ends = xy[i, 0], xy[i, 1], xy[j, 0], xy[j, 1]
    p = probe_of(xy, i, j)
    length = math.sqrt(p.dx * p.dx + p.dy * p.dy)
    split = length == 0.0
    if len(bound.distance) and not split:
        split = math.sqrt(farthest(xy, i, j, ends, bound.ground)[1]) > bound.distance[arc]
    room = CLEARANCE * max(p.high, -p.low)
    p = widened(p, room / length if length else 0.0)
    group = tree.group[arc]
    end, verdict, tests = tree.group_start[group + 1], _CLEAR, 0
    top = begin(tree, p, gathered if holds(around, p) else -1, stack)
    worst, worst_x, worst_y = -1, 0.0, 0.0
    while not split:
        leaf, top = next_leaf(tree, p, group, end, stack, top)
        if leaf < 0:
            break
        first, last = tree.link[leaf, FIRST], tree.link[leaf, LAST]
        for slot in range(max(first, j + 1) if i <= first <= j else first, i if i <= last <= j else last + 1):
            x, y = xy[slot, 0], xy[slot, 1]
            across = p.dx * (y - p.ay) - p.dy * (x - p.ax)
            inside = (x >= p.x0) & (x <= p.x1) & (y >= p.y0) & (y <= p.y1) & (across >= p.low) & (across <= p.high)
            if not inside or i <= slot <= j:
                continue
            if not keep[slot]:
                verdict = _WATCHED
            elif (x == ends[0] and y == ends[1]) or (x == ends[2] and y == ends[3]):
                split |= _has_twin(arcs, keep, i, j, slot, j if x == ends[0] and y == ends[1] else i)
            else:
                tests += 1
                # The deepest offender counts.
                depth = int(abs(across) / (p.high - p.low) * _DEPTH_LEVELS) if p.high > p.low else 0
                deeper = depth > worst or (depth == worst and precedes(x, y, worst_x, worst_y))
                if deeper and (_grazes(p, x, y, across, room) or _swept(xy, i, j, x, y)):
                    worst, worst_x, worst_y = depth, x, y
                split |= (tests > _FEW and worst >= 0) or (tests > _CROWD and j - i > _CROWD)
    if split:
        margin = (j - i) // 16 if j - i > _CROWD else 0  # Splits near the ends would make a long run quadratic.
        return farthest(xy, i + margin, j - margin, ends, bound.ground)[0]
    return _mend(xy, i, j, p, worst_x, worst_y) if worst >= 0 else verdict


@kernel
def _judge_all(
    arcs: Arcs,
    tree: Tree,
    keep: np.ndarray,
    bound: Bound,
    starts: np.ndarray,
    out: np.ndarray,
    stack: np.ndarray,
    start: int,
    stop: int,
) -> None:
    arc, around, gathered, until = 0, box_probe(0.0, 0.0, 0.0, 0.0), -1, start
    for n in range(start, stop):
        i = starts[n]
        j = i + 1
        while not keep[j]:
            j += 1
        arc = arc_of(arcs.offsets, i, arc)
        if n == until:  # The next few shortcuts of a path lie close together, and share one search.
            last, far = arc, j
            while until < stop and starts[until] < i + _TOGETHER:
                last = arc_of(arcs.offsets, starts[until], last)
                if arcs.path[last] != arcs.path[arc]:
                    break
                until, far = until + 1, max(far, starts[until] + 1)
            while not keep[far]:
                far += 1
            p, group, gathered = probe_of(arcs.xy, i, far), tree.group[arc], -1
            around = widened(box_probe(p.x0, p.y0, p.x1, p.y1), CLEARANCE * (p.x1 - p.x0 + p.y1 - p.y0))
            if until - n > 2:
                gathered = gather(tree, around, group, tree.group_start[group + 1], stack)
        out[n] = _judge(arcs, tree, keep, bound, arc, i, j, around, gathered, stack) if j > i + 1 else _CLEAR


def shortcuts(keep: np.ndarray) -> np.ndarray:
    """The kept slots after which something is dropped."""
    return (keep[:-1] > keep[1:]).nonzero()[0]


class Guard:
    """Mends `keep` in place. It remembers what it has cleared, so asking again after adding vertices is cheap.

    Each of `rules` is given a selection, and returns the further slots that it needs.
    """

    def __init__(
        self, arcs: Arcs, tree: Tree, bound: Bound, rules: Sequence[Callable[..., np.ndarray]], workers: Workers
    ) -> None:
        self._rules = rules
        self._arcs, self._tree, self._bound, self._workers = (
            arcs,
            for_vertices(tree, arcs, workers),
            bound,
            workers,
        )
        #: The last selections that were sound, each with its watched shortcuts.
        self._sound: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=4)
        self.restored = np.zeros(len(arcs.xy), bool)

    def _judge(self, tree: Tree, keep: np.ndarray, bound: Bound, starts: np.ndarray) -> np.ndarray:
        verdicts = np.empty(len(starts), np.int64)
        arguments = self._arcs, tree, keep, bound, starts, verdicts
        self._workers.run(_judge_all, len(starts), *arguments, scratch=new_stack, weight=16)
        return verdicts

    def _since(self, keep: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The new shortcuts, the watched ones and the new vertices, since the last sound selection within `keep`."""
        for sound, watched in reversed(self._sound):
            if not (sound > keep).any():
                kept = keep.nonzero()[0]
                new = ~sound[kept]
                starts = kept[new | np.roll(new, -1)]
                return starts, watched[~np.isin(watched, starts)], kept[new]
        self.restored &= keep
        return shortcuts(keep), np.empty(0, np.int64), np.empty(0, np.int64)

    def settle(self, keep: np.ndarray) -> None:
        self._clear(keep)
        while len(slots := np.concatenate([np.empty(0, np.int64), *(rule(keep) for rule in self._rules)])):
            keep[slots] = self.restored[slots] = True
            self._clear(keep)
            del self._sound[-2]  # It was only a stage on the way.

    def _clear(self, keep: np.ndarray) -> None:
        starts, watched, new = self._since(keep)
        while len(starts):
            verdicts = self._judge(self._tree, keep, self._bound, starts)
            if len(watched):  # Only a new vertex can spoil these.
                news = of_slots(self._tree, self._arcs, new, self._workers)
                later = self._judge(news, keep, self._bound._replace(distance=np.empty(0)), watched)
                starts, verdicts = np.append(starts, watched), np.append(verdicts, np.where(later < 0, _WATCHED, later))
            faulty = verdicts >= 0
            watched, new = starts[verdicts == _WATCHED], verdicts[faulty]
            watched.sort(kind="stable")
            keep[new] = self.restored[new] = True
            starts = np.sort(np.append(starts[faulty], new)) if len(new) else new
        self._sound.append((keep.copy(), watched))
