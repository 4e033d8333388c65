"""The cheapest chords for each span between fixed vertices: a shortest path over the allowed shortcuts.

From each vertex a scan goes forward, adding up the moments that give any shortcut's squared error, and narrowing
the wedge of directions that pass close enough to every vertex so far. It ends when the wedge is empty. That is
exact, but quadratic on a straight run, so a scan also ends after a number of candidates. Where that limit may have
mattered, the survivors compete again, still judged against every source vertex, until nothing more is dropped.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import arc_of
from ..geometry.ground import squared_distance
from ..geometry.spans import LONGEST_SPAN, Lines, cut_spans, over_spans, spans_between
from ..noise.exact import Exact
from ..noise.model import REACH, WEIGHT, Noise, X, Y, by_noise, new_span, squared_error
from ..runtime.compiler import AS_INDEX, inlined, inner, kernel
from ..runtime.workers import Workers
from .objectives import Objective, Shortcut, Terms

_LATER_LOOKAHEAD = 16
#: A cramped segment is reopened together with two or three on either side.
_REOPENED = np.arange(-2, 4)[:, None]
#: Ends that are closer than this share of the stretch's length, squared, are one point: a ring may close only to
#: within rounding.
_CLOSED = 1e-6

#: The columns of the shortest paths, with a row for each vertex: the least cost up to it, the vertex before it on that
#: path, and its number among the candidates, or -1.
_LEAST, _BEFORE, _RANK = range(3)
#: The rows of the shortcuts that were found. One is in _DOUBT if a vertex that it drops lies farther out than its end.
_FROM, _TO, _RADIUS, _SQUARES, _WEIGHT, _EVIDENCE, _DOUBT, _COST = range(8)
#: Shortcuts are priced this many at a time, so that the vector unit can do it.
_BATCH = 256


class _Work(NamedTuple):
    span: np.ndarray
    paths: np.ndarray
    found: np.ndarray


def _new_work(lookahead: int, rows: int) -> _Work:
    return _Work(new_span(rows), np.empty((rows, _RANK + 1)), np.empty((_COST + 1, _BATCH + lookahead + 8)))


@inner
def _falls_short(noise: Noise, span: np.ndarray, i: int, j: int) -> bool:
    """Whether a vertex lies too far beyond the shortcut's end. The wedge only knows its direction."""
    kx, ky = noise.scale_near(span, i)
    dx, dy = (span[j, X] - span[i, X]) * kx, (span[j, Y] - span[i, Y]) * ky
    for k in range(j - 1, i, -1):
        distance = squared_distance((span[k, X] - span[i, X]) * kx, (span[k, Y] - span[i, Y]) * ky, dx, dy)
        if distance > span[k, REACH] * span[k, REACH]:
            return True
    return False


@inlined
def _scan(noise: Noise, worst: float, work: _Work, i: int, end: int, lookahead: int, n: int) -> int:
    """List the shortcuts from row i that the wedge allows, from column `n` on. Returns the next column."""
    (span, paths, found), following = work, i + 1
    while paths[following, _RANK] < 0.0:
        following += 1
    ax, ay, (kx, ky) = span[i, X], span[i, Y], noise.scale_near(span, i)
    xx, xy, yx, yy = kx, 0.0, 0.0, ky
    if following > i + 1:
        # Along a long straight run the moments would cancel to rounding noise, unless it lies on the axis.
        ux, uy = (span[following, X] - ax) * kx, (span[following, Y] - ay) * ky
        length = math.sqrt(ux * ux + uy * uy)
        if length > 0.0:
            xx, xy, yx, yy = kx * ux / length, ky * uy / length, -kx * uy / length, ky * ux / length
    sums, final = (0.0, 0.0, 0.0), paths[i, _RANK] + lookahead
    weight = px = py = farthest = 0.0
    lx = ly = rx = ry = 0.0  # The wedge's left and right sides. Zero while it is still the full circle.
    for j in range((i & AS_INDEX) + 1, end + 1):
        x, y = (span[j, X] - ax) * xx + (span[j, Y] - ay) * xy, (span[j, X] - ax) * yx + (span[j, Y] - ay) * yy
        radius, weight = x * x + y * y, weight + span[j, WEIGHT]
        sums = noise.add_samples(sums, px, py, x, y, span[j, WEIGHT])
        px, py, n, squares = x, y, n & AS_INDEX, squared_error(sums, x, y)
        found[_FROM, n], found[_TO, n], found[_RADIUS, n], found[_SQUARES, n] = i, j, radius, squares
        found[_WEIGHT, n], found[_EVIDENCE, n] = weight, noise.evidence_between(span, i, j)
        found[_DOUBT, n] = (radius < farthest) & (j > following)
        apart = radius > _CLOSED * weight * weight
        inside = (rx * y >= ry * x) & (x * ly >= y * lx) & apart & (paths[j, _RANK] >= 0.0)
        n += inside | (j == following)

        reach = span[j, REACH]
        narrows, along = radius > reach * reach, math.sqrt(max(radius - reach * reach, 0.0))
        left_x, left_y = x * along - y * reach, y * along + x * reach
        right_x, right_y = x * along + y * reach, y * along - x * reach
        new_left, new_right = left_x * ly >= left_y * lx, rx * right_y >= ry * right_x
        overlaps = (new_left & (rx * left_y >= ry * left_x)) | ((not new_left) & (right_x * ly >= right_y * lx))
        closed = (narrows & (not overlaps)) | (paths[j, _RANK] >= final) | (squares > worst)
        if closed & (j >= following):
            break
        farthest = max(farthest, radius * narrows)
        lx, ly = left_x if new_left & narrows else lx, left_y if new_left & narrows else ly
        rx, ry = right_x if new_right & narrows else rx, right_y if new_right & narrows else ry
    return n


