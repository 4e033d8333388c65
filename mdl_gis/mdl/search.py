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

from ..compiler import inlined, inner, kernel
from ..geometry.ground import Ground, scale_at, squared_distance
from ..topology.arcs import arc_of
from ..workers import Workers
from . import codes

#: What is minimized. BITS is FREE or LATTICE, as each span's edges say; PROFILE is LATTICE on samples of Z or M;
#: PRICE is squared error and a price per vertex; COUNT is the number of vertices.
FREE, LATTICE, PROFILE, PRICE, COUNT, BITS = range(6)
#: Candidates in one scan, for each of the above.
LOOKAHEAD = (24, 48, 32, 24, 192)
_LATER_LOOKAHEAD = 16
#: Candidates in one span. Longer spans are cut, so that threads share a huge ring, and joined in the next pass.
SPAN = 4096
#: A shortcut whose error passes this many prices would gain by a split, and so would the longer ones after it.
_PRICES = 4.0
#: A later candidate must win by this much, so that rounding cannot break the many exact ties of a staircase.
_TIE = 1e-5

#: The working table, with a row for each vertex of a span. WEIGHT is the edge that arrives. LOGS adds up the steps'
#: logarithms, or on a lattice the corners. RANK numbers the candidates. Row 0 has the noise level's SHARE of bits.
X, Y, KX, KY, REACH, WEIGHT, LOGS, BEST, BACK, RANK, SHARE = range(11)
COLUMNS = 11
#: The table of shortcuts. One is in _DOUBT if a vertex that it drops lies farther out than its end.
_FROM, _TO, _RADIUS, _SQUARES, _WEIGHT, _LOGS, _DOUBT = range(7)
_BATCH = 256
#: Masking an index with this tells the compiler that it does not count from the end.
_INDEX = 0x7FFFFFFF


class Goal(NamedTuple):
    """What to minimize over which lines."""

    kind: int
    #: Where each arc starts in `xy`.
    offsets: np.ndarray
    xy: np.ndarray
    ground: Ground
    #: Each edge's length in pixels, 0 where it is free. May be empty.
    pixels: np.ndarray = np.empty(0, np.float32)
    #: How far each arc may move. May be empty.
    bound: np.ndarray = np.empty(0)
    #: Added for each vertex: the price, or extra bits.
    price: float = 0.0


@inlined
def kind_at(goal: Goal, edge: int) -> int:
    if goal.kind != BITS:
        return goal.kind
    return LATTICE if len(goal.pixels) and goal.pixels[edge] > 0.0 else FREE


@inner
def lay_out(goal: Goal, kind: int, arc: int, first: int, last: int, work: np.ndarray) -> None:
    """Fill `work` with one span in its model's terms: pixels on a lattice, else the map with its local scale."""
    xy, px, py, before = goal.xy, 0.0, 0.0, 0.0
    limit = goal.bound[arc] if len(goal.bound) else math.inf
    work[0, SHARE] = codes.NOISE_LEVEL_BITS / (goal.offsets[arc + 1] - goal.offsets[arc])
    reach = (1.5 * _PRICES * goal.price) ** (1 / 3) if kind == PRICE else math.inf
    for k in range(last - first + 1):
        slot = first + k
        kx, ky = scale_at(goal.ground, xy[slot, 1])
        back = slot - 1 if k else slot
        dx, dy = (xy[slot, 0] - xy[back, 0]) * kx, (xy[slot, 1] - xy[back, 1]) * ky
        step = max(math.sqrt(dx * dx + dy * dy), 1e-150)
        if kind == LATTICE:
            zoom = goal.pixels[back] / step if k else 0.0
            work[k, X], work[k, Y] = (work[k - 1, X] + dx * zoom, work[k - 1, Y] + dy * zoom) if k else (0.0, 0.0)
            work[k, KX], work[k, KY], work[k, WEIGHT] = 1.0, 1.0, step * zoom
            work[k, REACH] = min(codes.LATTICE_REACH, limit * zoom) if k else 0.0
            turns = abs(px * dy - py * dx) > 0.1 * before * step
            work[k, LOGS] = work[k - 1, LOGS] + turns if k else 0.0
            px, py, before = dx, dy, step
            continue
        work[k, X], work[k, Y], work[k, KX], work[k, KY] = xy[slot, 0], xy[slot, 1], kx, ky
        work[k, WEIGHT] = 1.0 if kind == PROFILE else step
        work[k, REACH] = codes.LATTICE_REACH if kind == PROFILE else min(reach, limit)
        if kind == FREE:
            work[k, LOGS] = work[k - 1, LOGS] + codes.lb(step) if k else 0.0
            if k:
                work[k - 1, REACH] = min(work[k - 1, REACH], codes.FREE_REACH * math.sqrt(before * step))
            before = step


@inlined
def add_edge(
    sxx: float, sxy: float, syy: float, px: float, py: float, x: float, y: float, weight: float
) -> tuple[float, float, float]:
    """Add the integrals of xx, 2xy and yy along the edge from p."""
    weight *= 1 / 3
    sxy += weight * (px * (2.0 * py + y) + x * (2.0 * y + py))
    return sxx + weight * (px * (px + x) + x * x), sxy, syy + weight * (py * (py + y) + y * y)


