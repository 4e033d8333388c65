"""The shortest description of each span between fixed vertices: a shortest path over the allowed shortcuts.

From each vertex a scan goes forward, adding up the moments that give any shortcut's squared error, and narrowing
the wedge of directions that pass close enough to every vertex so far. It ends when the wedge is empty. That is
exact, but quadratic on a straight run, so a scan also ends after a number of candidates. Where that limit may have
mattered, the survivors compete again, still judged against every source vertex, until nothing more is dropped.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..geometry.ground import squared_distance
from ..runtime.compiler import inlined, inner, kernel
from ..runtime.workers import Workers
from ..topology.arcs import arc_of
from .spans import (
    BACK,
    BEST,
    COUNT,
    FREE,
    PRICE,
    PROFILE,
    RANK,
    REACH,
    SPAN,
    WEIGHT,
    WORST_PRICES,
    Goal,
    X,
    Y,
    add_edge,
    cut_spans,
    for_arc,
    kind_at,
    lay_out,
    logs_between,
    noise_share,
    over_spans,
    scale_of,
    segment_bits,
    spans_between,
    squared_error,
)
from .thinning import thinned

#: Candidates in one scan, for FREE, LATTICE, PROFILE, PRICE and COUNT.
LOOKAHEAD = (16, 48, 32, 24, 192)
_LATER_LOOKAHEAD = 16
#: A later candidate must win by this much, so that rounding cannot break the many exact ties of a staircase.
_TIE = 1e-5

#: The table of shortcuts. One is in _DOUBT if a vertex that it drops lies farther out than its end.
_FROM, _TO, _RADIUS, _SQUARES, _WEIGHT, _LOGS, _DOUBT = range(7)
_BATCH = 256
#: Masking an index with this tells the compiler that it does not count from the end.
_INDEX = 0x7FFFFFFF


@inner
def _falls_short(goal: Goal, kind: int, work: np.ndarray, i: int, j: int) -> bool:
    """Whether a vertex lies too far beyond the shortcut's end. The wedge only knows its direction."""
    kx, ky = scale_of(goal, kind, work, i)
    dx, dy = (work[j, X] - work[i, X]) * kx, (work[j, Y] - work[i, Y]) * ky
    for k in range(j - 1, i, -1):
        distance = squared_distance((work[k, X] - work[i, X]) * kx, (work[k, Y] - work[i, Y]) * ky, dx, dy)
        if distance > work[k, REACH] * work[k, REACH]:
            return True
    return False


@inlined
def _scan(goal: Goal, kind: int, work: np.ndarray, i: int, end: int, lookahead: int, found: np.ndarray, n: int) -> int:
    """List the shortcuts from row i that the wedge allows in `found`, from column `n` on. Returns the next column."""
    following = i + 1
    while work[following, RANK] < 0.0:
        following += 1
    ax, ay, (kx, ky) = work[i, X], work[i, Y], scale_of(goal, kind, work, i)
    xx, xy, yx, yy = kx, 0.0, 0.0, ky
    if following > i + 1:
        # Along a long straight run the moments would cancel to rounding noise, unless it lies on the axis.
        ux, uy = (work[following, X] - ax) * kx, (work[following, Y] - ay) * ky
        length = math.sqrt(ux * ux + uy * uy)
        if length > 0.0:
            xx, xy, yx, yy = kx * ux / length, ky * uy / length, -kx * uy / length, ky * ux / length
    sxx = sxy = syy = weight = px = py = farthest = 0.0
    lx = ly = rx = ry = 0.0  # The wedge's left and right sides. Zero while it is still the full circle.
    final, worst = work[i, RANK] + lookahead, WORST_PRICES * goal.price if kind == PRICE else math.inf
    for j in range((i & _INDEX) + 1, end + 1):
        x, y = (work[j, X] - ax) * xx + (work[j, Y] - ay) * xy, (work[j, X] - ax) * yx + (work[j, Y] - ay) * yy
        radius, weight = x * x + y * y, weight + work[j, WEIGHT]
        if kind in (FREE, PROFILE):
            sxx, sxy, syy = sxx + px * px, sxy + 2.0 * px * py, syy + py * py
        else:
            sxx, sxy, syy = add_edge(sxx, sxy, syy, px, py, x, y, work[j, WEIGHT])
        px, py, n, squares = x, y, n & _INDEX, squared_error(sxx, sxy, syy, x, y)
        found[_FROM, n], found[_TO, n], found[_RADIUS, n], found[_SQUARES, n] = i, j, radius, squares
        found[_WEIGHT, n], found[_LOGS, n] = weight, logs_between(kind, work, i, j)
        found[_DOUBT, n] = (radius < farthest) & (j > following)
        apart = radius > 1e-6 * weight * weight  # A ring may close only to within rounding.
        inside = (rx * y >= ry * x) & (x * ly >= y * lx) & apart & (work[j, RANK] >= 0.0)
        n += inside | (j == following)

        reach = work[j, REACH]
        narrows, along = radius > reach * reach, math.sqrt(max(radius - reach * reach, 0.0))
        left_x, left_y = x * along - y * reach, y * along + x * reach
        right_x, right_y = x * along + y * reach, y * along - x * reach
        new_left, new_right = left_x * ly >= left_y * lx, rx * right_y >= ry * right_x
        overlaps = (new_left & (rx * left_y >= ry * left_x)) | ((not new_left) & (right_x * ly >= right_y * lx))
        closed = (narrows & (not overlaps)) | (work[j, RANK] >= final) | ((kind == PRICE) and (squares > worst))
        if closed & (j >= following):
            break
        farthest = max(farthest, radius * narrows)
        lx, ly = left_x if new_left & narrows else lx, left_y if new_left & narrows else ly
        rx, ry = right_x if new_right & narrows else rx, right_y if new_right & narrows else ry
    return n