@inlined
def _price(objective: Objective, noise: Noise, arc_size: int, bound: float, found: np.ndarray, count: int) -> None:
    for n in range(count):
        edges = found[_TO, n] - found[_FROM, n]
        shortcut = Shortcut(edges, found[_RADIUS, n], found[_SQUARES, n], found[_WEIGHT, n], found[_EVIDENCE, n])
        found[_COST, n] = objective.cost_of(shortcut, noise, arc_size, bound)


@inlined
def _relax(noise: Noise, terms: Terms, work: _Work, count: int) -> None:
    """Let each listed shortcut try to win its end."""
    span, paths, found = work
    for n in range(count):
        i, j = int(found[_FROM, n]) & AS_INDEX, int(found[_TO, n]) & AS_INDEX
        cost, least, before = paths[i, _LEAST] + terms.price + found[_COST, n], paths[j, _LEAST], paths[j, _BEFORE]
        if found[_DOUBT, n] > 0.0 and cost < least and _falls_short(noise, span, i, j):
            continue
        better = cost < least - terms.tie
        paths[j, _LEAST], paths[j, _BEFORE] = min(cost, least), before + better * (i - before)


class _Pass(NamedTuple):
    spans: np.ndarray
    lookahead: int
    #: The candidates, and then the winners.
    keep: np.ndarray
    #: Starts of winning segments so long that the lookahead may have cut them short.
    cramped: np.ndarray


@kernel
def _search(lines: Lines, objective: Objective, noise: Noise, run: _Pass, work: _Work, start: int, stop: int) -> None:
    arc, paths = 0, work.paths
    for number in range(start, stop):
        first, last = run.spans[number, 0], run.spans[number, 1]
        arc, end, rank = arc_of(lines.offsets, first, arc), last - first, 0
        terms, bound = objective.terms_on(arc), lines.bound[arc] if len(lines.bound) else math.inf
        noise.lay_out(lines, first, last, min(terms.reach, bound), work.span)
        for k in range(end + 1):
            paths[k, _LEAST], paths[k, _BEFORE], paths[k, _RANK] = math.inf, 0.0, rank if run.keep[first + k] else -1
            rank += run.keep[first + k]
        paths[0, _LEAST], count = 0.0, 0
        for i in range(end):
            if paths[i, _RANK] >= 0.0:
                count = _scan(noise, terms.worst, work, i, end, run.lookahead, count)
            if count >= _BATCH or i == end - 1:
                _price(objective, noise, lines.offsets[arc + 1] - lines.offsets[arc], bound, work.found, count)
                _relax(noise, terms, work, count)
                count = 0
        while end > 0:
            i = int(paths[end, _BEFORE])
            for k in range(i + 1, end):
                run.keep[first + k] = False
            run.cramped[first + i] = 2 * (paths[end, _RANK] - paths[i, _RANK]) >= run.lookahead
            end = i


def _spans_among(kept: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The spans between those of the slots `kept` that are `stops`, and the cuts that they needed."""
    spans, cuts = cut_spans(spans_between(stops.nonzero()[0]), LONGEST_SPAN)
    return kept[spans], kept[cuts]


def search(
    lines: Lines,
    objective: Objective,
    fixed: np.ndarray,
    workers: Workers,
    *,
    noises: Sequence[Noise] = (),
    among: np.ndarray | None = None,
) -> np.ndarray:
    """Which slots to keep. `fixed` includes the ends of the lines, and the slots at which the noise changes.

    Without `noises`, the source is taken as exact. With `among`, only those slots compete, and the segment between
    two neighbours among them is always allowed.
    """
    if among is None:
        keep, (spans, cuts) = np.ones(len(fixed), bool), cut_spans(spans_between(fixed.nonzero()[0]), LONGEST_SPAN)
    else:
        keep = among | fixed
        spans, cuts = _spans_among(keep.nonzero()[0], fixed[keep])
    cramped, count, first = np.zeros(len(fixed), bool), int(np.count_nonzero(keep)), True
    while len(spans):
        for noise, own in by_noise(noises or [Exact(lines.ground)], spans):
            run = _Pass(own, objective.lookahead_with(noise) if first else _LATER_LOOKAHEAD, keep, cramped)
            over_spans(_search, own, partial(_new_work, run.lookahead), workers, lines, objective, noise, run)
        cramped[cuts] = True
        if not np.count_nonzero(cramped):
            break
        kept = keep.nonzero()[0]
        if len(kept) == count:
            break
        loose = np.zeros(len(kept), bool)
        loose[(cramped[kept].nonzero()[0] + _REOPENED).clip(0, len(kept) - 1)] = True
        (spans, cuts), count, first = _spans_among(kept, ~loose | fixed[kept]), len(kept), False
        cramped[:] = False
    return keep