@inlined
def squared_error(sxx: float, sxy: float, syy: float, x: float, y: float) -> float:
    """The summed squared offsets from the line through the origin and (x, y), or from the origin if that is all."""
    radius = x * x + y * y
    return max(sxx * y * y - sxy * x * y + syy * x * x, 0.0) / max(radius, 1e-300) + (sxx + syy) * (radius == 0.0)


@inlined
def segment_bits(
    kind: int, edges: float, radius: float, squares: float, weight: float, logs: float, share: float
) -> tuple[float, float]:
    """A segment's model and noise bits, from its squared length and offsets and its edges' WEIGHT and LOGS."""
    if kind == FREE:
        offset = codes.offset_bits(squares / max(edges - 1.0, 1.0), logs / edges)
        # Within a cell the exact model wins: nothing is left to code, so no noise level either.
        model = codes.free_model_bits(edges - 1.0) + (share if (offset > 0.0) & (edges > 1.0) else 0.0)
        return model, (edges - 1.0) * (codes.STEP_BITS + max(offset, 0.0))
    # A ragged border has more edges than a smooth one, but no more independent samples.
    pixels, legs = (edges, edges) if kind == PROFILE else (codes.EDGES_PER_PIXEL * math.sqrt(radius), logs)
    return codes.LATTICE_VERTEX_BITS, codes.lattice_noise_bits(pixels, legs, squares / weight)


@inlined
def logs_between(kind: int, work: np.ndarray, i: int, j: int) -> float:
    """The sum of the steps' logarithms, or on a lattice the number of legs."""
    return work[j, LOGS] - (work[i + 1, LOGS] - 1.0 if kind == LATTICE else work[i, LOGS])


@inner
def _falls_short(work: np.ndarray, i: int, j: int) -> bool:
    """Whether a vertex lies too far beyond the shortcut's end. The wedge only knows its direction."""
    kx, ky = work[i, KX], work[i, KY]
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
    ax, ay, kx, ky = work[i, X], work[i, Y], work[i, KX], work[i, KY]
    xx, xy, yx, yy = kx, 0.0, 0.0, ky
    if following > i + 1:
        # Along a long straight run the moments would cancel to rounding noise, unless it lies on the axis.
        ux, uy = (work[following, X] - ax) * kx, (work[following, Y] - ay) * ky
        length = math.sqrt(ux * ux + uy * uy)
        if length > 0.0:
            xx, xy, yx, yy = kx * ux / length, ky * uy / length, -kx * uy / length, ky * ux / length
    sxx = sxy = syy = weight = px = py = farthest = 0.0
    lx = ly = rx = ry = 0.0  # The wedge's left and right sides. Zero while it is still the full circle.
    final, worst = work[i, RANK] + lookahead, _PRICES * goal.price if kind == PRICE else math.inf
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
def _relax(goal: Goal, kind: int, work: np.ndarray, found: np.ndarray, count: int) -> None:
    """Price the listed shortcuts, all at once so that it runs on the vector unit, and let each try to win its end."""
    share, tie = work[0, SHARE], _TIE * goal.price if kind == PRICE else 1e-9 if kind == COUNT else _TIE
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
        if found[_DOUBT, n] > 0.0 and cost < best and _falls_short(work, i, j):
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
                _relax(goal, kind, work, found, count)
                count = 0
        while end > 0:
            i = int(work[end, BACK])
            for k in range(i + 1, end):
                run.keep[first + k] = False
            run.cramped[first + i] = 2 * (work[end, RANK] - work[i, RANK]) >= lookahead
            end = i


def _search_chunk(goal: Goal, run: _Pass, work: np.ndarray, start: int, stop: int) -> None:
    _search(goal, run, work, np.empty((7, _BATCH + max(LOOKAHEAD) + 8)), start, stop)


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


def over_spans(loop: object, spans: np.ndarray, workers: Workers, *arguments: object, extra: int = 0) -> None:
    """Run `loop(*arguments, work, start, stop)` over the spans, each chunk with its own working table."""
    lengths = spans[:, 1] - spans[:, 0]
    offsets = np.zeros(len(spans) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])

    def task(start: int, stop: int) -> None:
        rows = offsets[stop] - offsets[start]
        work = np.empty((1 + (rows if rows <= SPAN else lengths[start:stop].max()), COLUMNS + extra))
        loop(*arguments, work, start, stop)  # type: ignore[operator]

    workers.run(task, offsets)


def search(goal: Goal, fixed: np.ndarray, workers: Workers, spans: np.ndarray | None = None) -> np.ndarray:
    """Which slots to keep. `fixed` includes the ends of the arcs. With `spans`, only those are searched."""
    keep, cramped = np.ones(len(fixed), bool), np.zeros(len(fixed), bool)
    spans, cuts = cut_spans(spans_between(fixed.nonzero()[0]) if spans is None else spans, SPAN)
    count, first = len(keep), True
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
        spans, cuts = cut_spans(spans_between((~loose | fixed[kept]).nonzero()[0]), SPAN)
        spans, cuts, count, first = kept[spans], kept[cuts], len(kept), False
        cramped[:] = False
    return keep