@inner
def _relax(goal: Goal, kind: int, share: float, work: np.ndarray, found: np.ndarray, count: int) -> None:
    """Price the listed shortcuts, all at once so that it runs on the vector unit, and let each try to win its end."""
    tie = _TIE * goal.price if kind == PRICE else 1e-9 if kind == COUNT else _TIE
    if kind == FREE:
        for n in range(count):
            edges = found[_TO, n] - found[_FROM, n]
            model, noise = segment_bits(FREE, edges, 0.0, found[_SQUARES, n], edges, found[_LOGS, n], share)
            found[_SQUARES, n] = model + noise
    elif kind == COUNT:  # Among equal counts, the least error.
        for n in range(count):
            most = found[_SQUARES, n] + found[_WEIGHT, n] * work[0, REACH] ** 2 + 1e-300
            found[_SQUARES, n] = 1.0 + found[_SQUARES, n] / most / (2 * SPAN)
    elif kind != PRICE:
        for n in range(count):
            edges, radius, squares = found[_TO, n] - found[_FROM, n], found[_RADIUS, n], found[_SQUARES, n]
            model, noise = segment_bits(kind, edges, radius, squares, found[_WEIGHT, n], found[_LOGS, n], share)
            found[_SQUARES, n] = model + noise
    for n in range(count):
        i, j = int(found[_FROM, n]) & _INDEX, int(found[_TO, n]) & _INDEX
        cost, best, back = work[i, BEST] + goal.price + found[_SQUARES, n], work[j, BEST], work[j, BACK]
        if found[_DOUBT, n] > 0.0 and cost < best and _falls_short(goal, kind, work, i, j):
            continue
        better = cost < best - tie
        work[j, BEST], work[j, BACK] = min(cost, best), back + better * (i - back)


class _Pass(NamedTuple):
    spans: np.ndarray
    #: The candidates, and then the winners.
    keep: np.ndarray
    #: Starts of winning segments so long that the lookahead may have cut them short.
    cramped: np.ndarray
    first: bool


@kernel
def _search(goal: Goal, run: _Pass, work: np.ndarray, found: np.ndarray, start: int, stop: int) -> None:
    arc = 0
    for span in range(start, stop):
        first, last = run.spans[span, 0], run.spans[span, 1]
        kind, end, rank = kind_at(goal, first), last - first, 0
        lookahead = LOOKAHEAD[kind] if run.first else _LATER_LOOKAHEAD
        arc = arc_of(goal.offsets, first, arc)
        goal = for_arc(goal, arc)
        lay_out(goal, kind, arc, first, last, work)
        for k in range(end + 1):
            work[k, BEST], work[k, BACK], work[k, RANK] = math.inf, 0.0, rank if run.keep[first + k] else -1
            rank += run.keep[first + k]
        work[0, BEST], count = 0.0, 0
        for i in range(end):
            if work[i, RANK] >= 0.0 and kind == FREE:  # The commonest case gets a copy of the loop without the others.
                count = _scan(goal, FREE, work, i, end, lookahead, found, count)
            elif work[i, RANK] >= 0.0:
                count = _scan(goal, kind, work, i, end, lookahead, found, count)
            if count >= _BATCH or i == end - 1:
                _relax(goal, kind, noise_share(goal, arc), work, found, count)
                count = 0
        while end > 0:
            i = int(work[end, BACK])
            for k in range(i + 1, end):
                run.keep[first + k] = False
            run.cramped[first + i] = 2 * (work[end, RANK] - work[i, RANK]) >= lookahead
            end = i


def _search_chunk(goal: Goal, run: _Pass, work: np.ndarray, start: int, stop: int) -> None:
    _search(goal, run, work, np.empty((7, _BATCH + max(LOOKAHEAD) + 8)), start, stop)


def _spans_among(kept: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The spans between those of the slots `kept` that are `stops`, and the cuts that they needed."""
    spans, cuts = cut_spans(spans_between(stops.nonzero()[0]), SPAN)
    return kept[spans], kept[cuts]


def search(goal: Goal, fixed: np.ndarray, workers: Workers, among: np.ndarray | None = None) -> np.ndarray:
    """Which slots to keep. `fixed` includes the ends of the arcs.

    With `among`, only those slots compete, and the segment between two neighbours among them is always allowed.
    """
    if among is None and goal.kind == COUNT:
        among = thinned(goal, fixed, workers)
    if among is None:
        keep, (spans, cuts) = np.ones(len(fixed), bool), cut_spans(spans_between(fixed.nonzero()[0]), SPAN)
    else:
        keep = among | fixed
        spans, cuts = _spans_among(keep.nonzero()[0], fixed[keep])
    cramped, count, first = np.zeros(len(fixed), bool), int(np.count_nonzero(keep)), True
    while len(spans):
        over_spans(_search_chunk, spans, workers, goal, _Pass(spans, keep, cramped, first))
        cramped[cuts] = True
        if not np.count_nonzero(cramped):
            break
        kept = keep.nonzero()[0]
        if len(kept) == count:
            break
        # Reopen each cramped segment together with two or three on either side.
        loose = np.convolve(cramped[kept], np.ones(6, bool))[2 : len(kept) + 2]
        (spans, cuts), count, first = _spans_among(kept, ~loose | fixed[kept]), len(kept), False
        cramped[:] = False
    return keep
